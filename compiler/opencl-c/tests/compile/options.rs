use oxcl_opencl_c::{MacroOption, OptionError, Options, Stage, Version};
use std::path::Path;

#[test]
fn definitions_keep_their_values() {
    for (text, name, value) in [
        ("-DA", "A", "1"),
        ("-D A=", "A", ""),
        ("-D A=x=y", "A", "x=y"),
        ("-DS(x)=#x", "S(x)", "#x"),
        (r#"-D A="unsigned int""#, "A", "unsigned int"),
        (r#"-D "A=b = c; d""#, "A", "b = c; d"),
        (r#"-DA="6""#, "A", "6"),
        (r#"-D A=1"2"3"#, "A", "123"),
        (r#"-DA="""#, "A", ""),
        (r#"-DA=\"text\""#, "A", r#""text""#),
        (r#"-DA="\"two words\"""#, "A", r#""two words""#),
        ("-DA='x'", "A", "'x'"),
    ] {
        let expected = MacroOption::Define { name: name.to_owned(), value: value.to_owned() };
        assert_eq!(Options::parse(text, Stage::Build).unwrap().macros, [expected], "{text}");
    }
}

#[test]
fn folders_may_be_quoted() {
    let options = Options::parse("-I\"a b\"\t-I \"c\"\n-Id -I e", Stage::Build).unwrap();
    assert_eq!(options.include_dirs, ["a b", "c", "d", "e"].map(Path::new));
}

#[test]
fn relaxed_math_implies_the_weaker_options() {
    let options = Options::parse("-cl-fast-relaxed-math -cl-std=CL2.0", Stage::Build).unwrap();
    assert!(options.unsafe_math && options.finite_math_only && options.mad_enable && options.no_signed_zeros);
    assert_eq!(options.version(), Some(Version::V2_0));
}

#[test]
fn bad_options_are_named() {
    for (text, stage, error) in [
        ("-create-library", Stage::Build, OptionError::Unknown("-create-library".to_owned())),
        ("-nonsense", Stage::Link, OptionError::Unknown("-nonsense".to_owned())),
        ("-Wp,-DA", Stage::Build, OptionError::Unknown("-Wp,-DA".to_owned())),
        ("é", Stage::Build, OptionError::Unknown("é".to_owned())),
        ("-I", Stage::Compile, OptionError::MissingValue("-I".to_owned())),
        ("-I \"a", Stage::Compile, OptionError::UnclosedQuote),
        ("-enable-link-options", Stage::Link, OptionError::LinkOptionsWithoutLibrary),
    ] {
        assert_eq!(Options::parse(text, stage), Err(error));
    }
}
