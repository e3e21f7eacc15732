//! Declarations and definitions of functions and kernels.

use super::Parser;
use super::declarator::{Declarator, Parameter};
use super::mistakes::Suspicions;
use super::scope::Meaning;
use super::specifier::Specifiers;
use super::standard::address_sized;
use super::statement::Switch;
use crate::Version;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Punct};
use crate::tree::{Body, CallForm, Function, Label, Statement, Variable};
use crate::types::{Opaque, Scalar, Signature, Type, TypeKind};
use oxcl_ir::debug::ScopeId;
use oxcl_ir::{Kernel, KernelParam, Linkage, ParamKind, Space};
use rustc_hash::FxHashMap;

/// The function whose body is being parsed.
pub struct FunctionState<'a> {
    pub name: Name,
    pub loc: Loc,
    /// As in [`Body`], and the one that is open.
    pub scopes: Vec<ScopeId>,
    pub scope: ScopeId,
    pub result: Type<'a>,
    /// Set in a block that names no result, until its first `return`.
    pub infers_result: bool,
    pub is_kernel: bool,
    /// How many functions and blocks are around it.
    pub depth: u32,
    /// Their variables that it uses, each with its own copy.
    pub captures: Vec<(&'a Variable<'a>, &'a Variable<'a>)>,
    pub statements: Vec<Statement<'a>>,
    pub variable_count: u32,
    pub label_count: u32,
    pub has_irregular_loops: bool,
    /// Each named label, with its first use until it is defined.
    pub labels: FxHashMap<Name, (Label, Option<Loc>)>,
    pub break_targets: Vec<Label>,
    pub continue_targets: Vec<Label>,
    pub switches: Vec<Switch>,
    pub suspicions: Suspicions,
}

impl<'a> FunctionState<'a> {
    pub fn new(name: Name, loc: Loc, result: Type<'a>) -> Self {
        Self {
            name,
            loc,
            scopes: Vec::new(),
            scope: ScopeId::default(),
            result,
            infers_result: false,
            is_kernel: false,
            depth: 0,
            captures: Vec::new(),
            statements: Vec::new(),
            variable_count: 0,
            label_count: 0,
            has_irregular_loops: false,
            labels: FxHashMap::default(),
            break_targets: Vec::new(),
            continue_targets: Vec::new(),
            switches: Vec::new(),
            suspicions: Suspicions::default(),
        }
    }
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn state(&mut self) -> &mut FunctionState<'a> {
        self.function.as_mut().expect("statements and automatic variables occur only in functions")
    }

    pub(super) fn builtins(&mut self, name: Name) -> &'a [&'a Function<'a>] {
        let (text, library, arena) = (self.text(name), self.check.library, self.arena);
        let options = &self.check.session.options;
        let prefixes = [(options.finite_math_only, "__finite_"), (options.fast_relaxed_math, "__relaxed_")];
        self.linked.entry(name).builtins.get_or_insert_with(|| {
            let mut overloads = library.overloads(text);
            // The library has quicker forms of some, for the options that allow them.
            for (_, prefix) in prefixes.into_iter().filter(|&(is_allowed, _)| is_allowed) {
                for quicker in library.overloads(&format!("{prefix}{text}")) {
                    let exact = overloads.iter_mut().find(|exact| exact.has_parameters_of(&quicker));
                    _ = exact.map(|exact| *exact = quicker);
                }
            }
            arena.alloc_slice_fill_iter(overloads.into_iter().map(|overload| overload.into_function(arena)))
        })
    }

    pub(super) fn declare_function(
        &mut self,
        name: Name,
        signature: &'a Signature<'a>,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
    ) -> Result<&'a Function<'a>> {
        let (text, loc, attributes) = (self.text(name), declarator.loc, &declarator.attributes);
        let library_mode = self.check.session.library_mode;
        let is_static = specifiers.storage == Some(Keyword::Static) || attributes.internal_linkage;
        if signature.variadic && (text != "printf" || self.is(Punct::LBrace)) {
            bail!(loc, "OpenCL C has no variadic functions but printf");
        } else if signature.result.space() != Space::Private {
            bail!(loc, "a function's result cannot have an address space");
        } else if matches!(signature.result.kind, TypeKind::Pipe(..)) {
            bail!(loc, "only a parameter can be a pipe");
        } else if specifiers.is_kernel && (is_static || !signature.result.is_void()) {
            bail!(loc, "a kernel must return void and cannot be static");
        }
        self.restrict_function(name, signature, specifiers, declarator)?;
        if !signature.variadic {
            self.declare(name, Meaning::Function, loc)?;
        }
        // Every unit that uses an inline function defines it, so none needs to export it.
        let only_inline =
            specifiers.is_inline && specifiers.storage.is_none() && !specifiers.is_kernel && !library_mode;
        let linkage = match () {
            _ if is_static || only_inline => Linkage::Internal,
            _ if attributes.weak || specifiers.is_inline && !specifiers.is_kernel => Linkage::Weak,
            _ => Linkage::Exported,
        };
        let overloadable = attributes.overloadable || library_mode;
        let linked = self.linked.entry(name);
        if specifiers.is_kernel || linked.kernel.is_some() {
            let kernel = linked.kernel.get_or_insert_default();
            if let Some(new) = &attributes.kernel {
                kernel.required_sub_group_size = new.required_sub_group_size.or(kernel.required_sub_group_size);
                kernel.required_group_size = new.required_group_size.or(kernel.required_group_size);
                kernel.spellings.retain(|old| !new.spellings.contains(old));
                kernel.spellings.extend_from_slice(&new.spellings);
            }
        }
        let redeclares =
            |old: &Function<'a>| old.signature.same_parameters(signature) || !old.overloadable && !overloadable;
        if let Some(old) = linked.functions.iter().copied().find(|old| redeclares(old)) {
            if !old.signature.same_parameters(signature) || !old.signature.result.matches(signature.result) {
                bail!(loc, "conflicting types for '{text}'");
            } else if old.form != CallForm::Direct {
                bail!(loc, "this overload of '{text}' is already declared by an elementwise function");
            }
            self.check_label(declarator.label, old.symbol, loc)?;
            // An inline function that is also declared plainly or `extern` is this unit's to export.
            if old.linkage.get() == Linkage::Exported && linkage == Linkage::Internal {
                old.linkage.set(if is_static { Linkage::Internal } else { Linkage::Weak });
            } else if specifiers.storage == Some(Keyword::Extern) && old.linkage.get() == Linkage::Internal {
                old.linkage.set(Linkage::Weak);
            }
            return self.declare_vector_overloads(name, old, declarator).map(|()| old);
        }
        let symbol = if overloadable && !specifiers.is_kernel { self.overload_symbol(text, signature) } else { text };
        let same = |it: &&Function<'a>| {
            it.signature.same_parameters(signature) && it.signature.result.matches(signature.result)
        };
        let repeats = if self.is(Punct::LBrace) { None } else { self.builtins(name).iter().copied().find(same) };
        let function = self.arena.alloc(Function {
            symbol: declarator.label.unwrap_or(symbol),
            signature,
            form: CallForm::Direct,
            is_builtin: library_mode && !is_static,
            overloadable,
            linkage: linkage.into(),
            body: <_>::default(),
            repeats,
        });
        self.add_function(name, function);
        self.declare_vector_overloads(name, function, declarator)?;
        Ok(function)
    }

    pub(super) fn add_function(&mut self, name: Name, function: &'a Function<'a>) {
        self.linked.entry(name).functions.push(function);
        self.unit.functions.push((name, function));
    }

    fn overload_symbol(&self, name: &str, signature: &Signature<'a>) -> &'a str {
        let types: Vec<_> = signature.parameters.iter().map(|ty| ty.mangled(&self.check.session.names)).collect();
        let types = if types.is_empty() { "void".to_owned() } else { types.join(".") };
        self.arena.alloc_str(&format!("{}{name}.{types}", self.symbol_prefix()))
    }

    pub(super) fn define_function(
        &mut self,
        name: Name,
        function: &'a Function<'a>,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        if function.body.get().is_some() {
            bail!(declarator.loc, "redefinition of '{}'", self.text(name));
        }
        let result = function.signature.result;
        if !result.is_void() {
            self.check.size_of(result, declarator.loc)?;
        }
        let kernel = self.kernel_description(name, function, declarator)?;
        let start = FunctionState { is_kernel: kernel.is_some(), ..FunctionState::new(name, declarator.loc, result) };
        self.calls.caller = function.symbol;
        let (body, _) = self.function_body(start, declarator.parameters)?;
        function.body.get_or_init(|| body);
        self.unit.kernels.extend(kernel.map(|kernel| (kernel, function)));
        Ok(())
    }

    /// Also gives the state that the function has ended in.
    pub(super) fn function_body(
        &mut self,
        start: FunctionState<'a>,
        declared: &[Parameter<'a>],
    ) -> Result<(Body<'a>, FunctionState<'a>)> {
        self.function = Some(start);
        self.open_scope();
        let mut parameters = Vec::with_capacity(declared.len());
        for parameter in declared {
            self.check.size_of(parameter.ty, parameter.loc)?;
            let variable = self.automatic_variable(parameter.name.unwrap_or_default(), parameter.ty);
            variable.align.set(parameter.align.unwrap_or(parameter.ty.align()));
            if let Some(name) = parameter.name {
                self.declare(name, Meaning::Variable(variable), parameter.loc)?;
            }
            parameters.push(variable);
        }
        let first_token = self.at;
        self.block_items()?;
        self.close_scope();
        let mut state = self.function.take().expect("it was set above");
        let undefined = state.labels.iter().filter_map(|(&name, &(_, first_use))| Some((name, first_use?)));
        if let Some((label, loc)) = undefined.min_by_key(|(_, loc)| loc.site) {
            bail!(loc, "use of undeclared label '{}'", self.text(label));
        }
        self.report_suspicions(&state, first_token);
        parameters.extend(state.captures.iter().map(|capture| capture.1));
        let body = Body {
            name: state.name,
            extent: [state.loc, self.tokens[self.at - 1].loc],
            scopes: self.arena.alloc_slice_copy(&state.scopes),
            parameters: self.arena.alloc_slice_copy(&parameters),
            statements: self.arena.alloc_slice_fill_iter(state.statements.drain(..)),
            variable_count: state.variable_count,
            label_count: state.label_count,
            has_irregular_loops: state.has_irregular_loops,
        };
        Ok((body, state))
    }

    fn kernel_description(
        &mut self,
        name: Name,
        function: &Function<'a>,
        declarator: &Declarator<'a>,
    ) -> Result<Option<Kernel>> {
        let linked = self.linked.entry(name);
        let Some(attributes) = linked.kernel.clone() else { return Ok(None) };
        if linked.functions.len() > 1 {
            bail!(declarator.loc, "a kernel cannot be overloaded");
        }
        let session = &self.check.session;
        let params = declarator.parameters.iter().map(|it| self.kernel_parameter(it)).collect::<Result<_>>()?;
        let name = if self.unit.labels.is_empty() { self.text(name) } else { function.symbol };
        Ok(Some(Kernel {
            required_group_size: attributes.required_group_size,
            required_sub_group_size: attributes.required_sub_group_size,
            attributes: attributes.spellings.join(" "),
            uniform_groups: session.version < Version::V2_0 || session.options.uniform_work_group_size,
            ..Kernel::new(name.to_owned(), function.symbol.into(), params)
        }))
    }

    fn kernel_parameter(&self, &Parameter { name, loc, ty, .. }: &Parameter<'a>) -> Result<KernelParam> {
        let names = &self.check.session.names;
        let has_device_size = ty.alias.is_some_and(|alias| address_sized(names.text(alias)).is_some());
        let kind = match ty.kind {
            TypeKind::Pointer(pointee) if matches!(pointee.space(), Space::Private | Space::Generic) => {
                bail!(loc, "a kernel's pointer parameter must point to global, constant or local memory");
            }
            TypeKind::Pointer(pointee) => {
                if pointee.pointee().is_some() {
                    self.require_version_2("a kernel parameter that points to a pointer", loc)?;
                }
                ParamKind::Pointer(pointee.space())
            }
            TypeKind::Number(scalar, _) if scalar != Scalar::Bool && !has_device_size => ParamKind::Value(ty.ir()),
            TypeKind::Record(_) => {
                ParamKind::Aggregate { bytes: self.check.size_of(ty, loc)? as u32, align: ty.align() as u32 }
            }
            TypeKind::Image(kind, Some(access)) => ParamKind::Image(kind, access),
            TypeKind::Sampler => ParamKind::Sampler,
            TypeKind::Complex(_) => ParamKind::Value(ty.ir()),
            TypeKind::Opaque(Opaque::Queue) => ParamKind::Queue,
            TypeKind::Pipe(packet, access) => {
                let name = self.text(name.unwrap_or_default()).to_owned();
                return Ok(KernelParam::new(name, packet.name(names), ParamKind::Pipe(access)));
            }
            _ => bail!(loc, "a kernel's parameter cannot have type {}", self.check.show(ty)),
        };
        let pointee = ty.pointee();
        let stars = std::iter::successors(pointee, |ty| ty.pointee().filter(|_| ty.alias.is_none()));
        let (depth, base) = stars.fold((0, ty), |(depth, _), inner| (depth + 1, inner));
        Ok(KernelParam {
            name: self.text(name.unwrap_or_default()).to_owned(),
            type_name: base.name(names) + &"*".repeat(depth),
            kind,
            is_const: pointee.is_some_and(Type::is_read_only),
            is_restrict: pointee.is_some() && ty.qualifiers.is_restrict,
            is_volatile: pointee.is_some_and(|pointee| pointee.qualifiers.is_volatile),
            measures: None,
        })
    }
}
