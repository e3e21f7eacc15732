//! Finds the file of the user's that a kernel's text came from: a `.cl` file, or a string in the host's code.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

const EXTENSIONS: &str = "c cc cl clc clh cpp cs cu cxx go h hh hpp hs inc java jl js ocl opencl py rb rs wgsl";
/// The search goes from the top down, and ends after this much source or this many entries.
const MOST_BYTES: u64 = 64 << 20;
const MOST_ENTRIES: usize = 200_000;
/// Of the places that have a function's rarest line.
const MOST_CANDIDATES: usize = 64;

#[derive(Default)]
pub struct Originals {
    /// With their lines.
    files: Vec<(PathBuf, Vec<String>)>,
    /// The files and indices of the lines that hold a text, bare or within quotes.
    places: HashMap<String, Vec<(usize, usize)>>,
}

/// What a line adds to a string of C, Python or the like, if it has quotation marks.
fn quoted(line: &str) -> Option<&str> {
    let (before, inside) = line.split_once(['"', '\'', '`'])?;
    let inside = inside.trim_start_matches(['"', '\'']);
    let inside = match inside.rsplit_once(['"', '\'', '`']) {
        Some((inside, _)) => inside.trim_end_matches(['"', '\'']),
        None if inside.trim_matches([')', ';', ',', '.']).is_empty() || inside.starts_with([')', '.']) => before,
        None => inside,
    };
    Some(inside.trim_end_matches("\\n").trim())
}

impl Originals {
    /// Leaves out hidden folders, Python's environments, and the texts that were saved beside the report.
    pub fn under(root: &Path, report: &Path) -> Self {
        let saved = report.with_added_extension("sources").canonicalize().ok();
        let (mut originals, mut pending) = (Self::default(), VecDeque::from_iter(root.canonicalize()));
        let (mut bytes_left, mut entries_left) = (MOST_BYTES, MOST_ENTRIES);
        while let Some(folder) = pending.pop_front() {
            let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().take(entries_left).collect();
            entries.sort_by_key(fs::DirEntry::file_name);
            entries_left -= entries.len();
            for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                let (path, Ok(about)) = (entry.path(), entry.metadata()) else { continue };
                let is_source =
                    EXTENSIONS.split(' ').any(|it| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(it)));
                if about.is_dir() && Some(&path) != saved.as_ref() && !path.join("pyvenv.cfg").exists() {
                    pending.push_back(path);
                } else if about.is_file() && is_source && about.len() <= bytes_left {
                    bytes_left -= about.len();
                    originals.add(path.clone(), &String::from_utf8_lossy(&fs::read(path).unwrap_or_default()));
                }
            }
        }
        originals
    }

    fn add(&mut self, path: PathBuf, text: &str) {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines: Vec<_> = text.split(['\n', '\r']).map(|line| line.trim().to_owned()).collect();
        for (index, line) in lines.iter().enumerate() {
            for key in [line.as_str()].into_iter().chain(quoted(line)).filter(|key| !key.is_empty()) {
                self.places.entry(key.into()).or_default().push((self.files.len(), index));
            }
        }
        self.files.push((path, lines));
    }

    /// A file that has these lines of the text, and what to add to their numbers. Of several, it is the one that also has
    /// the most lines around them, and then the first.
    pub fn find(&self, text: &str, [first, last]: [u32; 2]) -> Option<(PathBuf, i64)> {
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let wanted = first.checked_sub(1)? as usize..last as usize;
        let places = wanted.clone().filter_map(|index| Some((index, self.places.get(*lines.get(index)?)?)));
        let (anchor, places) = places.min_by_key(|(_, places)| places.len())?;
        let candidates = places.iter().take(MOST_CANDIDATES).filter_map(|&(file, index)| {
            let ((path, held), shift) = (&self.files[file], index as isize - anchor as isize);
            let has = |index: &usize| {
                let pair = index.checked_add_signed(shift).and_then(|at| held.get(at)).zip(lines.get(*index));
                pair.is_some_and(|(held, &line)| is_same(held, line))
            };
            let around = || (0..wanted.start).rev().take_while(has).count() + (wanted.end..).take_while(has).count();
            wanted.clone().all(|index| has(&index)).then(|| (around(), path, shift))
        });
        candidates.rev().max_by_key(|candidate| candidate.0).map(|(_, path, shift)| (path.clone(), shift as i64))
    }
}

/// A string's escapes are not undone but ignored.
fn is_same(held: &str, line: &str) -> bool {
    let plain = |text: &str| text.replace('\\', "");
    held == line || [Some(held), quoted(held)].into_iter().flatten().any(|held| plain(held).trim() == plain(line))
}

#[test]
fn a_function_is_found_in_a_file_of_its_own_and_in_the_strings_of_other_languages() {
    let text = "#define N 1\nkernel void k() {\n  printf(\"%d\\n\", N);\n}";
    for (host, shift) in [
        ("\u{feff}kernel void k() {\r\n\tprintf(\"%d\\n\", N);\r\n}\r\n", Some(-1)),
        ("import x\n\nsource = \"\"\"kernel void k() {\n    printf(\"%d\\\\n\", N);\n}\"\"\").build()\n", Some(1)),
        ("char *s =\n\"kernel void k() {\\n\"\n\"  printf(\\\"%d\\\\n\\\", N);\\n\"\n\"}\\n\";\n", Some(0)),
        ("kernel void k() {\n  printf(\"%d\\n\", N); other();\n}\n", None),
    ] {
        let mut originals = Originals::default();
        originals.add("other".into(), "kernel void k() {\n}\n");
        originals.add("host".into(), host);
        assert_eq!(originals.find(text, [2, 4]), shift.map(|shift| ("host".into(), shift)), "{host}");
    }
}
