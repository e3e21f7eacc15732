//! Trying a case on a platform.

use anyhow::{Context, bail};
use opencl_sys::{CL_KERNEL_WORK_GROUP_SIZE, CL_MEM_READ_WRITE};

use super::pages::Pages;
use super::{Argument, Buffer, Case, LAUNCHES, Placement};
use crate::client::{Info, Local, Memory, Program, Session, Svm};
use crate::kernels::source::KERNEL_NAME;
use crate::support::require;

/// A buffer over memory of ours, which is dropped after it.
struct Placed {
    memory: Memory,
    host: Host,
}

enum Host {
    Pages(Pages),
    Svm(Svm),
}

impl Case {
    pub fn run(&self, session: &Session) -> anyhow::Result<()> {
        let placed = self.buffers.iter().map(|buffer| buffer.place(session)).collect::<anyhow::Result<Vec<_>>>()?;
        let kernel = self.build(session).context("the build failed")?.kernel(KERNEL_NAME)?;
        let most_items: usize = kernel.group_info(&session.device).info(CL_KERNEL_WORK_GROUP_SIZE)?;
        require(self.range.local.iter().product::<usize>() <= most_items, "room for this kernel's work-groups")?;
        let mut parts = Vec::new();
        for (index, (_, argument)) in (0..).zip(&self.args) {
            match *argument {
                Argument::Value(..) => {}
                Argument::Local(bytes) => kernel.set_arg(index, &Local(bytes))?,
                Argument::Whole(buffer) => kernel.set_arg(index, &placed[buffer].memory)?,
                Argument::Part(buffer, ref bytes) => {
                    let part = placed[buffer].memory.sub_buffer(CL_MEM_READ_WRITE, bytes.start, bytes.len())?;
                    kernel.set_arg(index, parts.push_mut(part))?;
                }
                Argument::Pointer(buffer, offset) => {
                    let Host::Svm(svm) = &placed[buffer].host else { bail!("a pointer is not into SVM") };
                    kernel.set_svm_arg(index, svm, offset)?;
                }
            }
        }
        for launch in 0..LAUNCHES {
            for (index, (_, argument)) in (0..).zip(&self.args) {
                if let Argument::Value(_, values) = argument {
                    kernel.set_arg(index, &&values[self.round(launch)][..])?;
                }
            }
            // A buffer that should stay as it is gets one write and one check.
            let due = |at: usize| {
                self.buffers.iter().zip(&placed).filter(move |(it, _)| launch == at || !it.expected.is_empty())
            };
            for (buffer, placed) in due(0) {
                session.queue.write(&placed.memory, 0, &buffer.initial)?;
            }
            session
                .queue
                .launch(&kernel, &self.range, &[])
                .and_then(|done| done.wait())
                .context("the launch failed")?;
            for (buffer, placed) in due(LAUNCHES - 1) {
                let wrong = buffer.differences(self.round(launch), &session.read(&placed.memory)?);
                if !wrong.is_empty() {
                    let first = wrong[..wrong.len().min(6)].join(", ");
                    bail!("wrong result: launch {}, {} lanes of {}: {first}", launch + 1, wrong.len(), buffer.name);
                }
            }
        }
        Ok(())
    }

    fn build(&self, session: &Session) -> anyhow::Result<Program> {
        match &self.spirv {
            Some(module) => session.built(session.program_from_il(module, &[])?, &self.options),
            None => session.build(&self.source, &self.options),
        }
    }
}

impl Buffer {
    fn differences(&self, round: usize, found: &[u8]) -> Vec<String> {
        let (expected, lanes) = (self.expected.get(round).unwrap_or(&self.initial), self.layout.lanes.len());
        if found == expected {
            return Vec::new();
        }
        let pairs = self.layout.decode(expected).zip(self.layout.decode(found)).enumerate();
        let wrong = pairs.filter(|&(_, ((ty, expected), (_, found)))| !ty.same(expected, found));
        let describe = |(at, ((ty, expected), (_, found))): (usize, ((crate::number::Scalar, u64), (_, u64)))| {
            format!("[{}].{} is {}, not {}", at / lanes, at % lanes, ty.show(found), ty.show(expected))
        };
        wrong.map(describe).collect()
    }

    fn place(&self, session: &Session) -> anyhow::Result<Placed> {
        let bytes = self.initial.len();
        let mut host = match self.placement {
            Placement::Svm => Host::Svm(session.svm(bytes)?),
            _ => Host::Pages(Pages::new(bytes)?),
        };
        let start = match &mut host {
            Host::Svm(svm) => svm.start(),
            Host::Pages(pages) if self.placement == Placement::AfterGuard => pages.usable().start,
            Host::Pages(pages) => pages.usable().end.wrapping_sub(bytes),
        };
        // SAFETY: `host` has those bytes and outlives the buffer, and `run` waits for each command that it enqueues.
        Ok(Placed { memory: unsafe { session.context.buffer_at(start, bytes) }?, host })
    }
}
