//! Finds the tests of a suite, and the files that belong to each.

use std::io;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use records::run::{Status, TestResult};
use store::{Entry, Kind, parallel};

use crate::{Error, Result, Suite, text};

/// Markers that keep a test from running, in order of precedence.
const PARKING_MARKERS: [(&str, Status); 3] = [
    ("BENCHMARK", Status::Benchmark),
    ("TODO", Status::Todo),
    ("SKIP", Status::Skipped),
];
/// Names of generated files that a test or a category may have as well.
const PLAIN_WORDS: [&str; 2] = ["output", "backend"];
/// Far deeper than any suite, and well short of what would overflow a stack or a path.
const DEPTH_LIMIT: usize = 64;
/// How much of a marker is searched for its reason, which tables and snapshots carry.
const REASON_LIMIT: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Test {
    pub id: String,
    /// From the root.
    pub dir: Utf8PathBuf,
    pub suite: Arc<Suite>,
    /// Everything in its directory, litter aside.
    pub(crate) files: Vec<Entry>,
    pub parked: Option<Parked>,
    /// The directories of all the tests in its suite.
    pub(crate) suite_directories: TestDirectories,
}

/// Paths from the root, shared by the tests of one discovery.
#[derive(Clone, Default)]
pub(crate) struct TestDirectories(Arc<[Utf8PathBuf]>);

impl TestDirectories {
    /// Returns the directories whose last component is `name`.
    pub fn find_by_name(&self, name: &str) -> impl Iterator<Item = &Utf8PathBuf> {
        let suffix = format!("/{name}");
        let directories = self.0.iter();
        directories.filter(move |directory| directory.as_str().ends_with(&suffix))
    }
}

impl std::fmt::Debug for TestDirectories {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} directories", self.0.len())
    }
}

/// Why a test does not run.
#[derive(Clone, Debug)]
pub struct Parked {
    pub status: Status,
    pub reason: String,
    pub by_category: bool,
}

/// The suite's tests, sorted by id.
pub fn discover(root: &Utf8Path, suite: &Arc<Suite>) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    let top = store::list_dir(&root.join(&suite.dir), |_| true)?;
    let mut level: Vec<_> = subdirectories(&suite.dir, &top)
        .map(|dir| (dir, None))
        .collect();
    let mut marker_only = Vec::new();
    while !level.is_empty() {
        let visit = |(dir, parked): &(Utf8PathBuf, _)| visit(root, suite, dir, parked);
        let visits = parallel::map(&level, parallel::cores(), visit);
        level.clear();
        for visited in visits {
            let (test, below) = visited?;
            level.extend(below);
            match test {
                Some(test) if test.entry().is_some() => tests.push(test),
                other => marker_only.extend(other),
            }
        }
    }
    // A category with a `SKIP` of its own is not itself a test.
    let holds_tests = |category: &Test| {
        (tests.iter().chain(&marker_only)).any(|test| {
            let relative = test.id.strip_prefix(&category.id);
            relative.is_some_and(|relative| relative.starts_with('/'))
        })
    };
    let placeholders: Vec<_> = marker_only
        .iter()
        .filter(|test| !holds_tests(test))
        .cloned()
        .collect();
    tests.extend(placeholders);
    tests.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    let directories = TestDirectories(tests.iter().map(|test| test.dir.clone()).collect());
    for test in &mut tests {
        test.suite_directories = directories.clone();
    }
    Ok(tests)
}

type Pending = (Utf8PathBuf, Option<Parked>);

fn visit(
    root: &Utf8Path,
    suite: &Arc<Suite>,
    dir: &Utf8Path,
    category: &Option<Parked>,
) -> Result<(Option<Test>, Vec<Pending>)> {
    let id = dir.as_str()[suite.dir.as_str().len()..].trim_start_matches('/');
    if id.matches('/').count() >= DEPTH_LIMIT {
        return Err(Error::Usage(format!(
            "{dir} lies more than {DEPTH_LIMIT} directories deep"
        )));
    }
    let absolute = root.join(dir);
    let entries = without_litter(&absolute, suite)?;
    let has = |name: &str| entries.iter().any(|entry| entry.path.as_str() == name);
    let own = match PARKING_MARKERS.iter().find(|(marker, _)| has(marker)) {
        Some(&(marker, status)) => {
            let reason = first_line(&absolute.join(marker))?;
            Some(Parked {
                status,
                reason,
                by_category: false,
            })
        }
        None => None,
    };
    let inherited = own.clone().map(|parked| Parked {
        by_category: true,
        ..parked
    });
    let below = subdirectories(dir, &entries)
        .map(|dir| (dir, inherited.clone()))
        .collect();

    let has_entry = suite.entry_names().into_iter().any(has);
    let has_marker = own.is_some() || has("BROKEN");
    let named_right = !suite.is_koru() || is_numbered(dir.file_name().unwrap_or_default());
    if !(named_right && (has_entry || has_marker)) {
        return Ok((None, below));
    }
    let parked = own.or_else(|| category.clone().filter(|_| !has("BROKEN")));
    let test = Test {
        id: format!("{}{id}", suite.id_prefix),
        dir: dir.to_owned(),
        suite: suite.clone(),
        files: with_contents(&absolute, entries)?,
        parked,
        suite_directories: TestDirectories::default(),
    };
    Ok((Some(test), below))
}

fn without_litter(dir: &Utf8Path, suite: &Suite) -> io::Result<Vec<Entry>> {
    let keep = |name: &str| !suite.is_litter(name) || PLAIN_WORDS.contains(&name);
    let mut entries = store::list_dir(dir, keep)?;
    entries.retain(|entry| entry.kind == Kind::Directory || !suite.is_litter(entry.path.as_str()));
    Ok(entries)
}

fn subdirectories(dir: &Utf8Path, entries: &[Entry]) -> impl Iterator<Item = Utf8PathBuf> {
    let wanted =
        |entry: &&Entry| entry.kind == Kind::Directory && entry.path.as_str() != "_archive";
    entries
        .iter()
        .filter(wanted)
        .map(move |entry| dir.join(&entry.path))
}

fn with_contents(dir: &Utf8Path, mut entries: Vec<Entry>) -> io::Result<Vec<Entry>> {
    let mut inside = Vec::new();
    for entry in entries.iter().filter(|entry| entry.kind == Kind::Directory) {
        let found = Entry::walk(&dir.join(&entry.path), &|name| name != ".zig-cache")?;
        inside.extend(found.into_iter().map(|found| found.under(&entry.path)));
    }
    entries.append(&mut inside);
    Ok(entries)
}

/// `^[0-9]+[a-z]?_`
pub(crate) fn is_numbered(name: &str) -> bool {
    let rest = name.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let after_letter = rest.strip_prefix(|letter: char| letter.is_ascii_lowercase());
    rest.len() < name.len() && after_letter.unwrap_or(rest).starts_with('_')
}

fn first_line(path: &Utf8Path) -> io::Result<String> {
    let content = store::read_start(path, REASON_LIMIT)?;
    let line = text::lines(&content)
        .map(<[u8]>::trim_ascii)
        .find(|line| !line.is_empty());
    Ok(text::display(line.unwrap_or_default()))
}

impl Test {
    pub fn name(&self) -> &str {
        self.dir.file_name().unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.iter().any(|entry| entry.path.as_str() == name)
    }

    /// The name of its source file.
    pub fn entry(&self) -> Option<&str> {
        self.suite
            .entry_names()
            .into_iter()
            .find(|name| self.has(name))
    }

    /// The first line of one of its markers.
    pub fn label(&self, root: &Utf8Path, marker: &str) -> io::Result<Option<String>> {
        self.has(marker)
            .then(|| first_line(&root.join(&self.dir).join(marker)))
            .transpose()
    }

    /// Its files as they are now.
    pub(crate) fn list_files(&self, root: &Utf8Path) -> io::Result<Vec<Entry>> {
        let dir = root.join(&self.dir);
        with_contents(&dir, without_litter(&dir, &self.suite)?)
    }

    /// A result that says only what can be known without running it.
    pub fn result(&self, status: Status, reason: &str) -> TestResult {
        TestResult {
            must_run: self.has("MUST_RUN"),
            category_skipped: (self.parked.as_ref())
                .is_some_and(|parked| parked.by_category && parked.status == Status::Skipped),
            ..TestResult::new(&self.id, status, reason)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_koru_test_is_named_by_digits_a_letter_at_most_and_an_underscore() {
        for name in ["1_a", "010_001_hello", "2101c_nbody", "7_"] {
            assert!(super::is_numbered(name), "{name}");
        }
        for name in ["a_1", "_1", "12", "12ab_c", "12A_c", "test_lib", ""] {
            assert!(!super::is_numbered(name), "{name}");
        }
    }
}
