//! Turns registers, which may be set many times, into block parameters.
//!
//! A register gets a parameter in each block of its settings' iterated dominance frontier in which it is live.
//!
//! Needs: any graph. Keeps: the graph.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::uses::{Homes, homes};
use oxcl_ir::{Block, Function, Location, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Default)]
struct Register {
    /// Known once a block reads the register before setting it; no other register needs parameters.
    ty: Option<Type>,
    set_in: SmallVec<[Block; 2]>,
    /// The blocks that read it before they set it.
    read_in: SmallVec<[Block; 2]>,
}

/// Removes every `Get` and `Set`, by the dominance frontiers of Cytron and others. An unset register reads as zero.
pub(crate) fn construct(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut registers = Vec::<Register>::new();
    for &block in &cfg.order {
        for &value in &function[block].insts {
            let (Op::Get(number) | Op::Set(number)) = function[value].op else { continue };
            registers.resize(registers.len().max(number as usize + 1), Register::default());
            let register = &mut registers[number as usize];
            match function[value].op {
                _ if register.set_in.last() == Some(&block) => {}
                Op::Get(_) if register.read_in.last() == Some(&block) => {}
                Op::Get(_) => {
                    register.ty = Some(function.ty(value));
                    register.read_in.push(block);
                }
                _ => register.set_in.push(block),
            }
        }
    }
    if !registers.is_empty() {
        let params = place_params(function, &cfg, &registers);
        rename(function, &cfg, &params, registers.len());
    }
}

type NewParams = SecondaryMap<Block, Vec<(usize, Value)>>;

fn place_params(function: &mut Function, cfg: &Cfg, registers: &[Register]) -> NewParams {
    let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
    for &join in cfg.order.iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
        for &from in cfg.predecessors(join) {
            for above in std::iter::successors(Some(from), |&block| cfg.immediate_dominator(block)) {
                if Some(above) == cfg.immediate_dominator(join) || frontiers[above].last() == Some(&join) {
                    break;
                }
                frontiers[above].push(join);
            }
        }
    }
    let mut params = NewParams::new();
    // The last register that each block was found to set, and to need on entry.
    let (mut sets, mut needs) = (SecondaryMap::with_default(usize::MAX), SecondaryMap::with_default(usize::MAX));
    for (number, register) in registers.iter().enumerate() {
        let Some(ty) = register.ty else { continue };
        if let [only] = register.set_in[..]
            && register.read_in.iter().all(|&reader| reader != only && cfg.dominates(only, reader))
        {
            continue;
        }
        register.set_in.iter().for_each(|&block| sets[block] = number);
        let mut pending = register.read_in.clone();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut needs[block], number) != number {
                pending.extend(cfg.predecessors(block).iter().copied().filter(|&from| sets[from] != number));
            }
        }
        let mut pending = register.set_in.clone();
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if needs[join] == number && params[join].last().is_none_or(|&(last, _)| last != number) {
                    params[join].push((number, function.add_param(join, ty)));
                    pending.push(join);
                }
            }
        }
    }
    params
}

fn rename(function: &mut Function, cfg: &Cfg, params: &NewParams, registers: usize) {
    // In dominator-tree order, a definition that does not dominate a block dominates no later one.
    let mut definitions = vec![SmallVec::<[(Block, Value); 2]>::new(); registers];
    let mut replaced = SecondaryMap::<Value, Option<Value>>::with_capacity(function.values.len());
    let read = |definitions: &mut SmallVec<[(Block, Value); 2]>, function: &mut Function, block, ty| {
        while definitions.last().is_some_and(|&(home, _)| !cfg.dominates(home, block)) {
            definitions.pop();
        }
        definitions.last().map_or_else(|| function.constant(ty, 0), |&(_, value)| value)
    };
    for block in cfg.dominator_preorder() {
        for &(number, param) in &params[block] {
            definitions[number].push((block, param));
        }
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            function[value].args.iter_mut().for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
            match function[value].op {
                Op::Get(number) => {
                    replaced[value] =
                        Some(read(&mut definitions[number as usize], function, block, function.ty(value)));
                }
                Op::Set(number) => definitions[number as usize].push((block, function[value].args[0])),
                _ => return true,
            }
            false
        });
        function[block].insts = insts;
        let mut terminator = std::mem::take(&mut function[block].terminator);
        terminator.map_values(|value| replaced[value].unwrap_or(value));
        for edge in terminator.edges_mut() {
            for &(number, param) in &params[edge.to] {
                edge.args.push(read(&mut definitions[number], function, block, function.ty(param)));
            }
        }
        function[block].terminator = terminator;
    }
}

/// Makes the uses that `reroute` picks, by the defining and the using block, read a register set at the definition.
pub(crate) fn through_registers(
    function: &mut Function,
    cfg: &Cfg,
    homes: &Homes,
    reroute: impl Fn(Block, Block) -> bool,
) -> FxHashMap<Value, u32> {
    let mut registers = FxHashMap::default();
    for &block in &cfg.order {
        let mut reads = Vec::new();
        let mut read = |function: &mut Function, value: Value| {
            if !homes[value].is_some_and(|home| home != block && reroute(home, block)) {
                return value;
            }
            let next = registers.len() as u32;
            let get = Op::Get(*registers.entry(value).or_insert(next));
            reads.push(function.create(get, &[], function.ty(value), Location::default()));
            reads[reads.len() - 1]
        };
        let insts = std::mem::take(&mut function[block].insts);
        for &value in &insts {
            for index in 0..function[value].args.len() {
                function[value].args[index] = read(function, function[value].args[index]);
            }
        }
        let mut terminator = std::mem::take(&mut function[block].terminator);
        terminator.map_values(|value| read(function, value));
        function[block].terminator = terminator;
        function[block].insts = if reads.is_empty() { insts } else { [reads, insts].concat() };
    }
    for (&value, &number) in &registers {
        let set = function.create(Op::Set(number), &[value], Type::VOID, Location::default());
        function[homes[value].expect("only defined values are rerouted")].insts.push(set);
    }
    registers
}

/// Makes the values of the chosen blocks reach other blocks through registers, so that those blocks can be copied.
/// Gives each such value's register; they count from zero.
pub(crate) fn detach(function: &mut Function, is_chosen: impl Fn(Block) -> bool) -> FxHashMap<Value, u32> {
    let cfg = Cfg::new(function);
    let homes = homes(function, &cfg);
    through_registers(function, &cfg, &homes, |home, _| is_chosen(home))
}

/// After edges have changed, makes each use that its definition no longer dominates see the latest value.
pub(crate) fn repair(function: &mut Function) {
    let cfg = Cfg::new(function);
    let homes = homes(function, &cfg);
    through_registers(function, &cfg, &homes, |home, user| !cfg.dominates(home, user));
    construct(function);
}
