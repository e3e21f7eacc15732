//! The choices that turn one work-item's code into a gang's.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub path: Path,
    /// Whether small counted loops make several trips at once.
    pub unroll: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// One work-item at a time, with the source's own vectors whole. With `prefetch`, loops read their indices ahead
    /// and ask for what those point to.
    Scalar {
        loops: LoopForm,
        prefetch: bool,
    },
    Gang(Gang),
}

/// What the loops of the scalar path become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopForm {
    Plain,
    /// Up to this many independent trips run side by side.
    Lanes(u8),
    /// Like reductions share a vector.
    Slp,
}

/// How work-items are put into lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gang {
    /// A power of two from 2 to 64.
    pub lanes: u16,
    /// Along which the lanes lie, and the innermost loop runs.
    pub dimension: u8,
    pub rows: Rows,
    /// Whether the source's own vectors stay whole beside one another; see [`Body::longest_vector`](super::Body::longest_vector).
    pub packed: bool,
    /// Whether a loop with masks has a copy without them, for as long as every lane is on.
    pub peel: bool,
}

/// What a gang takes for granted about its row of work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// Nothing: the row may end within it.
    Masked,
    /// That each lane has a work-item.
    Whole,
    /// That too, and what is usual of neighbours; it bails out where that fails. Not for work-groups that run one by one.
    Speculative,
}

impl Gang {
    pub const fn new(lanes: u16, dimension: u8, rows: Rows) -> Self {
        Self { lanes, dimension, rows, packed: false, peel: false }
    }
}

impl Plan {
    pub const SCALAR: Self = Self::scalar(LoopForm::Plain);

    pub const fn scalar(loops: LoopForm) -> Self {
        Self { path: Path::Scalar { loops, prefetch: false }, unroll: false }
    }

    pub fn gang(self) -> Option<Gang> {
        if let Path::Gang(gang) = self.path { Some(gang) } else { None }
    }

    /// The same, with another gang.
    pub fn with(self, gang: Gang) -> Self {
        Self { path: Path::Gang(gang), ..self }
    }

    /// The work-items that run together.
    pub fn lanes(self) -> u16 {
        self.gang().map_or(1, |gang| gang.lanes)
    }

    /// Of the innermost loop over work-items.
    pub fn dimension(self) -> u8 {
        self.gang().map_or(0, |gang| gang.dimension)
    }

    /// Whether it runs a row of any length, and never bails out.
    pub fn takes_any_row(self) -> bool {
        self.gang().is_none_or(|gang| gang.rows == Rows::Masked)
    }
}

impl From<Gang> for Plan {
    fn from(gang: Gang) -> Self {
        Self::SCALAR.with(gang)
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let remark = |holds, text| if holds { text } else { "" };
        match self.path {
            Path::Scalar { loops, prefetch } => {
                match loops {
                    LoopForm::Plain => write!(f, "scalar")?,
                    LoopForm::Lanes(lanes) => write!(f, "scalar, with loops in up to {lanes} lanes")?,
                    LoopForm::Slp => write!(f, "scalar, with packed reductions")?,
                }
                f.write_str(remark(prefetch, ", prefetching"))?;
            }
            Path::Gang(Gang { lanes, dimension, rows, packed, peel }) => {
                let rows = match rows {
                    Rows::Masked => ", masked",
                    Rows::Whole => "",
                    Rows::Speculative => ", speculative",
                };
                let (packed, peeled) = (remark(packed, ", packed"), remark(peel, ", peeled"));
                write!(f, "vectorised, {lanes} lanes along dimension {dimension}{rows}{packed}{peeled}")?;
            }
        }
        f.write_str(remark(self.unroll, ", unrolled"))
    }
}
