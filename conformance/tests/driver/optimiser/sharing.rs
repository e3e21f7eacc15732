//! Work-items that share memory, take locks and wait for one another.

use opencl_sys::CL_DEVICE_MAX_COMPUTE_UNITS;
use oxcl_conformance::client::{Info, Range};

use super::{ITEMS, assert_each, kernel, results};
use crate::session;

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
        "if (g) { uint old; do old = before; while ((before = atomic_cmpxchg(out + g - 1, old, old)) == old); }",
        "for (long tries = 0, j = max(g - 1, 0); tries < 1L << 50 && j < g; tries++) j += !!(before = flags[j]);",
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
fn a_wait_may_poll_by_copying_a_struct() {
    let types = [
        ("volatile", "uint flag;"),
        ("", "volatile uint flag;"),
        ("", "union { uint flag; volatile uint words[1]; };"),
        ("volatile", "uint flag, rest[63];"),
        ("", "volatile uint flag; uint rest[63];"),
    ];
    for (qualifier, members) in types {
        for wait in
            ["S seen; do seen = p[i - 1]; while (!(before = seen.flag));", "while (!(before = flag_of(p[i - 1])));"]
        {
            let body = kernel(&format!(
                "global {qualifier} S *p = (global S *)out; uint before = 0;
                 if (i) {{ {wait} }}
                 atomic_xchg(&p[i].flag, before + 1);"
            ));
            let source = format!("typedef struct {{ {members} }} S; uint flag_of(S s) {{ return s.flag; }} {body}");
            let found = results(&source, &Range::groups(&[128], &[64]));
            let flags: Vec<_> = found.into_iter().filter(|&word| word != 0).collect();
            assert_eq!(flags, Vec::from_iter(1..=128), "{source}");
        }
    }
}

#[test]
fn groups_start_in_order_whatever_their_shape() {
    let wait = "if (g) while (!(before = atomic_or(out + g - 1, 0))); atomic_xchg(out + g, before + 1);";
    let by_group = format!(
        "int g = get_group_id(1) * get_num_groups(0) + get_group_id(0); if (!get_local_linear_id()) {{ {wait} }}"
    );
    let by_ids = format!(
        "int y = get_global_id(1), g = y / 4 * 8 + i / 4; if (i % 4 == 0 && y % 4 == 3 * (~g & 1)) {{ {wait} }}"
    );
    for (body, range, groups) in
        [(by_group, Range::groups(&[30, 9], &[4, 2]), 40), (by_ids, Range::groups(&[32, 32], &[4, 4]), 64)]
    {
        let source = kernel(&format!("uint before = 0; {body}"));
        assert_each(&results(&source, &range)[..groups], |group| group + 1, &source);
    }
}

#[test]
fn as_many_groups_as_compute_units_can_meet() {
    let groups = session().device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap() as usize;
    let source =
        kernel("if (!get_local_id(0)) atomic_inc(out); while (atomic_or(out, 0) < get_num_groups(0)); out[1 + i] = 1;");
    assert_each(&results(&source, &Range::groups(&[16 * groups], &[16]))[1..=16 * groups], |_| 1, &source);
}

#[test]
fn a_lock_may_be_held_where_many_barriers_meet() {
    let arms: String =
        (0..6).map(|at| format!("if (in[4] == {at}) {{ barrier(2); while (atomic_xchg(out, 1)); }} else ")).collect();
    let source = kernel(&format!("{arms} return; out[1]++; mem_fence(2); atomic_xchg(out, 0);"));
    assert_eq!(results(&source, &Range::groups(&[64], &[16]))[..2], [0, 64]);
}

#[test]
fn work_items_meet_at_a_barrier_that_they_reach_in_different_trips() {
    let exchange = "shared[l] = x; barrier(1); x = shared[63 - l] + 1; barrier(1);";
    let loops = [
        format!("again: if (++x % 8) goto again; {exchange} if (++round < in[3]) goto again;"),
        format!(
            "x += 8 - x % 8; if (l % 3) goto middle; do {{ x += in[0] + -x % 8; middle: {exchange} }} while (++round < in[3]);"
        ),
    ];
    for body in loops {
        let source = kernel(&format!("local uint shared[64]; uint l = i % 64, x = l, round = 0; {body} out[i] = x;"));
        assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |i| ((63 - i % 64) | 7) + 18, &source);
    }
}

#[test]
fn a_sub_group_meets_at_a_function_that_it_reaches_in_different_trips() {
    for barrier in ["", "barrier(1);"] {
        let source = kernel(&format!(
            "uint x = i % 8, round = 0, sum = 0;
             again: if (++x % 8) goto again; sum += sub_group_reduce_add(x); {barrier}
             x += i % 3; if (++round < in[3]) goto again; out[i] = sum;"
        ));
        assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |_| 8 * (8 + 16 + 24), &source);
    }
}

#[test]
fn work_items_meet_in_a_loop_that_some_of_them_leave_and_enter_again() {
    let meetings = [
        "sum += sub_group_reduce_add(1);",
        "trips[trip & 1][i % 64] = trip; barrier(1); sum += 8 * (trips[trip & 1][i % 64 ^ 1] == trip);",
    ];
    for meeting in meetings {
        for ways_back in ["if (i & 1) goto meet;", "if (i & 1) goto meet; if (i & 2) goto meet;"] {
            let source = kernel(&format!(
                "local uint trips[2][64]; uint trip = 0, sum = 0;
                 extra: out[i] += in[trip];
                 meet: {meeting}
                 if (++trip == in[4]) {{ out[i] = sum; return; }}
                 {ways_back} goto extra;"
            ));
            assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |_| 4 * 8, &source);
        }
    }
}

#[test]
fn a_loop_is_not_rotated_or_unrolled_around_a_meeting_place() {
    let rotated = "constant uint ones[2] = {1, 1}; constant uint *one = ones + in[1]; local uint trips[2][64];
        uint trip = 0, sum = 0, l = i % 64; trips[0][l] = 0;
        for (;;) {
            out[i] += in[trip];
            for (;;) {
                barrier(1); if (++trip > 8) { out[i] = sum; return; }
                sum += *one * 8 * (trips[~trip & 1][l ^ 32] == trip - 1); trips[trip & 1][l] = trip;
                if (l & 32) break;
            }
        }";
    let unrolled = "uint trip = 0, sum = 0;
        again: for (uint j = 0; j < 2; j++) { sum += sub_group_reduce_add(1); trip++; if (i & 1) break; }
        if (trip < in[8]) goto again; out[i] = sum;";
    let nested = "uint j = 0, left, sum = 0, trips[2] = {i % 2 * 6 + 1, 7 - i % 2 * 6};
        outer: left = trips[j];
        inner: sum += sub_group_reduce_add(1);
        if (--left) goto inner;
        if (++j < 2) goto outer; out[i] = sum;";
    for source in [rotated, unrolled, nested].map(kernel) {
        assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |_| 8 * 8, &source);
    }
}

#[test]
fn work_items_meet_after_a_jump_into_an_inner_loop() {
    for (jump, label) in [("goto inside; {", "inside:"), ("switch (in[0]) {", "default:")] {
        let source = kernel(&format!(
            "uint trip = 0, round = 0, sum = 0;
             {jump} for (;;) {{
                 while (trip <= i % 4) {{ {label} out[i] += in[trip++]; }}
                 sum += sub_group_reduce_add(trip); trip = 0;
                 if (++round == in[3]) break;
             }} }}
             out[i] = sum;"
        ));
        assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |_| 3 * 2 * (1 + 2 + 3 + 4), &source);
    }
}

#[test]
fn a_ballot_after_merged_loops_sees_the_whole_sub_group() {
    let merged = "{ uint trip = 0, round = 0;
        again: if (trip == 0) { x += sub_group_reduce_add(x); round++; }
        if (++trip <= (in[i] + round) % 4) goto again;
        trip = 0; if (round < in[4]) goto again; }
        all &= sub_group_ballot(1).x;";
    let later = "for (uint j = 0; j < in[9]; j++) if (in[j] & 1) x += sub_group_reduce_add(x);";
    for body in [format!("{merged} {later}"), format!("for (uint j = 0; j < in[3]; j++) {{ {merged} }}")] {
        let source = kernel(&format!("uint x = i, all = 255; {body} out[i] = all + (x & in[0]);"));
        assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |_| 255, &source);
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
