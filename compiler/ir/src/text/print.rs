//! Printing. It copes with instructions that do not verify, since those are the ones that people want to see.

use std::fmt::{Display, Formatter, Result};

use super::{PLAIN_OPS, implied_type};
use crate::cfg::Cfg;
use crate::{
    Access, Block, Edge, Function, Location, Module, Op, Scalar, SubGroupOp, Terminator, Type, Unroll, Value, eval,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for kernel in &self.kernels {
            write!(f, "kernel {}(", kernel.name)?;
            separated(f, ", ", &kernel.params, |f, param| write!(f, "{} {}", param.type_name, param.name))?;
            writeln!(f, ") = {}", Quoted(&kernel.function))?;
        }
        for (symbol, (linkage, variable)) in &self.variables {
            write!(
                f,
                "{linkage:?} {} = {} {} align {}",
                Quoted(symbol),
                variable.space,
                variable.bytes,
                variable.align
            )?;
            write!(f, " \"{}\"", variable.initial.escape_ascii())?;
            for relocation in &variable.relocations {
                write!(f, " {}:{}", relocation.offset, Quoted(&relocation.target))?;
            }
            writeln!(f)?;
        }
        for (symbol, (linkage, function)) in &self.functions {
            write!(f, "{linkage:?} {} = ", Quoted(symbol))?;
            function.fmt(f)?;
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "function{} {{", Suffix(self.result))?;
        for (slot, data) in &self.slots {
            writeln!(f, "    {slot} = {} align {}", data.bytes, data.align)?;
        }
        for block in Cfg::new(self).order {
            block_header(f, self, block)?;
            for &value in &self[block].insts {
                write!(f, "    {}", InstText(self, value))?;
                let Location { file, line, column } = self[value].location;
                if f.alternate() && line != 0 {
                    write!(f, " @{file}:{line}:{column}")?;
                }
                writeln!(f)?;
            }
            terminator(f, self, &self[block].terminator)?;
            writeln!(f)?;
        }
        writeln!(f, "}}")
    }
}

/// One instruction of a function.
pub(crate) struct InstText<'a>(pub &'a Function, pub Value);

impl Display for InstText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self(function, value) = *self;
        let inst = &function[value];
        if inst.ty != Type::VOID {
            write!(f, "{value} = ")?;
        }
        operation(f, &inst.op, Suffix(inst.ty))?;
        let named = inst.args.iter().filter_map(|&arg| function.values.get(arg)).find(|arg| !arg.op.is_const());
        for (index, &arg) in inst.args.iter().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            operand(f, function, arg, implied_type(&inst.op, inst.ty, index, named.map(|arg| arg.ty)))?;
        }
        Ok(())
    }
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "\"{}\"", self.0.replace('"', "\"\""))
    }
}

struct Suffix(Type);

impl Display for Suffix {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.0 == Type::VOID { Ok(()) } else { write!(f, ".{}", self.0) }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}{}", self.space, if self.volatile { " volatile" } else { "" })
    }
}

fn separated<T>(
    f: &mut Formatter<'_>,
    separator: &str,
    items: impl IntoIterator<Item = T>,
    mut print: impl FnMut(&mut Formatter<'_>, T) -> Result,
) -> Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        f.write_str(if index == 0 { "" } else { separator })?;
        print(f, item)
    })
}

fn operation(f: &mut Formatter<'_>, op: &Op, ty: Suffix) -> Result {
    match op {
        Op::Unary(name) => write!(f, "{name}{ty}"),
        Op::Binary(name) => write!(f, "{name}{ty}"),
        Op::Compare(name) => write!(f, "{name}{ty}"),
        Op::Cast(name) => write!(f, "{name}{ty}"),
        Op::SubGroup(SubGroupOp::Reduce(op, cluster)) => write!(f, "reduce{ty}<{op} {cluster}>"),
        Op::SubGroup(SubGroupOp::Scan(op)) => write!(f, "scan{ty}<{op}>"),
        Op::SubGroup(SubGroupOp::ScanExclusive(op)) => write!(f, "prescan{ty}<{op}>"),
        Op::Get(register) => write!(f, "get{ty}<{register}>"),
        Op::Set(register) => write!(f, "set{ty}<{register}>"),
        Op::Extract(lane) => write!(f, "extract{ty}<{lane}>"),
        Op::Insert(lane) => write!(f, "insert{ty}<{lane}>"),
        Op::Shuffle(lanes) => {
            write!(f, "shuffle{ty}<")?;
            separated(f, " ", lanes.iter(), |f, lane| write!(f, "{lane}"))?;
            write!(f, ">")
        }
        Op::Load(access) => write!(f, "load{ty}<{access}>"),
        Op::Store(access) => write!(f, "store{ty}<{access}>"),
        Op::Gather(access, spread) => write!(f, "gather{ty}<{access} {} {}>", spread.scale, spread.fields),
        Op::Scatter(access, spread) => write!(f, "scatter{ty}<{access} {} {}>", spread.scale, spread.fields),
        Op::Atomic(op, space) => write!(f, "atomic{ty}<{op} {space}>"),
        Op::Copy { bytes, to, from } => write!(f, "copy{ty}<{bytes} {to} {from}>"),
        Op::Zero { bytes, to } => write!(f, "zero{ty}<{bytes} {to}>"),
        Op::SlotAddress(slot) => write!(f, "slot{ty}<{}>", slot.as_u32()),
        Op::VariableAddress(symbol) => write!(f, "variable{ty}<{}>", Quoted(symbol)),
        Op::Call(symbol) => write!(f, "call{ty}<{}>", Quoted(symbol)),
        Op::CallLanes(symbol) => write!(f, "calllanes{ty}<{}>", Quoted(symbol)),
        Op::Query(query, dimension) => write!(f, "query{ty}<{query} {dimension}>"),
        Op::Barrier(scope) => write!(f, "barrier{ty}<{scope}>"),
        Op::Count(counter) => write!(f, "count{ty}<{counter}>"),
        Op::Assert(claim) => write!(f, "assert{ty}<{claim}>"),
        _ => match PLAIN_OPS.iter().find(|(_, plain)| plain == op) {
            Some((name, _)) => write!(f, "{name}{ty}"),
            None => write!(f, "{op:?}{ty}"),
        },
    }
}

fn operand(f: &mut Formatter<'_>, function: &Function, value: Value, implied: Type) -> Result {
    let Some(inst) = function.values.get(value).filter(|inst| inst.op.is_const()) else {
        return write!(f, "{value}");
    };
    if let Op::ConstLanes(lanes) = &inst.op {
        write!(f, "[")?;
        separated(f, " ", lanes.iter(), |f, &bits| number(f, inst.ty.scalar, bits))?;
        write!(f, "]")?;
    } else if let Op::Const(bits) = inst.op {
        number(f, inst.ty.scalar, bits)?;
    }
    if inst.ty == implied { Ok(()) } else { write!(f, ":{}", inst.ty) }
}

fn number(f: &mut Formatter<'_>, scalar: Scalar, bits: u64) -> Result {
    let float = eval::float_value(scalar, bits);
    match scalar {
        Scalar::Bool => write!(f, "{}", bits != 0),
        _ if scalar.is_int() && scalar.signed(bits).unsigned_abs() < 1 << 20 => write!(f, "{}", scalar.signed(bits)),
        Scalar::F16 | Scalar::F32 if !float.is_nan() => write!(f, "{:?}", float as f32),
        Scalar::F64 if !float.is_nan() => write!(f, "{float:?}"),
        _ => write!(f, "{bits:#x}"),
    }
}

fn block_header(f: &mut Formatter<'_>, function: &Function, block: Block) -> Result {
    let data = &function[block];
    write!(f, "{block}")?;
    if !data.params.is_empty() {
        write!(f, "(")?;
        separated(f, ", ", &data.params, |f, &param| write!(f, "{param}: {}", function.ty(param)))?;
        write!(f, ")")?;
    }
    let unroll = match data.unroll {
        Unroll::Auto => "",
        Unroll::Wanted => " unroll",
        Unroll::Never => " nounroll",
    };
    writeln!(f, "{unroll}{}:", if data.cold { " cold" } else { "" })
}

fn terminator(f: &mut Formatter<'_>, function: &Function, terminator: &Terminator) -> Result {
    match terminator {
        Terminator::Jump(_) => write!(f, "    jump ")?,
        Terminator::Branch(condition, _) => {
            write!(f, "    branch ")?;
            operand(f, function, *condition, Type::BOOL)?;
            write!(f, ", ")?;
        }
        Terminator::Return(Some(value)) => {
            write!(f, "    return ")?;
            operand(f, function, *value, function.result)?;
        }
        Terminator::Return(None) => write!(f, "    return")?,
        Terminator::Unreachable => write!(f, "    unreachable")?,
    }
    separated(f, ", ", terminator.edges(), |f, to| edge(f, function, to))
}

fn edge(f: &mut Formatter<'_>, function: &Function, edge: &Edge) -> Result {
    write!(f, "{}", edge.to)?;
    if edge.args.is_empty() {
        return Ok(());
    }
    write!(f, "(")?;
    separated(f, ", ", edge.args.iter().enumerate(), |f, (index, &arg)| {
        let param = function[edge.to].params.get(index);
        operand(f, function, arg, param.map_or(Type::VOID, |&param| function.ty(param)))
    })?;
    write!(f, ")")
}
