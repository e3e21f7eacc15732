//! The rules of the host API.

pub mod buffers;
pub mod devices;
pub mod events;
pub mod kernels;
pub mod programs;

use super::Check;

pub(super) fn checks() -> Vec<Check> {
    let uses = [devices::checks(), buffers::checks(), programs::checks(), kernels::checks(), events::checks()];
    let mistakes =
        [devices::refusals(), buffers::refusals(), programs::refusals(), kernels::refusals(), events::refusals()];
    uses.into_iter().chain(mistakes).flatten().collect()
}
