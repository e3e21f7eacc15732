//! Stored binaries keep the meaning that their source had.
//!
//! The two objects were compiled from one source, which each holds, by releases of either format.

use oxcl_conformance::client::{Program, Range};

use crate::session;

const VERSION_1: &[u8] = include_bytes!("../../../backend-cpu/fixtures/object-v1.bin");
const VERSION_2: &[u8] = include_bytes!("../../../backend-cpu/fixtures/object-v2.bin");

const FIRST_MEANING: [i64; 14] = [8, 1, 63, 2, 4, 128, 4, -1, 1, 1, 2, -255, 0, 9];
const SECOND_MEANING: [i64; 14] = [16, 0, 127, 4, 8, 16, 8, 1, -1, 0, 0, 1, 1, 16];

fn load(binary: &[u8]) -> Program {
    session().context.program_from_binary(&session().device, binary).unwrap()
}

/// An executable of one unit, in the envelope of version 1, and built. `None` stands for SPIR-V.
pub fn built_as_version_1(options: Option<&str>, source: &[u8]) -> Program {
    let mut payload = postcard::to_stdvec(&(2u32, 1u32, options.is_none(), options.unwrap_or(""), source)).unwrap();
    // A module has a count of specialisation constants.
    payload.extend(options.is_none().then_some(0));
    let binary = [&VERSION_1[..12], &crc32fast::hash(&payload).to_le_bytes(), &payload].concat();
    session().built(load(&binary), "").unwrap()
}

fn results(program: &Program, kernel: &str, count: usize) -> Vec<i64> {
    let out = session().buffer(&vec![0i64; count]).unwrap();
    session().run(program, kernel, &[&out, &1], &Range::items(1)).unwrap();
    session().read(&out).unwrap()
}

#[test]
fn a_version_1_object_keeps_its_meaning_alone() {
    let linked = session().context.link(&[&load(VERSION_1)], "").unwrap();
    let saved = session().built(load(&linked.binary().unwrap()), "").unwrap();
    for program in [linked, saved] {
        assert_eq!(results(&program, "alone", FIRST_MEANING.len()), FIRST_MEANING);
    }
}

#[test]
fn units_of_each_version_keep_their_meanings_when_linked_and_saved_again() {
    let source = "void first(global long *, int); void second(global long *, int);
        kernel void all(global long *out, int one) {
            first(out, one); second(out + 14, one); out[28] = sizeof(long long);
        }";
    let fresh = session().context.program(source).unwrap();
    fresh.compile("", &[]).unwrap();
    let library = session().context.link(&[&load(VERSION_1), &load(VERSION_2)], "-create-library").unwrap();
    let linked = session().context.link(&[&fresh, &load(&library.binary().unwrap())], "").unwrap();
    let binary = linked.binary().unwrap();
    let saved = session().built(load(&binary), "").unwrap();
    assert_eq!(saved.binary().unwrap(), binary);
    for program in [linked, saved] {
        assert_eq!(results(&program, "all", 29), [&FIRST_MEANING[..], &SECOND_MEANING, &[16]].concat());
    }
}
