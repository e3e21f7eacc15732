//! The calls of the run-time, and the sites that they name.

use oxcl_ir::{Builder, Op, Query, Scalar, Scope, SubGroupOp, Type, Value};

use crate::emit::Emitter;
use crate::{Action, Site, Use, definedness};

/// No language can name it.
pub(crate) const HEADER: &str = "\0header";

impl Emitter<'_> {
    /// Reports the value if it is not initialised.
    pub fn require(&mut self, value: Value, purpose: Use) {
        if let Some(shadow) = self.shadow(value) {
            let site = self.site(Action::Use(purpose), 0, None, Some(value));
            let is_unknown = definedness::any(&mut self.out, shadow);
            self.rarely(is_unknown, |this| this.report(site, &[]));
        }
    }

    pub fn meet(&mut self, action: Action, flags: Value) {
        let lanes = match action {
            Action::Barrier(Scope::SubGroup) => {
                let yes = self.out.int(Type::BOOL, 1);
                self.out.emit(Op::SubGroup(SubGroupOp::Ballot), &[yes], Type::I64)
            }
            _ => self.number(0),
        };
        let site = self.site(action, 0, None, None);
        self.call_at(self.runtime.barrier, site, &[flags, lanes], Type::VOID);
    }

    pub fn site(&mut self, action: Action, bytes: u32, object: Option<u32>, value: Option<Value>) -> u32 {
        let (location, within, unit) = (self.out.location, self.within, self.unit);
        let (align, is_plainly_aligned, is_async) = (1, true, false);
        self.sites.push(Site {
            location,
            action,
            bytes,
            object,
            align,
            is_plainly_aligned,
            is_async,
            within,
            unit,
            value,
        });
        self.sites.len() as u32 - 1
    }

    pub fn number(&mut self, number: i64) -> Value {
        self.out.int(Type::I64, number)
    }

    pub fn item(&mut self) -> Value {
        self.out.emit(Op::Query(Query::LinearLocalId, 0), &[], Type::I64)
    }

    pub fn call(&mut self, function: u64, args: &[Value], ty: Type) -> Value {
        let mut all = vec![self.number(function as i64), self.header];
        all.extend(args.iter().map(|&arg| self.out.resize(arg, Scalar::I64, true)));
        self.out.emit(Op::CallHost, &all, ty)
    }

    pub fn call_at(&mut self, function: u64, site: u32, args: &[Value], ty: Type) -> Value {
        let first = [self.number(site.into()), self.item()];
        self.call(function, &[&first, args].concat(), ty)
    }

    pub fn report(&mut self, site: u32, numbers: &[Value]) {
        let numbers = [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or_else(|| self.number(0)));
        self.call_at(self.runtime.report, site, &numbers, Type::VOID);
    }

    pub fn rarely(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let [rare, after] = [(); 2].map(|()| self.out.add_block());
        self.out.branch(condition, rare.into(), after.into());
        self.out.switch_to(rare);
        self.out.function[rare].cold = true;
        body(self);
        self.out.jump(after, &[]);
        self.out.switch_to(after);
    }
}
