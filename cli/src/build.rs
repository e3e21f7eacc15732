//! `oxcl build`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result};
use oxcl_records::service::{Build, Built, Request};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    device: crate::device::Choice,
    /// Make code for this kernel only
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print each kernel's code
    #[arg(long)]
    emit: Option<Form>,
    /// The options of clBuildProgram
    #[arg(last = true)]
    options: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    Ir,
    Asm,
}

/// The shell has already split the words, so each must reach the compiler whole.
fn quote(word: &str) -> String {
    format!("\"{}\"", word.replace('"', "\\\""))
}

/// The API has no name for a program's source, so the log gets the file's afterwards.
fn naming(file: &Path, log: &str) -> String {
    let rename = |line: &str| match line.strip_prefix("<source>:") {
        Some(rest) => format!("{}:{rest}", file.display()),
        None => line.to_owned(),
    };
    log.split_inclusive('\n').map(rename).collect()
}

pub fn build(arguments: &Arguments) -> Result<ExitCode> {
    let file = &arguments.file;
    let content = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let include = format!("-I{}", std::path::absolute(file)?.parent().unwrap_or(file).display());
    let options: Vec<_> = arguments.options.iter().chain([&include]).map(|word| quote(word)).collect();

    let request = Request::Build(Build {
        content,
        is_spirv: file.extension().is_some_and(|extension| extension == "spv"),
        options: options.join(" "),
        device: arguments.device.given(),
        kernel: arguments.kernel.clone(),
        wants_assembly: arguments.emit == Some(Form::Asm),
    });
    let Built { log, kernels } = crate::driver::ask(&request)?;
    eprint!("{}", naming(file, &log));
    let Some(kernels) = kernels else { return Ok(ExitCode::FAILURE) };
    let shown_lines = if arguments.emit.is_some() { usize::MAX } else { 1 };
    let mut output = std::io::stdout().lock();
    for kernel in kernels.map_err(Error::msg)? {
        kernel.lines().take(shown_lines).try_for_each(|line| writeln!(output, "{line}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

#[test]
fn the_log_names_the_file_and_keeps_quoted_source() {
    let log = "<source>:2:1: error: e\nf(\"<source>:\");\n^\na.h:1:1: note: n\n";
    let named = "a \"b\".cl:2:1: error: e\nf(\"<source>:\");\n^\na.h:1:1: note: n\n";
    assert_eq!(naming(Path::new("a \"b\".cl"), log), named);
}
