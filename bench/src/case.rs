//! A case: one kernel's source, with its launch and arguments declared in `//>` lines.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use oxcl_conformance::client::Range;
use strum::EnumString;

use crate::record::{Field, Fill, Records, Tolerance};

const DEFAULT_TOLERANCE: Tolerance = Tolerance { relative: 1e-4, slack: 0.0 };
const MOST_ELEMENTS: f64 = (1u64 << 28) as f64;

#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Value,
    In,
    Out,
    /// A result that the kernel also reads, so every launch needs it afresh.
    InOut,
    /// Local memory.
    Scratch,
}

#[derive(Debug, PartialEq)]
pub struct Argument {
    pub role: Role,
    /// The width, height and depth of an image.
    pub image: Option<[usize; 3]>,
    pub records: Records,
}

impl Argument {
    pub fn is_result(&self) -> bool {
        matches!(self.role, Role::Out | Role::InOut)
    }
}

#[derive(Debug)]
pub struct Case {
    pub source: String,
    pub options: String,
    pub range: Range,
    pub tolerance: Tolerance,
    pub arguments: Vec<Argument>,
}

impl Case {
    pub fn load(path: &Path) -> Result<Self> {
        let parsed = std::fs::read_to_string(path).map_err(Into::into).and_then(|source| Self::parse(&source));
        parsed.with_context(|| path.display().to_string())
    }

    pub fn parse(source: &str) -> Result<Self> {
        let mut case = Self {
            source: source.into(),
            options: String::new(),
            range: Range::default(),
            tolerance: DEFAULT_TOLERANCE,
            arguments: Vec::new(),
        };
        let mut names = Names::default();
        for (number, line) in (1..).zip(source.lines()) {
            if let Some(line) = line.strip_prefix("//>") {
                case.declare(line.trim(), &mut names).with_context(|| format!("line {number}"))?;
            }
        }
        let Range { global, local, .. } = &mut case.range;
        ensure!((1..=3).contains(&global.len()), "`global` needs one to three sizes");
        ensure!([0, global.len()].contains(&local.len()), "`local` needs as many sizes as `global`");
        global.iter_mut().zip(local).for_each(|(items, group)| *items = items.next_multiple_of(*group));
        ensure!(case.arguments.iter().any(Argument::is_result), "no argument is `out` or `inout`");
        Ok(case)
    }

    fn declare(&mut self, line: &str, names: &mut Names) -> Result<()> {
        let (word, rest) = line.split_once(' ').with_context(|| format!("`{line}` needs more after it"))?;
        match word {
            "let" => rest.split_whitespace().try_for_each(|definition| names.define(definition))?,
            "global" => self.range.global = names.sizes(rest)?,
            "local" => self.range.local = names.sizes(rest)?,
            "options" => self.options = rest.into(),
            "tolerance" => self.tolerance.relative = names.number(rest)?,
            "slack" => self.tolerance.slack = names.number(rest)?,
            _ => {
                let role = word.parse().ok().with_context(|| format!("unknown declaration `{word}`"))?;
                self.arguments.push(names.argument(role, rest)?);
            }
        }
        Ok(())
    }

    /// Compares the contents of the result arguments, which lie end to end.
    pub fn compare(&self, left: &[u8], right: &[u8], tolerance: Tolerance) -> Result<()> {
        let mut end = 0;
        for (index, argument) in self.arguments.iter().enumerate().filter(|(_, argument)| argument.is_result()) {
            let place = end..end + argument.records.size();
            end = place.end;
            let compared = argument.records.compare(&left[place.clone()], &right[place], tolerance);
            compared.with_context(|| format!("argument {index}"))?;
        }
        Ok(())
    }
}

/// The numbers that `let` has named, and the parts of a declaration that can use them.
#[derive(Default)]
struct Names(HashMap<String, f64>);

impl Names {
    fn define(&mut self, definition: &str) -> Result<()> {
        let (name, value) = definition.split_once('=').with_context(|| format!("`{definition}` is not NAME=NUMBER"))?;
        self.0.insert(name.into(), self.number(value)?);
        Ok(())
    }

    fn number(&self, text: &str) -> Result<f64> {
        if let Some(number) = text.parse().ok().or(self.0.get(text).copied()) {
            return Ok(number);
        }
        let operator = text.rfind(['+', '-']).or(text.rfind(['*', '/']));
        let at = operator.with_context(|| format!("`{text}` is neither a number nor a name"))?;
        let (left, right) = (self.number(&text[..at])?, self.number(&text[at + 1..])?);
        Ok(match &text[at..=at] {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            _ => left / right,
        })
    }

    fn size(&self, text: &str) -> Result<usize> {
        let number = self.number(text)?.ceil();
        ensure!((1.0..=MOST_ELEMENTS).contains(&number), "the size `{text}` is not between 1 and {MOST_ELEMENTS}");
        Ok(number as usize)
    }

    fn sizes(&self, text: &str) -> Result<Vec<usize>> {
        text.split_whitespace().map(|size| self.size(size)).collect()
    }

    fn argument(&self, role: Role, text: &str) -> Result<Argument> {
        let (shape, fields) =
            if role == Role::Value { ("1", text) } else { text.split_once(':').context("expected COUNT: FIELDS")? };
        let image = match shape.strip_prefix("image ").map(|sizes| self.sizes(sizes)).transpose()?.as_deref() {
            None => None,
            Some(&[width, height]) => Some([width, height, 1]),
            Some(&[width, height, depth]) => Some([width, height, depth]),
            Some(_) => bail!("an image has two or three sizes"),
        };
        let count = match image {
            Some(sizes) => sizes.iter().fold(1usize, |count, size| count.saturating_mul(*size)),
            None => self.size(shape)?,
        };
        let fields = fields.split(',').map(|field| self.field(field)).collect::<Result<Vec<_>>>()?;
        let elements: f64 = fields.iter().map(|field| count as f64 * field.length as f64).sum();
        ensure!(elements <= MOST_ELEMENTS, "an argument has at most {MOST_ELEMENTS} elements");
        Ok(Argument { role, image, records: Records::new(&fields, count) })
    }

    fn field(&self, text: &str) -> Result<Field> {
        let words: Vec<_> = text.split_whitespace().collect();
        let (kind, fill) = words.split_first().context("a field needs a type")?;
        let (element, length) = kind.strip_suffix(']').and_then(|array| array.split_once('[')).unwrap_or((kind, "1"));
        let (scalar, lanes) = element.split_at(element.trim_end_matches(char::is_numeric).len());
        let scalar = scalar.parse().ok().filter(|_| ["", "2", "3", "4", "8", "16"].contains(&lanes));
        let fill = match *fill {
            [] => Fill::Constant(0.0),
            ["shuffle"] => Fill::Shuffle,
            [number] => Fill::Constant(self.number(number)?),
            ["random", low, high] => Fill::Random { low: self.number(low)?, high: self.number(high)? },
            ["sorted", low, high] => Fill::Sorted { low: self.number(low)?, high: self.number(high)? },
            ["ramp", start, step] => Fill::Ramp { start: self.number(start)?, step: self.number(step)? },
            _ => bail!("unknown contents `{}`", fill.join(" ")),
        };
        Ok(Field {
            scalar: scalar.with_context(|| format!("unknown type `{element}`"))?,
            lanes: lanes.parse().unwrap_or(1),
            length: self.size(length)?,
            fill,
        })
    }
}
