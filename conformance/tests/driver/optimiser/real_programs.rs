//! What real programs do: they change their arguments, launch more work-items than they need, call long functions from
//! many places, and ask for fast math. Each runs for long enough that its code changes under it.

use oxcl_conformance::client::Range;

use super::{ITEMS, assert_each, kernel, results};
use crate::session;

#[test]
fn guards_that_move_with_an_argument_admit_just_their_work_items() {
    const SIDE: usize = 200;
    type Test = fn(i64, i64, i64) -> bool;
    let guards: [(&str, Test); 6] = [
        ("x < 190 - t && y <= 150 - t", |x, y, t| x < 190 - t && y <= 150 - t),
        ("!(x <= t || y < 2 * t)", |x, y, t| x > t && y >= 2 * t),
        ("x == t", |x, _, t| x == t),
        ("y != t", |_, y, t| y != t),
        ("(uint)x < (uint)t", |x, _, t| t < 0 || x < t),
        ("get_global_id(1) >= get_global_size(1) - t", |_, y, t| (0..=y).contains(&(SIDE as i64 - t))),
    ];
    let (session, mut random) = (session(), fastrand::Rng::with_seed(1));
    for (guard, admits) in guards {
        let source = format!(
            "kernel void k(global int *out, int t) {{
                int x = get_global_id(0), y = get_global_id(1);
                if ({guard}) out[(x - get_global_offset(0)) * {SIDE} + y - get_global_offset(1)] += t + 1000;
            }}"
        );
        let (program, output) = (session.build(&source, "").unwrap(), session.buffer(&vec![0; SIDE * SIDE]).unwrap());
        let mut expected = vec![0_i32; SIDE * SIDE];
        for launch in 0..150 {
            let (t, offset) = (random.i32(-20..230), if launch % 3 == 2 { vec![7, 70] } else { vec![0, 0] });
            for (at, sum) in expected.iter_mut().enumerate() {
                let (x, y) = (at / SIDE + offset[0], at % SIDE + offset[1]);
                *sum += if admits(x as i64, y as i64, t.into()) { t + 1000 } else { 0 };
            }
            let range = Range { global: vec![SIDE; 2], local: Vec::new(), offset };
            session.run(&program, "k", &[&output, &t], &range).unwrap();
        }
        assert!(session.read::<i32>(&output).unwrap() == expected, "{guard}");
    }
}

#[test]
fn code_for_one_argument_never_runs_with_another() {
    let source = "kernel void k(global uint *out, uint trips, uint factor) {
        uint i = get_global_id(0), sum = 0;
        for (uint j = 0; j < trips; j++) sum += (i ^ j) * factor;
        out[i] = sum;
    }";
    let (session, mut random) = (session(), fastrand::Rng::with_seed(2));
    for _ in 0..12 {
        let (program, output) = (session.build(source, "").unwrap(), session.buffer(&vec![0_u32; 5003]).unwrap());
        let mut arguments = [200_u32, 3];
        for _ in 0..40 {
            arguments[random.usize(..2)] += u32::from(random.u8(..12) == 0);
            let [trips, factor] = arguments;
            session.run(&program, "k", &[&output, &(trips as i32), &(factor as i32)], &Range::items(5003)).unwrap();
            assert_each(&session.read(&output).unwrap(), |i| (0..trips).map(|j| (i ^ j) * factor).sum(), source);
        }
    }
}

#[test]
fn a_long_function_is_called_for_just_the_work_items_that_reach_each_call() {
    const ROUNDS: u32 = 150;
    let rounds: String = (0..ROUNDS).map(|n| format!("x = x * {} + (x >> 7) + mix[x % 4];", 2 * n + 3)).collect();
    let calls: String = (0..24).map(|n| format!("if (in[i] >> {} & 1) stir(state, {n});", n % 5)).collect();
    let source = format!(
        "void stir(uint *state, uint salt) {{
            uint x = state[salt % 3], mix[4] = {{salt, x, state[0], get_global_id(0)}}; {rounds} state[(salt + 1) % 3] ^= x;
        }}
        {}",
        kernel(&format!("uint state[3] = {{i, 1, 2}}; {calls} out[i] = state[0] ^ state[1] ^ state[2];"))
    );
    let expected = |i: u32| {
        let mut state = [i, 1, 2];
        for salt in (0..24_usize).filter(|salt| i >> (salt % 5) & 1 == 1) {
            let mix = [salt as u32, state[salt % 3], state[0], i];
            let round = |x: u32, n| x.wrapping_mul(2 * n + 3).wrapping_add(x >> 7).wrapping_add(mix[x as usize % 4]);
            state[(salt + 1) % 3] ^= (0..ROUNDS).fold(mix[1], round);
        }
        state[0] ^ state[1] ^ state[2]
    };
    assert_each(&results(&source, &Range::items(ITEMS)), expected, &source);
}

#[test]
fn a_sparse_sum_has_every_term() {
    let source = kernel(
        "global const float *values = (global const float *)in; float sum = 0;
         for (uint k = i; k < i + i % 9; k++) sum += values[in[k & 63]] * 0x1p126f; out[i] = sum * 0x1p23f;",
    );
    // The numbers from 0, read as floats, are multiples of the smallest.
    assert_each(&results(&source, &Range::items(ITEMS)), |i| (i..i + i % 9).map(|k| k % 64).sum(), &source);
}

#[test]
fn fast_math_stays_within_what_it_allows() {
    let source = "kernel void k(global const float2 *in, global float4 *out) {
        float2 v = in[get_global_id(0)];
        out[get_global_id(0)] = (float4)(v.x / v.y, pow(v.x, rint(v.y)), powr(fabs(v.x), v.y), fmax(v, v.yx).x - fmin(v.x, v.y));
    }";
    let (session, mut random) = (session(), fastrand::Rng::with_seed(3));
    let mut number = || (0.1 + 9.0 * random.f32()) * if random.bool() { 1.0 } else { -1.0 };
    let pairs: Vec<_> = (0..4096).map(|_| [number(), number()]).collect();
    let (input, output) = (session.buffer(&pairs).unwrap(), session.buffer(&vec![[0_f32; 4]; pairs.len()]).unwrap());
    let program = session.build(source, "-cl-fast-relaxed-math").unwrap();
    session.run(&program, "k", &[&input, &output], &Range::items(pairs.len())).unwrap();
    for (found, pair) in session.read::<[f32; 4]>(&output).unwrap().into_iter().zip(pairs) {
        let [x, y] = pair.map(f64::from);
        let exact = [(x / y, 2.5), (x.powf(y.round_ties_even()), 64.0), (x.abs().powf(y), 64.0), ((x - y).abs(), 0.5)];
        let is_near = |(&found, (exact, ulps)): (&f32, (f64, f64))| {
            (f64::from(found) - exact).abs() <= ulps * f64::from(f32::EPSILON) * exact.abs()
        };
        assert!(found.iter().zip(exact).all(is_near), "{pair:?} gave {found:?}");
    }
}
