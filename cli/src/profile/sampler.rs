//! Finds where kernels spend their time, by stopping one of their threads for a moment and reading its address.
//!
//! The driver cannot do it, since it installs no signal handler.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use oxcl_records::board::Activity;

use crate::records::Records;
use crate::system::tracing;

pub const PERIOD: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Sampler {
    /// By kernel, the count for each process and address.
    pub samples: HashMap<String, HashMap<(u32, u64), u64>>,
    pub refusal: Option<io::Error>,
    turn: usize,
    /// By process and thread.
    is_ours: HashMap<(u32, u32), bool>,
}

impl Sampler {
    pub fn sample(&mut self, records: &Records, program: u32) {
        // In a namespace of its own, a process has an id that here may be a stranger's.
        let folder = records.folder.parent().unwrap_or(&records.folder);
        let shares_board = |&(process, thread): &(u32, u32)| tracing::has_mapped(process, thread, folder);
        let is_ours = |it: &Activity| *self.is_ours.entry((it.process, it.thread)).or_insert_with_key(shares_board);
        let mut active: Vec<_> = records.board.activities().filter(is_ours).collect();
        self.turn += 1;
        let Some(turn) = self.turn.checked_rem(active.len()) else { return };
        let (weight, Activity { process, thread, kernel }) = (active.len() as u64, active.swap_remove(turn));
        match tracing::address_of(thread, program) {
            Ok(address) => *self.samples.entry(kernel).or_default().entry((process, address)).or_default() += weight,
            Err(error) => {
                self.is_ours.insert((process, thread), false);
                self.refusal = Some(error).filter(|error| error.kind() != io::ErrorKind::NotFound);
            }
        }
    }
}
