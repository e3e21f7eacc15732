//! A case on one platform: building it, launching it and reading its results.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use opencl_sys::*;
use oxcl_conformance::client::{ImageShape, Kernel, Local, Memory, Rect, Session};

use crate::case::{Argument, Case, Role};
use crate::record::{Field, Records, Scalar, Tolerance};

/// An argument with its first contents, and its memory object if it has one.
struct Bound<'a> {
    argument: &'a Argument,
    contents: Vec<u8>,
    memory: Option<Memory>,
}

impl<'a> Bound<'a> {
    fn new(session: &Session, argument: &'a Argument, seed: u64) -> Result<Self> {
        let memory = match (argument.role, argument.image) {
            (Role::Value | Role::Scratch, _) => None,
            (_, None) => Some(session.context.buffer(CL_MEM_READ_WRITE, argument.records.size())?),
            (_, Some(region)) => {
                let kind = if region[2] == 1 { CL_MEM_OBJECT_IMAGE2D } else { CL_MEM_OBJECT_IMAGE3D };
                Some(session.context.image(image_format(&argument.records)?, ImageShape { kind, region }, None)?)
            }
        };
        let bound = Self { argument, contents: argument.records.generate(seed), memory };
        bound.restore(session).map(|()| bound)
    }

    fn pixels(&self) -> Option<Rect> {
        self.argument.image.map(|size| Rect { origin: [0; 3], size })
    }

    fn restore(&self, session: &Session) -> Result<()> {
        let Some(memory) = &self.memory else { return Ok(()) };
        let written = match self.pixels() {
            Some(pixels) => session.queue.write_image(memory, pixels, &self.contents),
            None => session.queue.write(memory, 0, &self.contents),
        };
        Ok(written?.wait()?)
    }

    fn read(&self, session: &Session) -> Result<Vec<u8>> {
        let memory = self.memory.as_ref().context("only memory can be read")?;
        Ok(match self.pixels() {
            Some(pixels) => session.queue.read_image(memory, pixels)?,
            None => session.read(memory)?,
        })
    }
}

fn image_format(pixels: &Records) -> Result<cl_image_format> {
    let [(_, Field { scalar, lanes: lanes @ (1 | 4), length: 1, .. })] = pixels.fields[..] else {
        bail!("a pixel is one scalar, or one vector of four");
    };
    let image_channel_data_type = match scalar {
        Scalar::Uchar => CL_UNORM_INT8,
        Scalar::Ushort => CL_UNORM_INT16,
        Scalar::Int => CL_SIGNED_INT32,
        Scalar::Uint => CL_UNSIGNED_INT32,
        Scalar::Float => CL_FLOAT,
        _ => bail!("no image format stands for {scalar:?}"),
    };
    Ok(cl_image_format { image_channel_order: if lanes == 1 { CL_R } else { CL_RGBA }, image_channel_data_type })
}

pub struct Built<'a> {
    session: &'a Session,
    case: &'a Case,
    kernel: Kernel,
    arguments: Vec<Bound<'a>>,
    /// How long the build and the first launch took.
    pub first_run: Duration,
    /// The first launch's results, end to end.
    pub results: Vec<u8>,
}

impl<'a> Built<'a> {
    /// Builds a case and launches its kernel once.
    pub fn new(session: &'a Session, case: &'a Case, name: &str) -> Result<Self> {
        let arguments = (0..).zip(&case.arguments).map(|(seed, argument)| Bound::new(session, argument, seed));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;

        let start = Instant::now();
        let kernel = session.build(&case.source, &case.options)?.kernel(name)?;
        for (index, Bound { argument, contents, memory }) in (0..).zip(&arguments) {
            let set = match memory {
                Some(memory) => kernel.set_arg(index, memory),
                None if argument.role == Role::Scratch => kernel.set_arg(index, &Local(contents.len())),
                None => kernel.set_arg(index, &contents.as_slice()),
            };
            set.with_context(|| format!("argument {index}"))?;
        }
        session.queue.launch(&kernel, &case.range, &[])?.wait()?;
        let first_run = start.elapsed();

        let mut built = Self { session, case, kernel, arguments, first_run, results: Vec::new() };
        built.results = built.read_results()?;
        Ok(built)
    }

    fn result_arguments(&self) -> impl Iterator<Item = &Bound<'a>> {
        self.arguments.iter().filter(|bound| bound.argument.is_result())
    }

    /// Refuses results that would agree with another platform's for no good reason.
    fn read_results(&self) -> Result<Vec<u8>> {
        let mut results = Vec::new();
        for bound in self.result_arguments() {
            let contents = bound.read(self.session)?;
            ensure!(contents != bound.contents, "the launch left a result untouched");
            ensure!(bound.argument.records.all_finite(&contents), "a result is infinite or not a number");
            results.extend(contents);
        }
        Ok(results)
    }

    pub fn time_launch(&self) -> Result<Duration> {
        for bound in self.result_arguments().filter(|bound| bound.argument.role == Role::InOut) {
            bound.restore(self.session)?;
        }
        let start = Instant::now();
        self.session.queue.launch(&self.kernel, &self.case.range, &[])?.wait()?;
        Ok(start.elapsed())
    }

    /// Checks that one more launch gives the bits of the first.
    pub fn repeat(&self) -> Result<()> {
        self.result_arguments().try_for_each(|bound| bound.restore(self.session))?;
        self.time_launch()?;
        let compared = self.case.compare(&self.results, &self.read_results()?, Tolerance::default());
        compared.context("the first launch differs from a later one")
    }
}
