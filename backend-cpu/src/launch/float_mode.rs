//! Kernels round to nearest, keep denormals and never trap, whatever the client has set for its thread.

use std::arch::asm;

/// Sets the kernels' mode, and puts the thread's own back when dropped.
pub(crate) struct KernelFloatMode(u32);

impl KernelFloatMode {
    pub fn enter() -> Self {
        let saved = control_word();
        if saved & !STATUS != DEFAULT {
            set_control_word(DEFAULT);
        }
        Self(saved)
    }
}

impl Drop for KernelFloatMode {
    fn drop(&mut self) {
        if control_word() != self.0 {
            set_control_word(self.0);
        }
    }
}

cfg_select! {
    target_arch = "x86_64" => {
        const DEFAULT: u32 = 0x1f80;
        const STATUS: u32 = 0x3f;

        fn control_word() -> u32 {
            let mut word = 0;
            // SAFETY: it writes only `word`.
            unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
            word
        }

        fn set_control_word(word: u32) {
            // SAFETY: the word is the default that Rust assumes, or the one that the thread came with.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack, readonly)) };
        }
    }
    target_arch = "aarch64" => {
        const DEFAULT: u32 = 0;
        const STATUS: u32 = 0;

        fn control_word() -> u32 {
            let word: u64;
            // SAFETY: it only reads a register.
            unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nomem, nostack, preserves_flags)) };
            word as u32
        }

        fn set_control_word(word: u32) {
            // SAFETY: the word is the default that Rust assumes, or the one that the thread came with.
            unsafe { asm!("msr fpcr, {}", in(reg) u64::from(word), options(nomem, nostack)) };
        }
    }
}
