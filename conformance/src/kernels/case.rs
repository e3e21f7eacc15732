//! A launch with its expected results: all that a process needs to try one program on a platform.

use std::fmt::Write;

use anyhow::{Context, bail};
use memmap2::MmapMut;
use serde::{Deserialize, Serialize};

use super::Undefined;
use super::evaluate::evaluate;
use super::source::{KERNEL_NAME, source};
use super::tree::{Program, Storage};
use crate::client::{Local, Memory, Range, Session};
use crate::number::Scalar;

/// Platforms may specialise a kernel that is launched again and again.
const LAUNCHES: usize = 10;
/// Buffers end on this boundary, so that a platform can use them in place.
const ALIGNMENT: usize = 128;
/// At least a page on any machine.
const GUARD_BYTES: usize = 1 << 16;

#[derive(Serialize, Deserialize)]
pub struct Case {
    pub source: String,
    range: Range,
    args: Vec<(String, Argument)>,
}

#[derive(Serialize, Deserialize)]
enum Argument {
    Value {
        shown: String,
        bytes: Vec<u8>,
    },
    Local(usize),
    Buffer(Buffer),
    /// The buffer of the earlier argument with this name.
    Alias(String),
}

#[derive(Serialize, Deserialize)]
struct Buffer {
    /// The offset and type of each lane of an element.
    layout: Vec<(usize, Scalar)>,
    stride: usize,
    initial: Vec<u8>,
    expected: Vec<u8>,
    /// Whether the end touches memory that faults, or the start.
    guards_end: bool,
}

fn encode(layout: &[(usize, Scalar)], stride: usize, elements: usize, lane: impl Fn(usize, Scalar) -> u64) -> Vec<u8> {
    let mut bytes = vec![0; elements * stride];
    for (index, element) in bytes.chunks_mut(stride).enumerate() {
        for (position, &(offset, scalar)) in (index * layout.len()..).zip(layout) {
            scalar.store(lane(position, scalar), &mut element[offset..]);
        }
    }
    bytes
}

impl Case {
    pub(super) fn new(program: &Program) -> Result<Self, Undefined> {
        let results = evaluate(program)?;
        let argument = |index: usize| {
            let (variable, result) = (&program.variables[index], &results[index]);
            let (layout, stride) = program.layout(variable.ty);
            let argument = match variable.storage {
                Storage::Argument(bits) => {
                    Argument::Value { shown: layout[0].1.show(bits), bytes: encode(&layout, stride, 1, |_, _| bits) }
                }
                Storage::Local { length, is_argument: true } => Argument::Local(length * stride),
                Storage::Alias(original) => Argument::Alias(program.variables[original].name.clone()),
                Storage::Buffer { .. } => {
                    let guards_end = !(program.seed as usize + index).is_multiple_of(3);
                    let least = result.len().div_ceil(layout.len()).max(1) + if guards_end { 0 } else { 64 };
                    let elements = (least..).find(|count| (count * stride).is_multiple_of(ALIGNMENT))?;
                    let first = |lane, scalar| program.initial(index, lane, scalar);
                    let last = |lane, scalar| result.get(lane).copied().unwrap_or_else(|| first(lane, scalar));
                    let (initial, expected) =
                        (encode(&layout, stride, elements, first), encode(&layout, stride, elements, last));
                    Argument::Buffer(Buffer { layout, stride, initial, expected, guards_end })
                }
                _ => return None,
            };
            Some((variable.name.clone(), argument))
        };
        let args = program.common_variables().into_iter().filter_map(argument).collect();
        Ok(Self { source: source(program), range: program.range.clone(), args })
    }

    /// The launch, as a comment to go with the source.
    pub fn launch_text(&self) -> String {
        let Range { global, local, offset } = &self.range;
        let mut text = format!("// global {global:?}, local {local:?}, offset {offset:?}\n");
        for (name, argument) in &self.args {
            let _ = match argument {
                Argument::Value { shown, .. } => writeln!(text, "// {name} = {shown}"),
                Argument::Local(bytes) => writeln!(text, "// {name}: {bytes} bytes of local memory"),
                Argument::Alias(original) => writeln!(text, "// {name} = {original}"),
                Argument::Buffer(buffer) => {
                    let first: Vec<_> = buffer.lanes(&buffer.initial).take(8).map(|(ty, bits)| ty.show(bits)).collect();
                    writeln!(text, "// {name}[{}] = {} ...", buffer.initial.len() / buffer.stride, first.join(" "))
                }
            };
        }
        text
    }

    pub fn run(&self, session: &Session) -> anyhow::Result<()> {
        // From OpenCL C 2.0 on, groups may differ in size.
        let options = if self.range.is_uniform() { "" } else { "-cl-std=CL3.0" };
        let kernel = session.build(&self.source, options).context("the build failed")?.kernel(KERNEL_NAME)?;
        let mut buffers: Vec<(&String, &Buffer, Memory)> = Vec::new();
        for (index, (name, argument)) in (0..).zip(&self.args) {
            match argument {
                Argument::Value { bytes, .. } => kernel.set_arg(index, &&bytes[..])?,
                Argument::Local(bytes) => kernel.set_arg(index, &Local(*bytes))?,
                Argument::Alias(original) => {
                    let found = buffers.iter().find(|(name, ..)| *name == original);
                    kernel.set_arg(index, &found.context("an alias has no buffer")?.2)?;
                }
                Argument::Buffer(buffer) => {
                    let memory = buffer.create(session)?;
                    kernel.set_arg(index, &memory)?;
                    buffers.push((name, buffer, memory));
                }
            }
        }
        for launch in 1..=LAUNCHES {
            for (_, buffer, memory) in &buffers {
                session.queue.write(memory, 0, &buffer.initial)?;
            }
            session
                .queue
                .launch(&kernel, &self.range, &[])
                .and_then(|done| done.wait())
                .context("the launch failed")?;
            for (name, buffer, memory) in &buffers {
                let found = session.read(memory)?;
                let wrong = if found == buffer.expected { Vec::new() } else { buffer.differences(&found) };
                if !wrong.is_empty() {
                    let first = wrong[..wrong.len().min(6)].join(", ");
                    bail!("wrong result: launch {launch}, {} lanes of {name}: {first}", wrong.len());
                }
            }
        }
        Ok(())
    }
}

impl Buffer {
    fn lanes(&self, bytes: &[u8]) -> impl Iterator<Item = (Scalar, u64)> {
        let element =
            |bytes: &[u8]| self.layout.iter().map(|&(offset, ty)| (ty, ty.load(&bytes[offset..]))).collect::<Vec<_>>();
        bytes.chunks(self.stride).flat_map(element)
    }

    fn differences(&self, found: &[u8]) -> Vec<String> {
        let mut wrong = Vec::new();
        for (position, ((ty, expected), (_, found))) in self.lanes(&self.expected).zip(self.lanes(found)).enumerate() {
            if !ty.same(expected, found) {
                let (element, lane) = (position / self.layout.len(), position % self.layout.len());
                wrong.push(format!("[{element}].{lane} is {}, not {}", ty.show(found), ty.show(expected)));
            }
        }
        wrong
    }

    /// Places the buffer beside pages that fault, to catch accesses by lanes that should be off.
    fn create(&self, session: &Session) -> anyhow::Result<Memory> {
        let room = self.initial.len().next_multiple_of(GUARD_BYTES);
        let pages = Box::leak(Box::new(MmapMut::map_anon(room + 2 * GUARD_BYTES)?));
        let (before, rest) = pages.split_at_mut(GUARD_BYTES);
        let (inside, after) = rest.split_at_mut(room);
        for guard in [before, after] {
            // SAFETY: these are whole pages of our own mapping, and nothing uses them again.
            if unsafe { libc::mprotect(guard.as_mut_ptr().cast(), guard.len(), libc::PROT_NONE) } != 0 {
                return Err(std::io::Error::last_os_error().into());
            }
        }
        let host = &mut inside[if self.guards_end { room - self.initial.len() } else { 0 }..][..self.initial.len()];
        Ok(session.context.buffer_over(host)?)
    }
}
