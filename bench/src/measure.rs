//! One row: a job run on every platform in turn, and its results compared.

use std::time::Duration;

use anyhow::Result;

use crate::case::Case;
use crate::job::Job;
use crate::platform::Platform;
use crate::report::{Row, Times};
use crate::worker::{Start, Step};

/// Long enough for the threads of the platform before to stop spinning.
const PAUSE: Duration = Duration::from_millis(20);

pub fn measure(job: &Job, platforms: &mut [Platform], rounds: u32, round_time: Duration) -> Result<Row> {
    let case = if let Job::Case(path) = job { Some(Case::load(path)?) } else { None };
    let folder = tempfile::tempdir()?;
    let results = |index: usize| folder.path().join(index.to_string());

    let mut cells = Vec::new();
    for (index, platform) in platforms.iter_mut().enumerate() {
        std::thread::sleep(PAUSE);
        let first_run = platform.ask(&Start { job: job.clone(), results: results(index) });
        cells.push(first_run.map(|first_run| Times { first_run, steady: None }));
    }
    let mut in_turn = |step: &dyn Fn(&mut Platform, &mut Times) -> Result<()>| {
        for (platform, cell) in platforms.iter_mut().zip(&mut cells) {
            if let Ok(times) = cell
                && let Err(error) = step(platform, times)
            {
                *cell = Err(error);
            }
        }
    };
    for _ in 0..rounds {
        in_turn(&|platform, times| {
            std::thread::sleep(PAUSE);
            let best: Duration = platform.ask(&Step::Round(round_time))?;
            times.steady = Some(times.steady.map_or(best, |before| before.min(best)));
            Ok(())
        });
    }
    if rounds > 0 {
        in_turn(&|platform, _| platform.ask(&Step::Repeat));
    }
    in_turn(&|platform, _| platform.ask(&Step::End));

    if let Some(case) = case {
        let finished = (0..cells.len()).filter(|&index| cells[index].is_ok());
        let results = finished.map(|index| Ok((index, std::fs::read(results(index))?))).collect::<Result<Vec<_>>>()?;
        for (index, other, error) in outliers(&case, &results) {
            cells[index] = Err(error.context(format!("differs from {}", platforms[other].name)));
        }
    }
    Ok(Row { name: job.name(), cells })
}

/// The platforms whose results agree with no other's, each with one of the others and a difference.
pub fn outliers(case: &Case, results: &[(usize, Vec<u8>)]) -> Vec<(usize, usize, anyhow::Error)> {
    let outlier = |(index, own): &(usize, Vec<u8>)| {
        let mut difference = None;
        for (other, theirs) in results.iter().filter(|(other, _)| other != index) {
            difference = Some((*index, *other, case.compare(own, theirs, case.tolerance).err()?));
        }
        difference
    };
    results.iter().filter_map(outlier).collect()
}
