//! WGSL compute shaders.

use opencl_sys::CL_MEM_READ_WRITE;
use oxcl_conformance::client::{Arg, Program, Range, Session};

use crate::session;

/// The last buffer's words after a launch.
fn launch(session: &Session, program: &Program, kernel: &str, buffers: &[&[u32]], range: &Range) -> Vec<u32> {
    let buffers: Vec<_> = buffers.iter().map(|words| session.buffer(words).unwrap()).collect();
    let arguments: Vec<_> = buffers.iter().map(|buffer| buffer as &dyn Arg).collect();
    session.run(program, kernel, &arguments, range).unwrap();
    session.read(buffers.last().unwrap()).unwrap()
}

fn compare_with_twin(shader: &str, kernel: &str, buffers: &[&[u32]], range: &Range) {
    let session = session();
    let [found, expected] = [(shader, "-x wgsl"), (include_str!("wgsl/twins.cl"), "")]
        .map(|(source, options)| launch(session, &session.build(source, options).unwrap(), kernel, buffers, range));
    assert!(expected.iter().any(|&word| word != 0));
    assert_eq!(found, expected);
}

fn random_words(count: usize, seed: u64, word: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| word(random.u32(..))).collect()
}

#[test]
fn a_reduction_matches_its_twin() {
    let (values, range) = (random_words(1 << 18, 1, |word| word), Range::groups(&[1 << 18], &[256]));
    compare_with_twin(include_str!("wgsl/reduction.wgsl"), "reduction", &[&values, &[0; 1024]], &range);
}

#[test]
fn a_tiled_product_matches_its_twin() {
    let [a, b] = [1, 2].map(|seed| random_words(128 * 128, seed, |word| ((word % 16) as f32).to_bits()));
    let range = Range::groups(&[128, 128], &[16, 16]);
    compare_with_twin(include_str!("wgsl/product.wgsl"), "product", &[&a, &b, &vec![0; a.len()]], &range);
}

#[test]
fn an_atomic_histogram_matches_its_twin() {
    let (values, range) = (random_words(1 << 18, 1, |word| word), Range::groups(&[1 << 14], &[256]));
    compare_with_twin(include_str!("wgsl/histogram.wgsl"), "histogram", &[&values, &[0; 256]], &range);
}

#[test]
fn no_access_leaves_its_buffer() {
    let shader = "struct Tail { count: u32, data: array<u32> }
        @group(0) @binding(0) var<storage, read_write> tail: Tail;
        fn bump(i: u32) { tail.data[i] += 1; }
        @compute @workgroup_size(64) fn k(@builtin(global_invocation_id) id: vec3u) {
            bump(id.x);
            tail.data[-1 - i32(id.x)] = 9;
            if id.x == 0 { tail.count = arrayLength(&tail.data); }
        }";
    let session = session();
    let (program, whole) = (session.build(shader, "-x wgsl").unwrap(), session.buffer(&[5u32; 4096]).unwrap());
    let (part, range) = (whole.sub_buffer(CL_MEM_READ_WRITE, 4096, 4 * 100).unwrap(), Range::groups(&[1 << 20], &[64]));
    session.run(&program, "k", &[&part], &range).unwrap();
    let expected = [&[5; 1024][..], &[99], &[6; 99], &[5; 2972]].concat();
    assert_eq!(session.read::<u32>(&whole).unwrap(), expected);
    // A failure spreads along its queue, and other tests share the session's.
    let (queue, kernel) = (session.context.queue(&session.device, 0).unwrap(), program.kernel("k").unwrap());
    let too_small = session.buffer(&[0u32]).unwrap();
    kernel.set_arg(0, &too_small).unwrap();
    assert!(queue.launch(&kernel, &range, &[]).and_then(|event| event.wait()).is_err());
}

#[test]
fn work_group_memory_starts_as_zero_and_is_never_left() {
    let shader = "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
        var<workgroup> words: array<u32, 150>;
        @compute @workgroup_size(64) fn k(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) at: vec3u) {
            let far = id.x + 100000000;
            out[id.x] = words[at.x] + words[at.x + 64] + words[at.x + 128] + words[far] + 1;
            workgroupBarrier();
            for (var i = at.x; i < 4096; i += 64) { words[i] = 7; }
            words[far] = 7;
        }";
    let (session, range) = (session(), Range::groups(&[1 << 16], &[64]));
    let found = launch(session, &session.build(shader, "-x wgsl").unwrap(), "k", &[&vec![0; 1 << 16]], &range);
    assert!(found.iter().all(|&word| word == 1));
}

#[test]
fn overrides_are_set_with_definitions_and_kept_in_binaries() {
    let shader = "override width: u32; @id(4) override scale = 1.0; override negate = false;
        @group(0) @binding(0) var<storage, read_write> out: array<i32>;
        var<workgroup> zeros: array<i32, width>;
        @compute @workgroup_size(width) fn k(@builtin(local_invocation_index) i: u32) {
            out[i] = zeros[i] + i32(f32(i) * scale) * select(1, -1, negate);
        }";
    let session = session();
    let binary = session.build(shader, "-x wgsl -D width=4u -Dscale=2.5 -D negate=true").unwrap().binary().unwrap();
    let program = session.context.program_from_binary(&session.device, &binary).unwrap();
    program.build("").unwrap();
    let found = launch(session, &program, "k", &[&[9; 4]], &Range::groups(&[4], &[4]));
    assert_eq!(found, [0, -2, -5, -7].map(i32::cast_unsigned));
}

#[test]
fn an_override_may_size_an_array() {
    let shader = "override size = 5u;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        var<workgroup> words: array<u32, size>;
        var<workgroup> pairs: array<vec2u, 2 * size>;
        var<workgroup> counts: array<atomic<u32>, size>;
        fn put(i: u32) { words[i] = i + 1; pairs[size + i].y = 100; atomicAdd(&counts[i], 1000); }
        @compute @workgroup_size(16) fn k(@builtin(local_invocation_index) i: u32) {
            put(i);
            workgroupBarrier();
            if i < size { out[i] = words[size - 1 - i] + pairs[size + i].y + pairs[i].y + atomicLoad(&counts[i]) + words[1]; }
        }";
    let session = session();
    for (options, size) in [("", 5), ("-D size=2", 2), ("-D size=16", 16)] {
        let program = session.build(shader, &format!("-x wgsl {options}")).unwrap();
        let expected: Vec<_> = (0..16).map(|i| if i < size { size - i + 1102 } else { 0 }).collect();
        assert_eq!(launch(session, &program, "k", &[&[0; 16]], &Range::groups(&[16], &[16])), expected);
    }
}

#[test]
fn stores_leave_padding_alone() {
    // Each pattern has a character for each word of the type: `d` for data, and `.` for padding.
    let item = "d...ddd.";
    for (ty, pattern) in [
        ("vec3u", "ddd.".to_owned()),
        ("mat3x3f", "ddd.".repeat(3)),
        ("Item", item.into()),
        ("array<vec3f, 50>", "ddd.".repeat(50)),
        ("array<mat2x3f, 20>", "ddd.".repeat(40)),
        ("array<array<Item, 40>, 3>", item.repeat(120)),
        ("Spaced", format!("d..{}.{}d...", "d".repeat(40), item.repeat(20))),
        ("array<vec4u, 50>", "d".repeat(200)),
    ] {
        let shader = format!(
            "struct Item {{ a: u32, b: vec3u }}
            struct Spaced {{ @size(12) a: u32, dense: array<u32, 40>, items: array<Item, 20>, z: u32 }}
            @group(0) @binding(0) var<storage, read> given: array<{ty}>;
            @group(0) @binding(1) var<storage, read_write> out: array<{ty}>;
            fn fetch(i: u32) -> {ty} {{ return given[i]; }}
            @compute @workgroup_size(16) fn k(@builtin(global_invocation_id) id: vec3u) {{
                if id.x < 16 {{ out[id.x] = given[id.x]; }} else if id.x < 32 {{ out[id.x] = fetch(id.x); }}
                else {{ out[id.x] = {ty}(); }}
            }}"
        );
        let (session, words) = (session(), pattern.len() as u32);
        let (given, before): (Vec<_>, Vec<_>) = (0..48 * words).map(|index| (index + 1, !index)).unzip();
        let program = session.build(&shader, "-x wgsl").unwrap();
        let found = launch(session, &program, "k", &[&given, &before], &Range::groups(&[48], &[16]));
        let word = |(index, kind): (u32, char)| match kind {
            '.' => !index,
            _ if index < 32 * words => index + 1,
            _ => 0,
        };
        assert!(found.into_iter().eq((0..).zip(pattern.repeat(48).chars()).map(word)), "{ty}");
    }
}

#[test]
fn constants_and_variables_give_the_same_results() {
    // An expression of `X`, the `f32` that `X` stands for, and the result.
    let cases: &[(&str, f32, i64)] = &[
        ("u32(X)", 1e20, 4_294_967_040),
        ("u32(X)", 4_294_967_296.0, 4_294_967_040),
        ("u32(X)", -1.0, 0),
        ("u32(X)", 3.9, 3),
        ("i32(X)", 1e20, 2_147_483_520),
        ("i32(X)", 2_147_483_648.0, 2_147_483_520),
        ("i32(X)", -1e20, -2_147_483_648),
        ("i32(X)", -3.9, -3),
        ("vec2u(vec2(1, X)).y", 1e20, 4_294_967_040),
        ("i32(f16(X))", -65504.0, -65504),
        ("u32(f16(X))", -2.0, 0),
        ("i32(X % 3)", 1e10, 1),
        ("i32((vec2(1, X) % 7).y)", -1e20, -(1e20f32 as i128 % 7) as i64),
        ("i32(f16(X) % 3)", 65504.0, 2),
        ("i32(pow(X, 3))", 3.0, 27),
        ("i32(vec4(vec2f(), X, 2).y)", 5.0, 0),
        ("i32(vec4(vec2<f32>( ), X, 2)[2])", 5.0, 5),
        ("i32(vec4(vec3(), X).wx.x)", 5.0, 5),
        ("i32(vec3(vec2<bool>(), X > 0).y)", 5.0, 0),
        ("i32(array<vec2<f32>, 2>()[1].y + X)", 5.0, 5),
        ("i32(vec4(vec2f(/* a /* b */ */), X, 2).y)", 5.0, 0),
        ("i32(vec4(Pair(), X, 2).y)", 5.0, 0),
        ("i32(vec4(Pair(), X, 2).w)", 5.0, 2),
        ("i32(vec4(mat2x2f()[1], X, 2).y)", 5.0, 0),
        ("i32(vec4(mat4x3<f16>()[3], f16(X)).y)", 5.0, 0),
        ("i32(vec4(array<array<Pair, 2>, 3u>()[2][1], X, 2).y)", 5.0, 0),
        ("i32(vec4(ZERO.pair, X, 2).z)", 5.0, 5),
        ("i32(vec4(ZERO.squares[1][0].yx, X, 2).y)", 5.0, 0),
        ("i32(vec3(Zeros().truths, X > 0).y)", 5.0, 0),
        ("i32(select(vec4(vec2(1, X), 3, 4), vec4(9.0), false).y)", 5.0, 5),
        ("i32(select(vec4f(1, 2, 3, 4), Four(vec2(0, X), 7, 8), vec4(false, true, false, false)).y)", 5.0, 5),
        ("i32(select(vec3f(), vec3(X), vec3(vec2<bool>(), true)).z)", 5.0, 5),
        ("i32((vec3f(1, 10, 100) * mat2x3(vec3(vec2(X, 2), 3), vec3f())).x)", 5.0, 325),
        ("i32((mat2x3(vec3(vec2(X, 2), 3), vec3f(1)) * vec2f(1, 10)).y)", 5.0, 12),
        ("i32(vec3u() + X)", 5.0, 12),
    ];
    let statements = |(index, &(expression, x, _)): (usize, &(&str, f32, i64))| {
        let [constant, variable] = [format!("({x:e}f)"), format!("xs[{index}]")].map(|x| expression.replace('X', &x));
        format!("out[{index}] = vec2(u32({constant}), u32({variable}));\n")
    };
    let shader = format!(
        "enable f16;
        alias Pair = Two; alias Two = vec2<f32>; alias Four = vec4f;
        struct Zeros {{ count: u32, @align(16) pair: Pair, squares: array<mat2x2f, 2>, truths: vec2<bool>, }}
        const ZERO = Zeros();
        fn vec3u() -> f32 {{ var many = array<Pair, 100 * 100>(); return many[9].x + 7; }}
        @group(0) @binding(0) var<storage, read> xs: array<f32>;
        @group(0) @binding(1) var<storage, read_write> out: array<vec2u>;
        @compute @workgroup_size(1) fn k() {{ {} }}",
        cases.iter().enumerate().map(statements).collect::<String>()
    );
    let (session, xs) = (session(), cases.iter().map(|case| case.1.to_bits()).collect::<Vec<_>>());
    let program = session.build(&shader, "-x wgsl").unwrap();
    let found = launch(session, &program, "k", &[&xs, &vec![9; 2 * cases.len()]], &Range::groups(&[1], &[1]));
    for (case, found) in cases.iter().zip(found.chunks(2)) {
        assert_eq!(found, [case.2 as u32; 2], "{case:?}");
    }
}

/// `one`, `zero` and `unit` come from memory, so that naga cannot fold what uses them.
const TRUTHS: &[&str] = &[
    "7 / i32(zero) == 7 && 7 % zero == 0 && (one << (32 + one)) == 2 && (-8 >> one) == -4",
    "i32(unit * 3e10) >= 2147483520 && u32(-unit) == 0 && f32(one == 1) == 1 && bool(unit) && (unit * -7) % 4 == -3",
    "data.tail == 7 && all(data.point == vec3u(4, 5, 6)) && data.pairs[one].y == 11",
    "untouched.tail == 0 && counter == 3 && next() == 4 && next() == 5 && fresh_in_each_round() == 3",
    "TABLE[one + 1].y == 6 && swapped(data).pairs[0].x == 10 && vec3(3, 4, 5)[one] == 4",
    "chosen(one) == 12 && chosen(zero) == 10 && chosen(7) == 30",
    "all(square * vec2(1, 10) == vec2f(31, 42)) && all(vec2(1, 10) * square == vec2f(21, 43))",
    "(square * square)[1].y == 22 && (2 * square - square)[one][zero] == 3 && transpose(square)[0].y == 3",
    "determinant(square) == -2 && determinant(mat3x3(unit, 2, 3, 0, 1, 4, 5, 6, 0)) == 1",
    "modf(unit * 2.5).whole == 2 && frexp(vec2(unit * 8)).exp.y == 4 && fract(unit * -0.25) == 0.75",
    "round(unit * 2.5) == 2 && sign(-i32(one) * 5) == -1 && abs(-i32(one)) == 1 && saturate(unit * 3) == 1",
    "all(mix(vec2(unit), vec2(3.0), 0.5) == vec2(2.0)) && ldexp(unit, 3) == 8 && dot(vec2(one), vec2u(2, 3)) == 5",
    "abs(pow(2 * unit, 3) - 8) < 1e-5 && abs(length(vec2(3 * unit, 4)) - 5) < 1e-5 && step(unit, 2.0) == 1",
    "all(reflect(vec2(unit, -1), vec2(0, 1)) == vec2(1.0)) && refract(vec2(0, -unit), vec2(0, 1), 0.5).y == -1",
    "firstLeadingBit(-i32(one) * 8) == 2 && firstLeadingBit(zero) == 0xffffffff && firstTrailingBit(one * 8) == 3",
    "extractBits(-i32(one), 30, 5 * one) == -1 && insertBits(zero, 3, 31, 2 * one) == 0x80000000",
    "pack4x8snorm(vec4(unit, -1, 0, 2)) == 0x7f00817f && unpack2x16unorm(0xffff * one).x == 1",
    "pack2x16float(vec2(unit, -2)) == 0xc0003c00 && dot4I8Packed(0xff02 * one, 0x0303) == 3",
    "unpack4xI8(0x80 * one).x == -128 && pack4xU8Clamp(vec4(one * 300, 0, 0, 1)) == 0x010000ff",
    "u32(f16(unit * 1e9)) == 65504 && i32(f16(unit * -1e9)) == -65504",
    "f16(unit) / 4 == 0.25h && quantizeToF16(unit * 2049) == 2048 && bitcast<u32>(unit) == 0x3f800000",
    "atomicCompareExchangeWeak(&cell, 0, -5).exchanged && atomicMax(&cell, 2) == -5 && atomicLoad(&cell) == 2",
];

#[test]
fn expressions_follow_the_language() {
    let checks: String = (0..).zip(TRUTHS).map(|(index, truth)| format!("out[{index}] = u32({truth});\n")).collect();
    let shader = format!(
        "enable f16;
        struct Data {{ zero: u32, one: u32, point: vec3u, tail: u32, pairs: array<vec2u, 2> }}
        @group(0) @binding(0) var<storage, read> data: Data;
        @group(0) @binding(1) var<storage, read_write> out: array<u32>;
        const TABLE = array(vec2(1, 2), vec2(3, 4), vec2(5, 6));
        var<private> counter = 3;
        var<private> untouched: Data;
        var<workgroup> cell: atomic<i32>;
        fn add(to: ptr<private, i32>) {{ *to += 1; }}
        fn next() -> i32 {{ add(&counter); return counter; }}
        fn swapped(given: Data) -> Data {{ var copy = given; copy.pairs = array(given.pairs[1], given.pairs[0]); return copy; }}
        fn fresh_in_each_round() -> i32 {{
            var sum = 0;
            loop {{ var x: i32; x++; sum += x; continuing {{ break if sum >= 3; }} }}
            return sum * i32(sum == 3) + i32(count_rounds() != 4);
        }}
        fn count_rounds() -> i32 {{ var sum = 0; for (var i = 0; i < 4; i++) {{ var x: i32; x++; sum += x; }} return sum; }}
        fn chosen(n: u32) -> i32 {{
            var r = 10;
            switch n {{ case 0: {{ break; }} case 1, 2: {{ r += 2; }} default: {{ return 30; }} }}
            return r;
        }}
        @compute @workgroup_size(1) fn k() {{
            let zero = data.zero; let one = data.one; let unit = f32(one); let square = mat2x2(unit, 2, 3, 4);
            {checks}
        }}"
    );
    let (session, data) = (session(), (0..12).collect::<Vec<_>>());
    let program = session.build(&shader, "-x wgsl").unwrap();
    let found = launch(session, &program, "k", &[&data, &[0; TRUTHS.len()]], &Range::groups(&[1], &[1]));
    let untrue: Vec<_> = TRUTHS.iter().zip(found).filter(|&(_, holds)| holds != 1).collect();
    assert!(untrue.is_empty(), "{untrue:#?}");
}

#[test]
fn the_log_names_what_is_wrong() {
    let session = session();
    let texture = "@group(0) @binding(0) var picture: texture_2d<f32>;";
    let sized = "override n: i32; var<workgroup> a: array<u32, n>;";
    for (declarations, body, options, cause) in [
        ("", "let x = missing;", "", "<source>:1:"),
        (texture, "let size = textureDimensions(picture);", "", "'picture': textures and samplers are not supported"),
        ("override n: u32;", "var x = n;", "", "'n'"),
        ("override n: u32;", "var x = n;", "-D n=many", "'many' is no value"),
        (sized, "a[0] = 1;", "-D n=0", "error"),
        (sized, "a[0] = 1;", "-D n=-1", "error"),
        (sized, "a[0] = 1;", "-D n=2000000000", "exceeds limit"),
        ("", "let x = vec2f() + missing;", "", "vec2f() + missing"),
        ("", "", "-D stranger=1", "'stranger' not found"),
        ("", &format!("let x = {}1{};", "(".repeat(9999), ")".repeat(9999)), "", "error"),
    ] {
        let shader = format!("{declarations} @compute @workgroup_size(1) fn k() {{ {body} }}");
        let log = session.build(&shader, &format!("-x wgsl {options}")).map(drop).unwrap_err().to_string();
        assert!(log.contains(cause), "{log}");
    }
}

#[test]
fn a_zero_constant_that_cannot_be_spelt_out_is_refused_but_for_version_1_binaries() {
    for length in ["100000", "1 + 1"] {
        let shader = format!(
            "@group(0) @binding(0) var<storage, read_write> out: u32; const ZEROS = array<vec2u, {length}>();
            @compute @workgroup_size(1) fn k() {{ out = ZEROS[1].y + 3; }}"
        );
        let log = session().build(&shader, "-x wgsl").map(drop).unwrap_err().to_string();
        assert!(log.contains(&format!("line 1: the zero value of 'array<vec2u, {length}>'")), "{log}");
        let stored = crate::binaries::built_as_version_1(Some("-x wgsl"), shader.as_bytes());
        assert_eq!(launch(session(), &stored, "k", &[&[9]], &Range::groups(&[1], &[1])), [3]);
    }
}

#[test]
fn a_long_chain_of_operators_does_not_overflow_the_stack() {
    let shader = format!("@compute @workgroup_size(1) fn k() {{ var a = 1; a = a{}; }}", "+a".repeat(5000));
    session().build(&shader, "-x wgsl").unwrap();
}
