//! Counters, indices and pointers at the edges of their ranges.

use oxcl_conformance::client::Range;

use super::{ITEMS, assert_each, kernel, results};

/// `in[0]` is zero, which the compiler cannot know.
fn check(body: &str, expected: impl Fn(u32) -> u32) {
    assert_each(&results(&kernel(body), &Range::items(ITEMS)), expected, body);
}

#[test]
fn a_product_with_a_vector_constant_is_no_more_aligned_than_its_lanes() {
    let body = "uint2 corner = (uint2)(in[1], in[2]) * (uint2)(5, 64);
        uint4 row = ((global const uint4 *)in)[(i + corner.x) >> 5], mixed = row;
        for (int round = 0; round < 50; round++) mixed = (mixed + row) >> 1;
        out[i] = mixed.y;";
    check(body, |i| 4 * ((i + 5) >> 5) + 1);
}

#[test]
fn unsigned_positions_reach_a_table_that_starts_far_from_zero() {
    let accesses = [
        "bytes[position - start]",
        "(bytes - start)[position]",
        "*(bytes + position - start)",
        "(bytes - start)[position + 4] - 1",
        "(in - start)[position - 3 * index] & 255",
        "(in[1] ? bytes - start : bytes)[position]",
    ];
    for start in [(1_u64 << 31) - 999, 1 << 31, (1 << 32) - 4 * ITEMS as u64 - 1] {
        for access in accesses {
            for (start, index) in [(format!("{start}"), "i"), (format!("{start} + in[0]"), "in[i] * 77 % 999")] {
                let body = format!(
                    "global const uchar *bytes = (global const uchar *)in; ulong start = {start};
                     uint index = {index}, position = (uint)start + 4 * index;
                     if (i < {ITEMS} - 3) out[i] = (uchar)({access});"
                );
                let index = |i: u32| if index == "i" { i } else { i * 77 % 999 };
                check(&body, |i| if i < ITEMS as u32 - 3 { index(i) & 255 } else { 0 });
            }
        }
    }
}

#[test]
fn lanes_that_are_off_may_have_wrapped_at_either_end() {
    let last = ITEMS as u32 - 4;
    for (ty, top) in [("uint", "0u"), ("int", "1u << 31")] {
        let key = |first: &str| format!("{ty} first = {first} + in[0], key = (uint)first + i;");
        let above = key(&format!("({top}) - {last} - 1")) + "if (key >= first) out[i] = in[(long)key - first] + 1;";
        check(&above, |i| if i <= last { i + 1 } else { 0 });
        let below = key(&format!("({top}) - 3"))
            + &format!("if (key < first) out[i] = in[(long)key - ({ty})(({top}) + in[0])] + 1;");
        check(&below, |i| i.saturating_sub(2));
    }
}

#[test]
fn a_counter_may_pass_through_denormals() {
    let trips = std::iter::successors(Some(1e-30_f32), |x| Some(x * 0.25)).take_while(|&x| x > 0.0).count() as u32;
    check("for (float x = 1e-30f; x > 0; x *= 0.25f) out[i]++;", |_| trips);
}

#[test]
fn nested_loops_that_ask_to_be_unrolled_do_not_multiply_without_end() {
    let nest: String =
        (0..4).map(|at| format!("_Pragma(\"unroll\") for (int j{at} = 0; j{at} < 16; j{at}++)")).collect();
    check(&format!("uint x = 0; if (i < 2) {{ {nest} x += in[1]; }} out[i] = x;"), |i| if i < 2 { 1 << 16 } else { 0 });
}

#[test]
fn nested_loops_of_two_trips_do_not_multiply() {
    let nest =
        (0..40).fold("x |= 1;".to_owned(), |body, at| format!("int j{at} = 0; do {{ {body} }} while (++j{at} < 2);"));
    check(&format!("uint x = 2; if (in[0]) {{ {nest} }} out[i] = x;"), |_| 2);
}

#[test]
fn a_remainder_by_the_top_bit_is_a_mask() {
    check("out[i] = (~0UL - i) % (1UL << 63) >> 32;", |_| i32::MAX as u32);
}
