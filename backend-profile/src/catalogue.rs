//! Finds the report that a user has named.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::report::Report;

/// Reports take about 15 KiB for each device.
const LARGEST_FILE: u64 = 4 << 20;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../devices/", $name, ".json")))),*] };
}

const BUILT_IN: [(&str, &str); 5] = files!["minimum", "nvidia-h200", "amd-radeon-vii", "intel-uhd", "arm-mali-g52"];

/// The name of each built-in profile, that of its device, and where its facts are from.
pub fn built_in() -> Vec<[String; 3]> {
    let reports = BUILT_IN.iter().flat_map(|&(name, text)| Some((name, Report::all_in(text).ok()?.pop()?)));
    reports.map(|(name, report)| [name.into(), report.name(), report.source()]).collect()
}

fn built_in_text(choice: &OsStr) -> Option<&'static str> {
    BUILT_IN.iter().find(|(name, _)| choice == *name).map(|&(_, text)| text)
}

/// The same choice, for a process in any folder.
pub fn absolute(choice: &OsStr) -> std::io::Result<OsString> {
    Ok(if built_in_text(choice).is_some() { choice.into() } else { std::path::absolute(choice)?.into() })
}

pub(crate) fn find(choice: &OsStr) -> Result<Report, String> {
    if let Some(text) = built_in_text(choice) {
        return choose(Report::all_in(text)?, None);
    }
    let split = choice.to_str().and_then(|text| text.rsplit_once('#')).filter(|_| !Path::new(choice).exists());
    let (path, wanted) = split.map_or((choice, None), |(path, wanted)| (path.as_ref(), Some(wanted)));
    let names = BUILT_IN.map(|(name, _)| name).join(", ");
    let file = File::open(path).map_err(|error| format!("{error}, and the built-in devices are {names}"))?;
    let mut text = String::new();
    file.take(LARGEST_FILE + 1).read_to_string(&mut text).map_err(|error| format!("cannot read it: {error}"))?;
    if text.len() as u64 > LARGEST_FILE {
        return Err(format!("it has over {LARGEST_FILE} bytes, which no report of clinfo's has"));
    }
    choose(Report::all_in(text.trim_start_matches('\u{feff}'))?, wanted)
}

pub(crate) fn choose(mut reports: Vec<Report>, wanted: Option<&str>) -> Result<Report, String> {
    let fits = |index: usize, wanted: &str| match wanted.parse::<usize>() {
        Ok(number @ 1..) if number <= reports.len() => number == index + 1,
        _ => reports[index].name().to_lowercase().contains(&wanted.to_lowercase()),
    };
    let fitting: Vec<_> = (0..reports.len()).filter(|&index| wanted.is_none_or(|it| fits(index, it))).collect();
    match fitting[..] {
        // A machine often has several of one model.
        [first, ..] if fitting.iter().all(|&index| reports[index].name() == reports[first].name()) => {
            Ok(reports.swap_remove(first))
        }
        _ => {
            let list: String =
                reports.iter().zip(1..).map(|(it, number)| format!("\n  #{number}  {}", it.name())).collect();
            Err(format!(
                "choose one device by adding # and its number, or a part of its name, to the file's name:{list}"
            ))
        }
    }
}
