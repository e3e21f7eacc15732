//! Kernels round to nearest, keep denormals and never trap, whatever the client has set for its thread.

use std::arch::asm;

/// Sets the kernels' mode, and puts the thread's own back when dropped.
pub struct KernelFloatMode(Word);

impl KernelFloatMode {
    #[inline]
    pub fn enter() -> Self {
        Self::flushing(false)
    }

    /// With `to_zero`, denormal results become zero.
    #[inline]
    pub fn flushing(to_zero: bool) -> Self {
        let (saved, wanted) = (control_word(), if to_zero { DEFAULT | FLUSH_TO_ZERO } else { DEFAULT });
        if saved & !STATUS != wanted {
            set_control_word(wanted);
        }
        Self(saved)
    }
}

impl Drop for KernelFloatMode {
    #[inline]
    fn drop(&mut self) {
        if control_word() != self.0 {
            set_control_word(self.0);
        }
    }
}

cfg_select! {
    target_arch = "x86_64" => {
        type Word = u32;

        const DEFAULT: u32 = 0x1f80;
        const FLUSH_TO_ZERO: u32 = 1 << 15;
        const STATUS: u32 = 0x3f;

        #[inline]
        fn control_word() -> u32 {
            let mut word = 0;
            // SAFETY: it writes only `word`.
            unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
            word
        }

        fn set_control_word(word: u32) {
            // SAFETY: the word is the thread's own or masks every trap, and no Rust code under it needs denormals.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack, readonly)) };
        }
    }
    target_arch = "aarch64" => {
        /// FPCR, and above it FPSR.
        type Word = u64;

        const DEFAULT: u64 = 0;
        const FLUSH_TO_ZERO: u64 = 1 << 24;
        const STATUS: u64 = !0 << 32;

        #[inline]
        fn control_word() -> u64 {
            let (control, status): (u64, u64);
            // SAFETY: it only reads registers.
            unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack, preserves_flags)) };
            control | status << 32
        }

        fn set_control_word(word: u64) {
            // SAFETY: the word is the thread's own or masks every trap, and no Rust code under it needs denormals.
            unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) word & !STATUS, in(reg) word >> 32, options(nostack)) };
        }
    }
}

#[test]
fn a_thread_gets_its_mode_and_its_flags_back() {
    use std::hint::black_box;

    let (own, tiny) = (DEFAULT | FLUSH_TO_ZERO, f32::MIN_POSITIVE);
    set_control_word(own);
    let mode = KernelFloatMode::enter();
    let quotient = black_box(black_box(tiny) / 3.0);
    let inside = control_word();
    drop(mode);
    assert_eq!(control_word(), own);
    assert!(quotient.to_bits() != 0 && inside & STATUS != 0);
}
