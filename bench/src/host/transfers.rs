//! Commands that move a square of 32-bit numbers, in buffers or images.

use anyhow::{Result, ensure};
use opencl_sys::*;
use oxcl_conformance::client::{ImageShape, Memory, Rect, Session};
use serde::{Deserialize, Serialize};

const NUMBER: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Transfer {
    Read,
    Write,
    Copy,
    Fill,
    Map,
    /// Of the first four numbers of each row.
    RectRead,
    ImageRead,
    ImageWrite,
    /// Of the left half to the right half.
    ImageCopy,
    ImageFill,
}

pub struct Transfers<'a> {
    session: &'a Session,
    transfer: Transfer,
    side: usize,
    repeats: u32,
    numbers: Vec<u8>,
    source: Memory,
    /// It holds `numbers` once the transfer has run.
    target: Memory,
}

fn rect(left: usize, width: usize, height: usize) -> Rect {
    Rect { origin: [left, 0, 0], size: [width, height, 1] }
}

impl<'a> Transfers<'a> {
    pub fn new(session: &'a Session, transfer: Transfer, side: usize, repeats: u32) -> Result<Self> {
        use Transfer::*;
        let numbers = NUMBER.to_ne_bytes().repeat(side * side);
        let source = session.buffer(&numbers)?;
        let target = match transfer {
            Read | Map | RectRead => source.clone(),
            Write | Copy | Fill => session.buffer(&vec![0u8; numbers.len()])?,
            ImageRead | ImageWrite | ImageCopy | ImageFill => {
                let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
                let shape = ImageShape { kind: CL_MEM_OBJECT_IMAGE2D, region: [side, side, 1] };
                let image = session.context.image(format, shape, None)?;
                session.queue.fill_image(&image, [0; 4], rect(0, side, side))?;
                if let ImageRead | ImageCopy = transfer {
                    let width = if transfer == ImageRead { side } else { side / 2 };
                    session.queue.fill_image(&image, [NUMBER; 4], rect(0, width, side))?;
                }
                image
            }
        };
        Ok(Self { session, transfer, side, repeats, numbers, source, target })
    }

    /// Gives the number of commands that it ran.
    pub fn run(&self) -> Result<u32> {
        let &Self { side, ref numbers, ref source, ref target, .. } = self;
        let (queue, bytes, whole) = (&self.session.queue, numbers.len(), rect(0, side, side));
        for _ in 0..self.repeats {
            match self.transfer {
                Transfer::Read => drop(queue.read::<u8>(source, 0, bytes)?),
                Transfer::Write => drop(queue.write(target, 0, numbers)?),
                Transfer::Copy => drop(queue.copy((source, 0), (target, 0), bytes)?),
                Transfer::Fill => drop(queue.fill(target, &numbers[..4], 0..bytes, &[])?),
                Transfer::Map => queue.map(source, CL_MAP_READ | CL_MAP_WRITE, 0..bytes, |_| ())?,
                Transfer::RectRead => drop(queue.read_rect(source, rect(0, 16, side), [4 * side, 0])?),
                Transfer::ImageRead => drop(queue.read_image(target, whole)?),
                Transfer::ImageWrite => drop(queue.write_image(target, whole, numbers)?),
                Transfer::ImageCopy => {
                    drop(queue.copy_image(target, rect(0, side / 2, side), target, [side / 2, 0, 0])?)
                }
                Transfer::ImageFill => drop(queue.fill_image(target, [NUMBER; 4], whole)?),
            }
        }
        Ok(queue.finish().map(|()| self.repeats)?)
    }

    pub fn check(&self) -> Result<()> {
        use Transfer::*;
        let found = match self.transfer {
            ImageRead | ImageWrite | ImageCopy | ImageFill => {
                self.session.queue.read_image(&self.target, rect(0, self.side, self.side))?
            }
            _ => self.session.read(&self.target)?,
        };
        ensure!(found == self.numbers, "the numbers are wrong");
        Ok(())
    }
}
