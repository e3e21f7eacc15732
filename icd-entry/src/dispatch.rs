//! The table through which the loader calls us, and the exports: two by which it finds the platform, and the
//! rest so that this library can stand in for a loader.

use std::ffi::c_char;
use std::mem::transmute;

use opencl_sys::cl_icd::cl_icd_dispatch;
use oxcl_frontend::command_buffer::CommandBufferData;
use oxcl_frontend::context::ContextData;
use oxcl_frontend::event::EventData;
use oxcl_frontend::kernel::KernelData;
use oxcl_frontend::mem::MemData;
use oxcl_frontend::program::ProgramData;
use oxcl_frontend::queue::QueueData;
use oxcl_frontend::sampler::SamplerData;

use crate::abi::In;
use crate::call::{clRelease, clRetain};
use crate::{command_buffer::*, svm::*, unsupported::*, usm::*};
use crate::{context::*, enqueue::*, event::*, kernel::*, mem::*, platform::*, program::*, queue::*, sampler::*};

#[cfg(target_arch = "x86_64")]
macro_rules! jump {
    ($target:path) => { std::arch::naked_asm!("jmp {}", sym $target) };
}

#[cfg(target_arch = "aarch64")]
macro_rules! jump {
    ($target:path) => { std::arch::naked_asm!("b {}", sym $target) };
}

/// Exports a function under a name. The export is only a jump, so the table never holds an exported function.
macro_rules! export {
    ($name:ident = $function:path) => {
        const _: () = {
            #[unsafe(naked)]
            #[unsafe(export_name = stringify!($name))]
            extern "C" fn exported() {
                jump!($function)
            }
        };
    };
}

/// Fills the table, which does not compile with a slot left out, and exports each slot's name.
macro_rules! entry_points {
    (named { $($name:ident)* } shared { $($function:path => $($slot:ident)*;)* }) => {
        entry_points! { $($name = $name,)* $($($slot = $function,)*)* }
    };
    ($($slot:ident = $function:path,)*) => {
        static TABLE: cl_icd_dispatch = cl_icd_dispatch {
            // SAFETY: each function has its slot's C signature, with transparent wrappers or `usize` for the pointers.
            $($slot: unsafe { transmute::<*const (), Option<_>>($function as *const ()) },)*
        };
        $(export!($slot = $function);)*
    };
}

export!(clIcdGetPlatformIDsKHR = clIcdGetPlatformIDsKHR);

entry_points! {
    named {
        clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateContextFromType
        clGetContextInfo clCreateCommandQueue clGetCommandQueueInfo clSetCommandQueueProperty clCreateBuffer
        clCreateImage2D clCreateImage3D clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler
        clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary clBuildProgram clUnloadCompiler
        clGetProgramInfo clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clSetKernelArg clGetKernelInfo
        clGetKernelWorkGroupInfo clWaitForEvents clGetEventInfo clGetEventProfilingInfo clFlush clFinish
        clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage
        clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer clEnqueueMapImage
        clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clEnqueueMarker
        clEnqueueWaitForEvents clEnqueueBarrier clGetExtensionFunctionAddress clSetEventCallback clCreateSubBuffer
        clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus clEnqueueReadBufferRect
        clEnqueueWriteBufferRect clEnqueueCopyBufferRect clCreateSubDevices clRetainDevice clReleaseDevice
        clCreateImage clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler
        clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects
        clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList clGetExtensionFunctionAddressForPlatform
        clCreateCommandQueueWithProperties clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree
        clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties
        clSetKernelArgSVMPointer clSetKernelExecInfo clCloneKernel clCreateProgramWithIL clEnqueueSVMMigrateMem
        clGetDeviceAndHostTimer clGetHostTimer clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue
        clSetProgramReleaseCallback clSetProgramSpecializationConstant clCreateBufferWithProperties
        clCreateImageWithProperties clSetContextDestructorCallback
        clGetKernelSuggestedLocalWorkSize
    }
    shared {
        clRetain::<ContextData> => clRetainContext;
        clRelease::<ContextData> => clReleaseContext;
        clRetain::<QueueData> => clRetainCommandQueue;
        clRelease::<QueueData> => clReleaseCommandQueue;
        clRetain::<MemData> => clRetainMemObject;
        clRelease::<MemData> => clReleaseMemObject;
        clRetain::<SamplerData> => clRetainSampler;
        clRelease::<SamplerData> => clReleaseSampler;
        clRetain::<ProgramData> => clRetainProgram;
        clRelease::<ProgramData> => clReleaseProgram;
        clRetain::<KernelData> => clRetainKernel;
        clRelease::<KernelData> => clReleaseKernel;
        clRetain::<EventData> => clRetainEvent;
        clRelease::<EventData> => clReleaseEvent;
        clGetKernelSubGroupInfo => clGetKernelSubGroupInfoKHR;
        create_after_2 => clCreateEventFromGLsyncKHR;
        create_after_3 => clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromD3D10BufferKHR
        clCreateFromD3D11BufferKHR clCreateEventFromEGLSyncKHR;
        create_after_4 => clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR clCreateFromD3D11Texture2DKHR
        clCreateFromD3D11Texture3DKHR;
        create_after_5 => clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromDX9MediaSurfaceKHR clCreateFromEGLImageKHR;
        extension_call => clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
        clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR clEnqueueAcquireD3D10ObjectsKHR
        clEnqueueReleaseD3D10ObjectsKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
        clGetDeviceIDsFromD3D11KHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
        clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR
        clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR;
    }
}

pub fn table_address() -> usize {
    std::ptr::from_ref(&TABLE).expose_provenance()
}

/// The address of the function that `name` stands for: one of the first list, or one of the second under another name.
macro_rules! by_name {
    ($name:expr; $($own:ident)*; $($function:expr => $($alias:ident)*;)*) => {
        match $name {
            $(stringify!($own) => $own as *const (),)*
            $($(stringify!($alias))|* => $function as *const (),)*
            _ => std::ptr::null(),
        }
    };
}

pub extern "C" fn clGetExtensionFunctionAddress(name: In<c_char>) -> usize {
    let function = by_name! {
        &*name.text();
        clIcdGetPlatformIDsKHR clGetPlatformInfo
        clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL clMemBlockingFreeINTEL
        clGetMemAllocInfoINTEL clEnqueueMemcpyINTEL clEnqueueMemFillINTEL clEnqueueMemsetINTEL clEnqueueMigrateMemINTEL
        clEnqueueMemAdviseINTEL
        clCreateCommandBufferKHR clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR
        clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR clCommandCopyBufferToImageKHR
        clCommandCopyImageKHR clCommandCopyImageToBufferKHR clCommandFillBufferKHR clCommandFillImageKHR
        clCommandSVMMemcpyKHR clCommandSVMMemFillKHR clCommandNDRangeKernelKHR clUpdateMutableCommandsKHR
        clGetMutableCommandInfoKHR clSetKernelArgDevicePointerEXT;
        clRetain::<CommandBufferData> => clRetainCommandBufferKHR;
        clRelease::<CommandBufferData> => clReleaseCommandBufferKHR;
        clCreateCommandQueueWithProperties => clCreateCommandQueueWithPropertiesKHR;
        clCreateProgramWithIL => clCreateProgramWithILKHR;
        clGetKernelSubGroupInfo => clGetKernelSubGroupInfoKHR;
        clGetKernelSuggestedLocalWorkSize => clGetKernelSuggestedLocalWorkSizeKHR;
        clSetKernelArgSVMPointer => clSetKernelArgMemPointerINTEL;
    };
    function.expose_provenance()
}
