//! Finding the first of the compiler's passes after which a case fails.

use super::case::Case;
use super::workers::{Setting, Workers};

/// No compilation runs this many passes.
const MOST_PASSES: u32 = 1 << 16;

/// A sentence on which pass is to blame. OxCL runs the first `OXCL_PASS_LIMIT` optional passes of each compilation.
pub fn blame(workers: &Workers, case: &Case, setting: &Setting) -> anyhow::Result<String> {
    let output_at = |limit: u32| {
        // A worker with one limit is of no further use.
        let (workers, setting) = (Workers::new(workers.launcher, workers.timeout), setting.with("OXCL_LOG", "info"));
        Ok(workers.attempt(case, &setting.with("OXCL_PASS_LIMIT", limit))?.map(|failure| failure.output))
    };
    Ok(match first_failure(output_at)? {
        None => "it did not fail again".into(),
        Some((0, _)) => "it also fails with OXCL_PASS_LIMIT=0".into(),
        Some((limit, log)) => {
            let label = format!("pass {limit}: ");
            // The last compilation made the code that failed.
            let name = log.lines().rev().find_map(|line| Some(line.split_once(&label)?.1));
            format!("it first fails with OXCL_PASS_LIMIT={limit}, which adds {}", name.unwrap_or("an unnamed pass"))
        }
    })
}

/// A limit at which `fails` gives something, though it does not at the one below.
fn first_failure<T>(mut fails: impl FnMut(u32) -> anyhow::Result<Option<T>>) -> anyhow::Result<Option<(u32, T)>> {
    let (mut low, mut high) = (0, 0);
    let mut found = loop {
        match fails(high)? {
            Some(found) => break found,
            None if high >= MOST_PASSES => return Ok(None),
            None => (low, high) = (high + 1, (4 * high).max(16)),
        }
    };
    while low < high {
        let middle = low.midpoint(high);
        match fails(middle)? {
            Some(earlier) => (high, found) = (middle, earlier),
            None => low = middle + 1,
        }
    }
    Ok(Some((high, found)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_limit_at_which_failures_begin() {
        let search = |first: u32| super::first_failure(|limit| Ok((limit >= first).then_some(limit))).unwrap();
        for first in [0, 1, 16, 17, 700] {
            assert_eq!(search(first), Some((first, first)));
        }
        assert_eq!(search(u32::MAX), None);
    }
}
