//! The math functions give the true result wherever the type holds it. The specification does not ask for that, but
//! programs that truncate a power to an integer rely on it.

use oxcl_conformance::client::Range;

use crate::session;

/// A floating-point type of OpenCL C. A `f64` holds all its numbers.
#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    digits: u32,
    /// The exponents of the least denormal and of the greatest power of two.
    least: i32,
    greatest: i32,
}

const FORMATS: [Format; 3] = [
    Format { name: "half", digits: 11, least: -24, greatest: 15 },
    Format { name: "float", digits: 24, least: -149, greatest: 127 },
    Format { name: "double", digits: 53, least: -1074, greatest: 1023 },
];

/// The operands `x` and `y`, and the result.
type Case = [f64; 3];

impl Format {
    /// `whole * 2^exponent`, if the type holds it.
    fn number(self, whole: u128, exponent: i32) -> Option<f64> {
        let (lowest, highest) = (exponent + whole.trailing_zeros() as i32, exponent + whole.ilog2() as i32);
        let fits = highest - lowest < self.digits as i32 && lowest >= self.least && highest <= self.greatest;
        fits.then(|| libm::ldexp(whole as f64, exponent))
    }

    /// `(base * 2^exponent)^n`, if the type holds it.
    fn power(self, base: u128, exponent: i32, n: u32) -> Option<f64> {
        self.number(base.checked_pow(n)?, exponent * n as i32)
    }

    /// Every odd number whose `n`th power fits, or if they are many, the first ones and a sample of the rest.
    fn bases(self, n: u32) -> Vec<u128> {
        let (end, mut random) =
            (2f64.powf(f64::from(self.digits) / f64::from(n)) as u128 + 1, fastrand::Rng::with_seed(1));
        let sampled = if end > 4096 { 20_000 / (n * n) } else { 0 };
        (1..end.min(4096)).step_by(2).chain((0..sampled).map(|_| random.u128(..end) | 1)).collect()
    }

    /// Exponents that take an `n`th power from the denormals to the greatest numbers.
    fn exponents(self, n: u32) -> [i32; 6] {
        let (lowest, highest) = (self.least / n as i32, (self.greatest + 1 - self.digits as i32) / n as i32);
        [lowest, lowest / 2, -1, 0, 1, highest]
    }

    /// `[x, n, x^n]` for positive numbers.
    fn whole_powers(self) -> Vec<Case> {
        let mut cases = Vec::new();
        for n in 1..=self.digits {
            for base in self.bases(n) {
                let case = |exponent| Some([self.number(base, exponent)?, n.into(), self.power(base, exponent, n)?]);
                cases.extend(self.exponents(n).into_iter().filter_map(case));
            }
        }
        for exponent in self.least..=self.greatest {
            let case = |n: i32| Some([self.number(1, exponent)?, n.into(), self.number(1, exponent * n)?]);
            cases.extend((self.least..=self.greatest).filter(|&n| n != 0).filter_map(case));
        }
        cases
    }

    /// `[x, y, x^y]`, where `y` is a multiple of a half, a quarter and so on.
    fn fractional_powers(self) -> Vec<Case> {
        let mut cases = Vec::new();
        for root in [2, 4, 8, 16, 32] {
            for (base, exponent) in self.bases(root).into_iter().flat_map(|it| self.exponents(root).map(|e| (it, e))) {
                let y = |n| f64::from(n) / f64::from(root);
                let case = |n| Some([self.power(base, exponent, root)?, y(n), self.power(base, exponent, n)?]);
                cases.extend((1..=self.digits).step_by(2).filter_map(case));
            }
        }
        cases
    }

    /// Right triangles, by Euclid's formula. Half of them have legs of nearly one length, which round worst.
    fn triangles(self) -> Vec<Case> {
        let (mut cases, mut random) = (Vec::new(), fastrand::Rng::with_seed(2));
        for round in 0..60_000 {
            let u = random.u128(3..1 << self.digits.div_ceil(2));
            let v = if round % 2 == 0 { random.u128(1..u) } else { (u * random.u128(390..440) / 1000).max(1) };
            let exponent = self.exponents(1)[round / 2 % 6];
            let side = |whole| self.number(whole, exponent);
            if let [Some(a), Some(b), Some(c)] = [u * u - v * v, 2 * u * v, u * u + v * v].map(side) {
                cases.push([if random.bool() { a } else { -a }, b, c]);
            }
        }
        cases
    }

    /// Runs `call`, which may use `x`, `y` and the integer `n`, on scalars and on vectors.
    #[track_caller]
    fn check(self, call: &str, cases: impl IntoIterator<Item = Case>) {
        let mut cases: Vec<_> = cases.into_iter().collect();
        cases.resize(cases.len().next_multiple_of(4), cases[0]);
        let (session, name) = (session(), self.name);
        let [x, y] = [0, 1].map(|at| session.buffer(&cases.iter().map(|case| case[at]).collect::<Vec<_>>()).unwrap());
        for (lanes, suffix) in [(1, ""), (4, "4")] {
            let source = format!(
                "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
                kernel void k(global double{suffix}* xs, global double{suffix}* ys, global double{suffix}* out) {{
                    size_t i = get_global_id(0);
                    {name}{suffix} x = convert_{name}{suffix}(xs[i]), y = convert_{name}{suffix}(ys[i]);
                    int{suffix} n = convert_int{suffix}(ys[i]);
                    out[i] = convert_double{suffix}({call});
                }}"
            );
            let (program, out) =
                (session.build(&source, "").unwrap(), session.buffer(&vec![0.0; cases.len()]).unwrap());
            session.run(&program, "k", &[&x, &y, &out], &Range::items(cases.len() / lanes)).unwrap();
            let found = session.read::<f64>(&out).unwrap();
            let wrong: Vec<_> = cases.iter().zip(found).filter(|(case, found)| case[2] != *found).collect();
            let (count, total) = (wrong.len(), cases.len());
            assert!(wrong.is_empty(), "{call} of {name}{suffix}: {count} of {total} are wrong, first {:?}", wrong[0]);
        }
    }
}

/// The cases, and the same for `-x`.
fn with_negative_bases(cases: &[Case]) -> impl Iterator<Item = Case> {
    cases.iter().flat_map(|&[x, n, power]| [[x, n, power], [-x, n, if n % 2.0 == 0.0 { power } else { -power }]])
}

#[test]
fn powers_are_exact() {
    for format in FORMATS {
        let (whole, fractional) = (format.whole_powers(), format.fractional_powers());
        format.check("pow(x, y)", with_negative_bases(&whole).chain(fractional.iter().copied()));
        format.check("pown(x, n)", with_negative_bases(&whole));
        format.check("powr(x, y)", [whole, fractional].concat());
    }
}

#[test]
fn roots_are_exact() {
    for format in FORMATS {
        let roots: Vec<_> = with_negative_bases(&format.whole_powers())
            .filter(|&[x, n, _]| x > 0.0 || n % 2.0 != 0.0)
            .map(|[x, n, power]| [power, n, x])
            .collect();
        format.check("rootn(x, n)", roots.iter().copied());
        for (call, degree) in [("sqrt(x)", 2.0), ("rsqrt(x)", -2.0), ("cbrt(x)", 3.0)] {
            format.check(call, roots.iter().copied().filter(|case| case[1] == degree));
        }
    }
}

#[test]
fn hypotenuses_are_exact() {
    for format in FORMATS {
        let on_an_axis = format.bases(1).into_iter().filter_map(|x| format.number(x, 0)).map(|x| [0.0, x, x]);
        format.check("hypot(x, y)", format.triangles().into_iter().chain(on_an_axis));
    }
}

#[test]
fn lengths_are_exact_where_their_squares_are() {
    for format in FORMATS {
        let name = format.name;
        let source = format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global int* out) {{
                {name} n = get_global_id(0);
                out[get_global_id(0)] = length(({name}3)(2, 3, 6) * n) == 7 * n
                    && distance(({name}2)(3, 0) * n, ({name}2)(0, 4) * n) == 5 * n;
            }}"
        );
        let (session, out) = (session(), session().buffer(&[0; 256]).unwrap());
        session.run(&session.build(&source, "").unwrap(), "k", &[&out], &Range::items(256)).unwrap();
        assert_eq!(session.read::<i32>(&out).unwrap(), [1; 256], "{name}");
    }
}

#[test]
fn exponentials_and_logarithms_are_exact() {
    for format in FORMATS {
        let twos = (format.least..=format.greatest).filter_map(|n| Some([n.into(), 0.0, format.number(1, n)?]));
        let tens = (0..30).filter_map(|n| Some([n.into(), 0.0, format.power(10, 0, n)?]));
        for (base, powers) in [(2, twos.collect::<Vec<Case>>()), (10, tens.collect())] {
            format.check(&format!("log{base}(x)"), powers.iter().map(|&[n, _, power]| [power, 0.0, n]));
            format.check(&format!("exp{base}(x)"), powers);
        }
    }
}

#[test]
fn factorials_are_exact() {
    for format in FORMATS {
        let case = |n: u128| Some([n as f64, 0.0, format.number((1..n).product(), 0)?]);
        format.check("tgamma(x)", (1..30).filter_map(case));
    }
}

#[test]
fn right_and_diagonal_angles_are_exact() {
    let periodic = |step: f64, values: [f64; 2]| {
        (-40..40).map(move |n: i32| [f64::from(2 * n + 1) * step, 0.0, values[n.rem_euclid(2) as usize]])
    };
    let unary = |pairs: [[f64; 2]; 3]| pairs.map(|[x, result]| [x, 0.0, result]);
    for format in FORMATS {
        format.check("sinpi(x)", periodic(0.5, [1.0, -1.0]));
        format.check("cospi(x)", periodic(1.0, [-1.0; 2]).chain(periodic(0.5, [0.0; 2])));
        format.check("tanpi(x)", periodic(0.25, [1.0, -1.0]));
        format.check("asinpi(x)", unary([[-1.0, -0.5], [0.0, 0.0], [1.0, 0.5]]));
        format.check("acospi(x)", unary([[-1.0, 1.0], [0.0, 0.5], [1.0, 0.0]]));
        format.check("atanpi(x)", unary([[-1.0, -0.25], [1.0, 0.25], [f64::INFINITY, 0.5]]));
        format.check("atan2pi(x, y)", [[3.0, 3.0, 0.25], [3.0, 0.0, 0.5], [-7.0, -7.0, -0.75], [0.0, -2.0, 1.0]]);
    }
}

/// PyOpenCL's tests allow one place between this and NumPy, whose own results are not the nearest.
#[test]
fn the_arctangent_of_a_large_float_is_the_nearest() {
    let case = |x: f64| [x, 0.0, (libm::atan(x) as f32).into()];
    FORMATS[1].check("atan(x)", (1..=100).map(|n| case(f64::from(1000 * n))));
}
