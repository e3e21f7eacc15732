//! A launch's arguments, as compiled code reads them.

use std::borrow::Cow;
use std::ops::Range;

use oxcl_frontend::backend::{Argument, LaunchError};
use oxcl_ir::{KernelParam, ParamKind};
use oxcl_passes::abi::SCRATCH_ALIGNMENT;
use oxcl_passes::{Constant, Constants, Memory};
use smallvec::SmallVec;

use crate::image_descriptor::{ImageDescriptor, sampler_bits};
use crate::jit::Source;

const LARGEST_KNOWN_STRUCT: u32 = 256;

pub(super) struct Arguments<'a> {
    given: &'a [Argument],
    pub words: SmallVec<[u64; 16]>,
    /// With the kernel's own variables.
    pub local_bytes: u64,
    pub memory: Memory,
    /// Image formats and samplers, on which code is always specialised.
    pub formats: Constants,
    /// The words of images point here.
    pub images: Vec<ImageDescriptor>,
}

impl<'a> Arguments<'a> {
    pub fn new(source: Source, arguments: &'a [Argument]) -> Self {
        let (params, mut local_bytes) = (&source.kernel.params, source.needs.local_bytes);
        let image_count = arguments.iter().filter(|argument| matches!(argument, Argument::Image(_))).count();
        // The vector never grows, so its elements stay where they are.
        let mut images = Vec::with_capacity(image_count);
        let (mut words, mut formats) = (SmallVec::new(), Constants::new());
        for (index, (param, argument)) in (0..).zip(params.iter().zip(arguments)) {
            words.push(match *argument {
                Argument::Bytes(ref bytes) if is_scalar(param) => number(bytes),
                Argument::Bytes(ref bytes) => bytes.as_ptr() as u64,
                Argument::Buffer { address, .. } => address as u64,
                Argument::Local(bytes) => {
                    let offset = local_bytes.next_multiple_of(SCRATCH_ALIGNMENT as u64);
                    local_bytes = offset + bytes as u64;
                    offset
                }
                Argument::Image(ref image) => {
                    let descriptor = images.push_mut(ImageDescriptor::new(image));
                    formats.push(Constant { param: index, word: 0, bits: descriptor.format.into() });
                    &raw const *descriptor as u64
                }
                Argument::Sampler(sampler) => {
                    formats.push(Constant { param: index, word: 0, bits: sampler_bits(sampler).into() });
                    sampler_bits(sampler).into()
                }
            });
        }
        let mut objects: SmallVec<[_; 8]> = arguments.iter().filter_map(Argument::extent).collect();
        objects.extend(source.program.variables_extent());
        let memory = what_is_known(&mut objects);
        Self { given: arguments, words, local_bytes, memory, formats, images }
    }

    /// The integers, which often are sizes, and the words of small structs and vectors, which may hold some.
    pub fn constants(&self, params: &[KernelParam]) -> Constants {
        let words = |param: &KernelParam| match param.kind {
            ParamKind::Value(ty) if ty.scalar.is_int() => {
                if ty.is_vector() {
                    ty.bytes().div_ceil(4)
                } else {
                    1
                }
            }
            ParamKind::Aggregate { bytes: bytes @ ..=LARGEST_KNOWN_STRUCT, .. } => bytes.div_ceil(4),
            _ => 0,
        };
        let places =
            (0..).zip(params).flat_map(|(index, param)| (0..words(param) as u16).map(move |word| (index, word)));
        places.map(|(param, word)| Constant { param, word, bits: self.bits(params, param, word) }).collect()
    }

    pub fn bits(&self, params: &[KernelParam], param: u16, word: u16) -> u64 {
        match &self.given[usize::from(param)] {
            Argument::Bytes(bytes) if !is_scalar(&params[usize::from(param)]) => {
                bytes.chunks(4).nth(word.into()).map_or(0, number)
            }
            _ => self.words[usize::from(param)],
        }
    }
}

/// Goes by addresses, since sub-buffers, images, host pointers and SVM can all share memory.
fn what_is_known(objects: &mut [Range<usize>]) -> Memory {
    objects.sort_unstable_by_key(|object| (object.start, object.end));
    Memory {
        small_objects: objects.iter().all(|object| object.len() <= Memory::LARGEST_SMALL_OBJECT),
        // An object that overlaps any later one overlaps the next.
        distinct_buffers: objects.windows(2).all(|pair| pair[0].end <= pair[1].start),
    }
}

/// The client's arguments, and then the buffer sizes that the kernel asks for.
pub(super) fn with_sizes<'a>(
    params: &[KernelParam],
    given: &'a [Argument],
) -> Result<Cow<'a, [Argument]>, LaunchError> {
    let mut all = Cow::Borrowed(given);
    for measure in params[given.len()..].iter().filter_map(|param| param.measures) {
        let bytes = if let Argument::Buffer { size, .. } = given[measure.buffer] { size as u64 } else { 0 };
        if bytes < measure.least_bytes {
            let (name, least) = (&params[measure.buffer].name, measure.least_bytes);
            return Err(LaunchError(format!("the buffer for '{name}' has {bytes} bytes, and needs at least {least}")));
        }
        all.to_mut().push(Argument::Bytes(bytes.to_le_bytes()[..].into()));
    }
    Ok(all)
}

fn is_scalar(param: &KernelParam) -> bool {
    param.kind == ParamKind::Queue || matches!(param.kind, ParamKind::Value(ty) if !ty.is_vector())
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
