//! The instructions of device-side enqueue, as the built-in functions that OpenCL C makes of it.

use oxcl_ir::{
    self as ir, Builder, Kernel, KernelParam, KernelRole, Linkage, ParamKind, Space, Symbol, Value, Variable,
};
use oxcl_opencl_c::{Argument, ArgumentKind};
use spirv::Op;

use crate::reader::Instruction;
use crate::translator::{Operation, Translator, Typed};
use crate::types::Kind;
use crate::{Id, Result};

/// An `ndrange_t` is the count of dimensions, and then three offsets, global sizes and local sizes, a word each.
const RANGE_WORDS: i64 = 10;

fn number(value: Value) -> Argument {
    Argument::number(value, false)
}

fn token_symbol(invoke: Id) -> Symbol {
    format!("block.{invoke}.token").into()
}

impl Translator<'_> {
    pub fn enqueue(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use Op::*;
        let operands = it.operands;
        let value = match it.op {
            GetDefaultQueue => self.builtin("get_default_queue", &[])?,
            CreateUserEvent => self.builtin("create_user_event", &[])?,
            IsValidEvent => self.builtin_on("is_valid_event", operands.words, false)?,
            BuildNDRange => self.build_range(it)?,
            EnqueueKernel => self.enqueue_kernel(operands)?,
            EnqueueMarker => {
                let [queue, count, waits, event] = self.operands(it, false)?;
                self.builtin("enqueue_marker", &[number(queue), number(count), pointer(waits), pointer(event)])?
            }
            GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize => {
                let query =
                    if it.op == GetKernelNDrangeSubGroupCount { "sub_group_count" } else { "max_sub_group_size" };
                let arguments = [self.range(operands.word(0)?)?, self.token(operands.skip(1))?];
                self.builtin(&format!("__get_kernel_{query}_for_ndrange"), &arguments)?
            }
            GetKernelWorkGroupSize => self.query_block("work_group_size", operands)?,
            GetKernelPreferredWorkGroupSizeMultiple => {
                self.query_block("preferred_work_group_size_multiple", operands)?
            }
            GetKernelMaxNumSubgroups => self.query_block("max_num_sub_groups", operands)?,
            _ => return Ok(None),
        };
        Ok(Some(self.conform(value, it.to.scalar)))
    }

    /// The instructions on events that have no result.
    pub fn change_event(&mut self, inst: &Instruction<'_>) -> Result<()> {
        let name = match inst.op {
            Op::RetainEvent => "retain_event",
            Op::ReleaseEvent => "release_event",
            Op::SetUserEventStatus => "set_user_event_status",
            _ => "capture_event_profiling_info",
        };
        self.builtin_on(name, inst.words, false).map(drop)
    }

    fn query_block(&mut self, query: &str, operands: Instruction<'_>) -> Result<Value> {
        let token = self.token(operands)?;
        self.builtin(&format!("__get_kernel_{query}"), &[token])
    }

    /// The operands are the block's function, the address of what it has captured, and the size of that.
    fn token(&mut self, operands: Instruction<'_>) -> Result<Argument> {
        let (invoke, bytes) = (operands.word(0)?, self.literal(operands.word(2)?)? as u32);
        if *self.blocks.entry(invoke).or_insert(bytes) != bytes {
            return Err("the block has had another size before".into());
        }
        Ok(number(self.ir.emit(ir::Op::VariableAddress(token_symbol(invoke)), &[], ir::Type::PTR)))
    }

    /// The type that a value has, or points to. Producers differ in which they pass.
    fn object_type(&self, ty: Id) -> Id {
        self.pointee(ty).map_or(ty, |(_, pointee)| pointee)
    }

    fn build_range(&mut self, it: &Operation<'_>) -> Result<Value> {
        if self.ty(it.ty)?.bytes != 8 * RANGE_WORDS as u64 {
            return Err("the result is not an ndrange_t".into());
        }
        let (range, mut dimensions) = (self.zero(it.ty)?, 1);
        for (operand, first) in [(0, 4), (1, 7), (2, 1)] {
            let Typed { value, ty } = self.typed(it.operands.word(operand)?)?;
            let sizes = match self.ty(self.object_type(ty))?.kind {
                Kind::Array { length: length @ 1..=3, .. } => self.words_at(value, 0..length as i64),
                _ if matches!(self.ty(ty)?.kind, Kind::Number { .. }) => {
                    vec![self.ir.resize(value, ir::Scalar::I64, false)]
                }
                _ => return Err("a size must be a number, or an array of up to three".into()),
            };
            dimensions = dimensions.max(sizes.len() as i64);
            for (index, size) in (first..).zip(sizes) {
                let address = self.ir.offset(range, 8 * index);
                self.ir.store(Space::Private.into(), address, size);
            }
        }
        let dimensions = self.ir.int(ir::Type::I32, dimensions);
        self.ir.store(Space::Private.into(), range, dimensions);
        Ok(range)
    }

    fn words_at(&mut self, base: Value, indices: std::ops::Range<i64>) -> Vec<Value> {
        let addresses: Vec<_> = indices.map(|index| self.ir.offset(base, 8 * index)).collect();
        addresses.into_iter().map(|address| self.ir.load(Space::Generic.into(), address, ir::Type::I64)).collect()
    }

    fn range(&mut self, id: Id) -> Result<Argument> {
        let address = self.value(id)?;
        let mut arguments = vec![number(self.ir.load(Space::Generic.into(), address, ir::Type::I32))];
        for sizes in self.words_at(address, 1..RANGE_WORDS).chunks(3) {
            arguments.push(number(self.ir.build(sizes)));
        }
        self.builtin("__make_range", &arguments).map(number)
    }

    fn enqueue_kernel(&mut self, operands: Instruction<'_>) -> Result<Value> {
        let mut value = |index| self.value(operands.word(index)?);
        let (queue, count, waits, event, captures, bytes) =
            (value(0)?, value(3)?, value(4)?, value(5)?, value(7)?, value(8)?);
        let (token, range) = (self.token(operands.skip(6))?, self.range(operands.word(2)?)?);
        let mut draft =
            self.builtin("__begin_command", &[token, number(queue), range, number(count), pointer(waits)])?;
        draft = self.builtin("__add_argument", &[number(draft), pointer(captures), number(bytes)])?;
        for &id in operands.skip(10).words {
            let size = match self.address(id, None) {
                Ok((address, ty)) => self.load(address, ty)?,
                Err(_) => self.value(id)?,
            };
            draft = self.builtin("__add_local_argument", &[number(draft), number(size)])?;
        }
        self.builtin("__submit_command", &[number(draft), pointer(event)])
    }

    /// Adds a kernel for each block that has been named.
    pub fn children(&mut self) -> Result<()> {
        for (invoke, bytes) in std::mem::take(&mut self.blocks) {
            let (function, token) = (self.annotations.symbol(invoke).0, token_symbol(invoke));
            let is_fit = |code: &ir::Function| {
                code.result == ir::Type::VOID && code.param_types().iter().all(|&ty| ty == ir::Type::PTR)
            };
            let Some((_, code)) =
                self.module.functions.get(&function).filter(|(_, code)| is_fit(code) && !code.params().is_empty())
            else {
                return Err(format!("%{invoke} is not the function of a block that can be enqueued"));
            };
            let kinds = [ParamKind::Aggregate { bytes, align: 8 }]
                .into_iter()
                .chain(std::iter::repeat(ParamKind::Pointer(Space::Local)));
            let params =
                kinds.take(code.params().len()).map(|kind| KernelParam::new(String::new(), String::new(), kind));
            let kernel = Kernel::new(function.to_string(), function, params.collect());
            let variable =
                Variable { space: Space::Constant, bytes: 1, align: 1, initial: Vec::new(), relocations: Vec::new() };
            self.module.variables.insert(token.clone(), (Linkage::Internal, variable));
            let uniform_groups = self.settings.uniform_groups;
            self.module.kernels.push(Kernel { role: KernelRole::Child(token), uniform_groups, ..kernel });
        }
        Ok(())
    }
}

/// It fits a parameter that points to events or to `void`, whatever type the producer has given it.
fn pointer(value: Value) -> Argument {
    Argument { value, kind: ArgumentKind::Pointer(Space::Generic, ir::Type::I64), signed: false }
}
