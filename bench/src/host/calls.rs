//! Launches, arguments, events and program binaries.

use anyhow::{Result, ensure};
use opencl_sys::CL_COMPLETE;
use oxcl_conformance::client::{CommandBuffer, Event, Kernel, Memory, Program, Queue, Range, Session};
use serde::{Deserialize, Serialize};

use super::REPEATS;

const SOURCE: &str = "kernel void add_step(global int* numbers, int step) { numbers[get_global_id(0)] += step; }";
const ITEMS: usize = 256;
const THREADS: usize = 8;
const RECORDED: usize = 100;
const LONG_CHAIN: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Call {
    LaunchAndWait,
    LaunchInBatch,
    Replay,
    SetKernelArg,
    SetOtherBuffer,
    SetValue,
    EventChain,
    HeldChain,
    ManyQueues,
    BinaryExport,
    BinaryReload,
}

/// What one thread launches with.
struct Lane {
    queue: Queue,
    kernel: Kernel,
    numbers: Memory,
}

pub struct Calls<'a> {
    session: &'a Session,
    call: Call,
    program: Program,
    binary: Vec<u8>,
    commands: Option<CommandBuffer<'a>>,
    lanes: Vec<Lane>,
    range: Range,
    /// How often the first lane's kernel has been launched.
    launches: u32,
}

impl<'a> Calls<'a> {
    pub fn new(session: &'a Session, call: Call) -> Result<Self> {
        let program = session.build(SOURCE, "")?;
        let lane = |_| {
            let (kernel, numbers) = (program.kernel("add_step")?, session.buffer(&[0u32; ITEMS])?);
            kernel.set_arg(0, &numbers)?;
            kernel.set_arg(1, &1)?;
            Ok(Lane { queue: session.context.queue(&session.device, 0)?, kernel, numbers })
        };
        let (lanes, range) = ((0..THREADS).map(lane).collect::<Result<Vec<_>>>()?, Range::items(ITEMS));
        let record =
            || CommandBuffer::of_launches(&session.device, &lanes[0].queue, &[(&lanes[0].kernel, &range); RECORDED]);
        let commands = (call == Call::Replay).then(record).transpose()?;
        let binary = if call == Call::BinaryReload { program.binary()? } else { Vec::new() };
        Ok(Self { session, call, program, binary, commands, lanes, range, launches: 0 })
    }

    /// Gives the number of calls that it made.
    pub fn run(&mut self) -> Result<u32> {
        let Session { context, device, .. } = self.session;
        let Lane { queue, kernel, numbers } = &self.lanes[0];
        let (count, launches) = match self.call {
            Call::LaunchAndWait => {
                repeat(REPEATS, |_| queue.launch(kernel, &self.range, &[])?.wait()).map(|n| (n, n))?
            }
            Call::LaunchInBatch => self.batch(&self.lanes[0], REPEATS).map(|count| (count, count))?,
            Call::Replay => {
                let commands = self.commands.as_ref().expect("it has been recorded");
                repeat(20, |_| commands.enqueue(&[])?.wait()).map(|count| (count, count * RECORDED as u32))?
            }
            Call::SetKernelArg => (repeat(10 * REPEATS, |_| kernel.set_arg(0, numbers))?, 0),
            Call::SetOtherBuffer => (repeat(10 * REPEATS, |at| kernel.set_arg(0, &self.lanes[at % 2].numbers))?, 0),
            Call::SetValue => (repeat(10 * REPEATS, |at| kernel.set_arg(1, &(at as i32)))?, 0),
            Call::EventChain => self.chain(REPEATS, None).map(|count| (count, count))?,
            Call::HeldChain => self.chain(LONG_CHAIN, Some(context.user_event()?)).map(|count| (count, count))?,
            Call::ManyQueues => (self.in_all_lanes(10 * REPEATS)?, 10 * REPEATS),
            Call::BinaryExport => (self.session.build(SOURCE, "")?.binary().map(|_| 1)?, 0),
            Call::BinaryReload => {
                self.program = context.program_from_binary(device, &self.binary)?;
                self.program.build("")?;
                self.session.run(&self.program, "add_step", &[numbers, &1], &self.range).map(|()| (1, 1))?
            }
        };
        self.launches += launches;
        Ok(count)
    }

    fn batch(&self, Lane { queue, kernel, .. }: &Lane, count: u32) -> Result<u32> {
        repeat(count, |_| queue.launch(kernel, &self.range, &[]).map(drop))?;
        Ok(queue.finish().map(|()| count)?)
    }

    /// Launches that take turns between two queues. With a `gate`, none can start until all are enqueued.
    fn chain(&self, links: u32, gate: Option<Event>) -> Result<u32> {
        let mut last = gate.clone();
        repeat(links, |link| {
            let queue = &self.lanes[link % 2].queue;
            last = Some(queue.launch(&self.lanes[0].kernel, &self.range, last.as_ref().as_slice())?);
            queue.flush()
        })?;
        gate.iter().try_for_each(|gate| gate.set_status(CL_COMPLETE))?;
        Ok(self.lanes[..2].iter().try_for_each(|lane| lane.queue.finish()).map(|()| links)?)
    }

    fn in_all_lanes(&self, count: u32) -> Result<u32> {
        std::thread::scope(|scope| {
            let threads: Vec<_> = self.lanes.iter().map(|lane| scope.spawn(move || self.batch(lane, count))).collect();
            threads.into_iter().map(|thread| thread.join().expect("a batch does not panic")).sum()
        })
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.session.read::<u32>(&self.lanes[0].numbers)? == [self.launches; ITEMS], "a launch was lost");
        Ok(())
    }
}

fn repeat(count: u32, call: impl FnMut(usize) -> oxcl_conformance::client::Result<()>) -> Result<u32> {
    Ok((0..count as usize).try_for_each(call).map(|()| count)?)
}
