//! The text of the statements by which work-items cooperate. Each function gives the statement's last line.
//!
//! A lock or a wait is one statement in the tree, so that shrinking cannot take it apart and leave a race.

use super::Writer;
use crate::kernels::tree::{Among, Collective, Stmt, Waiting};

const RELEASE: &str = "mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(WORD, 0u);";
const RELEASE_C11: &str = "atomic_store_explicit(ATOMIC, 0u, memory_order_release, memory_scope_device);";

/// What comes before and after a critical section.
pub const LOCKS: [[&str; 2]; 9] = [
    ["while (atomic_xchg(WORD, 1u)); mem_fence(CLK_GLOBAL_MEM_FENCE);", RELEASE],
    ["while (atomic_cmpxchg(WORD, 0u, 1u)); mem_fence(CLK_GLOBAL_MEM_FENCE);", RELEASE],
    ["while (atomic_or(WORD, 1u)); mem_fence(CLK_GLOBAL_MEM_FENCE);", RELEASE],
    ["while (atomic_inc(WORD)); mem_fence(CLK_GLOBAL_MEM_FENCE);", RELEASE],
    ["while (atomic_max(WORD, 1u)); mem_fence(CLK_GLOBAL_MEM_FENCE);", RELEASE],
    ["while (atomic_exchange_explicit(ATOMIC, 1u, memory_order_acquire, memory_scope_device));", RELEASE_C11],
    ["for (uint free = 0; !atomic_compare_exchange_strong(ATOMIC, &free, 1u);) free = 0;", RELEASE_C11],
    ["do { while (atomic_load(ATOMIC)); } while (atomic_exchange(ATOMIC, 1u));", RELEASE_C11],
    // The form for GPUs, in which the lane that has the lock does not wait for the others.
    ["for (bool done = false; !done;) if (!atomic_exchange(ATOMIC, 1u)) {", "atomic_store(ATOMIC, 0u); done = true; }"],
];

/// Ways to read a word that another work-item will write.
pub const POLLS: [&str; 8] = [
    "*WORD",
    "(mem_fence(CLK_GLOBAL_MEM_FENCE), *(global uint*)WORD)",
    "atomic_load(ATOMIC)",
    "atomic_add(WORD, 0u)",
    "atomic_or(WORD, 0u)",
    "atomic_xor(WORD, 0u)",
    "atomic_max(WORD, 0u)",
    "atomic_cmpxchg(WORD, 0u, 0u)",
];

/// This many of the first [`RETRIES`] need only OpenCL C 1.2.
pub const LEGACY_RETRIES: usize = 2;

/// Ways to add `amount` by compare-and-exchange.
pub const RETRIES: [&str; 4] = [
    "uint seen = 0, old; do { old = seen; seen = atomic_cmpxchg(WORD, old, old + amount); } while (seen != old);",
    "for (uint old = 0, seen; (seen = atomic_cmpxchg(WORD, old, old + amount)) != old;) old = seen;",
    "uint old = atomic_load(ATOMIC); while (!atomic_compare_exchange_strong(ATOMIC, &old, old + amount));",
    "uint old; do old = atomic_load(ATOMIC); while (atomic_cmpxchg(WORD, old, old + amount) != old);",
];

/// Makes `WORD` and `ATOMIC` pointers to `element`.
fn aimed(text: &str, element: &str) -> String {
    text.replace("WORD", &format!("(volatile global uint*)&{element}"))
        .replace("ATOMIC", &format!("(volatile global atomic_uint*)&{element}"))
}

pub fn retry(form: usize, exprs: &[String]) -> String {
    format!("{{ global uint* word = &{}; uint amount = {}; {} }}", exprs[0], exprs[1], aimed(RETRIES[form], "*word"))
}

impl Writer<'_> {
    pub(super) fn ticket(&mut self, buffer: usize, lock: Option<usize>, block: &[Stmt]) -> String {
        let name = self.name(buffer).to_owned();
        self.line(&format!("{{ uint drawn{buffer};"));
        if let Some(lock) = lock {
            let [take, release] = LOCKS[lock].map(|text| aimed(text, &format!("{name}[2]")));
            self.line(&take);
            self.line(&format!("drawn{buffer} = {name}[0]; {name}[0] = drawn{buffer} + 1;"));
            self.line(&release);
        } else {
            self.line(&format!("drawn{buffer} = atomic_inc(&{name}[0]);"));
        }
        self.block(block);
        format!("atomic_add(&{name}[1], drawn{buffer}); }}")
    }

    pub(super) fn wait(&mut self, buffer: usize, poll: usize, form: Waiting, exprs: &[String]) -> String {
        let poll = aimed(POLLS[poll], &format!("{}[at]", self.name(buffer)));
        self.line(&format!("{{ uint sum = 0; for (uint at = {}, end = {}; at < end;) {{", exprs[1], exprs[2]));
        self.line(&match form {
            Waiting::Flat => format!("    uint seen = {poll}; if (seen) {{ sum += seen; at++; }}"),
            Waiting::Together => {
                format!("    uint seen; while (!work_group_all((seen = {poll}) != 0)); sum += seen; at++;")
            }
            Waiting::Nested => format!("    uint seen; while (!(seen = {poll})); sum += seen; at++;"),
        });
        format!("}} {} = sum; }}", exprs[0])
    }

    pub(super) fn collective(&mut self, among: Among, op: Collective, exprs: &[String]) -> String {
        let (result, operands) = (&exprs[0], exprs[1..].join(", "));
        match op {
            Collective::Reduce(op) => format!("{result} = {among}_reduce_{op}({operands});"),
            Collective::ScanInclusive(op) => format!("{result} = {among}_scan_inclusive_{op}({operands});"),
            Collective::ScanExclusive(op) => format!("{result} = {among}_scan_exclusive_{op}({operands});"),
            Collective::Clustered(op, size) => {
                format!("{result} = sub_group_clustered_reduce_{op}({operands}, {size}u);")
            }
            Collective::Any => format!("{result} = {among}_any({operands}) != 0;"),
            Collective::All => format!("{result} = {among}_all({operands}) != 0;"),
            Collective::Ballot => {
                format!("{{ uint4 votes = sub_group_ballot({operands}); {result} = votes.x ^ votes.y; }}")
            }
            Collective::Shuffle => format!("{result} = sub_group_shuffle({operands});"),
            Collective::Exchange(array) => {
                let (array, barrier) = (self.name(array).to_owned(), "sub_group_barrier(CLK_LOCAL_MEM_FENCE);");
                self.line(&format!("{array}[get_local_linear_id()] = {}; {barrier}", exprs[1]));
                format!(
                    "{result} = {array}[get_local_linear_id() - get_sub_group_local_id() + ({})]; {barrier}",
                    exprs[2]
                )
            }
        }
    }
}
