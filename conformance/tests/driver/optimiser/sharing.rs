//! Work-items that share memory, take locks and wait for one another.

use oxcl_conformance::client::Range;

use super::{ITEMS, assert_each, kernel, results};

#[test]
fn a_masked_store_leaves_the_next_local_array_alone() {
    let source = kernel(
        "local uint odd[3], all[3]; uint l = get_local_id(0);
         if (l < 3) odd[l] = all[l] = 0;
         barrier(CLK_LOCAL_MEM_FENCE);
         if (l < 3) for (uint j = 0; ; j++) { odd[l] += in[j] & l & 1; all[l] += 1; if (in[j] == 99) break; }
         barrier(CLK_LOCAL_MEM_FENCE);
         out[i] = odd[l % 3] << 8 | all[l % 3];",
    );
    assert_each(&results(&source, &Range::groups(&[ITEMS], &[32])), |i| (i % 32 % 3 % 2 * 50) << 8 | 100, &source);
}

#[test]
fn what_each_read_under_a_lock_survives_a_barrier() {
    let locks = ["atomic_xchg(out, 1)", "atomic_inc(out)", "atomic_cmpxchg(out, 0, 1)", "atomic_or(out, 2) & 2"];
    for lock in locks {
        let source = kernel(&format!(
            "while ({lock}); uint ticket = out[1]++; mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(out, 0);
             barrier(CLK_GLOBAL_MEM_FENCE); atomic_inc(out + 2 + ticket);"
        ));
        assert_each(&results(&source, &Range::groups(&[512], &[32]))[2..514], |_| 1, &source);
    }
}

#[test]
fn a_group_can_wait_for_earlier_ones() {
    let waits = [
        "for (int j = max(g - 2, 0); j < g;) if (flags[j]) before = flags[j++];",
        "if (g) while (!(before = atomic_max(out + g - 1, 0)));",
        "if (g) do mem_fence(CLK_GLOBAL_MEM_FENCE); while (!(before = out[g - 1]));",
        "if (g) { uint seen[2] = {0}; while (!seen[in[1]]) seen[in[1] & 1] = flags[g - 1]; before = seen[1]; }",
    ];
    // The first work-item waits and the last one signals, so a group's rows must all run before the next group's.
    let (first, last) = ("get_local_linear_id() == 0", "get_local_linear_id() == 7");
    for wait in waits {
        for (range, signals) in [(Range::groups(&[ITEMS], &[8]), first), (Range::groups(&[256, 128], &[4, 2]), last)] {
            let source = kernel(&format!(
                "global volatile uint *flags = out; uint before = 0;
                 int g = get_group_id(1) * get_num_groups(0) + get_group_id(0);
                 if ({first} || {signals}) {{ {wait} }}
                 if ({signals}) atomic_xchg(out + g, before + 1);"
            ));
            assert_each(&results(&source, &range)[..ITEMS / 8], |group| group + 1, &source);
        }
    }
}

#[test]
fn variables_have_the_alignment_that_they_ask_for() {
    for barrier in ["", "barrier(CLK_LOCAL_MEM_FENCE);"] {
        let source = kernel(&format!(
            "local char odd[3], shared[5] __attribute__((aligned(1024))); char own[5] __attribute__((aligned(4096)));
             if (!get_local_id(0)) odd[in[1]] = 1; {barrier} out[i] = (size_t)shared % 1024 + (size_t)own % 4096 + 1;"
        ));
        assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |_| 1, &source);
    }
}
