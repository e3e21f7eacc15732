//! The table, the leads and the summary figures. The first platform is the one measured against the others.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Times {
    /// The best warm time.
    pub steady: Option<Duration>,
    /// The build and the first launch.
    pub first_run: Option<Duration>,
}

type Figure = fn(&Times) -> Option<Duration>;
const STEADY: Figure = |times| times.steady;
const FIRST_RUN: Figure = |times| times.first_run;

pub struct Row {
    pub name: String,
    /// One for each platform.
    pub cells: Vec<anyhow::Result<Times>>,
}

impl Row {
    fn seconds(&self, figure: Figure) -> impl Iterator<Item = Option<f64>> {
        self.cells.iter().map(move |cell| Some(figure(cell.as_ref().ok()?)?.as_secs_f64()))
    }

    /// The fastest other platform's time divided by the first one's.
    fn lead(&self, figure: Figure) -> Option<f64> {
        let mut seconds = self.seconds(figure);
        let own = seconds.next()??;
        Some(seconds.flatten().reduce(f64::min)? / own)
    }

    pub fn failed(&self) -> bool {
        self.cells[0].is_err()
    }

    fn texts(&self, figure: Figure) -> impl Iterator<Item = String> {
        let times = self.cells.iter().map(move |cell| match cell {
            Ok(times) => figure(times).map_or("-".into(), |time| format!("{time:.2?}")),
            Err(_) => "failed".into(),
        });
        times.chain([ratio(self.lead(figure))])
    }
}

fn ratio(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.2}"))
}

fn geometric_mean(leads: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = leads.map(f64::ln).collect();
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

pub fn summary(rows: &[Row]) -> String {
    let leads = |figure| rows.iter().filter_map(move |row| row.lead(figure));
    format!(
        "steady={} worst={} first_run={} failed={}",
        ratio(geometric_mean(leads(STEADY))),
        ratio(leads(STEADY).reduce(f64::min)),
        ratio(geometric_mean(leads(FIRST_RUN))),
        rows.iter().filter(|row| row.failed()).count()
    )
}

/// Its widths are fixed beforehand, so that each row can be printed once it is measured.
pub struct Table {
    headings: Vec<String>,
    name_width: usize,
    markdown: bool,
}

impl Table {
    pub fn new(platforms: &[&str], name_width: usize, markdown: bool) -> Self {
        let columns = platforms.iter().map(|name| short_name(name)).chain(["lead".into()]);
        let first_runs = columns.clone().map(|column| format!("{column} 1st"));
        let headings = ["case".into()].into_iter().chain(columns).chain(first_runs);
        Self::with_headings(headings.collect(), name_width, markdown)
    }

    pub fn with_headings(headings: Vec<String>, name_width: usize, markdown: bool) -> Self {
        Self { headings, name_width, markdown }
    }

    pub fn line(&self, texts: impl Iterator<Item = String>) -> String {
        let pad = |(column, (text, heading)): (usize, (String, &String))| match column {
            0 => format!("{text:<0$}", self.name_width.max(heading.len())),
            _ => format!("{text:>0$}", heading.len().max("999.99ms".len())),
        };
        let cells: Vec<_> = texts.zip(&self.headings).enumerate().map(pad).collect();
        if self.markdown { format!("| {} |", cells.join(" | ")) } else { cells.join("  ") }
    }

    pub fn head(&self) -> String {
        let headings = self.line(self.headings.iter().cloned());
        if self.markdown { format!("{headings}\n|---|{}", "--:|".repeat(self.headings.len() - 1)) } else { headings }
    }

    pub fn row(&self, row: &Row) -> String {
        self.line([row.name.clone()].into_iter().chain(row.texts(STEADY)).chain(row.texts(FIRST_RUN)))
    }
}

fn short_name(platform: &str) -> String {
    match platform {
        "Portable Computing Language" => "PoCL".into(),
        _ => platform.chars().take_while(|letter| letter.is_alphanumeric()).collect(),
    }
}
