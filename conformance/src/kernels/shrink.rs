//! Making a failing program small.

use super::program::Program;
use super::tree::{Expr, Kind, Node, Stmt};

/// Tries smaller programs until none fails. `fails` must refuse those that are malformed or undefined.
pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let before = program.clone();
        for candidates in [smaller_ranges, fewer_statements, simpler_expressions] {
            let mut position = 0;
            while let Some(choices) = candidates(&program, position) {
                match choices.into_iter().find(|choice| *choice != program && fails(choice)) {
                    Some(smaller) => program = smaller,
                    None => position += 1,
                }
            }
        }
        if program == before {
            return program;
        }
    }
}

/// Fewer groups or smaller ones in one dimension; no offset; or arguments that stay.
fn smaller_ranges(program: &Program, dimension: usize) -> Option<Vec<Program>> {
    let global = *program.range.global.get(dimension)?;
    let local = program.range.local.get(dimension).copied().unwrap_or(global);
    let groups = global.div_ceil(local);
    let resized = [(1, local), (groups, 1), (groups, local.div_ceil(2))].map(|(groups, local)| {
        let mut smaller = program.clone();
        smaller.range.global[dimension] = groups * local;
        if let Some(size) = smaller.range.local.get_mut(dimension) {
            *size = local;
        }
        smaller
    });
    let mut without_offset = program.clone();
    without_offset.range.offset.clear();
    Some(resized.into_iter().chain([without_offset, Program { changed_launches: 0, ..program.clone() }]).collect())
}

/// The block and index of the statement that is `position` places on, outer statements first.
fn find_statement(program: &mut Program, mut position: usize) -> Option<(&mut Vec<Stmt>, usize)> {
    let (used, _) = program.used();
    let bodies = program.functions.iter_mut().zip(used).filter(|(_, used)| *used);
    let mut blocks: Vec<_> = bodies.map(|(function, _)| &mut function.body).collect();
    while let Some(block) = blocks.pop() {
        if position < block.len() {
            // From the end, so that uses go before the assignments that they need.
            let index = block.len() - 1 - position;
            return Some((block, index));
        }
        position -= block.len();
        blocks.extend(block.iter_mut().flat_map(|stmt| &mut stmt.blocks));
    }
    None
}

/// Drops a run of statements, or replaces one by a block inside it.
fn fewer_statements(program: &Program, position: usize) -> Option<Vec<Program>> {
    let stmt = find_statement(&mut program.clone(), position).map(|(block, index)| block[index].clone())?;
    let replace = |count: usize, with: &[Stmt]| {
        let mut smaller = program.clone();
        let (block, index) = find_statement(&mut smaller, position)?;
        block.splice((index + 1).checked_sub(count)?..=index, with.iter().cloned());
        Some(smaller)
    };
    let dropped = [6, 1].map(|count| replace(count, &[]));
    Some(dropped.into_iter().chain(stmt.blocks.iter().map(|block| replace(1, block))).flatten().collect())
}

fn find_expression(program: &mut Program, position: usize) -> Option<&mut Expr> {
    let (used, _) = program.used();
    let bodies = program.functions.iter_mut().zip(used).filter(|(_, used)| *used);
    let mut stmts: Vec<&mut Stmt> = bodies.flat_map(|(function, _)| &mut function.body).collect();
    let mut exprs = Vec::new();
    while let Some(Stmt { kind, exprs: own, blocks }) = stmts.pop() {
        stmts.extend(blocks.iter_mut().flatten());
        let written = match kind {
            Kind::Assign
            | Kind::Copy
            | Kind::Call(_)
            | Kind::Atomic(..)
            | Kind::Retry(_)
            | Kind::Await { .. }
            | Kind::Collective(..) => Some(0),
            Kind::Loop { .. } => Some(1),
            _ => None,
        };
        for (index, expr) in own.iter_mut().enumerate() {
            if Some(index) == written { exprs.extend(&mut expr.args) } else { exprs.push(expr) }
        }
    }
    for _ in 0..position {
        let expr = exprs.pop()?;
        exprs.extend(&mut expr.args);
    }
    exprs.pop()
}

/// Replaces an expression by a constant, or by a part of itself that has its type.
fn simpler_expressions(program: &Program, position: usize) -> Option<Vec<Program>> {
    let expr = find_expression(&mut program.clone(), position)?.clone();
    let variable_number = expr.ty.number().filter(|_| !matches!(expr.node, Node::Constant(_)));
    let mut choices: Vec<Expr> =
        variable_number.into_iter().flat_map(|ty| [1, 0].map(|value| Expr::constant(ty, value))).collect();
    let mut parts: Vec<&Expr> = expr.args.iter().collect();
    while let Some(part) = parts.pop() {
        if part.ty == expr.ty { choices.push(part.clone()) } else { parts.extend(&part.args) }
    }
    let replace = |choice| {
        let mut simpler = program.clone();
        *find_expression(&mut simpler, position)? = choice;
        Some(simpler)
    };
    Some(choices.into_iter().filter_map(replace).collect())
}
