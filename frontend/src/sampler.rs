//! Samplers.

use std::sync::Arc;

use opencl_sys::*;

use crate::backend::{self, Addressing, Filter};
use crate::context::Context;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::object::{Kind, Object};
use crate::{ensure, properties, require};

pub type Sampler = Object<SamplerData>;

pub struct SamplerData {
    pub(crate) context: Arc<Context>,
    pub(crate) value: backend::Sampler,
    properties: Vec<u64>,
}

impl Kind for SamplerData {
    const TAG: [u8; 4] = *b"oxSa";
    const INVALID: (cl_int, &str) = (CL_INVALID_SAMPLER, "sampler");
}

impl Sampler {
    pub fn new(context: &Context, normalized: cl_bool, addressing: cl_uint, filter: cl_uint) -> Result<Arc<Self>> {
        Self::with_settings(context, [normalized, addressing, filter], Vec::new())
    }

    pub fn with_properties(context: &Context, list: &[u64]) -> Result<Arc<Self>> {
        context.check_version(backend::Version(2, 0, 0))?;
        let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let values = properties::parse(list, names.map(u64::from), CL_INVALID_VALUE)?;
        let defaults = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
        let setting =
            |index: usize| values[index].map_or(defaults[index], |value| value.try_into().unwrap_or(u32::MAX));
        Self::with_settings(context, std::array::from_fn(setting), list.to_vec())
    }

    fn with_settings(context: &Context, settings: [cl_uint; 3], properties: Vec<u64>) -> Result<Arc<Self>> {
        let [normalized, addressing, filter] = settings;
        ensure!(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is not a cl_bool");
        let value = backend::Sampler {
            normalized_coordinates: normalized == CL_TRUE,
            addressing: require!(Addressing::from_repr(addressing), CL_INVALID_VALUE, "addressing_mode is not valid"),
            filter: require!(Filter::from_repr(filter), CL_INVALID_VALUE, "filter_mode is not valid"),
        };
        Ok(context.create(SamplerData { context: context.share(), value, properties }))
    }

    pub fn info(&self, name: cl_sampler_info) -> Result<Info> {
        match name {
            CL_SAMPLER_REFERENCE_COUNT => answer(self.reference_count()),
            CL_SAMPLER_CONTEXT => answer(&self.context),
            CL_SAMPLER_NORMALIZED_COORDS => answer(self.value.normalized_coordinates),
            CL_SAMPLER_ADDRESSING_MODE => answer(self.value.addressing as u32),
            CL_SAMPLER_FILTER_MODE => answer(self.value.filter as u32),
            CL_SAMPLER_PROPERTIES => answer(&self.properties),
            _ => Err(unknown_query(name)),
        }
    }
}
