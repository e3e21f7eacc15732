//! The walk over a module, and the state that all instructions share.

use std::collections::BTreeMap;

use oxcl_ir::{self as ir, BinaryOp, Builder, Condition, Cursor, Function, Linkage, Module, Scalar, Symbol, Value};
use oxcl_opencl_c::{Argument, ArgumentKind, KnownHalves};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{ExecutionMode, Op};

use crate::annotations::Annotations;
use crate::constants::Constant;
use crate::debug::DebugInfo;
use crate::reader::Instruction;
use crate::types::{Kind, Type};
use crate::{Id, Result, Settings, support};

/// A value, with the id of its type.
#[derive(Clone, Copy)]
pub struct Typed {
    pub value: Value,
    pub ty: Id,
}

/// An instruction that has a result.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub op: Op,
    pub id: Id,
    pub ty: Id,
    /// The result's type in IR.
    pub to: ir::Type,
    /// The words after the result's type and id.
    pub operands: Instruction<'a>,
}

/// What is known inside one function.
#[derive(Default)]
pub struct Locals {
    pub values: FxHashMap<Id, Typed>,
    /// The image and the sampler of each sampled image.
    pub sampled_images: FxHashMap<Id, [Id; 2]>,
    /// The type that a pointer pointed to before it was cast.
    pub pointees_before_cast: FxHashMap<Id, Id>,
    /// The pointers that were made from one to a volatile object or member.
    pub volatile_pointers: FxHashSet<Id>,
    pub halves: KnownHalves,
}

pub struct Translator<'a> {
    pub settings: Settings<'a>,
    pub annotations: Annotations<'a>,
    pub types: FxHashMap<Id, Type>,
    /// The scalar type of each vector type.
    pub elements: FxHashMap<Id, Id>,
    /// With their types. A module's variable is a constant address.
    pub constants: FxHashMap<Id, (Id, Constant)>,
    /// The bytes of initial values made so far.
    pub constant_bytes: u64,
    /// The constants that are wholly `OpUndef`.
    pub undefined: FxHashSet<Id>,
    /// The work-group variables that have an initial value, and its id.
    pub local_initializers: Vec<(Symbol, Id)>,
    /// The instruction sets whose instructions only describe the program.
    pub ignored_sets: FxHashSet<Id>,
    /// The types and ids of each function's parameters.
    pub parameters: FxHashMap<Id, Vec<(Id, Id)>>,
    /// The index in the module's files of each string that names one.
    pub files: FxHashMap<Id, u16>,
    /// The functions that are enqueued, with the bytes that each captures.
    pub blocks: BTreeMap<Id, u32>,
    pub has_wide_integers: bool,
    pub may_contract: bool,
    pub module: Module,
    /// Outside functions, it holds the expressions of specialisation constants.
    pub ir: Cursor,
    pub locals: Locals,
    pub debug: DebugInfo<'a>,
}

pub fn translate<'a>(instructions: &[Instruction<'a>], settings: Settings<'a>) -> Result<Module> {
    let forbids_contraction = |inst: &Instruction<'_>| {
        inst.op == Op::ExecutionMode && inst.words.get(1) == Some(&(ExecutionMode::ContractionOff as u32))
    };
    let first_function = instructions.iter().position(|inst| inst.op == Op::Function).unwrap_or(instructions.len());
    let (declarations, functions) = instructions.split_at(first_function);
    let mut translator = Translator {
        settings,
        annotations: Annotations::new(declarations, settings.is_lenient())?,
        types: <_>::default(),
        elements: <_>::default(),
        constants: <_>::default(),
        constant_bytes: 0,
        undefined: <_>::default(),
        local_initializers: Vec::new(),
        ignored_sets: <_>::default(),
        parameters: <_>::default(),
        files: <_>::default(),
        blocks: BTreeMap::new(),
        has_wide_integers: false,
        // A module with no kernel cannot know what its callers' kernels forbid.
        may_contract: declarations.iter().any(|inst| inst.op == Op::EntryPoint)
            && !declarations.iter().any(forbids_contraction),
        module: Module::default(),
        ir: Cursor::new(Function::new(&[], ir::Type::VOID)),
        locals: Locals::default(),
        debug: DebugInfo::default(),
    };
    for inst in declarations {
        translator.declare(inst).map_err(|reason| inst.locate(reason))?;
    }
    for inst in declarations.iter().filter(|inst| inst.op == Op::Variable) {
        translator.align_module_variable(inst).map_err(|reason| inst.locate(reason))?;
    }
    for function in functions.split_inclusive(|inst| inst.op == Op::FunctionEnd) {
        translator.function(function)?;
    }
    translator.kernels(declarations)?;
    translator.children()?;
    Ok(translator.module)
}

pub fn define<T>(table: &mut BTreeMap<Symbol, (Linkage, T)>, symbol: Symbol, linkage: Linkage, new: T) -> Result<()> {
    table.insert(symbol.clone(), (linkage, new)).map_or(Ok(()), |_| Err(format!("'{symbol}' is defined twice")))
}

impl<'a> Translator<'a> {
    fn declare(&mut self, inst: &Instruction<'a>) -> Result<()> {
        use Op::*;
        match inst.op {
            Capability | MemoryModel => support::check(inst),
            ExtInstImport => self.import_instructions(inst),
            ExtInst if self.ignored_sets.contains(&inst.word(2)?) => {
                self.declare_note(inst);
                Ok(())
            }
            Source if inst.word(3).is_ok() => {
                let file = self.file(inst.word(2)?);
                self.module.keep_text(file, &inst.skip(3).string());
                Ok(())
            }
            Nop | Source | SourceContinued | SourceExtension | Name | MemberName | String | Line | NoLine => Ok(()),
            Extension | ModuleProcessed | EntryPoint | ExecutionMode | ExecutionModeId => Ok(()),
            Decorate | DecorateId | DecorateString | MemberDecorate | MemberDecorateString => Ok(()),
            DecorationGroup | GroupDecorate | GroupMemberDecorate => Ok(()),
            // Promises that pointers do not alias.
            AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => Ok(()),
            _ if self.declare_type(inst)? => Ok(()),
            _ => self.declare_constant(inst),
        }
    }

    pub fn operation<'i>(&self, inst: &Instruction<'i>) -> Result<Operation<'i>> {
        let (ty, id) = (inst.word(0)?, inst.word(1)?);
        Ok(Operation { op: inst.op, id, ty, to: self.ty(ty)?.ir(), operands: inst.skip(2) })
    }

    pub fn compute(&mut self, it: &Operation<'_>) -> Result<Value> {
        self.check_conversion_decorations(it)?;
        let families = [
            Self::wide_integer,
            Self::arithmetic,
            Self::access,
            Self::composite,
            Self::extended,
            Self::atomic,
            Self::image,
            Self::group,
            Self::intel_sub_group,
            Self::pipe,
            Self::enqueue,
        ];
        for family in families {
            let Some(value) = family(self, it)? else { continue };
            if self.ir.ty(value) != it.to {
                return Err(format!("the operands give {}, and the result's type is {}", self.ir.ty(value), it.to));
            }
            return self.fit_result(it, value);
        }
        Err("the instruction is not supported here".into())
    }

    pub fn typed(&mut self, id: Id) -> Result<Typed> {
        self.locals.values.get(&id).copied().map_or_else(|| self.materialise(id), Ok)
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        Ok(self.typed(id)?.value)
    }

    /// The value, with an integer of an odd width sign-extended.
    pub fn signed(&mut self, id: Id) -> Result<Value> {
        let Typed { value, ty } = self.typed(id)?;
        Ok(match self.ty(ty)?.spare_bits().into() {
            0 => value,
            spare => {
                let raised = self.ir.binary_imm(BinaryOp::Shl, value, spare);
                self.ir.binary_imm(BinaryOp::AShr, raised, spare)
            }
        })
    }

    /// The values of the first operands.
    pub fn operands<const N: usize>(&mut self, it: &Operation<'_>, signed: bool) -> Result<[Value; N]> {
        let mut values = [self.ir.int(ir::Type::BOOL, 0); N];
        for (index, value) in values.iter_mut().enumerate() {
            let id = it.operands.word(index)?;
            *value = if signed { self.signed(id)? } else { self.value(id)? };
        }
        Ok(values)
    }

    pub fn argument(&mut self, id: Id, signed: bool) -> Result<Argument> {
        let Typed { value, ty } = self.typed(id)?;
        let kind = match self.ty(ty)?.kind {
            Kind::Number { .. } if signed => return Ok(Argument::number(self.signed(id)?, true)),
            Kind::Number { .. } | Kind::Pipe(_) | Kind::Queue | Kind::Handle => ArgumentKind::Number,
            Kind::Pointer { space, pointee } => ArgumentKind::Pointer(space, self.ty(pointee)?.ir()),
            Kind::Image(kind, _) => ArgumentKind::Image(kind),
            Kind::Sampler => ArgumentKind::Sampler,
            Kind::Event => ArgumentKind::Event,
            _ => return Err(format!("%{id} cannot be passed to a built-in function")),
        };
        Ok(Argument { value, kind, signed })
    }

    pub fn builtin(&mut self, name: &str, arguments: &[Argument]) -> Result<Value> {
        oxcl_opencl_c::call_builtin(&mut self.ir, self.settings.library, name, arguments)
    }

    /// Calls a built-in on these ids.
    pub fn builtin_on(&mut self, name: &str, ids: &[Id], signed: bool) -> Result<Value> {
        let arguments = ids.iter().map(|&id| self.argument(id, signed)).collect::<Result<Vec<_>>>()?;
        self.builtin(name, &arguments)
    }

    /// Converts a built-in's result from the integer type that OpenCL C gives it.
    pub fn conform(&mut self, value: Value, to: Scalar) -> Value {
        match self.ir.ty(value).scalar {
            from if from.is_int() && to == Scalar::Bool => self.ir.compare_imm(Condition::Ne, value, 0),
            from if from.is_int() && to.is_int() => self.ir.resize(value, to, false),
            _ => value,
        }
    }
}
