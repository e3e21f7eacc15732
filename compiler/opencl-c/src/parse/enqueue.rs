//! The built-ins that take a block or a pipe's packet, whose types the library cannot spell.

use super::Parser;
use crate::Version;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::tree::{Block, Data, Expr, ExprKind, Storage};
use crate::types::{Scalar, Type, TypeKind};
use oxcl_ir::{Kernel, KernelParam, KernelRole, ParamKind, Space};

/// How the driver passes a block's parameter, or a variable that it has captured.
fn passing(ty: Type<'_>, is_captured: bool) -> ParamKind {
    match ty.kind {
        _ if !is_captured => ParamKind::Pointer(Space::Local),
        TypeKind::Pointer(pointee) if pointee.space() == Space::Constant => ParamKind::Pointer(Space::Constant),
        TypeKind::Pointer(pointee) if matches!(pointee.space(), Space::Global | Space::Generic) => {
            ParamKind::Pointer(Space::Global)
        }
        TypeKind::Pipe(_, access) => ParamKind::Pipe(access),
        TypeKind::Record(_) => ParamKind::Aggregate { bytes: ty.size().unwrap_or(0) as u32, align: ty.align() as u32 },
        _ => ParamKind::Value(ty.ir()),
    }
}

impl<'a> Parser<'_, 'a> {
    /// `None` for the name of any other function.
    pub(super) fn generic_builtin(&mut self, name: &str, arguments: &[Expr<'a>], loc: Loc) -> Option<Result<Expr<'a>>> {
        Some(match name {
            _ if self.check.session.version < Version::V2_0 => return None,
            "enqueue_kernel" => self.enqueue_kernel(arguments, loc),
            "read_pipe" | "write_pipe" => self.move_packet(name, arguments, loc),
            "get_kernel_work_group_size"
            | "get_kernel_preferred_work_group_size_multiple"
            | "get_kernel_sub_group_count_for_ndrange"
            | "get_kernel_max_sub_group_size_for_ndrange" => self.query_block(name, arguments, loc),
            _ => return None,
        })
    }

    fn move_packet(&mut self, name: &str, arguments: &[Expr<'a>], loc: Loc) -> Result<Expr<'a>> {
        let (Some(TypeKind::Pipe(&packet, _)), Some(pointee)) =
            (arguments.first().map(|pipe| pipe.ty.kind), arguments.last().and_then(|pointer| pointer.ty.pointee()))
        else {
            bail!(loc, "'{name}' takes a pipe first, and a pointer to a packet last");
        };
        if !pointee.matches(packet) {
            bail!(loc, "the pipe holds {}, not {}", self.check.show(packet), self.check.show(pointee));
        }
        let bytes = self.check.constant(Scalar::UInt, self.check.size_of(packet, loc)?, loc);
        self.check.call_library(&format!("__{name}"), &[arguments, &[bytes]].concat(), loc)
    }

    fn query_block(&mut self, name: &str, arguments: &[Expr<'a>], loc: Loc) -> Result<Expr<'a>> {
        let Some((block, rest)) = arguments.split_last().and_then(|(last, rest)| Some((last.ty.block()?, rest))) else {
            bail!(loc, "the last argument of '{name}' must be a block");
        };
        let token = self.token_of(block, loc)?;
        self.check.call_library(&format!("__{name}"), &[rest, &[token]].concat(), loc)
    }

    fn enqueue_kernel(&mut self, arguments: &[Expr<'a>], loc: Loc) -> Result<Expr<'a>> {
        let none = self.check.constant(Scalar::Int, 0, loc);
        let (queue, flags, range, [count, waits, event], value, block, sizes) = match *arguments {
            [queue, flags, range, value, ref sizes @ ..] if let Some(block) = value.ty.block() => {
                (queue, flags, range, [none; 3], value, block, sizes)
            }
            [queue, flags, range, count, waits, event, value, ref sizes @ ..] if let Some(block) = value.ty.block() => {
                (queue, flags, range, [count, waits, event], value, block, sizes)
            }
            _ => bail!(loc, "'enqueue_kernel' takes a block as its fourth or seventh argument"),
        };
        if sizes.len() != block.signature.parameters.len() {
            bail!(loc, "'enqueue_kernel' takes a size for each parameter of the block");
        }
        // A child always waits for its whole parent, which satisfies every flag.
        let (flags, token) = (self.check.implicit(flags, Scalar::UInt.into())?, self.token_of(block, loc)?);
        let status = self.with_captures(value, |parser, captures| {
            let check = &mut parser.check;
            let mut draft = check.call_library("__begin_command", &[token, queue, range, count, waits], loc)?;
            for &size in sizes {
                draft = check.call_library("__add_local_argument", &[draft, size], loc)?;
            }
            for capture in captures {
                let bytes = check.constant(Scalar::ULong, check.size_of(capture.ty, loc)?, loc);
                draft =
                    check.call_library("__add_argument", &[draft, check.address(capture, Type::void()), bytes], loc)?;
            }
            check.call_library("__submit_command", &[draft, event], loc)
        })?;
        Ok(self.check.node(ExprKind::Comma(flags, status), status.ty, loc))
    }

    /// Makes the block a kernel, if it is none yet.
    fn token_of(&mut self, block: &'a Block<'a>, loc: Loc) -> Result<Expr<'a>> {
        if let Some(&token) = block.token.get() {
            return Ok(token);
        }
        let (own, function) = (block.signature.parameters, block.function);
        let is_local_pointer = |ty: &Type<'_>| ty.pointee().is_some_and(|pointee| pointee.space() == Space::Local);
        if !block.signature.result.is_void() || !own.iter().all(is_local_pointer) {
            bail!(loc, "a block that is enqueued must return void, and take only pointers to local memory");
        }
        let ty = Type::from(Scalar::Char).in_space(Space::Constant);
        let object = self.static_object(ty, Data { bytes: &[0], addresses: &[] }, loc);
        let (ExprKind::Variable(crate::tree::Variable { storage: Storage::Static(stored), .. }), Some(body)) =
            (&object.kind, function.body.get())
        else {
            unreachable!("a static object is a variable, and a literal has a body")
        };
        let parameter = |(index, variable): (usize, &&crate::tree::Variable<'a>)| {
            let (name, ty) = (self.text(variable.name).to_owned(), variable.ty.get());
            KernelParam::new(name, ty.name(&self.check.session.names), passing(ty, index >= own.len()))
        };
        let kernel = Kernel {
            uniform_groups: self.check.session.options.uniform_work_group_size,
            role: KernelRole::Child(stored.symbol.into()),
            ..Kernel::new(
                function.symbol.to_owned(),
                function.symbol.into(),
                body.parameters.iter().enumerate().map(parameter).collect(),
            )
        };
        self.unit.children.push((stored.symbol, kernel, function));
        let token = self.check.cast(self.check.address(object, ty), Scalar::ULong.into(), loc)?;
        Ok(block.token.get_or_init(|| token))
    }
}
