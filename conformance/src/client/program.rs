//! Programs, kernels and their arguments.

use std::ffi::{CString, c_void};
use std::ptr::{from_ref, null, null_mut};

use bytemuck::Pod;
use opencl_sys::{CL_DEVICE_NUMERIC_VERSION, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES};

use super::api::{Table, status};
use super::object::{facet, handles, pointer};
use super::{Context, Device, Info, Kernel, Memory, Object, Program, Queue, Result, Sampler, Session};

fn c_text(text: &str) -> CString {
    CString::new(text).expect("names and options hold no NUL")
}

impl Context {
    pub fn program(&self, source: &str) -> Result<Program> {
        // A length of zero would mean "up to the NUL", so there is one.
        let text = [source, "\0"].concat();
        // SAFETY: the lists have one entry each.
        unsafe {
            create!(
                Program,
                clCreateProgramWithSource(self.raw(), 1, [text.as_ptr().cast()].as_mut_ptr(), &source.len())
            )
        }
    }

    pub fn program_from_binary(&self, device: &Device, binary: &[u8]) -> Result<Program> {
        let mut binaries = [binary.as_ptr()];
        // SAFETY: the lists have one entry each.
        unsafe {
            create!(
                Program,
                clCreateProgramWithBinary(
                    self.raw(),
                    1,
                    &device.raw(),
                    &binary.len(),
                    binaries.as_mut_ptr(),
                    null_mut()
                )
            )
        }
    }

    pub fn link(&self, programs: &[&Program], options: &str) -> Result<Program> {
        let (programs, options) = (handles(programs), c_text(options));
        let (count, list) = (programs.len() as u32, pointer(&programs));
        // SAFETY: the count is the list's length.
        unsafe {
            create!(Program, clLinkProgram(self.raw(), 0, null(), options.as_ptr(), count, list, None, null_mut()))
        }
    }
}

impl Session {
    /// `constants` are the ids and values of specialisation constants. The device must be of OpenCL 3.0 or later.
    pub fn program_from_il(&self, module: &[u8], constants: &[(u32, &[u8])]) -> Result<Program> {
        assert!(self.device.info::<u32>(CL_DEVICE_NUMERIC_VERSION)? >> 22 >= 3);
        // SAFETY: an object begins with its table, which has these entries at that version. Each size is its slice's.
        unsafe {
            let (table, mut code) = (&**self.context.raw().cast::<*const Table>(), 0);
            let (create, specialise) =
                table.clCreateProgramWithIL.zip(table.clSetProgramSpecializationConstant).unwrap();
            let program = create(self.context.raw(), module.as_ptr().cast(), module.len(), &mut code);
            let program = status("clCreateProgramWithIL", code).map(|()| Program(program as usize))?;
            for &(id, value) in constants {
                let code = specialise(program.raw(), id, value.len(), value.as_ptr().cast());
                status("clSetProgramSpecializationConstant", code)?;
            }
            Ok(program)
        }
    }
}

impl Program {
    pub fn build(&self, options: &str) -> Result<()> {
        // SAFETY: the options outlive the call.
        unsafe { call!(clBuildProgram(self.raw(), 0, null(), c_text(options).as_ptr(), None, null_mut())) }
    }

    pub fn compile(&self, options: &str, headers: &[(&str, &Program)]) -> Result<()> {
        let names: Vec<_> = headers.iter().map(|(name, _)| c_text(name)).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let headers: Vec<_> = headers.iter().map(|(_, header)| header.raw()).collect();
        let (options, count) = (c_text(options), headers.len() as u32);
        let (headers, names) = (pointer(&headers), pointer(&names).cast_mut());
        // SAFETY: the count is both lists' length, and all of them outlive the call.
        unsafe {
            call!(clCompileProgram(self.raw(), 0, null(), options.as_ptr(), count, headers, names, None, null_mut()))
        }
    }

    pub fn build_info(&self, device: &Device) -> impl Info {
        // SAFETY: the handles are alive, and the size is the value's.
        facet(|name, size, value, written| unsafe {
            call!(clGetProgramBuildInfo(self.raw(), device.raw(), name, size, value, written))
        })
    }

    /// The binary of a program that has one device.
    pub fn binary(&self) -> Result<Vec<u8>> {
        let mut binary = vec![0; self.info(CL_PROGRAM_BINARY_SIZES)?];
        self.info_into(CL_PROGRAM_BINARIES, &mut (binary.as_mut_ptr() as usize).to_ne_bytes()).map(|_| binary)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        // SAFETY: the name outlives the call.
        unsafe { create!(Kernel, clCreateKernel(self.raw(), c_text(name).as_ptr())) }
    }
}

/// What can be passed to a kernel.
pub trait Arg {
    /// The size and address that `clSetKernelArg` takes.
    fn parts(&self) -> (usize, *const c_void);
}

/// This many bytes of local memory.
pub struct Local(pub usize);

impl Arg for Local {
    fn parts(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

/// The numbers of one scalar, vector or struct.
impl<T: Pod> Arg for &[T] {
    fn parts(&self) -> (usize, *const c_void) {
        (size_of_val(*self), self.as_ptr().cast())
    }
}

macro_rules! plain_args {
    ($($ty:ty),*) => {$(
        impl Arg for $ty {
            fn parts(&self) -> (usize, *const c_void) {
                (size_of::<Self>(), from_ref(self).cast())
            }
        }
    )*};
}

plain_args!(i32, f32, Memory, Queue, Sampler);

impl Kernel {
    pub fn set_arg(&self, index: u32, arg: &dyn Arg) -> Result<()> {
        let (size, value) = arg.parts();
        // SAFETY: the size is the value's.
        unsafe { call!(clSetKernelArg(self.raw(), index, size, value)) }
    }

    pub fn arg_info(&self, index: u32) -> impl Info {
        // SAFETY: the handle is alive, and the size is the value's.
        facet(move |name, size, value, written| unsafe {
            call!(clGetKernelArgInfo(self.raw(), index, name, size, value, written))
        })
    }

    pub fn group_info(&self, device: &Device) -> impl Info {
        // SAFETY: the handles are alive, and the size is the value's.
        facet(|name, size, value, written| unsafe {
            call!(clGetKernelWorkGroupInfo(self.raw(), device.raw(), name, size, value, written))
        })
    }
}
