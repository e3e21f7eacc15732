//! Kernels of shapes that the random ones seldom or never have.

mod real_programs;
mod sharing;
mod wrapping;

use oxcl_conformance::client::Range;

use crate::session;

/// Enough for the first launch to be vectorised.
const ITEMS: usize = 1 << 15;

/// Runs `k(in, out)` on the numbers from 0, with `out` cleared.
fn results(source: &str, range: &Range) -> Vec<u32> {
    let session = session();
    let numbers = Vec::from_iter(0..ITEMS as u32);
    let (input, output) = (session.buffer(&numbers).unwrap(), session.buffer(&vec![0_u32; ITEMS]).unwrap());
    session.run(&session.build(source, "-cl-std=CL3.0").unwrap(), "k", &[&input, &output], range).unwrap();
    session.read(&output).unwrap()
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global const uint *in, global uint *out) {{ uint i = get_global_id(0); {body} }}")
}

fn assert_each(found: &[u32], expected: impl Fn(u32) -> u32, source: &str) {
    let wrong = found.iter().zip(0..).find(|&(&found, index)| found != expected(index));
    assert_eq!(wrong, None, "{source:.2000}");
}

#[test]
fn an_effect_on_one_side_of_a_branch_happens_once_whatever_the_other_side_assumes() {
    // A bound in the middle of a gang, and the rare branch of a built-in.
    for other in ["if (i < 1001) out[i] = 1; else out[i] |= 1;", "out[i] = sin(i == 1001 ? 1e30f : 1) < 2;"] {
        for effect in ["out[i] += 1;", "atomic_inc(out + i);"] {
            for (first, second) in [(effect, other), (other, effect)] {
                for test in ["in[i] % 2", "!(in[i] % 2)"] {
                    let source = kernel(&format!("if ({test}) {{ {first} }} else {{ {second} }}"));
                    assert_each(&results(&source, &Range::items(ITEMS)), |_| 1, &source);
                }
            }
        }
    }
}

#[test]
fn a_counter_from_zero_moves_work_items_past_a_round_bound_one_by_one() {
    for (condition, trips) in [("j + i < 960", 960), ("960 > i + j", 960), ("(i + j) / 64 < 3", 192)] {
        let source =
            kernel(&format!("uint sum = 0; for (uint j = 0; {condition}; j++) sum += in[j] | 1; out[i] = sum;"));
        let expected = |i: u32| (0..u32::saturating_sub(trips, i)).map(|j| j | 1).sum();
        assert_each(&results(&source, &Range::items(ITEMS)), expected, &source);
    }
}

#[test]
fn indices_at_fixed_distances_reach_their_own_elements() {
    type Index = (&'static str, fn(u32) -> u32);
    let permutations: [Index; 4] = [
        ("i ^ 1", |i| i ^ 1),
        ("i ^ 0x45", |i| i ^ 0x45),
        ("(i & ~3) + 3 - i % 4", |i| (i & !3) + 3 - i % 4),
        ("i / 8 * 8 + i % 2 * 4 + i / 2 % 4", |i| i / 8 * 8 + i % 2 * 4 + i / 2 % 4),
    ];
    let others: [Index; 3] = [("i / 2", |i| i / 2), ("i | 2", |i| i | 2), ("(i + 1) / 2", |i| i.div_ceil(2))];
    for (text, index) in permutations.into_iter().chain(others) {
        let bytes = format!("out[i] = as_uint(((global const uchar4 *)in)[{text}].wzyx);");
        assert_each(&results(&kernel(&bytes), &Range::items(ITEMS)), |i| index(i).swap_bytes(), &bytes);
        assert_each(&results(&kernel(&format!("out[i] = in[{text}];")), &Range::items(ITEMS)), index, text);
    }
    for (text, index) in permutations {
        let stored = results(&kernel(&format!("out[{text}] = in[i];")), &Range::items(ITEMS));
        assert_each(&stored, |at| (at & !127..).find(|&i| index(i) == at).unwrap(), text);
    }
}

#[test]
fn a_word_made_of_bytes_has_what_each_held_when_it_was_read() {
    let start =
        "global uchar *p = (global uchar *)(out + i); out[i] = in[i] * 0x01030507; barrier(CLK_GLOBAL_MEM_FENCE);";
    type Formula = (&'static str, fn(u32) -> u32);
    let formulas: [Formula; 5] = [
        ("out[i] = ~(p[0] | p[1] << 8 | p[2] << 16 | p[3] << 24);", |word| !word),
        ("out[i] = p[3] | p[2] << 8 | p[1] << 16 | p[0] << 24;", u32::swap_bytes),
        ("out[i] = p[0] + (p[1] << 8) + (p[1] << 16) + (p[3] << 24);", |word| word & !0xff0000 | (word & 0xff00) << 8),
        ("out[i] = p[0] | p[1] << 8 | p[2] << 16;", |word| word & 0xffffff),
        ("uint a = p[0], b = p[1], c = p[2], d = p[3]; p[1] = 0; out[i] ^= a | b << 8 | c << 16 | d << 24;", |word| {
            word & 0xff00
        }),
    ];
    for (text, formula) in formulas {
        let found = results(&kernel(&format!("{start} {text}")), &Range::items(ITEMS));
        assert_each(&found, |i| formula(i.wrapping_mul(0x01030507)), text);
    }
}

#[test]
fn an_endless_loop_that_no_work_item_enters_is_harmless() {
    for body in [
        "if (in[i] > 99999) for (;;) out[i] = 2; out[i] = 1;",
        "if (in[i] < 99999) { out[i] = 1; return; } while (1);",
        "if (in[i] != 99999) { if (in[i] > 99999) for (;;) out[i] = 2; out[i] = 1; }",
    ] {
        assert_each(&results(&kernel(body), &Range::items(ITEMS)), |_| 1, body);
    }
}

/// Inlined, the kernel would have 2^40 copies of `f0`; a work-item calls one.
#[test]
fn calls_that_multiply_run_with_every_kind_of_argument() {
    let head = "(uint path, bool flip, uint3 v, pair p, uint *own, local uint *shared)";
    let mut source = format!(
        "typedef struct {{ uchar a; double b; }} pair;
         constant uint table[4] = {{3, 5, 7, 11}};
         pair f0{head} {{
             uint copy[4];
             for (int j = 0; j < 4; j++) copy[(j + path) % 4] = table[j];
             *own += copy[path % 4] + get_global_id(0) + shared[get_local_id(0) ^ 1] + (to_private(own) != 0);
             return (pair){{p.a + flip, p.b + v.x + v.z}};
         }}"
    );
    for level in 1..=40 {
        let callee = format!("f{}", level - 1);
        source += &format!(
            "pair f{level}{head} {{
                 return path % 2 ? {callee}(path / 2, !flip, v, p, own, shared)
                                 : {callee}(path / 2, flip, v + 1, p, own, shared);
             }}"
        );
    }
    source += &kernel(
        "local uint shared[16]; uint own = 100;
         shared[get_local_id(0)] = in[i];
         barrier(CLK_LOCAL_MEM_FENCE);
         pair p = f40(in[i], false, (uint3)(1, 2, 3), (pair){8, 0.5}, &own, shared);
         barrier(CLK_LOCAL_MEM_FENCE);
         out[i] = own + 1000 * p.a + 2 * p.b;",
    );
    let expected = |i: u32| {
        let own = 100 + 3 + i + (i ^ 1) + 1;
        own + 1000 * (8 + i.count_ones() % 2) + 1 + 2 * (4 + 2 * (40 - i.count_ones()))
    };
    assert_each(&results(&source, &Range::groups(&[ITEMS], &[16])), expected, &source);
    let with_sub_groups = source.replace("own + 1000", "sub_group_reduce_max(0) + own + 1000");
    assert_each(&results(&with_sub_groups, &Range::groups(&[ITEMS], &[16])), expected, &with_sub_groups);
}

/// Some allow a loop's trips to run side by side, and some forbid it.
const TRIP_STATEMENTS: [&str; 26] = [
    "out[j] = x * 3 + j;",
    "out[j] += x;",
    "if (x % 3) out[j] ^= x; else out[j]++;",
    "out[j + 1] = out[j] + x;",
    "out[j] = out[j + 1] + x;",
    "out[first + (j - first) / 2] = x;",
    "out[end - (j - first)] += x;",
    "out[first] = x;",
    "{ global uchar *bytes = (global uchar *)out; bytes[4 * j + 1] = x; bytes[4 * j + 3] += bytes[4 * j]; }",
    "sum += x;",
    "sum -= x >> 3;",
    "if (x & 4) sum++;",
    "sum ^= x;",
    "sum = sum * 3 + x;",
    "out[j] = sum;",
    "if (sum & 1) sum += x;",
    "for (int k = 0; k < x % 4; k++) sum += in[j + k];",
    "most = max(most, (int)x);",
    "if ((int)x > most) { most = x; last = j; }",
    "last = x;",
    "wide += (ulong)x * x;",
    "wide += sum;",
    "small += x;",
    "x += *(at += 1);",
    "x = sqrt((float)x) + last;",
    "if (x % 997 == 0) break;",
];

#[test]
fn reductions_of_scattered_rows_give_what_unoptimised_ones_do() {
    let (session, mut random) = (session(), fastrand::Rng::with_seed(2));
    let numbers: Vec<_> = (0..4 * ITEMS).map(|_| random.u32(..)).collect();
    let input = session.buffer(&numbers).unwrap();
    let updates = [
        "sums[k] += row[k];",
        "sums[k] = sums[k] + row[k] * weight;",
        "sums[k] = max(sums[k], (T)(row[k] >> k));",
        "sums[k] = row[k] > weight ? sums[k] + 1 : sums[k] - row[k + 3];",
        "sums[k] += ((global const uchar *)row)[k];",
        "sums[k] += row[N - k];",
        "sums[k] += row[k] + sums[0];",
        "sums[k] = row[k];",
        "if (weight & 1) sums[k] += row[k];",
        "sums[k] += row[k]; if (sums[1] > 4e9f) goto done;",
    ];
    for update in updates.iter().cycle().take(40) {
        let (ty, count) = (random.choice(["uint", "float", "ulong", "double"]).unwrap(), random.usize(2..20));
        let source = format!("#pragma OPENCL FP_CONTRACT OFF\n#define T {ty}\n#define N {count}\n")
            + &kernel(&format!(
                "T sums[N]; for (int k = 0; k < N; k++) sums[k] = k + i;
                 for (uint e = i; e < i + in[i] % 9; e++) {{
                     global const uint *row = in + in[e] % 9999; uint weight = in[e + 1];
                     for (int k = 0; k < N; k++) {{ {update} }}
                 }}
                 done: for (int k = 0; k < N; k++) out[i] = out[i] * 31 + (long)fmod(sums[k] / 7.0, 1e9);"
            ));
        let [plain, optimised] = ["-cl-opt-disable", ""].map(|options| {
            let output = session.buffer(&numbers[..300]).unwrap();
            session
                .run(&session.build(&source, options).unwrap(), "k", &[&input, &output], &Range::items(300))
                .unwrap();
            session.read::<u32>(&output).unwrap()
        });
        assert_each(&optimised, |index| plain[index as usize], &source);
    }
}

#[test]
fn loops_in_lanes_give_what_unoptimised_ones_do() {
    let (session, mut random) = (session(), fastrand::Rng::with_seed(1));
    let numbers: Vec<_> = (0..4 * ITEMS).map(|_| random.u32(..)).collect();
    let input = session.buffer(&numbers).unwrap();
    for _ in 0..120 {
        let body: String = (0..random.usize(1..4)).map(|_| random.choice(TRIP_STATEMENTS).unwrap()).collect();
        let head = random
            .choice([
                "int j = first; j < end; j++",
                "uint j = first; j <= end; j += 2",
                "long j = first; j != end; j++",
                "global const uint *p = in + first; p < in + end; p++",
            ])
            .unwrap();
        let index = if head.contains('*') { "int j = p - in;" } else { "" };
        let source = kernel(&format!(
            "int first = i * 1000, end = first + in[i] % 100, most = INT_MIN;
             uint sum = i, last = 0; ulong wide = 1; uchar small = 2; global const uint *at = in;
             for ({head}) {{ {index} uint x = in[j]; {body} }}
             vstore4((uint4)(sum, most + last, wide >> 20, small + (at - in)), 0, out + first + 900);"
        ));
        let [plain, optimised] = ["-cl-opt-disable", ""].map(|options| {
            let output = session.buffer(&numbers[..4000]).unwrap();
            session.run(&session.build(&source, options).unwrap(), "k", &[&input, &output], &Range::items(3)).unwrap();
            session.read::<u32>(&output).unwrap()
        });
        assert_each(&optimised, |index| plain[index as usize], &source);
    }
}

#[test]
fn a_loop_with_more_reductions_than_registers_gives_each() {
    for totals in [17, 24, 70] {
        let source = kernel(&format!(
            "local uint table[64]; uint totals[{totals}] = {{0}}, count = 0;
             table[get_local_id(0)] = get_local_id(0);
             barrier(CLK_LOCAL_MEM_FENCE);
             for (; count < in[5]; count++)
                 for (int t = 0; t < {totals}; t++) totals[t] += table[count] * t ^ i;
             for (int t = 0; t < {totals}; t++) count = count * 3 + totals[t];
             out[i] = count;"
        ));
        let expected = |i| {
            let total = |t: u32| (0..5).map(|entry| (entry * t) ^ i).sum();
            (0..totals).fold(5_u32, |folded, t| folded.wrapping_mul(3).wrapping_add(total(t)))
        };
        assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), expected, &source);
    }
}

#[test]
fn many_barriers_that_may_be_skipped_keep_their_order() {
    let exchange = |number| {
        format!(
            "if (in[{number}] % 3) {{
                 shared[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x = shared[(l + 1) % 64] + {number}; barrier(CLK_LOCAL_MEM_FENCE);
             }}"
        )
    };
    let exchanges: String = (0..300).map(exchange).collect();
    let source = kernel(&format!("local uint shared[64]; uint l = get_local_id(0), x = i; {exchanges} out[i] = x;"));
    let added: u32 = (0..300).filter(|number| number % 3 != 0).sum();
    assert_each(&results(&source, &Range::groups(&[ITEMS], &[64])), |i| i / 64 * 64 + (i + 200) % 64 + added, &source);
}

#[test]
fn a_long_chain_of_writes_to_one_lane_leaves_the_others() {
    let writes = "v.x = 3 * v.x + 1;".repeat(3000);
    let source = kernel(&format!("uint4 v = vload4(i / 4, in); {writes} out[i] = v.y + (v.x & in[0]);"));
    assert_each(&results(&source, &Range::items(ITEMS)), |i| i / 4 * 4 + 1, &source);
}
