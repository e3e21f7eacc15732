//! Runs functions on every generator that the CPU supports, and on a reference built from `oxcl_ir::eval`.

mod arithmetic;
mod files;
mod harness;
mod memory;
mod programs;
mod reference;
