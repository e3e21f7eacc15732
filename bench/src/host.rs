//! The `host` batch: the fixed costs of calls and transfers.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE};
use oxcl_conformance::client::{Kernel, Memory, Range, Session};
use serde::{Deserialize, Serialize};

const SOURCE: &str = "kernel void add_step(global int* numbers, int step) { numbers[get_global_id(0)] += step; }";
const SMALL_ITEMS: usize = 256;
const LARGE_ITEMS: usize = 16 << 20;
/// Short calls are timed this many at once.
const REPEATS: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Cost {
    LaunchAndWait,
    LaunchInBatch,
    SetKernelArg,
    EventChain,
    SmallRead,
    LargeRead,
    LargeWrite,
    LargeCopy,
    LargeFill,
    LargeMap,
}

pub struct Host<'a> {
    session: &'a Session,
    cost: Cost,
    kernel: Kernel,
    small: Memory,
    /// The large buffers hold `numbers`, but for a `target` that the cost has yet to write.
    source: Memory,
    target: Memory,
    numbers: Vec<i32>,
    launches: i32,
}

impl<'a> Host<'a> {
    pub fn new(session: &'a Session, cost: Cost) -> Result<Self> {
        let kernel = session.build(SOURCE, "")?.kernel("add_step")?;
        let small = session.buffer(&[0i32; SMALL_ITEMS])?;
        kernel.set_arg(0, &small)?;
        kernel.set_arg(1, &1)?;
        let numbers = vec![7; LARGE_ITEMS];
        let source = session.buffer(&numbers)?;
        let writes = matches!(cost, Cost::LargeWrite | Cost::LargeCopy | Cost::LargeFill);
        let target = if writes { session.buffer(&vec![0; LARGE_ITEMS])? } else { source.clone() };
        let mut host = Self { session, cost, kernel, small, source, target, numbers, launches: 0 };
        host.time()?;
        host.check().map(|()| host)
    }

    /// The time of one call, or of one link of a chain.
    pub fn time(&mut self) -> Result<Duration> {
        let Session { queue, context, device, .. } = self.session;
        let (range, bytes) = (Range::items(SMALL_ITEMS), size_of_val(&*self.numbers));
        let queues = [queue.clone(), context.queue(device, 0)?];
        let is_large = matches!(self.cost, Cost::LargeRead | Cost::LargeWrite | Cost::LargeCopy | Cost::LargeFill);
        let repeats = if is_large { 1 } else { REPEATS };
        let mut last = None;

        let start = Instant::now();
        for repeat in 0..repeats as usize {
            match self.cost {
                Cost::LaunchAndWait => queue.launch(&self.kernel, &range, &[])?.wait()?,
                Cost::LaunchInBatch => drop(queue.launch(&self.kernel, &range, &[])?),
                Cost::SetKernelArg => self.kernel.set_arg(0, &self.small)?,
                Cost::EventChain => {
                    let queue = &queues[repeat % 2];
                    last = Some(queue.launch(&self.kernel, &range, last.as_ref().as_slice())?);
                    queue.flush()?;
                }
                Cost::SmallRead => drop(queue.read::<i32>(&self.small, 0, SMALL_ITEMS)?),
                Cost::LargeRead => drop(queue.read::<i32>(&self.source, 0, LARGE_ITEMS)?),
                Cost::LargeWrite => drop(queue.write(&self.target, 0, &self.numbers)?),
                Cost::LargeCopy => drop(queue.copy((&self.source, 0), (&self.target, 0), bytes)?),
                Cost::LargeFill => drop(queue.fill(&self.target, &self.numbers[0].to_ne_bytes(), 0..bytes, &[])?),
                Cost::LargeMap => queue.map(&self.source, CL_MAP_READ | CL_MAP_WRITE, 0..bytes, |_| ())?,
            }
        }
        // Setting an argument queues nothing, and is too quick to share its time with a wait.
        if self.cost != Cost::SetKernelArg {
            queues.iter().try_for_each(|queue| queue.finish())?;
        }
        let time = start.elapsed() / repeats;

        if matches!(self.cost, Cost::LaunchAndWait | Cost::LaunchInBatch | Cost::EventChain) {
            self.launches += repeats as i32;
        }
        Ok(time)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.session.read::<i32>(&self.small)? == [self.launches; SMALL_ITEMS], "a launch was lost");
        ensure!(self.session.read::<i32>(&self.target)? == self.numbers, "the large buffer is wrong");
        Ok(())
    }
}
