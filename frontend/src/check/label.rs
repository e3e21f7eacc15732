//! How a report on the host's code names a command.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use opencl_sys::*;

use super::{Finding, plain};

pub(crate) struct Label {
    pub command_type: cl_command_type,
    kernel: Option<String>,
    /// Counts the process's commands.
    number: u64,
    test: Option<String>,
}

impl Label {
    pub fn new(command_type: cl_command_type, kernel: Option<&str>) -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let test = super::enabled().then(super::current_test).flatten();
        Self { command_type, kernel: kernel.map(str::to_owned), number: LAST.fetch_add(1, Relaxed) + 1, test }
    }

    fn call(&self) -> &'static str {
        match self.command_type {
            CL_COMMAND_NDRANGE_KERNEL => "clEnqueueNDRangeKernel",
            CL_COMMAND_TASK => "clEnqueueTask",
            CL_COMMAND_NATIVE_KERNEL => "clEnqueueNativeKernel",
            CL_COMMAND_READ_BUFFER => "clEnqueueReadBuffer",
            CL_COMMAND_WRITE_BUFFER => "clEnqueueWriteBuffer",
            CL_COMMAND_COPY_BUFFER => "clEnqueueCopyBuffer",
            CL_COMMAND_FILL_BUFFER => "clEnqueueFillBuffer",
            CL_COMMAND_MAP_BUFFER => "clEnqueueMapBuffer",
            CL_COMMAND_READ_BUFFER_RECT => "clEnqueueReadBufferRect",
            CL_COMMAND_WRITE_BUFFER_RECT => "clEnqueueWriteBufferRect",
            CL_COMMAND_COPY_BUFFER_RECT => "clEnqueueCopyBufferRect",
            CL_COMMAND_READ_IMAGE => "clEnqueueReadImage",
            CL_COMMAND_WRITE_IMAGE => "clEnqueueWriteImage",
            CL_COMMAND_COPY_IMAGE => "clEnqueueCopyImage",
            CL_COMMAND_FILL_IMAGE => "clEnqueueFillImage",
            CL_COMMAND_MAP_IMAGE => "clEnqueueMapImage",
            CL_COMMAND_COPY_IMAGE_TO_BUFFER => "clEnqueueCopyImageToBuffer",
            CL_COMMAND_COPY_BUFFER_TO_IMAGE => "clEnqueueCopyBufferToImage",
            CL_COMMAND_UNMAP_MEM_OBJECT => "clEnqueueUnmapMemObject",
            CL_COMMAND_SVM_MEMCPY => "clEnqueueSVMMemcpy",
            CL_COMMAND_SVM_MEMFILL => "clEnqueueSVMMemFill",
            CL_COMMAND_SVM_MAP => "clEnqueueSVMMap",
            CL_COMMAND_SVM_UNMAP => "clEnqueueSVMUnmap",
            CL_COMMAND_SVM_FREE => "clEnqueueSVMFree",
            CL_COMMAND_MEMCPY_INTEL => "clEnqueueMemcpyINTEL",
            CL_COMMAND_MEMFILL_INTEL => "clEnqueueMemFillINTEL",
            CL_COMMAND_COMMAND_BUFFER_KHR => "clEnqueueCommandBufferKHR",
            _ => "clEnqueueMarker",
        }
    }

    fn subject(&self) -> &str {
        self.kernel.as_deref().unwrap_or(self.call())
    }

    pub fn runs_kernels(&self) -> bool {
        self.kernel.is_some() || self.command_type == CL_COMMAND_COMMAND_BUFFER_KHR
    }

    pub fn is_map(&self) -> bool {
        matches!(self.command_type, CL_COMMAND_MAP_BUFFER | CL_COMMAND_MAP_IMAGE | CL_COMMAND_SVM_MAP)
    }

    pub fn is_unmap(&self) -> bool {
        matches!(self.command_type, CL_COMMAND_UNMAP_MEM_OBJECT | CL_COMMAND_SVM_UNMAP)
    }

    pub fn is_read(&self) -> bool {
        matches!(self.command_type, CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE)
    }

    /// Makes the findings from now on those of the test that enqueued this command.
    pub fn claim_findings(&self) {
        super::attribute_to(self.test.clone());
    }

    /// Reports a fault of this command, if checking is on. Those of one kind between commands of the same names are one.
    #[cold]
    pub fn report(&self, title: &str, other: Option<&Label>, details: fmt::Arguments) {
        if !super::enabled() {
            return;
        }
        self.claim_findings();
        let name = self.kernel.as_ref().map_or(self.call().into(), |kernel| format!("kernel '{}'", plain(kernel)));
        super::publish((title, self.subject(), other.map(Label::subject)), || Finding {
            title: title.into(),
            subject: self.subject().into(),
            place: None,
            headline: format!("{title} at {name}"),
            details: format!("  {details}").replace('\n', "\n  "),
        });
    }
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kernel = self.kernel.as_ref().map_or(String::new(), |kernel| format!(" of '{}'", plain(kernel)));
        write!(formatter, "command {} ({}{kernel})", self.number, self.call())
    }
}
