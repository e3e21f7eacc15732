//! How checked functions call one another.
//!
//! A subroutine takes the header and the frame, and then each argument with its shadow and, if it may be an address, its
//! origin. It leaves its result's origin and shadow at the frame's start. There is no recursion, so the variables of all
//! functions have fixed places in the one frame.

use oxcl_ir::{Builder, Function, Op, Space, Symbol, Type, Value};

use crate::definedness::shadow_type;
use crate::emit::{Copied, Emitter};
use crate::flatten::SharedCall;

impl Emitter<'_> {
    pub fn receive_arguments(&mut self) {
        for &param in self.roots.function.params() {
            let (ty, mut add) = (self.roots.function.ty(param), |ty| self.out.add_param(Function::ENTRY, ty));
            let (value, shadow, track) =
                (Some(add(ty)), Some(add(shadow_type(ty))), (ty == Type::PTR).then(|| add(ty)));
            self.copies[param] = Copied { value, shadow, track, within: self.within };
        }
    }

    /// Where a result's origin and shadow are left.
    fn result_places(&mut self) -> [oxcl_ir::Address; 2] {
        [0, Type::PTR.bytes()].map(|offset| (self.out.offset(self.frame, offset.into()), Space::Private.into()))
    }

    /// Gives the value to return.
    pub fn leave_result(&mut self, result: Value) -> Value {
        let ([origin_place, shadow_place], shadow) = (self.result_places(), self.shadow_or_zero(result));
        self.out.write(shadow_place, shadow);
        if self.roots.function.ty(result) == Type::PTR {
            let origin = self.origin(result);
            self.out.write(origin_place, origin);
        }
        self.value(result)
    }

    pub fn call_subroutine(&mut self, value: Value, callee: &Symbol, SharedCall { call, unit }: SharedCall) -> Copied {
        let (inst, numbers) = (&self.roots.function[value], [unit, call].map(|it| self.number(it.into())));
        self.call(self.runtime.enter, &numbers, Type::VOID);
        let mut args = vec![self.header, self.frame];
        for &arg in &inst.args {
            args.extend([self.value(arg), self.shadow_or_zero(arg)]);
            args.extend((self.roots.function.ty(arg) == Type::PTR).then(|| self.origin(arg)));
        }
        let value = Some(self.out.emit(Op::Call(callee.clone()), &args, inst.ty));
        let [origin_place, shadow_place] = self.result_places();
        let shadow = (inst.ty != Type::VOID).then(|| self.out.read(shadow_place, shadow_type(inst.ty)));
        let track = (inst.ty == Type::PTR).then(|| self.out.read(origin_place, Type::PTR));
        Copied { value, shadow, track, within: self.within }
    }
}
