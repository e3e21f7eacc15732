//! The OpenCL object model, its validation and the backend traits.

pub mod backend;
