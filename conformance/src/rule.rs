//! What a check demands, and where that is written.

use std::fmt::{Display, Formatter, Result};

/// A section of one of Khronos's unified specifications, by its title.
#[derive(Clone, Copy)]
pub enum Source {
    Api(&'static str),
    C(&'static str),
    /// No specification demands it.
    Oxcl,
}

pub struct Rule {
    source: Source,
    words: String,
}

impl Source {
    pub fn says(self, words: impl Into<String>) -> Rule {
        Rule { source: self, words: words.into() }
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.source {
            Source::Api(section) => write!(f, "Rule: OpenCL API, \"{section}\": {}", self.words),
            Source::C(section) => write!(f, "Rule: OpenCL C, \"{section}\": {}", self.words),
            Source::Oxcl => write!(f, "Promise of OxCL: {}", self.words),
        }
    }
}

pub const OXCL: Source = Source::Oxcl;

pub const PLATFORMS: Source = Source::Api("Querying Platform Info");
pub const DEVICES: Source = Source::Api("Querying Devices");
pub const PARTITIONS: Source = Source::Api("Partitioning a Device");
pub const CONTEXTS: Source = Source::Api("Contexts");
pub const QUEUES: Source = Source::Api("Command-Queues");
pub const BUFFERS: Source = Source::Api("Creating Buffer Objects");
pub const TRANSFERS: Source = Source::Api("Reading, Writing and Copying Buffer Objects");
pub const FILLS: Source = Source::Api("Filling Buffer Objects");
pub const MAPS: Source = Source::Api("Mapping Buffer Objects");
pub const IMAGES: Source = Source::Api("Creating Image Objects");
pub const IMAGE_TRANSFERS: Source = Source::Api("Reading, Writing and Copying Image Objects");
pub const REQUIRED_FORMATS: Source = Source::Api("Minimum List of Supported Image Formats");
pub const RELEASING_MEMORY: Source = Source::Api("Retaining and Releasing Memory Objects");
pub const SAMPLERS: Source = Source::Api("Creating Sampler Objects");
pub const PROGRAMS: Source = Source::Api("Creating Program Objects");
pub const BUILDING: Source = Source::Api("Building Program Executables");
pub const LINKING: Source = Source::Api("Separate Compilation and Linking of Programs");
pub const OPTIONS: Source = Source::Api("Compiler Options");
pub const KERNELS: Source = Source::Api("Creating Kernel Objects");
pub const ARGUMENTS: Source = Source::Api("Setting Kernel Arguments");
pub const KERNEL_QUERIES: Source = Source::Api("Kernel Object Queries");
pub const LAUNCHES: Source = Source::Api("Executing Kernels");
pub const EVENTS: Source = Source::Api("Event Objects");
pub const MARKERS: Source = Source::Api("Markers, Barriers and Waiting for Events");
pub const PROFILING: Source = Source::Api("Profiling Operations on Memory Objects and Kernels");
pub const THREADS: Source = Source::Api("Multiple Host Threads");

pub const LANGUAGE: Source = Source::C("The OpenCL C Programming Language");
pub const DATA_TYPES: Source = Source::C("Supported Data Types");
pub const ATTRIBUTES: Source = Source::C("Specifying Attributes of Types");
pub const CONVERSIONS: Source = Source::C("Explicit Conversions");
pub const SATURATION: Source = Source::C("Out-of-Range Behavior and Saturated Conversions");
pub const OPERATORS: Source = Source::C("Operators");
pub const ARITHMETIC: Source = Source::C("Arithmetic Operators");
pub const ADDRESS_SPACES: Source = Source::C("Address Space Qualifiers");
pub const RESTRICTIONS: Source = Source::C("Restrictions");
pub const PREPROCESSOR: Source = Source::C("Preprocessor Directives and Macros");
pub const BUILT_INS: Source = Source::C("Built-in Functions");
pub const WORK_ITEMS: Source = Source::C("Work-Item Functions");
pub const INTEGERS: Source = Source::C("Integer Functions");
pub const RELATIONS: Source = Source::C("Relational Functions");
pub const BARRIERS: Source = Source::C("Synchronization Functions");
pub const ACCURACY: Source = Source::C("Relative Error as ULPs");
pub const ADDRESSING: Source = Source::C("Addressing and Filter Modes");
pub const CHANNELS: Source = Source::C(
    "Mapping Image Channels to Color Values Returned by read_image and Color Values Passed to write_image to Image Channels",
);
pub const PIXELS: Source = Source::C("Conversion Rules");
