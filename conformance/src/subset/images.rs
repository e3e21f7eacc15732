//! Images: the host's commands, every format, and every way of sampling.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use opencl_sys::*;

use super::Check;
use super::pixels::Format;
use crate::client::{ImageShape, Info, Memory, Range, Rect, Session};
use crate::rule;
use crate::support::{require, require_extension};

/// An image type: its name, its shape, how many dimensions are filtered, and the swizzle of its coordinates.
#[derive(Clone, Copy)]
struct Kind(&'static str, ImageShape, usize, &'static str);

const fn shape(kind: cl_mem_object_type, region: [usize; 3]) -> ImageShape {
    ImageShape { kind, region }
}

const KINDS: [Kind; 5] = [
    Kind("image2d", shape(CL_MEM_OBJECT_IMAGE2D, [7, 5, 1]), 2, "xy"),
    Kind("image1d", shape(CL_MEM_OBJECT_IMAGE1D, [11, 1, 1]), 1, "x"),
    Kind("image1d_array", shape(CL_MEM_OBJECT_IMAGE1D_ARRAY, [6, 3, 1]), 1, "xy"),
    Kind("image2d_array", shape(CL_MEM_OBJECT_IMAGE2D_ARRAY, [5, 4, 3]), 2, "xyzw"),
    Kind("image3d", shape(CL_MEM_OBJECT_IMAGE3D, [5, 3, 4]), 3, "xyzw"),
];

const RGBA_FLOAT: cl_image_format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };

/// The channel order does not go with the type.
const MISMATCHED: cl_image_format = cl_image_format { image_channel_data_type: CL_UNORM_SHORT_565, ..RGBA_FLOAT };

pub(super) fn checks() -> Vec<Check> {
    let mut checks = checks![
        image_over_buffer: IMAGES "an image made from a buffer shares its bytes",
        required_formats: REQUIRED_FORMATS "each type of image has the eleven formats that all versions require",
    ];
    for kind @ Kind(name, shape, ..) in KINDS {
        let rule = rule::IMAGE_TRANSFERS.says("copies and fills change just the pixels that they name");
        checks.push(Check::new(format!("{name}_commands"), rule, move |session| commands(session, shape)));
        let rule = rule::PIXELS.says("a kernel reads a pixel within 1.5 ulp, and writing that gives the pixel again");
        checks.push(Check::new(format!("{name}_formats"), rule, move |session| formats(session, kind)));
        let rule = rule::ADDRESSING.says("the nearest pixel to a clamped, unnormalised coordinate is found exactly");
        checks.push(Check::new(format!("{name}_sampling"), rule, move |session| sampling(session, kind, true)));
    }
    needing_images(checks.into_iter().chain(refusals()))
}

pub(super) fn promises() -> Vec<Check> {
    let filtering = |kind: Kind| {
        let rule = rule::OXCL.says("every sampler follows the specification's formulas to within 0.001");
        Check::new(format!("{}_sampling", kind.0), rule, move |session| sampling(session, kind, false))
    };
    let refusals = refusals![session;
        mismatched_format: OXCL "a channel order that does not go with its type" => CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            session.context.image(MISMATCHED, flat(2), None);
        unknown_image_type: OXCL "a type that is no image's" => CL_INVALID_IMAGE_DESCRIPTOR,
            session.context.image(RGBA_FLOAT, shape(CL_MEM_OBJECT_BUFFER, [1; 3]), None);
    ];
    needing_images(KINDS.into_iter().map(filtering).chain(refusals))
}

fn refusals() -> Vec<Check> {
    refusals![session;
        mismatched_format: IMAGES "a channel order that does not go with its type"
            => CL_INVALID_IMAGE_FORMAT_DESCRIPTOR | CL_IMAGE_FORMAT_NOT_SUPPORTED,
            session.context.image(MISMATCHED, flat(2), None);
        wide_image: IMAGES "a width over the device's limit" => CL_INVALID_IMAGE_SIZE, {
            let widest: usize = session.device.info(CL_DEVICE_IMAGE2D_MAX_WIDTH)?;
            session.context.image(RGBA_FLOAT, flat(widest + 1), None)
        };
        unknown_addressing: SAMPLERS "an invalid addressing mode" => CL_INVALID_VALUE,
            session.context.sampler(true, CL_FILTER_LINEAR, CL_FILTER_LINEAR);
        long_read: IMAGE_TRANSFERS "a region out of bounds" => CL_INVALID_VALUE,
            session.queue.read_image(&small(session, CL_FLOAT)?, whole(flat(5)));
        overlapping_copy: IMAGE_TRANSFERS "a copy between regions that overlap" => CL_MEM_COPY_OVERLAP, {
            let image = small(session, CL_FLOAT)?;
            session.queue.copy_image(&image, whole(flat(2)), &image, [1, 0, 0])
        };
        copy_between_formats: IMAGE_TRANSFERS "a copy between two formats" => CL_IMAGE_FORMAT_MISMATCH, {
            let (from, to) = (small(session, CL_FLOAT)?, small(session, CL_UNORM_INT8)?);
            session.queue.copy_image(&from, whole(flat(2)), &to, [0; 3])
        };
        image_as_buffer: TRANSFERS "an object that is no buffer" => CL_INVALID_MEM_OBJECT,
            session.queue.read::<u8>(&small(session, CL_FLOAT)?, 0, 1);
    ]
}

fn needing_images(checks: impl Iterator<Item = Check>) -> Vec<Check> {
    let with_support = |Check { name, rule, body }| {
        Check::new(name, rule, move |session| {
            require(session.device.info::<u32>(CL_DEVICE_IMAGE_SUPPORT)? != 0, "images")?;
            body(session)
        })
    };
    checks.map(with_support).collect()
}

fn flat(width: usize) -> ImageShape {
    shape(CL_MEM_OBJECT_IMAGE2D, [width, 2, 1])
}

/// Four by two pixels of four channels.
fn small(session: &Session, channel: cl_channel_type) -> Result<Memory> {
    Ok(session.context.image(cl_image_format { image_channel_data_type: channel, ..RGBA_FLOAT }, flat(4), None)?)
}

fn plain_formats(session: &Session, shape: ImageShape) -> Result<Vec<Format>> {
    Ok(session.context.image_formats(shape.kind)?.into_iter().filter_map(Format::new).collect())
}

fn required_formats(session: &Session) -> Result<()> {
    // The formats are asked for as both readable and writable, which 3D images need not be.
    let writes_3d = session.device.has_extension("cl_khr_3d_image_writes")?;
    for Kind(name, shape, ..) in KINDS.into_iter().filter(|kind| writes_3d || kind.1.kind != CL_MEM_OBJECT_IMAGE3D) {
        let count = plain_formats(session, shape)?.len();
        ensure!(count >= 11, "{name} has only {count} formats");
    }
    Ok(())
}

fn whole(shape: ImageShape) -> Rect {
    Rect { origin: [0; 3], size: shape.region }
}

fn random_image(session: &Session, format: Format, shape: ImageShape) -> Result<(Memory, Vec<u8>)> {
    let pixels = format.random_pixels(shape.pixels(), &mut Rng::with_seed(format.bytes() as u64));
    let image = session.context.image(format.raw, shape, None)?;
    session.queue.write_image(&image, whole(shape), &pixels)?;
    Ok((image, pixels))
}

fn float_image(session: &Session, shape: ImageShape) -> Result<(Memory, Vec<[f32; 4]>)> {
    let (image, pixels) = random_image(session, Format::new(RGBA_FLOAT).context("no float format")?, shape)?;
    Ok((image, bytemuck::pod_collect_to_vec(&pixels)))
}

fn image_over_buffer(session: &Session) -> Result<()> {
    let source = "kernel void k(read_only image1d_buffer_t image, global float4* out) {
        out[get_global_id(0)] = read_imagef(image, get_image_width(image) - 1 - (int)get_global_id(0));
    }";
    let (buffer, out) = (session.buffer(&[[1f32; 4], [2.0; 4], [3.0; 4]])?, session.buffer(&[0; 12])?);
    let image = session.context.image(RGBA_FLOAT, shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [3, 1, 1]), Some(&buffer))?;
    session.queue.write(&buffer, 16, &[5f32; 4])?;
    session.run(&session.build(source, "")?, "k", &[&image, &out], &Range::items(3))?;
    same!(session.read::<[f32; 4]>(&out)?, [[3.0; 4], [5.0; 4], [1.0; 4]]);
    Ok(())
}

/// Copies the last pixel of each row to the row's start, and fills the second column.
fn commands(session @ Session { queue, .. }: &Session, shape: ImageShape) -> Result<()> {
    let ((image, mut model), [width, height, depth]) = (float_image(session, shape)?, shape.region);
    same!(image.image_info().info::<usize>(CL_IMAGE_WIDTH)?, width);
    let (column, colour) = (|x| Rect { origin: [x, 0, 0], size: [1, height, depth] }, [0.5f32, 1.5, -2.0, 9.0]);
    queue.copy_image(&image, column(width - 1), &image, [0; 3])?;
    queue.fill_image(&image, colour.map(f32::to_bits), column(1))?;
    for row in model.chunks_mut(width) {
        (row[0], row[1]) = (row[width - 1], colour);
    }
    same!(bytemuck::pod_collect_to_vec::<u8, [f32; 4]>(&queue.read_image(&image, whole(shape))?), model);
    Ok(())
}

/// Reads every pixel of an image in each supported format, and writes it to another image.
fn formats(session: &Session, Kind(name, shape, _, swizzle): Kind) -> Result<()> {
    let mut head = "";
    if shape.kind == CL_MEM_OBJECT_IMAGE3D {
        require_extension(session, "cl_khr_3d_image_writes")?;
        head = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable";
    }
    for format in plain_formats(session, shape)? {
        let (ty, suffix) = format.colour_type();
        let source = format!(
            "{head}
            kernel void k(read_only {name}_t from, write_only {name}_t to, global {ty}4* out) {{
                int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                {ty}4 colour = read_image{suffix}(from, at.{swizzle});
                out[(at.z * get_global_size(1) + at.y) * get_image_width(from) + at.x] = colour;
                write_image{suffix}(to, at.{swizzle}, colour);
            }}"
        );
        let (from, pixels) = random_image(session, format, shape)?;
        let (to, out) =
            (session.context.image(format.raw, shape, None)?, session.context.buffer(0, shape.pixels() * 16)?);
        session.run(&session.build(&source, "")?, "k", &[&from, &to, &out], &Range::groups(&shape.region, &[]))?;
        for (pixel, found) in pixels.chunks(format.bytes()).zip(session.read::<[u32; 4]>(&out)?) {
            let found =
                found.map(|bits| if ty.is_float() { ty.float(bits.into()) } else { ty.integer(bits.into()) as f64 });
            let expected = format.colour(pixel);
            ensure!(
                (0..4).all(|place| format.stores(place) || found[place] == expected[place]),
                "{:x?}: read {found:?}, not {expected:?}\n{}",
                format.raw,
                rule::CHANNELS.says("a missing colour reads as 0, and a missing alpha as 1")
            );
            ensure!(is_near(found, expected, 2e-7), "{:x?}: read {found:?}, not {expected:?}", format.raw);
        }
        ensure!(session.queue.read_image(&to, whole(shape))? == pixels, "{:x?}: wrong pixels were written", format.raw);
    }
    Ok(())
}

fn is_near(found: [f64; 4], expected: [f64; 4], tolerance: f64) -> bool {
    found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance)
}

/// Tries either the samplers that the specification makes `exact`, or those whose precision it leaves open.
fn sampling(session: &Session, kind @ Kind(name, shape, filtered, swizzle): Kind, exact: bool) -> Result<()> {
    let source = format!(
        "kernel void k(read_only {name}_t image, sampler_t sampler, global float4* points) {{
            points[get_global_id(0)] = read_imagef(image, sampler, points[get_global_id(0)].{swizzle});
        }}"
    );
    let (program, (image, pixels), mut rng) =
        (session.build(&source, "")?, float_image(session, shape)?, Rng::with_seed(3));
    // Odd sixteenths of a pixel, so that no rounding error changes which pixel is meant.
    let mut coordinate = |size: usize| (f64::from(rng.i32(-16 * size as i32..24 * size as i32)) + 0.5) / 8.0;
    let points: Vec<[f64; 3]> =
        (0..200).map(|index| shape.region.map(|size| coordinate(size) / if index < 100 { 1.0 } else { 3.0 })).collect();
    for addressing in CL_ADDRESS_CLAMP_TO_EDGE..=CL_ADDRESS_MIRRORED_REPEAT {
        for (normalised, filter) in
            [true, false].into_iter().flat_map(|n| [(n, CL_FILTER_NEAREST), (n, CL_FILTER_LINEAR)])
        {
            let is_invalid = !normalised && addressing >= CL_ADDRESS_REPEAT;
            if is_invalid || exact != (!normalised && filter == CL_FILTER_NEAREST) {
                continue;
            }
            let scale = |axis: usize| if normalised && axis < filtered { shape.region[axis] as f64 } else { 1.0 };
            let given = |point: &[f64; 3]| {
                std::array::from_fn(|axis| point.get(axis).map_or(0.0, |at| (at / scale(axis)) as f32))
            };
            let buffer = session.buffer(&points.iter().map(given).collect::<Vec<[f32; 4]>>())?;
            let sampler = session.context.sampler(normalised, addressing, filter)?;
            session.run(&program, "k", &[&image, &sampler, &buffer], &Range::items(points.len()))?;
            for (&point, found) in points.iter().zip(session.read::<[f32; 4]>(&buffer)?) {
                let expected = sample(kind, &pixels, addressing, filter, point);
                ensure!(
                    is_near(found.map(f64::from), expected, if exact { 0.0 } else { 1e-3 }),
                    "addressing {addressing:#x}, filter {filter:#x}, normalised {normalised}, pixel {point:?}: {found:?}, not {expected:?}"
                );
            }
        }
    }
    Ok(())
}

/// The colour at a point that is given in pixels.
fn sample(
    Kind(_, shape, filtered, _): Kind,
    pixels: &[[f32; 4]],
    addressing: u32,
    filter: u32,
    point: [f64; 3],
) -> [f64; 4] {
    // For one axis, the pixels that count and their weights. The border is transparent, so it is left out.
    let taps = |axis: usize| -> Vec<(usize, f64)> {
        let (at, size) = (point[axis], shape.region[axis] as i64);
        if axis >= filtered {
            return vec![((at.round_ties_even() as i64).clamp(0, size - 1) as usize, 1.0)];
        }
        let (low, weight) = ((at - 0.5).floor(), (at - 0.5) - (at - 0.5).floor());
        let taps = if filter == CL_FILTER_NEAREST {
            vec![(at.floor(), 1.0)]
        } else {
            vec![(low, 1.0 - weight), (low + 1.0, weight)]
        };
        let address = |index: i64| match addressing {
            CL_ADDRESS_CLAMP => (0..size).contains(&index).then_some(index),
            CL_ADDRESS_REPEAT => Some(index.rem_euclid(size)),
            CL_ADDRESS_MIRRORED_REPEAT => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
            _ => Some(index.clamp(0, size - 1)),
        };
        taps.into_iter().filter_map(|(index, weight)| Some((address(index as i64)? as usize, weight))).collect()
    };
    let mut colour = [0.0; 4];
    for (z, z_weight) in taps(2) {
        for (y, y_weight) in taps(1) {
            for (x, x_weight) in taps(0) {
                let pixel = pixels[(z * shape.region[1] + y) * shape.region[0] + x];
                colour =
                    std::array::from_fn(|lane| colour[lane] + f64::from(pixel[lane]) * x_weight * y_weight * z_weight);
            }
        }
    }
    colour
}
