//! A kernel's launches with their expected results: all that a process needs to try one program on a platform.

mod launch;
mod pages;

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::Undefined;
use super::evaluate::{Outcome, evaluate};
use super::program::{Program, Storage};
use super::source::source;
use super::tree::Type;
use crate::client::Range;
use crate::number::Scalar;

/// Platforms may specialise a kernel that is launched again and again.
pub const LAUNCHES: usize = 10;
/// Buffers end on this boundary, so that a platform can use them in place, and sub-buffers start on it.
pub const ALIGNMENT: usize = 128;

/// What differs between launches has an entry for the usual arguments, and one for the changed ones if they are used.
#[derive(Serialize, Deserialize)]
pub struct Case {
    pub source: String,
    pub options: String,
    /// Built in place of the source.
    pub spirv: Option<Vec<u8>>,
    range: Range,
    changed_launches: u16,
    buffers: Vec<Buffer>,
    args: Vec<(String, Argument)>,
}

#[derive(Serialize, Deserialize)]
enum Argument {
    Value(Layout, Vec<Vec<u8>>),
    Local(usize),
    /// One of the case's buffers.
    Whole(usize),
    /// A sub-buffer with these bytes of it.
    Part(usize, std::ops::Range<usize>),
    /// An SVM pointer this many bytes into it.
    Pointer(usize, usize),
}

/// Of a type in memory.
#[derive(Serialize, Deserialize)]
struct Layout {
    /// The offset and type of each.
    lanes: Vec<(usize, Scalar)>,
    stride: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Placement {
    /// Its end touches memory that faults, to catch accesses by lanes that should be off.
    BeforeGuard,
    AfterGuard,
    Svm,
}

#[derive(Serialize, Deserialize)]
struct Buffer {
    name: String,
    layout: Layout,
    initial: Vec<u8>,
    /// Empty for a buffer that stays as it is.
    expected: Vec<Vec<u8>>,
    placement: Placement,
}

impl Layout {
    fn of(program: &Program, ty: Type) -> Self {
        let (lanes, stride) = program.layout(ty);
        Self { lanes, stride }
    }

    /// The bytes of the elements that hold this many lanes, and of one at least.
    fn bytes_for(&self, lanes: usize) -> usize {
        lanes.div_ceil(self.lanes.len()).max(1) * self.stride
    }

    /// The offset and type of each lane of an endless array.
    fn places(&self) -> impl Iterator<Item = (usize, Scalar)> {
        (0..).step_by(self.stride).flat_map(|start| self.lanes.iter().map(move |&(offset, ty)| (start + offset, ty)))
    }

    /// Overwrites the first lanes of `bytes`.
    fn encode(&self, mut bytes: Vec<u8>, lanes: impl Iterator<Item = u64>) -> Vec<u8> {
        lanes.zip(self.places()).for_each(|(bits, (offset, ty))| ty.store(bits, &mut bytes[offset..]));
        bytes
    }

    fn decode(&self, bytes: &[u8]) -> impl Iterator<Item = (Scalar, u64)> {
        self.places()
            .take_while(|&(offset, _)| offset < bytes.len())
            .map(|(offset, ty)| (ty, ty.load(&bytes[offset..])))
    }

    fn show(&self, bytes: &[u8], most_lanes: usize) -> String {
        self.decode(bytes).take(most_lanes).map(|(ty, bits)| ty.show(bits)).collect::<Vec<_>>().join(" ")
    }
}

impl Buffer {
    /// `aliases` are those that point into it, with their offsets and whether each is an SVM pointer.
    fn new(program: &Program, variable: usize, aliases: &[(usize, bool)], outcomes: &[Outcome]) -> Self {
        let layout = Layout::of(program, program.variables[variable].ty);
        let placement = match (program.seed as usize + variable) % 3 {
            _ if aliases.iter().any(|&(_, is_svm)| is_svm) => Placement::Svm,
            0 => Placement::AfterGuard,
            _ => Placement::BeforeGuard,
        };
        let accessed = outcomes.iter().map(|outcome| layout.bytes_for(outcome.lanes[variable].len()));
        let pointed_at = aliases.iter().map(|&(offset, _)| (offset + 1) * layout.stride);
        let mut bytes = accessed.chain(pointed_at).max().unwrap_or(0);
        bytes += if placement == Placement::BeforeGuard { 0 } else { 64 * layout.stride };
        while !bytes.is_multiple_of(ALIGNMENT) {
            bytes += layout.stride;
        }
        let lanes = layout.places().take(bytes / layout.stride * layout.lanes.len()).enumerate();
        let initial = layout.encode(vec![0; bytes], lanes.map(|(lane, (_, ty))| program.initial(variable, lane, ty)));
        let last = |outcome: &Outcome| layout.encode(initial.clone(), outcome.lanes[variable].iter().copied());
        let expected = match program.variables[variable].storage {
            Storage::Buffer { read_only: true, .. } => Vec::new(),
            _ => outcomes.iter().map(last).collect(),
        };
        Self { name: program.variables[variable].name.clone(), layout, initial, expected, placement }
    }
}

impl Case {
    pub(super) fn new(program: &Program) -> Result<Self, Undefined> {
        let rounds = if program.changed_launches == 0 { &[false][..] } else { &[false, true] };
        let outcomes = rounds.iter().map(|&is_changed| evaluate(program, is_changed)).collect::<Result<Vec<_>, _>>()?;
        let common = program.common_variables();
        let (mut buffers, mut args) = (Vec::<Buffer>::new(), Vec::new());
        for &index in &common {
            let variable = &program.variables[index];
            let layout = Layout::of(program, variable.ty);
            let reach = layout.bytes_for(outcomes.iter().map(|outcome| outcome.reach[index]).max().unwrap_or(0));
            let argument = match variable.storage {
                Storage::Argument(ref values) => {
                    let encode = |lanes: &Vec<u64>| layout.encode(vec![0; layout.stride], lanes.iter().copied());
                    let values = values[..rounds.len()].iter().map(encode).collect();
                    Argument::Value(layout, values)
                }
                Storage::Local { length, is_argument: true } => Argument::Local(length * layout.stride),
                Storage::Alias { original, offset, is_svm } => {
                    let name = &program.variables[original].name;
                    let buffer = buffers.iter().position(|buffer| buffer.name == *name).ok_or(Undefined::Malformed)?;
                    match offset * layout.stride {
                        start if is_svm => Argument::Pointer(buffer, start),
                        0 => Argument::Whole(buffer),
                        start => Argument::Part(buffer, start..reach.max(start + layout.stride)),
                    }
                }
                Storage::Buffer { .. } => {
                    let into_this = |&other: &usize| match program.variables[other].storage {
                        Storage::Alias { original, offset, is_svm } if original == index => Some((offset, is_svm)),
                        _ => None,
                    };
                    let aliases: Vec<_> = common.iter().filter_map(into_this).collect();
                    buffers.push(Buffer::new(program, index, &aliases, &outcomes));
                    // Beside an interior pointer it ends where its own accesses do, which may be before that pointer.
                    match aliases.iter().any(|&(offset, _)| offset > 0) {
                        true => Argument::Part(buffers.len() - 1, 0..reach),
                        false => Argument::Whole(buffers.len() - 1),
                    }
                }
                _ => continue,
            };
            args.push((variable.name.clone(), argument));
        }
        Ok(Self {
            source: source(program),
            options: program.build_options().into(),
            spirv: None,
            range: program.range.clone(),
            changed_launches: program.changed_launches,
            buffers,
            args,
        })
    }

    /// Which of the two sets of arguments a launch has.
    fn round(&self, launch: usize) -> usize {
        usize::from(self.changed_launches >> launch & 1)
    }

    /// The launch, as a comment to go with the source.
    pub fn launch_text(&self) -> String {
        let Range { global, local, offset } = &self.range;
        let mut text =
            format!("// global {global:?}, local {local:?}, offset {offset:?}, options {:?}\n", self.options);
        if self.changed_launches != 0 {
            let changed: Vec<_> = (1..=LAUNCHES).filter(|launch| self.round(launch - 1) == 1).collect();
            let _ = writeln!(text, "// launches {changed:?} have the second values");
        }
        for Buffer { name, layout, initial, placement, .. } in &self.buffers {
            let (length, place) =
                (initial.len() / layout.stride, if *placement == Placement::Svm { " in SVM" } else { "" });
            let _ = writeln!(text, "// {name}[{length}]{place} = {} ...", layout.show(initial, 8));
        }
        for (name, argument) in &self.args {
            let of = |buffer: &usize| &self.buffers[*buffer].name;
            let _ = match argument {
                Argument::Value(layout, values) => {
                    let shown: Vec<_> = values.iter().map(|bytes| layout.show(bytes, usize::MAX)).collect();
                    writeln!(text, "// {name} = {}", shown.join(", or "))
                }
                Argument::Local(bytes) => writeln!(text, "// {name}: {bytes} bytes of local memory"),
                Argument::Whole(buffer) if of(buffer) == name => Ok(()),
                Argument::Whole(buffer) => writeln!(text, "// {name} = {}", of(buffer)),
                Argument::Part(buffer, bytes) => {
                    writeln!(text, "// {name}: a sub-buffer, bytes {bytes:?} of {}", of(buffer))
                }
                Argument::Pointer(buffer, bytes) => {
                    writeln!(text, "// {name}: a pointer {bytes} bytes into {}", of(buffer))
                }
            };
        }
        text
    }
}
