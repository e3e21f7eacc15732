//! Damage to program binaries, whose format `docs/binaries.md` gives.

use fastrand::Rng;
use oxcl_frontend::backend::Source;

use crate::corpus::{Corpus, change_count, pick};
use crate::input::compiler;

const CHECKSUM: std::ops::Range<usize> = 12..16;

/// The binary of an object, or of a library or an executable of up to three units.
pub fn sample(random: &mut Rng, corpus: &Corpus) -> Vec<u8> {
    let (units, options) = (random.usize(1..=3), *pick(random, &["", "-create-library"]));
    let object = || {
        let source = match random.bool() {
            true => Source::Text(pick(random, &corpus.opencl_c).as_slice()),
            false => Source::Il { module: pick(random, &corpus.spirv).as_slice(), constants: &[] },
        };
        Some(compiler().compile(source, &[], "-cl-std=CL3.0 -DN=4").ok()?.program)
    };
    let objects: Vec<_> = std::iter::repeat_with(object).take(units).flatten().collect();
    let linked = compiler().link(&objects, options).ok().map(|built| built.program);
    linked.as_ref().or(objects.first()).map_or_else(Vec::new, |program| program.binary().to_vec())
}

/// With `is_mended` the checksum fits the damage, which then reaches the payload's reader and the compilers.
pub fn mutate(random: &mut Rng, whole: &[u8], is_mended: bool) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    for _ in 0..change_count(random) {
        // The counts and the first lengths stand just after the header.
        let start = if random.bool() { random.usize(..48) } else { random.usize(..=bytes.len()) }.min(bytes.len());
        let end = |length: usize| bytes.len().min(start + length);
        let (end, replacement) = match random.u8(..8) {
            0 => (bytes.len(), Vec::new()),
            1 => (end(random.usize(1..16)), Vec::new()),
            2 => (start, bytes[start..end(random.usize(1..2000))].to_vec()),
            3 => (end(1), [vec![0xff; random.usize(1..10)], vec![random.u8(..2)]].concat()),
            4 => (end(1), vec![random.u8(..4)]),
            5 => (end(1), vec![random.u8(..)]),
            _ => (end(1), bytes[start..end(1)].iter().map(|byte| byte ^ 1 << random.u8(..8)).collect()),
        };
        bytes.splice(start..end, replacement);
    }
    if is_mended && let Some(payload) = bytes.get(CHECKSUM.end..) {
        let checksum = crc32fast::hash(payload).to_le_bytes();
        bytes[CHECKSUM].copy_from_slice(&checksum);
    }
    bytes
}
