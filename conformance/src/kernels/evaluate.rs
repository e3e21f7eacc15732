//! The reference: runs a program one work-item at a time, and refuses any whose result OpenCL leaves open.

mod collectives;
mod values;

use smallvec::SmallVec;

use super::program::{Program, Storage};
use super::races::{Access, History, Turn};
use super::steps::{Step, Steps};
use super::tree::{Atomic, Expr, Kind, Node, Part, Query, Stmt, Type};
use super::{Undefined, arithmetic};
use crate::number::Scalar;

const MOST_STEPS: usize = 300_000;
const MOST_BUFFER_LANES: usize = 1 << 18;

type Lanes = SmallVec<[u64; 4]>;

/// The end of a launch, by variable.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// A buffer's lanes, up to the last one accessed.
    pub lanes: Vec<Vec<u64>>,
    /// The end of the lanes that were accessed through a buffer or an alias, from the buffer's start.
    pub reach: Vec<usize>,
}

/// `is_changed` gives the arguments their second values.
pub fn evaluate(program: &Program, is_changed: bool) -> Result<Outcome, Undefined> {
    let steps = Steps::new(program)?;
    let padded = |list: &[usize], fill| std::array::from_fn(|dimension| list.get(dimension).copied().unwrap_or(fill));
    let range = &program.range;
    let (global, local): ([usize; 3], [usize; 3]) = (padded(&range.global, 1), padded(&range.local, 1));
    let mut machine = Machine {
        program,
        is_changed,
        shared: vec![Vec::new(); program.variables.len()],
        reach: vec![0; program.variables.len()],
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
            _ => 0,
        };
        machine.starts.push(machine.starts[machine.starts.len() - 1] + elements * program.lanes(variable.ty));
    }
    for (group, group_id) in
        (0..).zip(grid(std::array::from_fn(|dimension| global[dimension].div_ceil(local[dimension]))))
    {
        machine.group_id = group_id;
        machine.run_group(&steps, group)?;
    }
    let lanes = machine.shared.iter().map(|cells| cells.iter().filter_map(|cell| cell.value).collect()).collect();
    Ok(Outcome { lanes, reach: machine.reach })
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

/// Where a work-item waits: the start and the trip of each loop around it, and then the step. Less is earlier.
type Position = SmallVec<[usize; 5]>;

/// A variable, and a position in it that counts lanes. An alias counts from the start of its buffer.
#[derive(Clone, Copy)]
struct Address {
    variable: usize,
    lane: usize,
}

struct Machine<'a> {
    program: &'a Program,
    is_changed: bool,
    /// The cells of each local array, table and buffer.
    shared: Vec<Vec<Cell>>,
    reach: Vec<usize>,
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
        let mut stops = items.iter_mut().map(|item| self.run_item(steps, item)).collect::<Result<Vec<_>, _>>()?;
        while let Some(earliest) = stops.iter().flatten().min().cloned() {
            let is_there: Vec<bool> = stops.iter().map(|stop| stop.as_ref() == Some(&earliest)).collect();
            let Step::Meet(stmt, _) = steps.list[earliest[earliest.len() - 1]] else { unreachable!("only that stops") };
            match stmt.kind {
                Kind::Collective(among, op) => self.collective(&mut items, &is_there, (among, op), &stmt.exprs)?,
                _ if is_there.contains(&false) => return Err(Undefined::DivergentBarrier),
                _ => items.iter_mut().for_each(|item| item.turn.barriers_passed += 1),
            }
            for index in (0..items.len()).filter(|&index| is_there[index]) {
                stops[index] = self.run_item(steps, &mut items[index])?;
            }
        }
        Ok(())
    }

    /// Gives the variables of `owner` the values that they have before any assignment.
    fn forget(&self, owner: Option<usize>, private: &mut [Option<u64>]) {
        for (index, variable) in self.program.variables.iter().enumerate().filter(|(_, each)| each.owner == owner) {
            let own = &mut private[self.starts[index]..self.starts[index + 1]];
            match &variable.storage {
                Storage::Argument(values) => {
                    own.iter_mut()
                        .zip(&values[usize::from(self.is_changed)])
                        .for_each(|(lane, &bits)| *lane = Some(bits));
                }
                Storage::Array { zeroed: true, .. } => own.fill(Some(0)),
                _ => own.fill(None),
            }
        }
    }

    /// Runs to the end, or to where it meets other work-items.
    fn run_item(&mut self, steps: &Steps, item: &mut Item) -> Result<Option<Position>, Undefined> {
        while let Some(step) = steps.list.get(item.next_step) {
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Undefined::TooLong)?;
            item.next_step += 1;
            let mut jump = None;
            match *step {
                Step::Assign(place, value) if self.program.lanes(value.ty) == 1 => {
                    let value = self.scalar(item, value)?;
                    self.assign(item, place, &[value])?;
                }
                Step::Assign(place, value) => {
                    let value = self.value(item, value)?;
                    self.assign(item, place, &value)?;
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
                    jump = (self.scalar(item, value)? == case as u64).then_some(mark);
                }
                Step::StartLoop(mark) => item.trips[mark] = 0,
                Step::NextTrip(mark) => item.trips[mark] += 1,
                Step::Meet(_, ref loops) => {
                    let trips =
                        loops.iter().flat_map(|&mark| [steps.marks[mark].unwrap_or(0), item.trips[mark] as usize]);
                    return Ok(Some(trips.chain([item.next_step - 1]).collect()));
                }
                Step::FallOff => return Err(Undefined::Uninitialised),
            }
            item.next_step = jump.and_then(|mark| steps.marks[mark]).unwrap_or(item.next_step);
        }
        Ok(None)
    }

    fn atomic_statement(&mut self, item: &mut Item, stmt: &Stmt) -> Result<(), Undefined> {
        match stmt.kind {
            Kind::Ticket { buffer: variable, .. } => {
                let mut add = |lane, amount| {
                    let access = Access::Combine(Atomic::Add);
                    self.atomic(item, Address { variable, lane }, access, Atomic::Add, Scalar::UInt, &[amount])
                };
                let ticket = add(0, 1)?;
                add(1, ticket)?;
                // The lock ends as it began.
                add(2, 0).map(drop)
            }
            Kind::Announce(buffer) => {
                let (index, value) = (self.scalar(item, &stmt.exprs[0])?, self.scalar(item, &stmt.exprs[1])?);
                let before = self.cell(buffer, index as usize)?.value.replace(value | 1);
                if before == Some(0) { Ok(()) } else { Err(Undefined::Race) }
            }
            Kind::Await { buffer, .. } => {
                let mut sum = 0;
                for index in self.scalar(item, &stmt.exprs[1])?..self.scalar(item, &stmt.exprs[2])? {
                    sum += self
                        .cell(buffer, index as usize)?
                        .value
                        .filter(|&bits| bits != 0)
                        .ok_or(Undefined::Deadlock)?;
                }
                self.assign(item, &stmt.exprs[0], &[Scalar::UInt.wrap(sum.into())])
            }
            Kind::Atomic(op, result) => self.atomic_call(item, op, &stmt.exprs, result),
            Kind::Retry(_) => self.atomic_call(item, Atomic::Add, &stmt.exprs, None),
            _ => Err(Undefined::Malformed),
        }
    }

    fn atomic_call(
        &mut self,
        item: &mut Item,
        op: Atomic,
        exprs: &[Expr],
        result: Option<usize>,
    ) -> Result<(), Undefined> {
        let (address, scalar) = (self.locate(item, &exprs[0])?, exprs[0].number().scalar);
        let operands = self.values(item, &exprs[1..])?.concat();
        let access = if result.is_some() { Access::Write } else { Access::Combine(op) };
        let old = self.atomic(item, address, access, op, scalar, &operands)?;
        result.map_or(Ok(()), |variable| self.store(item, Address { variable, lane: 0 }, &[old]))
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
        match self.program.variables[variable].storage {
            Storage::Single | Storage::Array { .. } | Storage::Argument(_) => item.private
                [self.starts[variable]..self.starts[variable + 1]]
                .get_mut(lane)
                .ok_or(Undefined::OutOfBounds),
            _ => {
                let cell = self.cell(variable, lane)?;
                cell.history.record(access, item.turn)?;
                Ok(&mut cell.value)
            }
        }
    }

    /// A buffer grows as far as it is accessed.
    fn cell(&mut self, through: usize, lane: usize) -> Result<&mut Cell, Undefined> {
        let (program, variable) = (self.program, self.program.original(through));
        let (ty, cells) = (program.variables[variable].ty, &mut self.shared[variable]);
        let possible = match program.variables[through].storage {
            Storage::Alias { offset, is_svm: false, .. } => offset * program.lanes(ty)..MOST_BUFFER_LANES,
            Storage::Local { length, .. } | Storage::Table { length } => 0..length * program.lanes(ty),
            _ => 0..MOST_BUFFER_LANES,
        };
        if !possible.contains(&lane) {
            return Err(Undefined::OutOfBounds);
        }
        if lane >= cells.len() {
            let scalar = |lane| ty.number().map_or_else(|| program.field_lane(lane), |number| number.scalar);
            let initial = |lane| Cell { value: Some(program.initial(variable, lane, scalar(lane))), ..Cell::default() };
            cells.extend((cells.len()..=lane).map(initial));
        }
        self.reach[through] = self.reach[through].max(lane + 1);
        Ok(&mut cells[lane])
    }

    fn read(&mut self, item: &mut Item, address: Address) -> Result<u64, Undefined> {
        self.slot(item, address, Access::Read)?.ok_or(Undefined::Uninitialised)
    }

    fn assign(&mut self, item: &mut Item, place: &Expr, value: &[u64]) -> Result<(), Undefined> {
        let address = self.locate(item, place)?;
        self.store(item, address, value)
    }

    fn store(&mut self, item: &mut Item, address: Address, value: &[u64]) -> Result<(), Undefined> {
        for (lane, &bits) in (address.lane..).zip(value) {
            *self.slot(item, Address { lane, ..address }, Access::Write)? = Some(bits);
        }
        Ok(())
    }

    fn locate(&mut self, item: &mut Item, place: &Expr) -> Result<Address, Undefined> {
        let Node::Place(variable, part) = place.node else { return Err(Undefined::Malformed) };
        let (mut address, mut element) = (Address { variable, lane: 0 }, self.program.variables[variable].ty);
        if let [index] = &place.args[..] {
            if let Type::Pointer(_, to) = element {
                let pointer = self.read(item, address)? as usize;
                (address, element) = (Address { variable: pointer >> 32, lane: pointer & 0xffff_ffff }, to.into());
            } else if let Storage::Alias { offset, .. } = self.program.variables[variable].storage {
                address.lane = offset * self.program.lanes(element);
            }
            let stride = self.program.lanes(if part == Part::Packed { place.ty } else { element });
            let lane = address.lane as i128 + index.number().scalar.integer(self.scalar(item, index)?) * stride as i128;
            address.lane = u32::try_from(lane).map_err(|_| Undefined::OutOfBounds)? as usize;
        }
        address.lane += match part {
            Part::Field(field) => self.program.fields[..field].iter().map(|field| field.lanes).sum(),
            Part::Lane(lane) => lane,
            Part::Whole | Part::Packed => 0,
        };
        Ok(address)
    }

    /// The last group is smaller where the local size does not divide the global one.
    fn group_size(&self, dimension: usize) -> usize {
        self.local[dimension].min(self.global[dimension] - self.group_id[dimension] * self.local[dimension])
    }

    fn query(&self, item: &Item, query: Query, dimension: usize) -> usize {
        let id = |dimension: usize| self.group_id[dimension] * self.local[dimension] + item.local_id[dimension];
        let in_group = item.turn.item as usize;
        match query {
            Query::GlobalId => self.offset[dimension] + id(dimension),
            Query::LocalId => item.local_id[dimension],
            Query::GroupId => self.group_id[dimension],
            Query::GlobalSize => self.global[dimension],
            Query::LocalSize => self.group_size(dimension),
            Query::NumGroups => self.global[dimension].div_ceil(self.local[dimension]),
            Query::GlobalOffset => self.offset[dimension],
            Query::EnqueuedLocalSize => self.local[dimension],
            Query::GlobalLinearId => (id(2) * self.global[1] + id(1)) * self.global[0] + id(0),
            Query::LocalLinearId => in_group,
            Query::WorkDim => self.program.range.global.len(),
            Query::SubGroupId => in_group / self.program.sub_group_size,
            Query::SubGroupLocalId => in_group % self.program.sub_group_size,
            Query::SubGroupSize => {
                let items: usize = (0..3).map(|dimension| self.group_size(dimension)).product();
                self.program
                    .sub_group_size
                    .min(items - in_group / self.program.sub_group_size * self.program.sub_group_size)
            }
        }
    }
}
