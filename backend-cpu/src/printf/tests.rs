use super::format::render;

fn pack<const SIZE: usize>(kind: u8, elements: &[[u8; SIZE]]) -> Vec<u8> {
    [&[kind, SIZE as u8, elements.len() as u8], elements.as_flattened()].concat()
}

fn int(value: i32) -> Vec<u8> {
    pack(0, &[value.to_le_bytes()])
}

fn double(value: f64) -> Vec<u8> {
    pack(1, &[value.to_le_bytes()])
}

fn pointer(address: u64) -> Vec<u8> {
    pack(2, &[address.to_le_bytes()])
}

fn print(format: &str, arguments: &[Vec<u8>]) -> Option<Vec<u8>> {
    render(format.as_bytes(), &arguments.concat(), &|address| (address == 16).then_some("héllo".as_bytes()))
}

#[test]
fn scalars_follow_c99() {
    type Case<'a> = (&'a str, &'a [Vec<u8>], &'a [u8]);
    let cases: [Case; 9] = [
        ("100%% %+05d|%-4i|", &[int(42), int(-7)], b"100% +0042|-7  |"),
        ("%u %hhx %hd %#o", &[int(-1), int(-2), int(65535), int(8)], b"4294967295 fe -1 010"),
        ("%d %ld", &[pack(0, &[(5_i64 << 32 | 3).to_le_bytes()]), int(-3)], b"3 -3"),
        ("%.2f %e %g %.1a", &[2.675, 1e5, 1e-5, 0.75].map(double), b"2.67 1.000000e+05 1e-05 0x1.8p-1"),
        ("%F %5f", &[f64::NEG_INFINITY, f64::NAN].map(double), b"-INF   nan"),
        ("%*d|%*.*f|", &[int(3), int(1), int(-5), int(1), double(1.0)], b"  1|1.0  |"),
        ("%3c%c", &[int(65), int(0xff)], b"  A\xff"),
        ("%-8s|%.2s", &[pointer(16), pointer(16)], b"h\xc3\xa9llo  |h\xc3"),
        ("%p", &[pointer(0xbeef), int(1)], b"0xbeef"),
    ];
    for (format, arguments, expected) in cases {
        assert_eq!(print(format, arguments).as_deref(), Some(expected), "{format}");
    }
}

#[test]
fn vectors_are_joined_by_commas() {
    let floats = pack(1, &[1.0, 2.5, -3.0].map(f32::to_le_bytes));
    let halves = pack(1, &[0x3c00, 0xb800].map(u16::to_le_bytes));
    let text = print("%4.1v3hlf %#v2hhx %v2hg", &[floats, pack(0, &[[0xfa], [1]]), halves]);
    assert_eq!(text.unwrap(), b" 1.0, 2.5,-3.0 0xfa,0x1 1,-0.5");
}

#[test]
fn bad_calls_print_nothing() {
    for format in ["%", "%d %d", "%v4hld", "%v5hld", "%vd", "%hhhd", "%n", "%s", "%f", "%9999999999d", "%.9999999999d"]
    {
        assert_eq!(print(format, &[int(16)]), None, "{format}");
    }
    assert_eq!(print("%s", &[pointer(0)]), None);
    assert_eq!(print("%d", &[vec![0, 4, 1, 0]]), None);
}

#[test]
fn no_format_panics_and_text_is_kept() {
    let alphabet = b"%%%%-+ #0129.*vhlzdiouxXaefgcsp";
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let format: String =
            (0..random.usize(..7)).map(|_| char::from(alphabet[random.usize(..alphabet.len())])).collect();
        let choices = [int(0), int(-9), double(0.0), double(f64::from_bits(random.u64(..))), pointer(16), pointer(0)];
        let arguments = [(); 3].map(|()| choices[random.usize(..choices.len())].clone());
        assert!(print(&format!("<{format}"), &arguments).is_none_or(|text| text[0] == b'<'), "{format}");
    }
}
