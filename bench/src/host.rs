//! The `host` batch: the fixed costs of calls and transfers.

mod calls;
mod transfers;

use std::time::{Duration, Instant};

use anyhow::Result;
use oxcl_conformance::client::Session;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use calls::{Call, Calls};
use transfers::{Transfer, Transfers};

/// Short calls are timed this many at once.
const REPEATS: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
pub enum Cost {
    #[strum(to_string = "{0}")]
    Call(Call),
    #[strum(to_string = "small_{0}")]
    Small(Transfer),
    #[strum(to_string = "large_{0}")]
    Large(Transfer),
}

impl Cost {
    pub fn all() -> impl Iterator<Item = Self> {
        let transfers =
            [Self::Small, Self::Large].into_iter().flat_map(|size| Transfer::VARIANTS.iter().copied().map(size));
        Call::VARIANTS.iter().copied().map(Self::Call).chain(transfers)
    }
}

pub enum Host<'a> {
    Calls(Calls<'a>),
    Transfers(Transfers<'a>),
}

impl<'a> Host<'a> {
    pub fn new(session: &'a Session, cost: Cost) -> Result<Self> {
        let mut host = match cost {
            Cost::Call(call) => Self::Calls(Calls::new(session, call)?),
            Cost::Small(transfer) => Self::Transfers(Transfers::new(session, transfer, 16, REPEATS)?),
            Cost::Large(transfer) => Self::Transfers(Transfers::new(session, transfer, 4096, 1)?),
        };
        host.time()?;
        host.check().map(|()| host)
    }

    /// The time of one call, or of one link of a chain.
    pub fn time(&mut self) -> Result<Duration> {
        let start = Instant::now();
        let count = match self {
            Self::Calls(calls) => calls.run(),
            Self::Transfers(transfers) => transfers.run(),
        }?;
        Ok(start.elapsed() / count)
    }

    pub fn check(&self) -> Result<()> {
        match self {
            Self::Calls(calls) => calls.check(),
            Self::Transfers(transfers) => transfers.check(),
        }
    }
}
