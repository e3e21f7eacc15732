//! The choices that turn one work-item's code into a gang's.

/// How work-items are put into lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// A power of two up to 64. With 1, the source's own vectors stay whole.
    pub lanes: u16,
    /// Along which the lanes lie, and the innermost loop runs.
    pub dimension: u8,
    /// Whether a row may end within a gang.
    pub masked: bool,
    /// Whether a gang may bail out. Not for work-groups that run one by one.
    pub speculate: bool,
    /// Whether the source's own vectors stay whole beside one another; see [`Body::longest_vector`](super::Body::longest_vector).
    pub packed: bool,
    /// Whether small counted loops make several trips at once.
    pub unroll: bool,
    /// Whether a loop with masks has a copy without them, for as long as every lane is on.
    pub peel: bool,
    /// On the scalar path, how many independent trips of a loop run side by side.
    pub loop_lanes: u8,
    /// On the scalar path, whether loops read their indices ahead and ask for what those point to.
    pub prefetch: bool,
    /// On the scalar path, whether a loop's like reductions share a vector.
    pub slp: bool,
}

impl Plan {
    pub const SCALAR: Self = Self {
        lanes: 1,
        dimension: 0,
        masked: false,
        speculate: false,
        packed: false,
        unroll: false,
        peel: false,
        loop_lanes: 1,
        prefetch: false,
        slp: false,
    };
}

impl std::fmt::Display for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.lanes {
            1 if self.loop_lanes > 1 => write!(f, "scalar, with loops in {} lanes", self.loop_lanes)?,
            1 => write!(f, "scalar")?,
            lanes => write!(f, "vectorised, {lanes} lanes along dimension {}", self.dimension)?,
        }
        let remarks = [
            (self.masked, ", masked"),
            (self.speculate, ", speculative"),
            (self.packed, ", packed"),
            (self.unroll, ", unrolled"),
            (self.peel, ", peeled"),
            (self.prefetch, ", prefetching"),
            (self.slp, ", with packed reductions"),
        ];
        remarks.iter().filter(|(holds, _)| *holds).try_for_each(|(_, remark)| f.write_str(remark))
    }
}
