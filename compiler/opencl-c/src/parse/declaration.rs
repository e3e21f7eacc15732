//! Declarations of types and variables.

use super::Parser;
use super::attribute::Attributes;
use super::declarator::Declarator;
use super::scope::Meaning;
use super::specifier::Specifiers;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::{Keyword, Kind, Punct};
use crate::tree::{Data, Expr, ExprKind, Initializer, Statement, Static, Storage, Variable};
use crate::types::{Type, TypeKind};
use crate::{Revision, Version, check};
use oxcl_ir::{Linkage, Space};

/// A private aggregate with more constant parts than this is copied from a constant, not stored part by part.
const MOST_STORED_CONSTANTS: usize = 32;

impl<'a> Parser<'_, 'a> {
    pub(super) fn external_declaration(&mut self) -> Result<()> {
        if self.eat(Punct::Semicolon) || self.contraction_pragma() {
            Ok(())
        } else if self.is(Keyword::StaticAssert) {
            self.static_assertion()
        } else {
            self.declaration(Attributes::default())
        }
    }

    pub(super) fn contraction_pragma(&mut self) -> bool {
        let Kind::Keyword(state @ (Keyword::ContractOn | Keyword::ContractOff)) = self.token().kind else {
            return false;
        };
        self.advance();
        self.check.contracts = state == Keyword::ContractOn;
        true
    }

    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let loc = self.advance().loc;
        self.expect(Punct::LParen)?;
        let holds = self.integer_constant()? != 0;
        let message = if self.eat(Punct::Comma) { self.string_bytes()? } else { Vec::new() };
        if !holds {
            bail!(loc, "static assertion failed: {}", String::from_utf8_lossy(&message));
        }
        self.expect(Punct::RParen)?;
        self.expect(Punct::Semicolon)
    }

    pub(super) fn declaration(&mut self, attributes: Attributes) -> Result<()> {
        let specifiers = self.specifiers(attributes)?;
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers)?;
            let name = declarator.named()?;
            if specifiers.infers_type {
                self.inferred_variable(name, &specifiers, declarator)?;
            } else if specifiers.storage == Some(Keyword::Typedef) {
                let align_shift = declarator.attributes.align.map(|it| it.ilog2() as u8).or(declarator.ty.align_shift);
                let ty = Type { alias: Some(name), align_shift, ..declarator.ty };
                self.declare(name, Meaning::Typedef(ty), declarator.loc)?;
            } else if let TypeKind::Function(signature) = declarator.ty.kind {
                let function = self.declare_function(name, signature, &specifiers, &declarator)?;
                if self.is(Punct::LBrace) && self.function.is_none() {
                    return self.define_function(name, function, &declarator);
                }
            } else if let TypeKind::Block(_) = declarator.ty.kind {
                self.block_variable(name, &specifiers, declarator)?;
            } else {
                self.variable(name, &specifiers, &declarator, None)?;
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    fn inferred_variable(&mut self, name: Name, specifiers: &Specifiers<'a>, declarator: Declarator<'a>) -> Result<()> {
        if !declarator.ty.is_void() || specifiers.storage == Some(Keyword::Typedef) || !self.eat(Punct::Assign) {
            bail!(declarator.loc, "'__auto_type' declares a plain name with an initializer");
        }
        let value = self.assignment().map(|expr| self.check.value(expr))?;
        let ty = value.ty.unqualified().qualified(declarator.ty.qualifiers);
        self.check.size_of(ty, declarator.loc)?;
        self.variable(name, specifiers, &Declarator { ty, ..declarator }, Some(value))
    }

    /// `value` is the initializer, if that has been parsed already.
    pub(super) fn variable(
        &mut self,
        name: Name,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
        value: Option<Expr<'a>>,
    ) -> Result<()> {
        let loc = declarator.loc;
        if specifiers.is_kernel || specifiers.is_inline {
            bail!(loc, "only a function can be declared 'kernel' or 'inline'");
        }
        let ty = declarator.ty.in_space(self.variable_space(specifiers, declarator.ty, loc)?);
        self.restrict_variable(specifiers, declarator.ty, ty.space(), loc)?;
        let is_extern = specifiers.storage == Some(Keyword::Extern);
        let variable = if self.function.is_none() || is_extern {
            let linkage = match specifiers.storage {
                Some(Keyword::Static) => Linkage::Internal,
                _ if ty.is_handle() || ty.block().is_some() || declarator.attributes.internal_linkage => {
                    Linkage::Internal
                }
                _ if declarator.attributes.weak => Linkage::Weak,
                _ => Linkage::Exported,
            };
            self.linked_variable(name, declarator.label, ty, linkage, loc)?
        } else if ty.space() == Space::Private {
            let variable = self.automatic_variable(name, ty);
            if self.check.session.options.for_checker {
                self.emit(Statement::Declare(variable, loc));
            }
            variable
        } else {
            self.unlinked_variable(name, ty)
        };
        if let Some(function) = self.function.as_mut().filter(|_| self.check.session.options.describes) {
            function.statements.push(Statement::Describe(variable, function.scope));
        }
        if let Some(align) = declarator.attributes.align {
            // The attribute may lower the type's alignment, but not what an earlier declaration asked for.
            let replaces = variable.align.get() == ty.align() && self.since(Revision::Second);
            variable.align.set(if replaces { align } else { align.max(variable.align.get()) });
        }
        self.declare(name, Meaning::Variable(variable), loc)?;
        if let Some(value) = value {
            self.initialize(variable, Initializer { parts: self.arena.alloc([(0, value)]), complete: true }, loc)?;
        } else if self.eat(Punct::Assign) {
            let (ty, initializer) = self.initializer(variable.ty.get())?;
            variable.ty.set(ty);
            self.initialize(variable, initializer, loc)?;
        } else if is_extern {
            return Ok(());
        } else {
            self.watch(variable);
        }
        if let Storage::Static(stored) = &variable.storage {
            stored.defined.set(true);
            if ty.space() == Space::Constant && stored.data.get().is_none() {
                bail!(loc, "a variable in the constant address space must be initialized");
            }
        }
        self.check.size_of(variable.ty.get(), loc).map(drop)
    }

    /// The address space that a variable lives in, if the language allows it there.
    fn variable_space(&self, specifiers: &Specifiers<'a>, ty: Type<'a>, loc: Loc) -> Result<Space> {
        let written = ty.qualifiers.space;
        let has_globals = self.check.session.version >= Version::V2_0;
        let in_function = self.function.as_ref().filter(|_| specifiers.storage.is_none());
        Ok(match (in_function, written) {
            _ if matches!(ty.kind, TypeKind::Image(..)) => bail!(loc, "only a parameter can be an image"),
            _ if matches!(ty.kind, TypeKind::Pipe(..)) => bail!(loc, "only a parameter can be a pipe"),
            (None, _) if matches!(ty.kind, TypeKind::Opaque(_)) => {
                bail!(loc, "a program-scope or static variable cannot have type {}", self.check.show(ty))
            }
            (_, Some(Space::Constant)) => Space::Constant,
            (Some(_), None | Some(Space::Private)) => Space::Private,
            (Some(function), Some(Space::Local)) if function.is_kernel && self.ordinary.depth() == 1 => Space::Local,
            (Some(_), Some(Space::Local)) if self.check.session.library_mode => Space::Local,
            (Some(_), Some(Space::Local)) => bail!(loc, "a local variable must be in the outermost scope of a kernel"),
            (Some(_), Some(space)) => bail!(loc, "a function's variable cannot be in the {space} address space"),
            (None, None) if ty.is_handle() => Space::Constant,
            (None, None) if ty.qualifiers.is_const && self.check.session.library_mode => Space::Constant,
            (None, None) if ty.qualifiers.is_const && !has_globals => Space::Constant,
            (None, None | Some(Space::Global)) if has_globals => Space::Global,
            (None, _) if has_globals => bail!(loc, "a program-scope variable must be global or constant"),
            (None, _) => bail!(loc, "a program-scope or static variable must be in the constant address space"),
        })
    }

    fn new_variable(&self, name: Name, ty: Type<'a>, storage: Storage<'a>) -> &'a Variable<'a> {
        let depth = self.function.as_ref().map_or(0, |function| function.depth);
        self.arena.alloc(Variable {
            name,
            ty: ty.into(),
            align: ty.align().into(),
            storage,
            depth,
            value: <_>::default(),
        })
    }

    pub(super) fn automatic_variable(&mut self, name: Name, ty: Type<'a>) -> &'a Variable<'a> {
        let function = self.state();
        function.variable_count += 1;
        let storage = Storage::Automatic(function.variable_count - 1);
        self.new_variable(name, ty.in_space(Space::Private), storage)
    }

    /// An expression that computes a value, and one that gives it again afterwards.
    pub(super) fn computed_once(&mut self, value: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let is_empty = matches!(value.kind, ExprKind::CompoundLiteral(Initializer { parts: [], .. }));
        let is_fixed = is_empty || value.is_constant() || check::constant_address(value).is_some();
        if is_fixed || self.function.is_none() || value.ty.size().is_none() {
            return (value, value);
        }
        let (name, ty) = (self.check.session.names.intern(b"temporary"), value.ty.unqualified());
        let variable = self.automatic_variable(name, ty);
        let kept = self.check.node(ExprKind::Variable(variable), variable.ty.get(), value.loc);
        (self.check.node(ExprKind::Assign(kept, value), ty, value.loc), kept)
    }

    fn static_variable(&self, name: Name, symbol: &'a str, ty: Type<'a>, linkage: Linkage) -> &'a Variable<'a> {
        let is_replaceable = linkage == Linkage::Weak && self.since(Revision::Second);
        let stored = Static { symbol, linkage, is_replaceable, defined: false.into(), data: <_>::default() };
        self.new_variable(name, ty, Storage::Static(stored))
    }

    /// The symbols of the library's definitions start differently from any of a program's.
    pub(super) fn symbol_prefix(&self) -> &'static str {
        if self.check.session.library_mode { "cl." } else { "" }
    }

    /// A static variable that no other declaration can name.
    fn unlinked_variable(&mut self, name: Name, ty: Type<'a>) -> &'a Variable<'a> {
        self.static_count += 1;
        let symbol = format!("{}{}.{}", self.symbol_prefix(), self.text(name), self.static_count);
        self.static_variable(name, self.arena.alloc_str(&symbol), ty, Linkage::Internal)
    }

    fn linked_variable(
        &mut self,
        name: Name,
        label: Option<&'a str>,
        ty: Type<'a>,
        linkage: Linkage,
        loc: Loc,
    ) -> Result<&'a Variable<'a>> {
        let Some(variable) = self.linked.entry(name).variable else {
            let symbol = self.arena.alloc_str(&format!("{}{}", self.symbol_prefix(), self.text(name)));
            let variable = self.static_variable(name, label.unwrap_or(symbol), ty, linkage);
            self.unit.variables.push(variable);
            return Ok(self.linked.entry(name).variable.insert(variable));
        };
        let old = variable.ty.get();
        if let Storage::Static(stored) = &variable.storage {
            self.check_label(label, stored.symbol, loc)?;
        }
        if !old.matches(ty) || old.space() != ty.space() {
            bail!(loc, "conflicting types for '{}'", self.text(name));
        }
        variable.ty.set(if old.size().is_some() { old } else { ty });
        Ok(variable)
    }

    pub(super) fn check_label(&self, label: Option<&str>, symbol: &str, loc: Loc) -> Result<()> {
        if label.is_some_and(|label| label != symbol) {
            bail!(loc, "an assembler label must be on the first declaration");
        }
        Ok(())
    }

    /// An object with no name that lasts as long as the program.
    pub(super) fn static_object(&mut self, ty: Type<'a>, data: Data<'a>, loc: Loc) -> Expr<'a> {
        let name = self.check.session.names.intern(b"literal");
        let variable = self.unlinked_variable(name, ty);
        if let Storage::Static(stored) = &variable.storage {
            stored.defined.set(true);
            stored.data.get_or_init(|| data);
        }
        self.check.node(ExprKind::Variable(variable), ty, loc)
    }

    fn initialize(&mut self, variable: &'a Variable<'a>, mut initializer: Initializer<'a>, loc: Loc) -> Result<()> {
        let ty = variable.ty.get();
        if ty.space() == Space::Local {
            bail!(loc, "a variable in the local address space cannot have an initializer");
        }
        if let &[(_, value)] = initializer.parts
            && (ty.is_read_only() || ty.is_handle())
            && !ty.qualifiers.is_volatile
            && !ty.is_aggregate()
            && !matches!(variable.storage, Storage::Static(Static { is_replaceable: true, .. }))
            && (value.is_constant() || check::constant_address(value).is_some())
        {
            variable.value.get_or_init(|| value);
        }
        if let Storage::Static(stored) = &variable.storage {
            if stored.data.set(self.check.static_data(initializer)?).is_err() {
                bail!(loc, "redefinition of '{}'", self.text(variable.name));
            }
            return Ok(());
        }
        if initializer.parts.len() > MOST_STORED_CONSTANTS && initializer.parts.iter().all(|part| part.1.is_constant())
        {
            let data = self.check.static_data(initializer)?;
            let table = self.static_object(ty.in_space(Space::Constant), data, loc);
            initializer = Initializer { parts: self.arena.alloc([(0, table)]), complete: true };
        }
        self.mark(loc);
        self.emit(Statement::Initialize(variable, initializer, loc));
        Ok(())
    }
}
