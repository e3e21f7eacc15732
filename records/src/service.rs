//! What the `oxcl` command asks of the driver beyond the OpenCL API, so that it needs no compiler of its own.
//!
//! Both come from one build, so the encoding, `postcard`, may change freely.

use std::ffi::{OsString, c_void};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The name of the driver's [`Serve`].
pub const SYMBOL: &str = "oxclServe";

/// Reads an encoded [`Request`], and gives the encoded answer to `receive`.
pub type Serve = unsafe extern "C" fn(request: *const u8, bytes: usize, receive: Receive, receiver: *mut c_void);
pub type Receive = unsafe extern "C" fn(receiver: *mut c_void, answer: *const u8, bytes: usize);

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gives `Vec<[String; 3]>`: the name of each built-in profile, that of its device, and its source.
    ListDevices,
    /// Gives [`Device`].
    OpenDevice(OsString),
    /// Gives [`Built`].
    Build(Build),
}

#[derive(Serialize, Deserialize)]
pub struct Device {
    /// For `OXCL_DEVICE` in a process in any folder.
    pub variable: OsString,
    /// What the real device has and its stand-in lacks.
    pub shortfalls: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Build {
    pub content: Vec<u8>,
    pub is_spirv: bool,
    pub options: String,
    pub device: Option<OsString>,
    pub kernel: Option<String>,
    pub wants_assembly: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Built {
    pub log: String,
    /// `None` if the build has failed. Else each kernel's path, with its code on the following lines.
    pub kernels: Option<Result<Vec<String>, String>>,
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("these types have only sequences of known length")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|error| format!("the command and the driver are of different builds: {error}"))
}

/// # Safety
/// `serve` must be a driver's function of the name [`SYMBOL`].
pub unsafe fn ask<T: DeserializeOwned>(serve: Serve, request: &Request) -> Result<T, String> {
    unsafe extern "C" fn receive(receiver: *mut c_void, answer: *const u8, bytes: usize) {
        // SAFETY: the receiver is the vector below, and the driver passes a slice.
        unsafe { (*receiver.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(answer, bytes)) };
    }
    let (request, mut answer) = (encode(request), Vec::<u8>::new());
    // SAFETY: as the caller promises.
    unsafe { serve(request.as_ptr(), request.len(), receive, (&raw mut answer).cast()) };
    decode::<Result<Vec<u8>, String>>(&answer)?.and_then(|answer| decode(&answer))
}
