//! Variables and inputs, and the statements that read and write a work-item's own places.

use super::Generator;
use super::control::Flow;
use super::expressions::accumulate;
use crate::kernels::program::{Contents, Storage};
use crate::kernels::tree::Binary::{Add, Div, Mul, Rem, Sub};
use crate::kernels::tree::*;
use crate::number::{Number, Scalar};

/// How the elements of an array are dealt to work-items, one or more slots each.
#[derive(Clone, Copy)]
pub enum Layout {
    Interleaved,
    Planar,
    Reversed,
    Rotated,
    Permuted,
    /// Leaves a gap at the start.
    Shifted,
    /// Neighbours change places.
    Swapped(usize),
    /// Rows as long as the `width` argument, with gaps.
    Rows,
}

use Layout::*;

pub const DENSE_LAYOUTS: [Layout; 7] = [Interleaved, Interleaved, Planar, Planar, Reversed, Rotated, Permuted];

impl Generator {
    pub(super) fn dealt(&self, layout: Layout, id: Expr, items: Expr, slot: Expr, slots: usize) -> Expr {
        const PRIME: usize = 1009;
        const { assert!(PRIME > super::MOST_ITEMS) };
        let position = match layout {
            Planar if slots > 1 => return slot.with(Mul, items).with(Add, id),
            Rows => return id.with(Mul, self.read(self.width)).with(Add, slot),
            Interleaved | Planar => id,
            Reversed => items.with(Sub, 1).with(Sub, id),
            Rotated => id.with(Add, 3).with(Rem, items),
            Permuted => id.with(Mul, PRIME).with(Rem, items),
            Shifted => id.with(Add, 5),
            Swapped(bits) => id.with(Binary::Xor, bits),
        };
        if slots == 1 { position } else { position.with(Mul, slots).with(Add, slot) }
    }

    /// A private variable or array that the prologue fills.
    pub(super) fn new_variable(&mut self, ty: Type) -> usize {
        let (length, zeroed) = (self.pick(&[2, 3, 4, 8, 11]), self.one_in(3));
        let is_array = !self.scope.varying.is_empty() && self.one_in(3);
        let (prefix, storage) =
            if is_array { ("a", Storage::Array { length, zeroed }) } else { ("v", Storage::Single) };
        let variable = self.declare(prefix, ty, storage);
        self.program.variables[variable].is_volatile = self.one_in(40);
        let unset = if is_array && zeroed { Vec::new() } else { self.elements(variable) };
        for place in unset.into_iter().flat_map(|element| self.fields(element)).collect::<Vec<_>>() {
            let id = self.read(self.scope.global_id);
            let value = match self.rng.u8(..4) {
                0 => self.int_constant(),
                1 => id,
                _ => self.element(self.inputs[0], id.with(Add, self.scope.prologue.len())),
            };
            let value = self.fit(value, place.number());
            self.scope.prologue.push(Stmt::assign(place, value));
        }
        self.scope.varying.push(variable);
        variable
    }

    fn int_constant(&mut self) -> Expr {
        Expr::new(Type::INT, Node::Constant(self.constant_bits(Scalar::Int)), [])
    }

    /// Every element of a private variable.
    pub(super) fn elements(&self, variable: usize) -> Vec<Expr> {
        match self.program.variables[variable].storage {
            Storage::Array { length, .. } => (0..length).map(|at| self.element(variable, self.index(at))).collect(),
            _ => vec![self.read(variable)],
        }
    }

    /// Every number in a place.
    fn fields(&self, place: Expr) -> Vec<Expr> {
        let (Type::Record, &Node::Place(variable, _)) = (place.ty, &place.node) else { return vec![place] };
        let field = |(index, &ty)| Expr::new(ty, Node::Place(variable, Part::Field(index)), place.args.clone());
        self.program.fields.iter().enumerate().map::<Expr, _>(|entry: (usize, &Number)| field(entry)).collect()
    }

    /// A number in a place: all of it, a field or a lane.
    fn part_of(&mut self, place: Expr) -> Expr {
        match (place.ty, &place.node) {
            (Type::Number(ty), &Node::Place(variable, Part::Whole)) if ty.lanes > 1 && self.one_in(4) => {
                Expr::new(ty.scalar, Node::Place(variable, Part::Lane(self.rng.usize(..ty.lanes))), place.args)
            }
            _ => self.pick(&self.fields(place)),
        }
    }

    pub(super) fn private_element(&mut self, variable: usize) -> Expr {
        let Storage::Array { length, .. } = self.program.variables[variable].storage else {
            return self.read(variable);
        };
        let uniform = self.one_in(2);
        let index = self.below(length, uniform);
        self.element(variable, index)
    }

    /// A private place of this type, new if there is none.
    pub(super) fn private_of(&mut self, ty: Type) -> Expr {
        let matching: Vec<_> =
            self.scope.varying.iter().filter(|&&each| self.program.variables[each].ty == ty).collect();
        let variable = self.rng.choice(matching).copied().unwrap_or_else(|| self.new_variable(ty));
        self.private_element(variable)
    }

    /// A variable of this type that is not an array.
    pub(super) fn single_of(&mut self, ty: Type) -> usize {
        loop {
            let variable = self.new_variable(ty);
            if self.program.variables[variable].storage == Storage::Single {
                return variable;
            }
        }
    }

    fn input_index(&mut self, uniform: bool) -> Expr {
        if uniform {
            return if self.one_in(2) { self.trip(true) } else { self.below(9, true) };
        }
        let (id, items, trip) = (self.id(), self.total(Query::GlobalSize), self.trip(false));
        match self.rng.u8(..16) {
            0 => id.with(Add, trip),
            1 | 2 => id.with(Mul, self.pick(&[2, 2, 3, 4, 8])).with(Add, trip),
            3 => id.with(Mul, self.read(self.width)).with(Add, trip),
            4 => trip.with(Mul, items).with(Add, id),
            5 => items.with(Sub, 1).with(Sub, self.read(self.scope.global_id)),
            6 => id.with(self.pick(&[Div, Rem, Binary::Xor, Binary::And]), self.pick(&[1, 2, 3, 8])),
            7 => self.below(200, false),
            // The index wraps in the middle of a vector.
            8 => id.with(Add, 250).to(Scalar::UChar.times(1)),
            9 => {
                let divisor = self.pick(&[self.read(self.width), self.query(Query::GlobalSize, 0), self.index(128)]);
                id.with(Add, trip).with(self.pick(&[Div, Rem]), divisor)
            }
            10 => {
                let index = [id.with(Add, trip), self.read(self.limit)];
                Expr::new(self.index_type, Node::Builtin(Builtin::Min), index)
            }
            11 => {
                let signed = self.index_type.scalar.signed().times(1);
                let (index, zero) = (id.to(signed).with(Sub, self.below(70, true)), 0.of_type(signed));
                let by_choice = index.clone().is(Compare::Lt, 0).choose(zero.clone(), index.clone());
                self.pick(&[by_choice, Expr::new(signed, Node::Builtin(Builtin::Max), [index, zero])])
            }
            _ => id,
        }
    }

    /// Reads a neighbour's element of `array`, where there is one among the first `count`.
    pub(super) fn neighbour(&mut self, array: impl Fn(&Self, Expr) -> Expr, id: Expr, count: Expr) -> Expr {
        let distance = self.below(6, true);
        let (exists, index) = if self.one_in(2) {
            (id.clone().is(Compare::Ge, distance.clone()), id.with(Sub, distance))
        } else {
            let index = id.with(self.pick(&[Add, Binary::Xor]), distance);
            (index.clone().is(Compare::Lt, count), index)
        };
        let value = self.part_of(array(self, index));
        let zero = 0.of_type(value.number());
        exists.choose(value, zero)
    }

    fn load_input(&mut self, uniform: bool) -> Expr {
        let input = self.pick(&self.inputs.clone());
        if !uniform && self.one_in(5) {
            let (id, count) = (self.read(self.scope.global_id), self.read(self.limit));
            return self.neighbour(|this, index| this.element(input, index), id, count);
        }
        let (index, lanes) = (self.input_index(uniform), self.number_type().lanes);
        let packed = lanes > 1 && self.one_in(2);
        match self.program.variables[input].ty {
            Type::Number(ty) if ty.lanes == 1 && packed => {
                Expr::new(ty.scalar.times(lanes), Node::Place(input, Part::Packed), [index])
            }
            _ => self.part_of(self.element(input, index)),
        }
    }

    /// Reads a number of any type.
    pub(super) fn load(&mut self, uniform: bool) -> Expr {
        match self.rng.u8(..10) {
            0..=2 => self.load_input(uniform),
            3 | 4 if !self.shared.is_empty() => self.load_shared(uniform).unwrap_or_else(|| self.load_input(uniform)),
            _ if uniform || self.scope.varying.is_empty() => {
                let variable = self.pick(&[&self.arguments[..], &self.scope.uniform, &self.scope.uniform].concat());
                self.part_of(self.read(variable))
            }
            _ => {
                let place = self.own_place(12);
                self.part_of(place)
            }
        }
    }

    /// A place that only this work-item uses; in an output, one time in `odds`.
    fn own_place(&mut self, odds: u32) -> Expr {
        if self.one_in(odds) {
            let ty = self.data_type();
            return self.output_of(ty, false);
        }
        let variable = self.pick(&[&self.scope.varying[..], &self.scope.pointers].concat());
        if self.scope.pointers.contains(&variable) {
            self.element(variable, self.index(0))
        } else {
            self.private_element(variable)
        }
    }

    pub(super) fn record(&mut self) -> Expr {
        let input = self.inputs.iter().copied().find(|&input| self.program.variables[input].ty == Type::Record);
        match input.filter(|_| self.one_in(2)) {
            Some(input) => Expr::new(Type::Record, Node::Place(input, Part::Whole), [self.input_index(false)]),
            None => self.private_of(Type::Record),
        }
    }

    pub(super) fn pointer_type(&mut self) -> Type {
        let spaces = [Space::Private, Space::Global, Space::Generic];
        Type::Pointer(
            self.pick(&spaces[..2 + usize::from(self.program.is_modern && self.abilities.generic_pointers)]),
            self.number_type(),
        )
    }

    pub(super) fn pointer(&mut self, space: Space, to: Number) -> Expr {
        let is_private = space == Space::Private || (space == Space::Generic && self.one_in(2));
        let place = if is_private { self.private_of(to.into()) } else { self.output_of(to.into(), true) };
        let pointer = Expr::new(Type::Pointer(space, to), Node::Address, [place]);
        if self.one_in(8) {
            Expr::new(pointer.ty, Node::ThroughInteger, [pointer, self.given(Scalar::ULong, 0)])
        } else {
            pointer
        }
    }

    /// Stores a random value in a place, mostly keeping a trace of the old one.
    pub(super) fn update(&mut self, place: Expr) -> Stmt {
        let place = if place.ty == Type::Record && self.one_in(3) { place } else { self.part_of(place) };
        let value = self.value_of(place.ty, false);
        let keeps = place.ty != Type::Record && !self.one_in(3);
        Stmt::assign(place.clone(), if keeps { accumulate(place, value) } else { value })
    }

    pub(super) fn assignment(&mut self, flow: &Flow) -> Vec<Stmt> {
        if flow.converged && self.one_in(5) {
            let variable = self.scope.uniform[0];
            return vec![Stmt::assign(self.read(variable), self.number(self.index_type, true, 2))];
        }
        let place = self.own_shared().filter(|_| self.one_in(2)).unwrap_or_else(|| self.own_place(4));
        vec![self.update(place)]
    }

    /// Points at one of two places, and stores through the pointer.
    pub(super) fn through_pointer(&mut self, _: &Flow) -> Vec<Stmt> {
        let ty = self.pointer_type();
        let pointer = self.declare("q", ty, Storage::Single);
        let target = self.condition(false, 0).choose(self.value_of(ty, false), self.value_of(ty, false));
        vec![Stmt::assign(self.read(pointer), target), self.update(self.element(pointer, self.index(0)))]
    }

    /// Points into one of two inputs, and reads from there on or back.
    pub(super) fn either_input(&mut self, _: &Flow) -> Vec<Stmt> {
        let (element, lead, uniform) = (self.number_type(), self.pick(&[0, 0, 9]), !self.one_in(4));
        let ty = Type::Pointer(Space::Global, element);
        let [one, other] = [(); 2].map(|()| {
            let (input, start) = (self.input(element.into(), Contents::Random), self.below(4, true).with(Add, lead));
            Expr::new(ty, Node::Address, [self.element(input, start)])
        });
        let (pointer, target) = (self.declare("q", ty, Storage::Single), self.condition(uniform, 0).choose(one, other));
        let index = match self.input_index(false) {
            index if lead > 0 => index.to(Scalar::Int.times(1)).with(Sub, lead),
            index => index.to(self.pick(&[Scalar::UInt.times(1), self.index_type])),
        };
        vec![Stmt::assign(self.read(pointer), target), self.absorb(self.element(pointer, index))]
    }

    /// Fills a new variable by bytes.
    pub(super) fn copy(&mut self, _: &Flow) -> Vec<Stmt> {
        if !(self.program.is_modern && self.abilities.promises) {
            return Vec::new();
        }
        let ty = if self.one_in(4) { self.number_type().scalar.times(16).into() } else { self.data_type() };
        let (variable, input, index) =
            (self.single("copy", ty), self.input(ty, Contents::Random), self.input_index(false));
        let mut stmts = vec![Stmt::new(Kind::Copy, [variable.clone(), self.element(input, index)])];
        if let Type::Number(number) = ty {
            stmts.push(Stmt::new(Kind::Copy, [variable.clone(), 0.of_type(number)]).guarded(self.condition(false, 0)));
        }
        stmts.push(self.absorb(variable));
        stmts
    }

    /// Adds `value` into a private variable.
    pub(super) fn absorb(&mut self, value: Expr) -> Stmt {
        let (value, ty) = (self.part_of(value), self.number_type());
        let (sum, value) = (self.private_of(ty.into()), self.fit(value, ty));
        Stmt::assign(sum.clone(), accumulate(sum, value))
    }

    /// Reads `input[index]`, and perhaps updates that element of a new output.
    fn visit(&mut self, index: Expr) -> Vec<Stmt> {
        let (input, ty) = (self.pick(&self.inputs.clone()), self.data_type());
        let mut stmts = vec![self.absorb(self.element(input, index.clone()))];
        if self.one_in(2) {
            let output = self.output(ty);
            stmts.push(self.update(self.element(output, index)));
        }
        stmts
    }

    pub(super) fn grid_stride_loop(&mut self, flow: &Flow) -> Vec<Stmt> {
        let counter = self.declare("i", self.index_type.into(), Storage::Single);
        let end = self.read(self.limit).with(Mul, self.rng.usize(1..4)).with(Add, self.rng.usize(..8));
        let body = [self.visit(self.read(counter)), self.loop_body(&flow.diverged(), 3)].concat();
        self.counting_loop(counter, self.read(self.scope.global_id), end, self.total(Query::GlobalSize), body)
    }

    /// Each work-item walks a row of its own, by index or by pointer.
    pub(super) fn row_walk(&mut self, flow: &Flow) -> Vec<Stmt> {
        let counter = self.declare("j", self.index_type.into(), Storage::Single);
        let length = self.pick(&[2, 4, 8, 9]);
        let width = if self.one_in(3) { self.index(length) } else { self.read(self.width) };
        let start = self.read(self.scope.global_id).with(Mul, width.clone());
        let (before, mut body) = if self.one_in(3) {
            let ty = Type::Pointer(Space::Global, self.types[0]);
            let pointer = self.declare("q", ty, Storage::Single);
            let point_at = |place| Stmt::assign(self.read(pointer), Expr::new(ty, Node::Address, [place]));
            let (first, next) =
                (point_at(self.element(self.inputs[0], start)), point_at(self.element(pointer, self.index(1))));
            (vec![first], vec![self.absorb(self.element(pointer, self.index(0))), next])
        } else {
            (vec![], self.visit(start.with(Add, self.read(counter))))
        };
        if self.one_in(3) {
            body.extend(self.loop_body(&flow.diverged(), 9));
        }
        [before, self.counting_loop(counter, self.index(0), width, self.index(1), body)].concat()
    }
}
