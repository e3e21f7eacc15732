//! A prologue's description for Windows's unwinder, in the format `UNWIND_INFO`.

use regalloc2::PReg;

use super::machine::CALLEE_SAVED;

/// The format cannot describe a stack pointer that has been aligned, so a register, `rbp`, must keep the one before.
pub const FRAME_POINTER: Option<PReg> = if cfg!(windows) { Some(CALLEE_SAVED[1]) } else { None };

const VERSION: u8 = 1;
const PUSH_NONVOL: u8 = 0;
const SET_FPREG: u8 = 3;

#[derive(Default)]
pub struct UnwindInfo {
    /// Where each instruction ends, and what it does.
    codes: Vec<[u8; 2]>,
    frame_pointer: u8,
}

impl UnwindInfo {
    pub fn pushed(&mut self, register: PReg, end: usize) {
        self.codes.push([end as u8, PUSH_NONVOL | (register.hw_enc() as u8) << 4]);
    }

    /// It ends the prologue: whatever then moves the stack pointer need not be described.
    pub fn set_frame_pointer(&mut self, register: PReg, end: usize) {
        self.codes.push([end as u8, SET_FPREG]);
        self.frame_pointer = register.hw_enc() as u8;
    }

    pub fn encode(&self) -> Vec<u8> {
        let prologue_bytes = self.codes.last().map_or(0, |&[end, _]| end);
        let header = [VERSION, prologue_bytes, self.codes.len() as u8, self.frame_pointer];
        header.into_iter().chain(self.codes.iter().rev().flatten().copied()).collect()
    }
}
