//! Reading, writing and measuring images.

use oxcl_ir::{BinaryOp, Builder, Condition, ImageKind, Scalar, Value};
use oxcl_opencl_c::{Argument, ArgumentKind};
use spirv::{ImageChannelDataType, ImageOperands, Op};

use crate::reader::Instruction;
use crate::translator::{Operation, Translator};
use crate::{Id, Result};

/// SPIR-V counts channel orders and types from 0, and OpenCL from these.
const FIRST_CHANNEL_ORDER: i64 = 0x10b0;
const FIRST_CHANNEL_TYPE: i64 = 0x10d0;

/// The built-in that gives the extent of each coordinate.
fn extents(kind: ImageKind) -> &'static [&'static str] {
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => &["get_image_width"],
        ImageKind::D1Array => &["get_image_width", "get_image_array_size"],
        ImageKind::D2 | ImageKind::D2Depth => &["get_image_width", "get_image_height"],
        ImageKind::D2Array | ImageKind::D2ArrayDepth => {
            &["get_image_width", "get_image_height", "get_image_array_size"]
        }
        ImageKind::D3 => &["get_image_width", "get_image_height", "get_image_depth"],
    }
}

fn suffix(texel: Scalar) -> &'static str {
    match texel {
        Scalar::F16 => "h",
        Scalar::F32 => "f",
        _ => "i",
    }
}

impl Translator<'_> {
    /// OpenCL allows no offset, and an image without mipmaps has no use for the other image operands.
    fn refuse_offsets(&self, mask: Option<&u32>) -> Result<()> {
        let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
        let has_offset = mask.is_some_and(|mask| mask & offsets.bits() != 0);
        if has_offset && !self.settings.is_lenient() { Err("an offset is not supported".into()) } else { Ok(()) }
    }

    fn image_argument(&mut self, id: Id) -> Result<(Argument, ImageKind)> {
        match self.argument(id, true)? {
            image @ Argument { kind: ArgumentKind::Image(kind), .. } => Ok((image, kind)),
            _ => Err(format!("%{id} is not an image")),
        }
    }

    /// With as many lanes as OpenCL C gives them.
    fn coordinates(&mut self, id: Id, kind: ImageKind) -> Result<Argument> {
        let given = self.value(id)?;
        let (mut lanes, zero) = (self.ir.lanes(given), self.ir.int(self.ir.ty(given).element(), 0));
        lanes.resize(extents(kind).len().next_power_of_two(), zero);
        Ok(Argument::number(self.ir.build(&lanes), true))
    }

    fn sampled_image(&self, id: Id) -> Result<[Id; 2]> {
        self.locals.sampled_images.get(&id).copied().ok_or_else(|| format!("%{id} is not an OpSampledImage"))
    }

    pub fn image(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        let first = it.operands.word(0);
        Ok(Some(match it.op {
            Op::Image => self.value(self.sampled_image(first?)?[0])?,
            Op::ImageRead | Op::ImageFetch => self.read_image(it, first?, None)?,
            Op::ImageSampleExplicitLod => {
                let [image, sampler] = self.sampled_image(first?)?;
                self.read_image(it, image, Some(sampler))?
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let (name, base) = match it.op {
                    Op::ImageQueryFormat => ("get_image_channel_data_type", FIRST_CHANNEL_TYPE),
                    _ => ("get_image_channel_order", FIRST_CHANNEL_ORDER),
                };
                let number = self.builtin_on(name, &[first?], true)?;
                self.ir.binary_imm(BinaryOp::Sub, number, base)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let ((image, kind), mut lanes) = (self.image_argument(first?)?, Vec::new());
                for name in extents(kind) {
                    lanes.push(self.builtin(name, &[image]).map(|extent| self.conform(extent, it.to.scalar))?);
                }
                self.ir.build(&lanes)
            }
            _ => return Ok(None),
        }))
    }

    /// `read_imagei` gives the bits of unsigned channels too.
    fn read_image(&mut self, it: &Operation<'_>, image: Id, sampler: Option<Id>) -> Result<Value> {
        self.refuse_offsets(it.operands.words.get(2))?;
        let (image, kind) = self.image_argument(image)?;
        let sampler = sampler.map(|id| self.argument(id, true)).transpose()?;
        let coordinates = self.coordinates(it.operands.word(1)?, kind)?;
        let arguments: Vec<_> = [image].into_iter().chain(sampler).chain([coordinates]).collect();
        let texel = self.builtin(&format!("read_image{}", suffix(it.to.scalar)), &arguments)?;
        Ok(self.ir.splat(texel, it.to.lanes))
    }

    pub fn write_image(&mut self, inst: &Instruction<'_>) -> Result<()> {
        self.refuse_offsets(inst.words.get(3))?;
        let (image, kind) = self.image_argument(inst.word(0)?)?;
        let arguments = [image, self.coordinates(inst.word(1)?, kind)?, self.argument(inst.word(2)?, true)?];
        let texel = self.ir.ty(arguments[2].value).scalar;
        if texel.is_float() {
            return self.builtin(&format!("write_image{}", suffix(texel)), &arguments).map(drop);
        }
        // The image's format says how an integer saturates. A kernel is specialised on it, so one branch is left.
        let format = self.builtin("get_image_channel_data_type", &[image])?;
        let first_unsigned = FIRST_CHANNEL_TYPE + ImageChannelDataType::UnsignedInt8 as i64;
        let is_signed = self.ir.compare_imm(Condition::ULt, format, first_unsigned);
        let [signed, unsigned, end] = [(); 3].map(|()| self.ir.add_block());
        self.ir.branch(is_signed, signed.into(), unsigned.into());
        for (block, name) in [(signed, "write_imagei"), (unsigned, "write_imageui")] {
            self.ir.switch_to(block);
            self.builtin(name, &arguments)?;
            self.ir.jump(end, &[]);
        }
        self.ir.switch_to(end);
        Ok(())
    }
}
