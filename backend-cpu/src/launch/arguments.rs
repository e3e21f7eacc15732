//! A launch's arguments, as compiled code reads them.

use oxcl_frontend::backend::Argument;
use oxcl_ir::{KernelParam, ParamKind};
use oxcl_passes::Memory;
use oxcl_passes::abi::SCRATCH_ALIGNMENT;
use smallvec::SmallVec;

use crate::image_descriptor::{ImageDescriptor, sampler_bits};

const LARGEST_SMALL_OBJECT: usize = i32::MAX as usize;

/// Parameter indices with their values, in order.
pub(super) type Constants = SmallVec<[(u16, u64); 4]>;

/// It points into the arguments that it was made from.
pub(super) struct Arguments {
    pub words: SmallVec<[u64; 16]>,
    /// With the kernel's own variables.
    pub local_bytes: u64,
    pub memory: Memory,
    /// Image formats and samplers, on which code is always specialised.
    pub formats: Constants,
    _images: Vec<ImageDescriptor>,
}

impl Arguments {
    pub fn new(params: &[KernelParam], arguments: &[Argument], mut local_bytes: u64) -> Self {
        let image_count = arguments.iter().filter(|argument| matches!(argument, Argument::Image(_))).count();
        // The vector never grows, so its elements stay where they are.
        let mut images = Vec::with_capacity(image_count);
        let (mut words, mut formats) = (SmallVec::new(), Constants::new());
        let mut buffers = SmallVec::<[(usize, usize); 8]>::new();
        let mut largest = 0;
        for (index, (param, argument)) in (0..).zip(params.iter().zip(arguments)) {
            words.push(match *argument {
                Argument::Bytes(ref bytes) if matches!(param.kind, ParamKind::Value(ty) if !ty.is_vector()) => {
                    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
                }
                Argument::Bytes(ref bytes) => bytes.as_ptr() as u64,
                Argument::Buffer { address, size } => {
                    buffers.push((address, size));
                    largest = largest.max(size);
                    address as u64
                }
                Argument::Local(bytes) => {
                    let offset = local_bytes.next_multiple_of(SCRATCH_ALIGNMENT as u64);
                    local_bytes = offset + bytes as u64;
                    offset
                }
                Argument::Image(ref image) => {
                    largest = largest.max(image.depth * image.slice_pitch).max(image.height * image.row_pitch);
                    let descriptor = images.push_mut(ImageDescriptor::new(image));
                    formats.push((index, descriptor.format.into()));
                    &raw const *descriptor as u64
                }
                Argument::Sampler(sampler) => {
                    formats.push((index, sampler_bits(sampler).into()));
                    sampler_bits(sampler).into()
                }
            });
        }
        buffers.sort_unstable();
        let distinct_buffers = buffers.windows(2).all(|pair| pair[1].0 - pair[0].0 >= pair[0].1);
        let memory = Memory { small_objects: largest <= LARGEST_SMALL_OBJECT, distinct_buffers };
        Self { words, local_bytes, memory, formats, _images: images }
    }

    /// The integer arguments, which often are sizes.
    pub fn integers(&self, params: &[KernelParam]) -> Constants {
        let is_integer =
            |param: &KernelParam| matches!(param.kind, ParamKind::Value(ty) if ty.scalar.is_int() && !ty.is_vector());
        (0..)
            .zip(params.iter().zip(&self.words))
            .filter(|(_, (param, _))| is_integer(param))
            .map(|(index, (_, &word))| (index, word))
            .collect()
    }

    pub fn have(&self, constants: &Constants) -> bool {
        constants.iter().all(|&(index, bits)| self.words[usize::from(index)] == bits)
    }
}
