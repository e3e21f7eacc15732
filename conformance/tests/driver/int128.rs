//! Integers of 128 bits, compared with Rust's.

use fastrand::Rng;
use oxcl_conformance::client::Range;

use crate::session;

const ITEMS: usize = 256;

/// Numbers of every length, and those around each power of two.
fn number(random: &mut Rng) -> u128 {
    let magnitude = match random.u8(..4) {
        0 => (1u128 << random.choice([0, 31, 32, 63, 64, 96, 127]).unwrap()).wrapping_sub(random.u128(..3)),
        1 => (1u128 << random.u32(..128)).wrapping_add(random.u128(..2) << random.u32(..128)) | random.u128(..2),
        _ => random.u128(..) >> random.u32(..128),
    };
    if random.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude }
}

fn literal(number: u128) -> String {
    format!("{number:#x}ULL")
}

/// An expression of type `unsigned long long` in `a` and `b`, and its value for each work-item.
struct Expression {
    text: String,
    values: Vec<u128>,
}

type Unary = (&'static str, fn(u128) -> u128);
type Binary = (&'static str, fn(u128, u128) -> u128);

/// Most go through a narrow type, from which the compiler learns the value's bounds.
const UNARY: [Unary; 18] = [
    ("(ulong)X", |x| x as u64 as u128),
    ("(long)X", |x| x as i64 as u128),
    ("(uint)X", |x| x as u32 as u128),
    ("(int)X", |x| x as i32 as u128),
    ("(char)X", |x| x as i8 as u128),
    ("(bool)X", |x| (x != 0).into()),
    ("(int)X & 63", |x| x & 63),
    ("(ulong)X >> 1", |x| (x as u64 >> 1).into()),
    ("(uint)X % 200", |x| (x as u32 % 200).into()),
    ("-X", u128::wrapping_neg),
    ("~X", |x| !x),
    ("__builtin_clzll(X)", |x| x.leading_zeros().into()),
    ("__builtin_ctzll(X)", |x| x.trailing_zeros().into()),
    ("__builtin_popcountll(X)", |x| x.count_ones().into()),
    ("as_uint((float)X)", |x| (x as f32).to_bits().into()),
    ("as_uint((float)(S)X)", |x| (x as i128 as f32).to_bits().into()),
    ("as_ulong((double)(S)X) ^ as_ulong((double)X) << 1", |x| {
        ((x as i128 as f64).to_bits() ^ (x as f64).to_bits() << 1).into()
    }),
    ("(S)((double)(S)X * 0.75) ^ (U)((float)(X >> 1) * 1.5f)", |x| {
        (x as i128 as f64 * 0.75) as i128 as u128 ^ ((x >> 1) as f32 * 1.5) as u128
    }),
];

/// `Z` is `Y`, or one in place of zero.
const BINARY: [Binary; 20] = [
    ("X + Y", u128::wrapping_add),
    ("X - Y", u128::wrapping_sub),
    ("X * Y", u128::wrapping_mul),
    ("X / Z", |x, y| x / y.max(1)),
    ("X % Z", |x, y| x % y.max(1)),
    ("(S)X / (S)Z", |x, y| (x as i128).wrapping_div(y.max(1) as i128) as u128),
    ("(S)X % (S)Z", |x, y| (x as i128).wrapping_rem(y.max(1) as i128) as u128),
    ("X & Y", |x, y| x & y),
    ("X | Y", |x, y| x | y),
    ("X ^ Y", |x, y| x ^ y),
    ("X << Y", |x, y| x.wrapping_shl(y as u32)),
    ("X >> Y", |x, y| x.wrapping_shr(y as u32)),
    ("(S)X >> Y", |x, y| (x as i128).wrapping_shr(y as u32) as u128),
    ("X == Y", |x, y| (x == y).into()),
    ("X != Y", |x, y| (x != y).into()),
    ("X < Y", |x, y| (x < y).into()),
    ("X >= Y", |x, y| (x >= y).into()),
    ("(S)X > (S)Y", |x, y| (x as i128 > y as i128).into()),
    ("(S)X <= (S)Y", |x, y| (x as i128 <= y as i128).into()),
    ("X & 2 ? X : Y", |x, y| if x & 2 != 0 { x } else { y }),
];

fn expression(random: &mut Rng, depth: u32, inputs: &[[u128; 2]]) -> Expression {
    let (text, values): (String, _) = match (depth, random.u8(..4)) {
        (0, 0) => {
            let number = number(random);
            (literal(number), vec![number; inputs.len()])
        }
        (0, which) => {
            (["a", "b"][usize::from(which & 1)].into(), inputs.iter().map(|it| it[usize::from(which & 1)]).collect())
        }
        (1, 0) => return expression(random, 0, inputs),
        (1, _) | (2, 0) => {
            // The casts come first.
            let (form, function) = UNARY[random.usize(..if depth == 1 { 9 } else { UNARY.len() })];
            let x = expression(random, depth - 1, inputs);
            (form.replace('X', &x.text), x.values.into_iter().map(function).collect())
        }
        _ => {
            let (form, function) = BINARY[random.usize(..BINARY.len())];
            let [x, y] = [depth - 1, random.u32(1..depth)].map(|depth| expression(random, depth, inputs));
            let text = form.replace('Z', "(Y | !Y)").replace('X', &x.text).replace('Y', &y.text);
            (text, x.values.into_iter().zip(y.values).map(|(x, y)| function(x, y)).collect())
        }
    };
    Expression { text: format!("((U)({text}))"), values }
}

/// Runs `body` on pairs `a` and `b`. Each work-item has `count` results.
fn run(body: &str, inputs: &[[u128; 2]], count: usize) -> Vec<u128> {
    let source = format!(
        "typedef unsigned __int128 U; typedef long long S;
        kernel void k(global const U *in, global U *out) {{
            U a = in[2 * get_global_id(0)], b = in[2 * get_global_id(0) + 1];
            out += {count} * get_global_id(0);
            {body}
        }}"
    );
    let words: Vec<u64> = inputs.as_flattened().iter().flat_map(|&it| [it as u64, (it >> 64) as u64]).collect();
    let (given, out) =
        (session().buffer(&words).unwrap(), session().buffer(&vec![0u64; words.len() / 2 * count]).unwrap());
    session().run(&session().build(&source, "").unwrap(), "k", &[&given, &out], &Range::items(inputs.len())).unwrap();
    session().read::<u64>(&out).unwrap().chunks(2).map(|it| u128::from(it[1]) << 64 | u128::from(it[0])).collect()
}

fn inputs(random: &mut Rng, count: usize) -> Vec<[u128; 2]> {
    (0..count).map(|_| [number(random), number(random)]).collect()
}

#[test]
fn random_expressions_have_their_values_at_run_time_and_as_constants() {
    const EXPRESSIONS: usize = 12;
    for seed in 0..80 {
        let random = &mut Rng::with_seed(seed);
        let inputs = inputs(random, ITEMS);
        let expressions: Vec<_> =
            (0..EXPRESSIONS).map(|index| expression(random, 2 + index as u32 % 2, &inputs)).collect();
        let stores: String = expressions.iter().map(|it| format!("*out++ = {};\n", it.text)).collect();
        let claims =
            expressions.iter().map(|it| format!("_Static_assert({} == {}, \"\");\n", it.text, literal(it.values[0])));
        let [a, b] = inputs[0].map(literal);
        let body = format!("{stores} {{ const U a = {a}, b = {b};\n{} }}", claims.collect::<String>());
        for (index, found) in run(&body, &inputs, EXPRESSIONS).into_iter().enumerate() {
            let (item, Expression { text, values }) = (index / EXPRESSIONS, &expressions[index % EXPRESSIONS]);
            assert_eq!(found, values[item], "{text} of {:#x?}", inputs[item]);
        }
    }
}

#[test]
fn long_division_is_exact() {
    let random = &mut Rng::with_seed(1);
    let mut inputs = inputs(random, 100 * ITEMS);
    // Around a multiple of the divisor, an estimate of the quotient is most often off.
    for [a, b] in &mut inputs[..50 * ITEMS] {
        *a = (*a - *a % (*b).max(1)).wrapping_sub(random.u128(..2));
    }
    let results = run("out[0] = a / b; out[1] = a % b;", &inputs, 2);
    for ([a, b], found) in inputs.into_iter().zip(results.chunks(2)) {
        assert_eq!(found, [a / b.max(1), a % b.max(1)], "{a:#x} by {b:#x}");
    }
}

#[test]
fn overflow_is_reported() {
    macro_rules! outcomes {
        ($a:expr, $b:expr) => {
            [$a.overflowing_add($b), $a.overflowing_sub($b), $a.overflowing_mul($b)]
                .map(|(low, lost)| [low as u128, lost.into()])
        };
    }
    let forms = ["U", "S"].map(|ty| {
        ["add", "sub", "mul"].map(|op| {
            format!("{{ {ty} r; out[1] = __builtin_{op}_overflow(({ty})a, ({ty})b, &r); out[0] = r; out += 2; }}")
        })
    });
    let inputs = inputs(&mut Rng::with_seed(2), 10 * ITEMS);
    for (&[a, b], found) in inputs.iter().zip(run(&forms.as_flattened().concat(), &inputs, 12).chunks(12)) {
        assert_eq!(
            found,
            [outcomes!(a, b), outcomes!(a as i128, b as i128)].as_flattened().as_flattened(),
            "{a:#x}, {b:#x}"
        );
    }
}
