//! Entry points, as kernels.

use oxcl_ir::{self as ir, Kernel, KernelParam, KernelRole, ParamKind, Scalar, Space};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, ExecutionModel, FunctionParameterAttribute, Op};

use crate::local_initializers::Reach;
use crate::modes::Modes;
use crate::reader::Instruction;
use crate::translator::Translator;
use crate::types::Kind;
use crate::{Id, Result};

impl Translator<'_> {
    pub fn kernels(&mut self, declarations: &[Instruction<'_>]) -> Result<()> {
        let (mut all_modes, mut names) = (FxHashMap::default(), FxHashSet::default());
        for inst in declarations.iter().filter(|inst| matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId)) {
            let applied = inst.word(0).and_then(|id| self.apply_mode(inst, all_modes.entry(id).or_default()));
            applied.map_err(|reason| inst.locate(reason))?;
        }
        let reach = self.reach_of_initializers();
        for inst in declarations.iter().filter(|inst| inst.op == Op::EntryPoint) {
            if self.is_block(inst.word(1)?) {
                continue;
            }
            let kernel = self.kernel(inst, &all_modes, &reach).map_err(|reason| inst.locate(reason))?;
            if !names.insert(kernel.name.clone()) {
                return Err(inst.locate(format_args!("two kernels are named '{}'", kernel.name)));
            }
            self.module.kernels.push(kernel);
        }
        Ok(())
    }

    /// LLVM makes an entry point of each block that is enqueued. Only those take a generic pointer.
    fn is_block(&self, function: Id) -> bool {
        let first = self.parameters.get(&function).and_then(|parameters| parameters.first());
        !self.blocks.is_empty() && first.is_some_and(|&(ty, _)| matches!(self.pointee(ty), Ok((Space::Generic, _))))
    }

    fn kernel(&mut self, inst: &Instruction<'_>, all_modes: &FxHashMap<Id, Modes>, reach: &Reach) -> Result<Kernel> {
        if inst.word(0)? != ExecutionModel::Kernel as u32 {
            return Err("the execution model is not Kernel".into());
        }
        let id = inst.word(1)?;
        let (function, parameters) = (self.annotations.symbol(id).0, self.parameters.get(&id).ok_or("no function")?);
        let params = parameters.iter().map(|&(ty, id)| self.parameter(ty, id)).collect::<Result<Vec<_>>>()?;
        let (_, code) = self.module.functions.get(&function).ok_or("the function has no body")?;
        let taken = parameters.iter().map(|&(ty, _)| self.ty(ty).map(|ty| ty.ir())).collect::<Result<Vec<_>>>()?;
        if code.result != ir::Type::VOID || code.param_types() != taken {
            return Err("a kernel must return void".into());
        }
        let (name, modes) = (inst.skip(2).string(), all_modes.get(&id).copied().unwrap_or_default());
        if modes.is_initializer && !params.is_empty() {
            return Err("an Initializer cannot have parameters".into());
        }
        // Clang's own SPIR-V target marks the kernel that constructs a unit's objects by its name alone.
        let is_initializer = modes.is_initializer || name.starts_with("_GLOBAL__sub_I_") && params.is_empty();
        Ok(Kernel {
            role: if is_initializer { KernelRole::Initializer } else { KernelRole::Plain },
            function: self.initialise_then_call(function, &name, reach)?,
            name,
            params,
            required_group_size: modes.size,
            required_sub_groups: modes.sub_groups,
            required_sub_group_size: modes.sub_group_size()?,
            attributes: String::new(),
            uniform_groups: self.settings.uniform_groups,
        })
    }

    fn parameter(&self, ty: Id, id: Id) -> Result<KernelParam> {
        let copied = self.passed_by_copy(ty, id)?;
        let kind = match (copied.map(|ty| self.ty(ty)).transpose()?, &self.ty(ty)?.kind) {
            (Some(copied), _) => {
                let bytes = copied.bytes.try_into().map_err(|_| format!("the parameter %{id} is too large"))?;
                ParamKind::Aggregate { bytes, align: copied.align as u32 }
            }
            (_, &Kind::Number { ty, spare_bits: 0 }) if ty.scalar != Scalar::Bool || !ty.is_vector() => {
                ParamKind::Value(ty)
            }
            (_, Kind::WideInteger(128)) => ParamKind::Value(self.ty(ty)?.ir()),
            (_, &Kind::Pipe(access)) => ParamKind::Pipe(access),
            (_, Kind::Queue) => ParamKind::Queue,
            (_, &Kind::Pointer { space: space @ (Space::Global | Space::Constant | Space::Local), .. }) => {
                ParamKind::Pointer(space)
            }
            (_, &Kind::Image(kind, access)) => ParamKind::Image(kind, access),
            (_, Kind::Sampler) => ParamKind::Sampler,
            _ => return Err(format!("the parameter %{id} has a type that no kernel may take")),
        };
        let type_name = match (kind, self.pointee(ty)) {
            (ParamKind::Pointer(_), Ok((_, pointee))) => self.type_name(pointee) + "*",
            _ => self.type_name(copied.unwrap_or(ty)),
        };
        Ok(KernelParam {
            name: self.annotations.name(id),
            type_name,
            kind,
            is_const: kind == ParamKind::Pointer(Space::Constant)
                || self.annotations.has_attribute(id, FunctionParameterAttribute::NoWrite),
            is_restrict: self.annotations.has_attribute(id, FunctionParameterAttribute::NoAlias),
            is_volatile: self.annotations.has(id, Decoration::Volatile),
            measures: None,
        })
    }

    /// SPIR-V's integers have no sign, and are named as signed ones.
    fn type_name(&self, id: Id) -> String {
        let Ok(&Kind::Number { ty, .. }) = self.ty(id).map(|ty| &ty.kind) else { return self.annotations.name(id) };
        oxcl_opencl_c::number_name(ty, true)
    }
}
