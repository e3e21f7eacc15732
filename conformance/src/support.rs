//! What a device has, and the error of a test that needs more.

use anyhow::{Context, Result};
use opencl_sys::{CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_MEM_BASE_ADDR_ALIGN, CL_DEVICE_VERSION, CL_PLATFORM_NAME};

use crate::client::{Info, Session};

/// The exit status of a test that needs something which the device lacks.
pub const SKIPPED: u8 = 77;

#[derive(Debug, thiserror::Error)]
#[error("the device has no {0}")]
pub struct Unsupported(String);

pub fn require(present: bool, feature: &str) -> Result<()> {
    if present { Ok(()) } else { Err(Unsupported(feature.into()).into()) }
}

pub fn require_extension(session: &Session, name: &str) -> Result<()> {
    require(session.device.has_extension(name)?, name)
}

pub fn require_version(session: &Session, least: [u32; 2]) -> Result<()> {
    require(version(session)? >= least, &format!("OpenCL {}.{}", least[0], least[1]))
}

pub fn require_groups_of(session: &Session, items: usize) -> Result<()> {
    require(session.device.info::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)? >= items, &format!("work-groups of {items}"))
}

/// The device's major and minor version of OpenCL.
pub fn version(session: &Session) -> Result<[u32; 2]> {
    let text = session.device.info_text(CL_DEVICE_VERSION)?;
    let parse = || {
        let (major, minor) = text.split(' ').nth(1)?.split_once('.')?;
        Some([major.parse().ok()?, minor.parse().ok()?])
    };
    parse().with_context(|| format!("malformed version {text:?}"))
}

/// The bytes that a sub-buffer's origin must be a multiple of.
pub fn alignment(session: &Session) -> Result<usize> {
    Ok(session.device.info::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8)
}

/// Whether a query of OpenCL 3.0 says yes. An older device refuses the query.
pub fn reports(session: &Session, query: u32) -> bool {
    matches!(session.device.info::<u32>(query), Ok(1))
}

/// Only OxCL is held to what it promises beyond the specification.
pub fn is_oxcl(session: &Session) -> Result<bool> {
    Ok(session.platform.info_text(CL_PLATFORM_NAME)? == "OxCL")
}
