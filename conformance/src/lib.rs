//! A conformance harness for any OpenCL platform: a client, tests of its own, and runners for outside suites.

pub mod client;
pub mod kernels;
pub mod number;
pub mod process;
mod rule;
pub mod runner;
pub mod stress;
pub mod subset;
pub mod support;
