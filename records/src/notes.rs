//! What a profile needs to know of the machine code in each process.

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    Code(Code),
    /// Launches of a kernel have begun to run the code at this address.
    Used {
        process: u32,
        address: u64,
        kernel: String,
        path: String,
    },
}

/// It keeps its address for as long as its process lives.
#[derive(Debug, Serialize, Deserialize)]
pub struct Code {
    pub process: u32,
    pub address: u64,
    pub bytes: u32,
    /// Where the code for a line starts, in order, with an index into `lines`.
    pub starts: Vec<(u32, usize)>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub number: u32,
    pub text: String,
}

impl Note {
    /// To be appended in one write.
    pub fn bytes(&self) -> Vec<u8> {
        postcard::to_stdvec_cobs(self).unwrap_or_default()
    }

    /// Skips any that were cut short.
    pub fn read_all(file: &mut [u8]) -> Vec<Self> {
        file.split_mut(|&byte| byte == 0).filter_map(|frame| postcard::from_bytes_cobs(frame).ok()).collect()
    }
}

impl Code {
    pub fn line_at(&self, address: u64) -> Option<&Line> {
        let after = self.starts.partition_point(|&(start, _)| self.address + u64::from(start) <= address);
        self.lines.get(self.starts.get(after.checked_sub(1)?)?.1)
    }
}
