//! What a seed stands for, and how the driver is given it.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use oxcl_backend_cpu::Emit;
use oxcl_frontend::backend::{BinaryKind, BuildError, Built, Compiler, Header, Program, Source};

use crate::corpus::{Corpus, pick};
use crate::{binary, module, text};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    C,
    Options,
    Spirv,
    Binary,
    Wgsl,
}

enum Content {
    Text(Vec<u8>),
    Spirv(Vec<u8>),
    Binary { bytes: Vec<u8>, must_be_refused: bool },
}

pub struct Input {
    content: Content,
    options: String,
    /// Whether to compile and link in two steps.
    is_split: bool,
    /// Whether an accepted program goes on through the optimiser and a code generator.
    makes_code: bool,
}

/// Without optimisation, Cranelift makes the code.
const C_OPTIONS: [&str; 6] = [
    "",
    "-cl-std=CL3.0",
    "-cl-std=CL3.0",
    "-cl-std=CL3.0 -cl-opt-disable",
    "-cl-std=CL2.0 -cl-kernel-arg-info",
    "-cl-std=CL3.0 -cl-fast-relaxed-math -cl-single-precision-constant",
];

const OPTION_SAMPLES: [&str; 5] = [
    "-D N=4 -DM(a,b)=a##b -U N -I \"some folder\" -cl-std=CL3.0",
    "-DTEXT=\"word\" -D\"TYPE=unsigned int\" -DQUOTED=\\\"a\\\" -Iinclude -w -Werror",
    "-cl-fast-relaxed-math -cl-mad-enable -cl-denorms-are-zero -cl-kernel-arg-info -g -O2 -x cl",
    "-create-library -enable-link-options -cl-no-signed-zeros",
    "-Dint=long -Dfloat=double -D \"F(...)=#__VA_ARGS__\" -Dget_global_id(d)=d -cl-opt-disable",
];

const HEADER: Header = Header { name: "header.h", text: b"#pragma once\n#define FROM_HEADER 1\ntypedef int Word;\n" };

pub fn compiler() -> &'static dyn Compiler {
    oxcl_backend_cpu::device().compiler()
}

impl Format {
    pub fn generate(self, corpus: &Corpus, seed: u64) -> Input {
        let random = &mut Rng::with_seed(seed);
        let mut options = pick(random, &C_OPTIONS).to_string();
        let content = match self {
            Self::C => Content::Text(text::mutate(random, &corpus.opencl_c, &text::OPENCL_C)),
            Self::Wgsl => {
                options += " -x wgsl";
                Content::Text(text::mutate(random, &corpus.wgsl, &text::WGSL))
            }
            Self::Options => {
                options = String::from_utf8_lossy(&text::mutate(random, &OPTION_SAMPLES, &text::OPTIONS)).into();
                Content::Text(pick(random, &corpus.opencl_c).clone())
            }
            Self::Spirv => Content::Spirv(module::mutate(random, &corpus.spirv)),
            Self::Binary => {
                let (whole, is_mended) = (binary::sample(random, corpus), random.u8(..4) > 0);
                let bytes = binary::mutate(random, &whole, is_mended);
                Content::Binary { must_be_refused: !is_mended && bytes != whole, bytes }
            }
        };
        let one_in = if matches!(self, Self::Options | Self::Binary) { 64 } else { 4 };
        Input { content, options, is_split: random.u8(..8) == 0, makes_code: random.u8(..one_in) == 0 }
    }
}

impl Input {
    /// Writes the input, and its options beside it.
    pub fn save(&self, stem: &Path) -> Result<()> {
        let (extension, bytes) = match &self.content {
            Content::Text(text) => ("txt", text),
            Content::Spirv(module) => ("spv", module),
            Content::Binary { bytes, .. } => ("bin", bytes),
        };
        fs::write(stem.with_extension(extension), bytes)?;
        Ok(fs::write(stem.with_extension("options"), &self.options)?)
    }

    /// Panics at a fault that the driver does not notice itself.
    pub fn is_accepted(&self) -> bool {
        let Some(program) = self.executable() else { return false };
        assert!(compiler().load(program.binary()).is_ok(), "the program's own binary is refused");
        if self.makes_code
            && let Err(reason) = oxcl_backend_cpu::describe(&*program, None, Emit::Asm)
        {
            assert!(reason.contains("once its calls are inlined"), "{reason}");
        }
        true
    }

    fn executable(&self) -> Option<Arc<dyn Program>> {
        let outcome = match &self.content {
            Content::Text(text) => self.build(Source::Text(text)),
            Content::Spirv(module) => {
                let constants = compiler().inspect_il(module).ok()?.into_iter().take(1);
                let constants: Vec<_> = constants.map(|(id, size)| (id, vec![3; size.min(8)])).collect();
                self.build(Source::Il { module, constants: &constants })
            }
            Content::Binary { bytes, must_be_refused } => {
                let loaded = compiler().load(bytes).ok()?;
                assert!(!must_be_refused, "a damaged binary is accepted");
                match loaded.kind() {
                    BinaryKind::Object | BinaryKind::Library if self.is_split => compiler().link(&[loaded], ""),
                    _ => compiler().build_loaded(&loaded, ""),
                }
            }
        };
        match outcome {
            Ok(built) => Some(built.program),
            Err(BuildError::InvalidOptions(log) | BuildError::Failed(log)) => {
                assert!(log.contains("error"), "a refusal gives no reason");
                None
            }
        }
    }

    fn build(&self, source: Source) -> Result<Built, BuildError> {
        if !self.is_split {
            return compiler().build(source, &self.options);
        }
        let link = |object: &Built, options| compiler().link(std::slice::from_ref(&object.program), options);
        // Options of one step are mostly wrong for the other, so each is tried for both.
        let object = compiler().compile(source, &[HEADER], &self.options).or_else(|error| match error {
            BuildError::InvalidOptions(_) => compiler().compile(source, &[HEADER], ""),
            error => Err(error),
        })?;
        link(&object, &self.options).or_else(|_| link(&object, ""))
    }
}
