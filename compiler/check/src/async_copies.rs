//! Tells the run-time where asynchronous copies start and where they are awaited. The library still does the copying.

use oxcl_ir::{BinaryOp, Builder, Condition, Edge, Op, Scalar, Space, Symbol, Type, Value};
use oxcl_passes::Program;

use crate::emit::Emitter;
use crate::flatten::{Flattener, Note};
use crate::{Action, EVERY_EVENT};

/// Pseudo-calls, which no language can name: `(to, from, count, stride, event, element's bytes)`, and `(event)`.
const START: &str = "\0start copy";
const AWAIT: &str = "\0await copy";

pub(crate) fn is_start(op: &Op) -> bool {
    matches!(op, Op::Call(symbol) if **symbol == *START)
}

pub(crate) fn is_await(op: &Op) -> bool {
    matches!(op, Op::Call(symbol) if **symbol == *AWAIT)
}

fn element_bytes(program: &Program, copy: &Symbol) -> Option<u32> {
    let function = program.function(copy)?;
    function.insts().find_map(|inst| match &inst.op {
        Op::Store(_) => Some(function.ty(inst.args[1]).bytes()),
        Op::Call(callee) => element_bytes(program, callee),
        _ => None,
    })
}

impl Flattener<'_> {
    /// Comes before a call of the built-in, and gives the event to use for its result.
    pub fn start_copy(&mut self, copy: &Symbol, args: &[Value]) -> Option<Value> {
        let (to, from, count, stride, event) = match *args {
            [to, from, count, event] => (to, from, count, self.out.int(Type::I64, 1), event),
            [to, from, count, stride, event] => (to, from, count, stride, event),
            _ => return None,
        };
        let bytes = self.out.int(Type::I64, element_bytes(self.program, copy)?.into());
        Some(self.out.append(Op::Call(START.into()), &[to, from, count, stride, event, bytes], self.out.ty(event)))
    }

    pub fn await_events(&mut self, count: Value, events: Value) {
        let (count, zero) = (self.out.resize(count, Scalar::I64, true), self.out.int(Type::I64, 0));
        let [header, body, after] = [(); 3].map(|()| self.out.add_block());
        let index = self.out.add_param(header, Type::I64);
        self.out.jump(header, &[zero]);
        self.out.switch_to(header);
        let goes_on = self.out.compare(Condition::SLt, index, count);
        self.out.branch(goes_on, Edge::from(body), Edge::from(after));
        self.out.switch_to(body);
        let address = self.out.index(events, index, true, Type::PTR.bytes().into());
        let event = self.access(Space::Generic, &[address], Type::PTR, Note::default());
        self.out.append(Op::Call(AWAIT.into()), &[event], Type::VOID);
        let next = self.out.binary_imm(BinaryOp::Add, index, 1);
        self.out.jump(header, &[next]);
        self.out.switch_to(after);
    }

    /// SPIR-V's wait becomes a bare barrier, so each of those may be one.
    pub fn await_every_event(&mut self) {
        let every = self.out.int(Type::PTR, EVERY_EVENT as i64);
        self.out.append(Op::Call(AWAIT.into()), &[every], Type::VOID);
    }
}

impl Emitter<'_> {
    pub fn start_copy(&mut self, args: &[Value], ty: Type) -> Value {
        let (passed, event, bytes) = (&args[..4], args[4], self.out.function.as_const(args[5]).unwrap_or(1));
        let record = self.out.add_slot(size_of::<crate::CopyArguments>() as u64, 8);
        for (offset, &arg) in (0..).step_by(8).zip(passed) {
            let (field, arg) = (self.out.offset(record, offset), self.out.resize(arg, Scalar::I64, false));
            self.out.store(Space::Private.into(), field, arg);
        }
        let site = self.site(Action::StartCopy, bytes as u32, None, None);
        self.call_at(self.runtime.start_copy, site, &[record, event], ty)
    }
}
