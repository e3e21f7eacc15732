//! Answers [the `oxcl` command's requests](oxcl_records::service).

use std::ffi::{OsStr, c_void};

use oxcl_backend_cpu::Emit;
use oxcl_backend_profile::Profile;
use oxcl_frontend::backend::{BuildError, Device, Source};
use oxcl_records::service::{self, Build, Built, Receive, Request, decode, encode};

const _: service::Serve = oxclServe;

#[unsafe(no_mangle)]
unsafe extern "C" fn oxclServe(request: *const u8, bytes: usize, receive: Receive, receiver: *mut c_void) {
    // SAFETY: the command passes a slice.
    let request = unsafe { std::slice::from_raw_parts(request, bytes) };
    let outcome = std::panic::catch_unwind(|| decode(request).and_then(answer));
    let answer = encode(&outcome.unwrap_or_else(|_| Err("internal error".into())));
    // SAFETY: the command passes a receiver for this function.
    unsafe { receive(receiver, answer.as_ptr(), answer.len()) };
}

fn open(choice: &OsStr) -> Result<Profile, String> {
    Profile::open(choice, oxcl_backend_cpu::device())
}

fn answer(request: Request) -> Result<Vec<u8>, String> {
    Ok(match request {
        Request::ListDevices => encode(&oxcl_backend_profile::built_in()),
        Request::OpenDevice(choice) => encode(&service::Device {
            shortfalls: open(&choice)?.shortfalls,
            variable: oxcl_backend_profile::absolute(&choice).map_err(|error| error.to_string())?,
        }),
        Request::Build(request) => encode(&build(&request)?),
    })
}

fn build(request: &Build) -> Result<Built, String> {
    let Build { content, options, .. } = request;
    let source = if request.is_spirv { Source::Il { module: content, constants: &[] } } else { Source::Text(content) };
    let profile = request.device.as_deref().map(open).transpose()?;
    let device = profile.as_ref().map_or(oxcl_backend_cpu::device(), |profile| profile as &dyn Device);
    let built = match device.compiler().build(source, options) {
        Ok(built) => built,
        Err(BuildError::InvalidOptions(log) | BuildError::Failed(log)) => return Ok(Built { log, kernels: None }),
    };
    let (program, wanted) = (oxcl_backend_profile::wrapped_program(&built.program), request.kernel.as_deref());
    let kernels = match wanted.filter(|name| program.find_kernel(name).is_none()) {
        Some(name) => {
            let names: Vec<_> = program.kernels().iter().map(|kernel| kernel.name.as_str()).collect();
            Err(format!("there is no kernel '{name}'; the program has {names:?}"))
        }
        None => {
            oxcl_backend_cpu::describe(&**program, wanted, if request.wants_assembly { Emit::Asm } else { Emit::Ir })
        }
    };
    Ok(Built { log: built.log, kernels: Some(kernels) })
}
