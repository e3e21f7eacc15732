//! OpenCL C programs that check themselves.
//!
//! Each has a `TEST` body, which runs as four groups of sixteen work-items. It sees `id`, `lid`, `one` (an argument, so
//! not a constant) and `scratch` (256 zeroed global ints). A `CHECK` that fails records its line. A comment of the
//! form `// "SECTION": RULE` gives the rule for the lines up to the next blank one.

use anyhow::{Result, bail};
use opencl_sys::CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT;

use super::Check;
use crate::client::{Range, Session};
use crate::rule::Source;
use crate::support::{reports, require, require_extension, require_groups_of};

/// The files of these names in a folder beside the module, each with the rule for all of it.
macro_rules! programs {
    ($folder:literal; $($name:ident: $source:ident $words:literal,)*) => {
        [$($crate::subset::language::Program {
            name: stringify!($name),
            section: $crate::rule::$source,
            words: $words,
            text: include_str!(concat!($folder, "/", stringify!($name), ".cl")),
        }),*]
    };
}

#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    pub section: Source,
    pub words: &'static str,
    pub text: &'static str,
}

pub const PROGRAMS: [Program; 10] = programs!["language";
    preprocessor: PREPROCESSOR "the preprocessor is C99's, with OpenCL's macros",
    scalars: OPERATORS "scalars are computed with as in C99",
    vectors: OPERATORS "vectors are computed with component by component",
    aggregates: DATA_TYPES "structs, unions and arrays are C99's",
    packed: ATTRIBUTES "packed and aligned set a struct's layout, and its members stay usable",
    pointers: ADDRESS_SPACES "pointers into private and global memory are C99's",
    statements: LANGUAGE "statements are C99's",
    barriers: BARRIERS "after a barrier, a work-item sees what its group wrote before it",
    data_functions: BUILT_INS "the functions that move data give their stated results",
    geometry: BUILT_INS "the geometric, common and math functions give their stated results",
];

const PRELUDE: &str = "#define TEST kernel void test(global int* failed, global int* scratch, int one)
#define CHECK(truth) do { if (!(truth)) atomic_min(failed, __LINE__); } while (0)
#define id ((int)get_global_id(0))
#define lid ((int)get_local_id(0))
#line 1
";

impl Program {
    pub fn source(&self) -> String {
        [PRELUDE, self.text].concat()
    }

    pub(super) fn check(self) -> Check {
        Check::new(self.name, self.section.says(self.words), move |session| run(session, self.text, ""))
    }
}

pub(super) fn checks() -> Vec<Check> {
    let optional =
        checks![collectives: BUILT_INS "work-group and sub-group functions combine their work-items' values"];
    PROGRAMS.into_iter().map(Program::check).chain(optional).collect()
}

fn collectives(session: &Session) -> Result<()> {
    require(reports(session, CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT), "work-group functions")?;
    for extension in [
        "cl_khr_subgroup_ballot",
        "cl_khr_subgroup_shuffle",
        "cl_khr_subgroup_non_uniform_vote",
        "cl_khr_subgroup_non_uniform_arithmetic",
    ] {
        require_extension(session, extension)?;
    }
    run(session, include_str!("language/collectives.cl"), "-cl-std=CL3.0")
}

fn run(session: &Session, text: &'static str, standard: &str) -> Result<()> {
    // A line that no program has shows that failures are recorded at all.
    const LAST_LINE: i32 = 9999;
    require_groups_of(session, 16)?;
    let end = text.rfind('}').unwrap_or_default();
    let source = format!("{PRELUDE}{}\n#line {LAST_LINE}\nCHECK(!one); }}", &text[..end]);
    for options in [standard, &format!("{standard} -cl-opt-disable")] {
        let (failed, scratch) = (session.buffer(&[i32::MAX])?, session.buffer(&[0; 256])?);
        session.run(
            &session.build(&source, options)?,
            "test",
            &[&failed, &scratch, &1],
            &Range::groups(&[64], &[16]),
        )?;
        let line: i32 = session.read(&failed)?[0];
        if line != LAST_LINE {
            bail!("line {line} {options}: {}", describe(text, line as usize));
        }
    }
    Ok(())
}

/// A line of a program, and the rule that stands over it.
fn describe(text: &'static str, line: usize) -> String {
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let Some(upto @ [.., failed]) = lines.get(..line) else { return "the end was not reached".into() };
    let mut paragraph = upto.iter().rev().take_while(|line| !line.is_empty());
    match paragraph.find_map(|line| line.strip_prefix("// \"")?.split_once("\": ")) {
        Some((section, words)) => format!("{failed}\n{}", Source::C(section).says(words)),
        None => (*failed).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::describe;

    #[test]
    fn a_line_has_the_rule_of_its_paragraph() {
        let text = "  // \"Operators\": one and one are two\n  a;\n\n  b;\n";
        assert_eq!(describe(text, 2), "a;\nRule: OpenCL C, \"Operators\": one and one are two");
        assert_eq!(describe(text, 4), "b;");
        assert_eq!(describe(text, i32::MAX as usize), "the end was not reached");
    }
}
