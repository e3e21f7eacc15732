//! The rules of the host API.

mod buffers;
mod devices;
mod events;
mod kernels;
mod programs;

use super::Check;

pub(super) fn checks() -> Vec<Check> {
    [devices::checks(), buffers::checks(), programs::checks(), kernels::checks(), events::checks()]
        .into_iter()
        .flatten()
        .collect()
}
