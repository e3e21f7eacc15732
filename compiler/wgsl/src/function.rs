//! Functions and entry points. The buffers and private variables that a function uses are its last parameters.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Binding, BuiltIn, EntryPoint, Expression, GlobalVariable, Handle, StorageAccess, TypeInner};
use oxcl_ir::{
    self as ir, BinaryOp, Block, Builder, Condition, Cursor, Edge, Function, Kernel, KernelParam, Linkage, Measure,
    Module, Op, ParamKind, Query, Scalar, Space, Symbol, Value, Variable,
};
use oxcl_opencl_c::{Argument, Library};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::globals::UsedGlobals;
use crate::padding::Copiers;
use crate::place::{ALIGNMENT, Item, Place};
use crate::types::{self, Type};

const WORD_BYTES: u64 = 4;

pub struct Lowering<'a, 'm> {
    pub source: &'a naga::Module,
    pub info: &'a ModuleInfo,
    pub function: &'a naga::Function,
    pub facts: &'a FunctionInfo,
    library: &'a dyn Library,
    used: &'a UsedGlobals,
    /// The offset of each line in the text.
    pub line_starts: &'a [usize],
    pub module: &'m mut Module,
    pub copiers: Copiers,
    pub ir: Cursor,
    /// The expressions that statements have evaluated.
    pub items: FxHashMap<Handle<Expression>, Item>,
    pub arguments: Vec<Item>,
    pub locals: Vec<Place>,
    pub globals: FxHashMap<Handle<GlobalVariable>, Place>,
    /// Where a matrix, array or struct result goes.
    pub result: Option<Place>,
    pub break_to: Option<Block>,
    pub continue_to: Option<Block>,
}

/// What the lowerings of all functions read.
#[derive(Clone, Copy)]
struct Shared<'a> {
    source: &'a naga::Module,
    info: &'a ModuleInfo,
    library: &'a dyn Library,
    line_starts: &'a [usize],
    used: &'a UsedGlobals,
}

pub fn lower(text: &str, source: &naga::Module, info: &ModuleInfo, library: &dyn Library) -> Result<Module> {
    let mut module = Module { files: vec![crate::FILE_NAME.into()], ..Module::default() };
    let starts: Vec<_> = std::iter::once(0).chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect();
    let (mut pending, used) = (Vec::new(), UsedGlobals::new(source, info));
    let shared = Shared { source, info, library, line_starts: &starts, used: &used };
    for (index, entry) in source.entry_points.iter().enumerate() {
        let mut lowering = Lowering::new(shared, &entry.function, info.get_entry_point(index), &mut module);
        let kernel = lowering.enter_kernel(entry).map_err(|reason| format!("in '{}': {reason}", entry.name))?;
        pending.extend(lowering.finish(kernel.function.clone())?);
        module.kernels.push(kernel);
    }
    let callees: FxHashMap<_, _> =
        source.functions.iter().map(|(handle, _)| (symbol(source, handle), handle)).collect();
    while let Some(symbol) = pending.pop() {
        if let Some(&handle) = callees.get(&symbol).filter(|_| !module.functions.contains_key(&symbol)) {
            let mut lowering = Lowering::new(shared, &source.functions[handle], &info[handle], &mut module);
            lowering.enter_function(handle)?;
            pending.extend(lowering.finish(symbol)?);
        }
    }
    Ok(module)
}

fn symbol(source: &naga::Module, function: Handle<naga::Function>) -> Symbol {
    format!("{}.{}", source.functions[function].name.as_deref().unwrap_or_default(), function.index()).into()
}

impl<'a, 'm> Lowering<'a, 'm> {
    fn new(shared: Shared<'a>, function: &'a naga::Function, facts: &'a FunctionInfo, module: &'m mut Module) -> Self {
        let Shared { source, info, library, line_starts, used } = shared;
        let result = function.result.as_ref().and_then(|result| Type::named(source, result.ty).number());
        Self {
            source,
            info,
            function,
            facts,
            library,
            used,
            line_starts,
            module,
            copiers: Copiers::default(),
            ir: Cursor::new(Function::new(&[], result.unwrap_or(ir::Type::VOID))),
            items: <_>::default(),
            arguments: Vec::new(),
            locals: Vec::new(),
            globals: <_>::default(),
            result: None,
            break_to: None,
            continue_to: None,
        }
    }

    pub fn named(&self, ty: Handle<naga::Type>) -> Type<'a> {
        Type::named(self.source, ty)
    }

    pub fn builtin(&mut self, name: &str, arguments: &[Argument]) -> Result<Value> {
        oxcl_opencl_c::call_builtin(&mut self.ir, self.library, name, arguments)
    }

    fn declared(&self, globals: &[Handle<GlobalVariable>]) -> Vec<(Handle<GlobalVariable>, &'a GlobalVariable)> {
        globals.iter().map(|&handle| (handle, &self.source.global_variables[handle])).collect()
    }

    fn pointer_parameter(&mut self, space: Space, pointee: &Type<'_>) -> Place {
        let place = Place::new(self.ir.add_param(Function::ENTRY, ir::Type::PTR), space);
        place.sized(pointee.is_dynamically_sized().then(|| self.ir.add_param(Function::ENTRY, ir::Type::I64)))
    }

    fn enter_function(&mut self, function: Handle<naga::Function>) -> Result<()> {
        let result = self.function.result.as_ref().map(|result| self.named(result.ty));
        self.result = result.filter(|ty| ty.number().is_none()).map(|ty| self.pointer_parameter(Space::Private, &ty));
        for argument in &self.function.arguments {
            let ty = self.named(argument.ty);
            let item = match (ty.number(), ty.inner().pointer_space().zip(ty.pointee())) {
                (Some(ty), _) => Item::Number(self.ir.add_param(Function::ENTRY, ty)),
                (_, Some((space, pointee))) => Item::Memory(self.pointer_parameter(types::space(space)?, &pointee)),
                _ => Item::Memory(self.pointer_parameter(Space::Generic, &ty)),
            };
            self.arguments.push(item);
        }
        for (handle, global) in self.declared(self.used.of(function)) {
            let place = self.pointer_parameter(types::space(global.space)?, &self.named(global.ty));
            self.globals.insert(handle, place);
        }
        Ok(())
    }

    pub fn call(&mut self, callee: Handle<naga::Function>, arguments: &[Handle<Expression>]) -> Result<Item> {
        let result = self.source.functions[callee].result.as_ref().map(|result| self.named(result.ty));
        let place = result.as_ref().filter(|ty| ty.number().is_none()).map(|ty| self.temporary(ty));
        let mut values: Vec<_> = place.iter().map(|place| place.address).collect();
        let mut pass = |item: Item, pointee: Option<Type<'_>>| {
            values.push(item.value());
            if let Item::Memory(place) = item {
                values.extend(place.bytes.filter(|_| pointee.is_some_and(|ty| ty.is_dynamically_sized())));
            }
        };
        for &argument in arguments {
            pass(self.item(argument)?, self.ty(argument).pointee());
        }
        for (handle, global) in self.declared(self.used.of(callee)) {
            pass(Item::Memory(self.globals[&handle]), Some(self.named(global.ty)));
        }
        let ty = result.and_then(|ty| ty.number()).unwrap_or(ir::Type::VOID);
        let value = self.ir.emit(Op::Call(symbol(self.source, callee)), &values, ty);
        Ok(place.map_or(Item::Number(value), Item::Memory))
    }

    fn enter_kernel(&mut self, entry: &EntryPoint) -> Result<Kernel> {
        let mut globals = self.declared(&self.used.find(self.function, self.facts));
        globals.sort_by_key(|(_, global)| global.binding.as_ref().map(|it| (it.group, it.binding)));
        let (variables, buffers) = globals.split_at(globals.partition_point(|(_, global)| global.binding.is_none()));
        let params = self.bind(buffers)?;
        self.create_variables(variables, entry.workgroup_size.into_iter().map(u64::from).product())?;
        for argument in &self.function.arguments {
            let item = self.input(&self.named(argument.ty), argument.binding.as_ref())?;
            self.arguments.push(item);
        }
        let [x, y, z] = entry.workgroup_size;
        Ok(Kernel {
            name: entry.name.clone(),
            function: entry.name.as_str().into(),
            params,
            required_group_size: Some(entry.workgroup_size),
            required_sub_groups: None,
            required_sub_group_size: None,
            attributes: format!("reqd_work_group_size({x},{y},{z})"),
            uniform_groups: true,
            role: oxcl_ir::KernelRole::Plain,
        })
    }

    /// The client passes the buffers, and the driver their sizes.
    fn bind(&mut self, buffers: &[(Handle<GlobalVariable>, &GlobalVariable)]) -> Result<Vec<KernelParam>> {
        let (mut params, mut sizes) = (Vec::new(), Vec::new());
        let addresses: Vec<_> = buffers.iter().map(|_| self.ir.add_param(Function::ENTRY, ir::Type::PTR)).collect();
        for (buffer, (&(handle, global), address)) in buffers.iter().zip(addresses).enumerate() {
            let (name, ty) = (global.name.clone().unwrap_or_default(), self.named(global.ty));
            let space = types::space(global.space).map_err(|reason| format!("'{name}': {reason}"))?;
            let bytes = self.ir.add_param(Function::ENTRY, ir::Type::I64);
            self.globals.insert(handle, Place::new(address, space).sized(ty.is_dynamically_sized().then_some(bytes)));
            let param = KernelParam {
                name,
                type_name: ty.name() + "*",
                kind: ParamKind::Pointer(space),
                is_const: !matches!(global.space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE)),
                is_restrict: false,
                is_volatile: false,
                measures: None,
            };
            let measures = Some(Measure { buffer, least_bytes: ty.bytes() });
            sizes.push(KernelParam { kind: ParamKind::Value(ir::Type::I64), measures, ..param.clone() });
            params.push(param);
        }
        Ok([params, sizes].concat())
    }

    /// Gives the private and work-group variables their first values.
    fn create_variables(&mut self, variables: &[(Handle<GlobalVariable>, &GlobalVariable)], items: u64) -> Result<()> {
        let mut shared = Vec::new();
        for &(handle, global) in variables {
            let ty = self.named(global.ty);
            let place = if global.space == AddressSpace::WorkGroup {
                let symbol = Symbol::from(format!("{}.workgroup", global.name.as_deref().unwrap_or_default()));
                let (bytes, initial, relocations) = (ty.bytes().next_multiple_of(WORD_BYTES), Vec::new(), Vec::new());
                let variable = Variable { space: Space::Local, bytes, align: ALIGNMENT, initial, relocations };
                self.module.variables.insert(symbol.clone(), (Linkage::Internal, variable));
                let place = Place::new(self.ir.emit(Op::VariableAddress(symbol), &[], ir::Type::PTR), Space::Local);
                shared.push((place, bytes / WORD_BYTES));
                place
            } else {
                let initial = global.init.map(|init| self.constant(init)).transpose()?;
                self.private_variable(&ty, initial)
            };
            self.globals.insert(handle, place);
        }
        if !shared.is_empty() {
            let id = self.builtin("get_local_linear_id", &[]).map(|id| self.ir.resize(id, Scalar::I32, false))?;
            shared.into_iter().for_each(|(place, words)| self.clear_together(place, words, id, items));
            self.barrier();
        }
        Ok(())
    }

    /// Work-item `id` clears every `items`-th word, so that the group's stores are contiguous.
    fn clear_together(&mut self, place: Place, words: u64, id: Value, items: u64) {
        let out = &mut self.ir;
        let ([head, store, next, end], zero) = ([(); 4].map(|()| out.add_block()), out.int(ir::Type::I32, 0));
        out.jump(head, &[zero]);
        out.switch_to(head);
        let start = out.add_param(head, ir::Type::I32);
        let index = out.binary(BinaryOp::Add, start, id);
        let is_inside = match words.is_multiple_of(items) {
            true => out.int(ir::Type::BOOL, 1),
            false => out.compare_imm(Condition::ULt, index, words as i64),
        };
        out.branch(is_inside, store.into(), next.into());
        out.switch_to(store);
        let address = out.index(place.address, index, true, WORD_BYTES);
        out.store(place.space.into(), address, zero);
        out.jump(next, &[]);
        out.switch_to(next);
        let start = out.binary_imm(BinaryOp::Add, start, items.min(words) as i64);
        let goes_on = out.compare_imm(Condition::ULt, start, words as i64);
        out.branch(goes_on, Edge::new(head, &[start]), end.into());
        out.switch_to(end);
    }

    fn private_variable(&mut self, ty: &Type<'_>, initial: Option<Item>) -> Place {
        let place = self.temporary(ty);
        match initial {
            Some(item) => self.store(place, item, ty),
            None => self.clear(place, ty),
        }
        place
    }

    fn input(&mut self, ty: &Type<'a>, binding: Option<&Binding>) -> Result<Item> {
        let query = match (binding, ty.inner()) {
            (Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)), _) => Query::GlobalId,
            (Some(Binding::BuiltIn(BuiltIn::LocalInvocationId)), _) => Query::LocalId,
            (Some(Binding::BuiltIn(BuiltIn::WorkGroupId)), _) => Query::GroupId,
            (Some(Binding::BuiltIn(BuiltIn::NumWorkGroups)), _) => Query::NumGroups,
            (Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex)), _) => {
                let index = self.builtin("get_local_linear_id", &[])?;
                return Ok(Item::Number(self.ir.resize(index, Scalar::I32, false)));
            }
            (None, TypeInner::Struct { members, .. }) => {
                let parts = members.iter().map(|member| self.input(&self.named(member.ty), member.binding.as_ref()));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                return Ok(self.compose(ty, parts));
            }
            _ => return Err(format!("the input {binding:?} is not supported")),
        };
        let lanes = [0, 1, 2].map(|dimension| {
            let id = self.ir.emit(Op::Query(query, dimension), &[], ir::Type::I64);
            self.ir.resize(id, Scalar::I32, false)
        });
        Ok(Item::Number(self.ir.build(&lanes)))
    }

    /// Lowers the body and adds the function to the module. Gives the symbols that it calls.
    fn finish(mut self, symbol: Symbol) -> Result<Vec<Symbol>> {
        let function = self.function;
        let locate = |reason| format!("in '{}': {reason}", function.name.as_deref().unwrap_or_default());
        for (_, local) in function.local_variables.iter() {
            let initial = local.init.map(|init| self.item(init)).transpose().map_err(locate)?;
            let place = self.private_variable(&self.named(local.ty), initial);
            self.locals.push(place);
        }
        self.block(&function.body).map_err(locate)?;
        self.ir.return_zero();
        ir::verify(&self.ir.function).map_err(locate)?;
        let callee = |inst: &ir::Inst| if let Op::Call(symbol) = &inst.op { Some(symbol.clone()) } else { None };
        let callees = self.ir.function.insts().filter_map(callee).collect();
        self.module.functions.insert(symbol, (Linkage::Internal, self.ir.function));
        Ok(callees)
    }
}
