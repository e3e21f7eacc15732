//! The reference: runs a program one work-item at a time, and refuses any whose result OpenCL leaves open.

use smallvec::{SmallVec, smallvec};

use super::races::{Access, History, Turn};
use super::steps::{Step, Steps};
use super::tree::{Atomic, Expr, Kind, Node, Part, Program, Query, Stmt, Storage, Type};
use super::{Undefined, arithmetic};
use crate::number::Scalar;

const MOST_STEPS: usize = 300_000;
const MOST_BUFFER_LANES: usize = 1 << 20;

type Lanes = SmallVec<[u64; 4]>;

/// For each variable that is a buffer, its final lanes up to the last one accessed.
pub fn evaluate(program: &Program) -> Result<Vec<Vec<u64>>, Undefined> {
    let steps = Steps::new(program)?;
    let padded = |list: &[usize], fill| std::array::from_fn(|dimension| list.get(dimension).copied().unwrap_or(fill));
    let range = &program.range;
    let (global, local): ([usize; 3], [usize; 3]) = (padded(&range.global, 1), padded(&range.local, 1));
    let mut machine = Machine {
        program,
        shared: vec![Vec::new(); program.variables.len()],
        starts: vec![0],
        global,
        local,
        offset: padded(&range.offset, 0),
        group_id: [0; 3],
        steps_left: MOST_STEPS,
    };
    for variable in &program.variables {
        let elements = match variable.storage {
            Storage::Single | Storage::Argument(_) => 1,
            Storage::Array { length, .. } => length,
            Storage::Local { .. } | Storage::Buffer { .. } | Storage::Alias(_) => 0,
        };
        machine.starts.push(machine.starts[machine.starts.len() - 1] + elements * program.lanes(variable.ty));
    }
    for (group, group_id) in
        (0..).zip(grid(std::array::from_fn(|dimension| global[dimension].div_ceil(local[dimension]))))
    {
        machine.group_id = group_id;
        machine.run_group(&steps, group)?;
    }
    Ok(machine.shared.iter().map(|cells| cells.iter().filter_map(|cell| cell.value).collect()).collect())
}

fn grid([width, height, depth]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..width * height * depth).map(move |index| [index % width, index / width % height, index / width / height])
}

#[derive(Clone, Copy, Default)]
struct Cell {
    value: Option<u64>,
    history: History,
}

struct Item {
    turn: Turn,
    local_id: [usize; 3],
    next_step: usize,
    private: Vec<Option<u64>>,
    /// Indexed by a loop's mark.
    trips: Vec<u32>,
}

/// A variable, and a position in it that counts lanes.
#[derive(Clone, Copy)]
struct Address {
    variable: usize,
    lane: usize,
}

struct Machine<'a> {
    program: &'a Program,
    /// The cells of each local array and buffer.
    shared: Vec<Vec<Cell>>,
    /// Where each variable starts in a work-item's private memory.
    starts: Vec<usize>,
    global: [usize; 3],
    local: [usize; 3],
    offset: [usize; 3],
    group_id: [usize; 3],
    steps_left: usize,
}

impl Machine<'_> {
    fn run_group(&mut self, steps: &Steps, group: u32) -> Result<(), Undefined> {
        let mut private = vec![None; self.starts[self.program.variables.len()]];
        self.forget(None, &mut private);
        self.forget(Some(self.program.kernel()), &mut private);
        for (variable, cells) in self.program.variables.iter().zip(&mut self.shared) {
            if let Storage::Local { length, .. } = variable.storage {
                *cells = vec![Cell::default(); length * self.program.lanes(variable.ty)];
            }
        }
        let new_item = |(item, local_id)| {
            let (turn, trips) = (Turn { group, barriers_passed: 0, item }, vec![0; steps.marks.len()]);
            Item { turn, local_id, next_step: 0, private: private.clone(), trips }
        };
        let mut items: Vec<Item> =
            (0..).zip(grid(std::array::from_fn(|dimension| self.group_size(dimension)))).map(new_item).collect();
        loop {
            let stops = items.iter_mut().map(|item| self.run_item(steps, item)).collect::<Result<Vec<_>, _>>()?;
            if stops.iter().any(|stop| *stop != stops[0]) {
                return Err(Undefined::DivergentBarrier);
            }
            if stops[0].is_none() {
                return Ok(());
            }
        }
    }

    /// Gives the variables of `owner` the values that they have before any assignment.
    fn forget(&self, owner: Option<usize>, private: &mut [Option<u64>]) {
        for (index, variable) in self.program.variables.iter().enumerate().filter(|(_, each)| each.owner == owner) {
            private[self.starts[index]..self.starts[index + 1]].fill(match variable.storage {
                Storage::Argument(bits) => Some(bits),
                Storage::Array { zeroed: true, .. } => Some(0),
                _ => None,
            });
        }
    }

    /// Runs to the end, or to a barrier, and then says which one on which trips.
    fn run_item(&mut self, steps: &Steps, item: &mut Item) -> Result<Option<(usize, Vec<u32>)>, Undefined> {
        while let Some(step) = steps.list.get(item.next_step) {
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Undefined::TooLong)?;
            item.next_step += 1;
            let mut jump = None;
            match *step {
                Step::Assign(place, value) => {
                    let (address, value) = (self.locate(item, place)?, self.value(item, value)?);
                    self.store(item, address, &value)?;
                }
                Step::Atomic(stmt) => self.atomic_statement(item, stmt)?,
                Step::Enter(function, args) => {
                    self.forget(Some(function), &mut item.private);
                    for (&variable, arg) in self.program.functions[function].params.iter().zip(args) {
                        let value = self.value(item, arg)?;
                        self.store(item, Address { variable, lane: 0 }, &value)?;
                    }
                }
                Step::Jump(mark) => jump = Some(mark),
                Step::JumpUnless(condition, mark) => jump = (!self.holds(item, condition)?).then_some(mark),
                Step::JumpIfEqual(value, case, mark) => {
                    jump = (self.value(item, value)?[0] == case as u64).then_some(mark);
                }
                Step::StartLoop(mark) => item.trips[mark] = 0,
                Step::NextTrip(mark) => item.trips[mark] += 1,
                Step::Barrier(ref loops) => {
                    item.turn.barriers_passed += 1;
                    return Ok(Some((item.next_step, loops.iter().map(|&mark| item.trips[mark]).collect())));
                }
                Step::FallOff => return Err(Undefined::Uninitialised),
            }
            item.next_step = jump.and_then(|mark| steps.marks[mark]).unwrap_or(item.next_step);
        }
        Ok(None)
    }

    fn atomic_statement(&mut self, item: &mut Item, stmt: &Stmt) -> Result<(), Undefined> {
        match stmt.kind {
            Kind::Ticket(variable) => {
                let mut add = |lane, amount| {
                    let access = Access::Combine(Atomic::Add);
                    self.atomic(item, Address { variable, lane }, access, Atomic::Add, Scalar::UInt, &[amount])
                };
                let ticket = add(0, 1)?;
                add(1, ticket).map(drop)
            }
            Kind::Atomic(op, result) => {
                let (address, scalar) = (self.locate(item, &stmt.exprs[0])?, stmt.exprs[0].number().scalar);
                let operands = self.values(item, &stmt.exprs[1..])?.concat();
                let access = if result.is_some() { Access::Write } else { Access::Combine(op) };
                let old = self.atomic(item, address, access, op, scalar, &operands)?;
                result.map_or(Ok(()), |variable| self.store(item, Address { variable, lane: 0 }, &[old]))
            }
            _ => Err(Undefined::Malformed),
        }
    }

    fn atomic(
        &mut self,
        item: &mut Item,
        address: Address,
        access: Access,
        op: Atomic,
        scalar: Scalar,
        operands: &[u64],
    ) -> Result<u64, Undefined> {
        let slot = self.slot(item, address, access)?;
        let old = slot.ok_or(Undefined::Uninitialised)?;
        *slot = Some(arithmetic::atomic(op, scalar, old, operands));
        Ok(old)
    }

    fn slot<'s>(
        &'s mut self,
        item: &'s mut Item,
        Address { variable, lane }: Address,
        access: Access,
    ) -> Result<&'s mut Option<u64>, Undefined> {
        let (declared, cells) = (&self.program.variables[variable], &mut self.shared[variable]);
        match declared.storage {
            Storage::Buffer { .. } if (cells.len()..MOST_BUFFER_LANES).contains(&lane) => {
                let (layout, _) = self.program.layout(declared.ty);
                let initial = |lane: usize| self.program.initial(variable, lane, layout[lane % layout.len()].1);
                cells.extend((cells.len()..=lane).map(|lane| Cell { value: Some(initial(lane)), ..Cell::default() }));
            }
            Storage::Buffer { .. } | Storage::Local { .. } => {}
            _ => {
                let own = &mut item.private[self.starts[variable]..self.starts[variable + 1]];
                return own.get_mut(lane).ok_or(Undefined::OutOfBounds);
            }
        }
        let cell = cells.get_mut(lane).ok_or(Undefined::OutOfBounds)?;
        cell.history.record(access, item.turn)?;
        Ok(&mut cell.value)
    }

    fn load(&mut self, item: &mut Item, address: Address, lanes: usize) -> Result<Lanes, Undefined> {
        let read = |lane| self.slot(item, Address { lane, ..address }, Access::Read)?.ok_or(Undefined::Uninitialised);
        (address.lane..address.lane + lanes).map(read).collect()
    }

    fn store(&mut self, item: &mut Item, address: Address, value: &[u64]) -> Result<(), Undefined> {
        for (lane, &bits) in (address.lane..).zip(value) {
            *self.slot(item, Address { lane, ..address }, Access::Write)? = Some(bits);
        }
        Ok(())
    }

    fn locate(&mut self, item: &mut Item, place: &Expr) -> Result<Address, Undefined> {
        let Node::Place(variable, part) = place.node else { return Err(Undefined::Malformed) };
        let variable = self.program.original(variable);
        let (mut address, mut element) = (Address { variable, lane: 0 }, self.program.variables[variable].ty);
        if let [index] = &place.args[..] {
            if let Type::Pointer(_, to) = element {
                let pointer = self.load(item, address, 1)?[0] as usize;
                (address, element) = (Address { variable: pointer >> 32, lane: pointer & 0xffff_ffff }, to.into());
            }
            let stride = self.program.lanes(if part == Part::Packed { place.ty } else { element });
            let lane =
                address.lane as i128 + index.number().scalar.integer(self.value(item, index)?[0]) * stride as i128;
            address.lane = u32::try_from(lane).map_err(|_| Undefined::OutOfBounds)? as usize;
        }
        address.lane += match part {
            Part::Field(field) => self.program.fields[..field].iter().map(|field| field.lanes).sum(),
            Part::Lane(lane) => lane,
            Part::Whole | Part::Packed => 0,
        };
        Ok(address)
    }

    fn holds(&mut self, item: &mut Item, condition: &Expr) -> Result<bool, Undefined> {
        Ok(self.value(item, condition)?[0] != 0)
    }

    fn values(&mut self, item: &mut Item, exprs: &[Expr]) -> Result<SmallVec<[Lanes; 3]>, Undefined> {
        exprs.iter().map(|expr| self.value(item, expr)).collect()
    }

    /// The last group is smaller where the local size does not divide the global one.
    fn group_size(&self, dimension: usize) -> usize {
        self.local[dimension].min(self.global[dimension] - self.group_id[dimension] * self.local[dimension])
    }

    fn query(&self, item: &Item, query: Query, dimension: usize) -> usize {
        let [global, local, offset, group_id, local_id] =
            [self.global, self.local, self.offset, self.group_id, item.local_id].map(|list| list[dimension]);
        match query {
            Query::GlobalId => offset + group_id * local + local_id,
            Query::LocalId => local_id,
            Query::GroupId => group_id,
            Query::GlobalSize => global,
            Query::LocalSize => self.group_size(dimension),
            Query::NumGroups => global.div_ceil(local),
            Query::GlobalOffset => offset,
        }
    }

    fn value(&mut self, item: &mut Item, expr: &Expr) -> Result<Lanes, Undefined> {
        let args = &expr.args;
        let scalar = match expr.node {
            Node::Place(..) => {
                let address = self.locate(item, expr)?;
                return self.load(item, address, self.program.lanes(expr.ty));
            }
            Node::Select if args[0].number().lanes == 1 => {
                let chosen = if self.holds(item, &args[0])? { 1 } else { 2 };
                return self.value(item, &args[chosen]);
            }
            Node::Query(query, dimension) => self.query(item, query, dimension) as u64,
            Node::Address => self.locate(item, &args[0]).map(|at| (at.variable << 32 | at.lane) as u64)?,
            Node::Not => (!self.holds(item, &args[0])?).into(),
            Node::Both => (self.holds(item, &args[0])? && self.holds(item, &args[1])?).into(),
            Node::Either => (self.holds(item, &args[0])? || self.holds(item, &args[1])?).into(),
            _ => return compute(expr, &self.values(item, args)?).ok_or(Undefined::Arithmetic),
        };
        Ok(smallvec![scalar])
    }
}

/// The value of an expression that depends on all of its operands and on nothing else.
fn compute(expr: &Expr, args: &[Lanes]) -> Option<Lanes> {
    let ty = expr.number();
    let from = expr.args.first().map_or(ty, Expr::number).scalar;
    let has_top_bit = |bits: u64| bits >> (from.bits() - 1) != 0;
    let lane = |lane: usize| match &expr.node {
        Node::Constant(bits) => Some(*bits),
        Node::Binary(op) => arithmetic::binary(*op, ty, args[0][lane], args[1][lane]),
        Node::Compare(op) => {
            let truth = i128::from(arithmetic::compare(*op, from, args[0][lane], args[1][lane]));
            Some(ty.scalar.wrap(if ty.lanes == 1 { truth } else { -truth }))
        }
        Node::Builtin(name) => {
            Some(arithmetic::builtin(*name, from, &args.iter().map(|arg| arg[lane]).collect::<Lanes>()))
        }
        Node::Any => Some(args[0].iter().any(|&bits| has_top_bit(bits)).into()),
        Node::Select => Some(args[if has_top_bit(args[0][lane]) { 1 } else { 2 }][lane]),
        Node::Convert | Node::Saturate => {
            arithmetic::convert(from, ty.scalar, expr.node == Node::Saturate, args[0][lane])
        }
        Node::Reinterpret if args[0].iter().any(|&bits| from.is_nan(bits)) => None,
        Node::Reinterpret => {
            let bytes = args[0].iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(from.bytes()));
            Some(ty.scalar.load(&bytes.skip(lane * ty.scalar.bytes()).collect::<Vec<_>>()))
        }
        Node::Build => args.iter().flatten().cycle().nth(lane).copied(),
        Node::Swizzle(lanes) => Some(args[0][lanes[lane]]),
        _ => None,
    };
    (0..ty.lanes).map(lane).collect()
}
