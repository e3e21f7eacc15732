//! What keeps a kernel's work-items from running side by side.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Block, Function, Op};

use super::Waiting;
use crate::Calls;
use crate::diagnostics::Pass;

const LARGEST_PRIVATE_BYTES: u64 = 1 << 18;
/// Past these, masks make compiling grow faster than the kernel.
const MOST_BRANCHES: usize = 2500;
const DEEPEST_LOOP: u32 = 24;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("a loop may wait for another work-item")]
    SpinLoop,
    #[error("a work-item has over {LARGEST_PRIVATE_BYTES} bytes of private arrays")]
    PrivateMemory,
    #[error("it is too large for all its calls to be inlined")]
    Calls,
    #[error("it has over {MOST_BRANCHES} branches, or loops nested over {DEEPEST_LOOP} deep")]
    Intricate,
    #[error("lanes could come to its many barriers in different trips of a loop")]
    MergedLoops,
    #[error("the vectoriser is past the limit on passes")]
    PassLimit,
}

impl Obstacle {
    pub(crate) fn find(function: &Function, waiting: Waiting, calls: Calls) -> Option<Self> {
        let loops = Loops::new(&Cfg::new(function));
        let is_usual_branch =
            |block: &&Block| function.successors(**block).filter(|&next| !function[next].cold).count() > 1;
        let private_bytes = function.slots.values().map(|slot| slot.bytes).fold(0, u64::saturating_add);
        let obstacles = [
            (Self::PassLimit, !Pass::Vectorise.is_on()),
            (Self::PrivateMemory, private_bytes > LARGEST_PRIVATE_BYTES),
            (Self::Calls, calls == Calls::All && function.insts().any(|inst| matches!(inst.op, Op::Call(_)))),
            (Self::Intricate, loops.order.iter().any(|&block| loops.depth(block) > DEEPEST_LOOP)),
            (Self::Intricate, loops.order.iter().filter(is_usual_branch).count() > MOST_BRANCHES),
            (Self::SpinLoop, waiting == Waiting::Anywhere),
        ];
        obstacles.into_iter().find_map(|(obstacle, holds)| holds.then_some(obstacle))
    }
}
