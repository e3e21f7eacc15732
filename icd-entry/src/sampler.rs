//! Samplers.

use opencl_sys::*;
use oxcl_frontend::context::Context;
use oxcl_frontend::sampler::Sampler;

use crate::abi::{Handle, In, Out};
use crate::call::{create, query};

pub extern "C" fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    errcode: Out<cl_int>,
) -> Handle<Sampler> {
    create(errcode, || Sampler::new(context.get()?, normalized, addressing, filter))
}

pub extern "C" fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    errcode: Out<cl_int>,
) -> Handle<Sampler> {
    create(errcode, || Sampler::with_properties(context.get()?, properties.properties()))
}

pub extern "C" fn clGetSamplerInfo(
    sampler: Handle<Sampler>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || sampler.get()?.info(name))
}
