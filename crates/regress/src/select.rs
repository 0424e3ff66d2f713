//! Selectors: which tests the words on a command line mean.

use std::collections::BTreeSet;

use camino::Utf8Path;
use glob::Pattern;

use crate::{Error, Result, Suite, Test, text};

/// What `smoke` means in a suite that has no profile of that name.
const SMOKE_NUMBERS: [u32; 11] = [102, 205, 302, 401, 501, 603, 609, 701, 801, 831, 916];

/// Each one must match a test.
#[derive(Clone, Debug)]
pub struct Selector {
    /// As the user wrote it.
    pub words: String,
    rule: Rule,
}

#[derive(Clone, Debug)]
enum Rule {
    /// Globs on the test's name or, if no name matches, on its categories.
    Names(Vec<Pattern>),
    /// A glob on the id, or on the path from the root.
    PathGlob(Pattern),
    /// Whole components of an id or of a path from the root.
    Path(String),
    /// A suite, a category, or part of a test's name.
    Word(String),
    Substring(String),
    Any(Vec<Rule>),
}

impl Selector {
    /// `current_dir` lets a path be relative to where the user stands.
    pub fn parse(word: &str, root: &Utf8Path, current_dir: &Utf8Path) -> Result<Self> {
        let is_glob = word.contains(['*', '?', '[']);
        let is_path = word.contains('/') || word == "." || word == "..";
        let rule = if word.is_empty() {
            return Err(Error::Usage("a selector is empty".to_owned()));
        } else if word.bytes().all(|byte| byte.is_ascii_digit()) {
            let tails: &[&str] = match word.len() {
                1 => &["[0-9][0-9]", "[0-9][0-9][0-9]"],
                2 => &["[0-9]"],
                _ => &[""],
            };
            Rule::Names(
                tails
                    .iter()
                    .map(|tail| pattern(&format!("{word}{tail}_*")))
                    .collect::<Result<_>>()?,
            )
        } else if is_path {
            let on_disk = current_dir.join(word).canonicalize_utf8().ok();
            match on_disk
                .as_ref()
                .and_then(|path| path.strip_prefix(root).ok())
            {
                Some(path) => Rule::Path(path.to_string()),
                None if is_glob => Rule::PathGlob(pattern(word.trim_end_matches('/'))?),
                None => Rule::Path(word.trim_start_matches("./").trim_matches('/').to_owned()),
            }
        } else if is_glob {
            Rule::Names(vec![pattern(word)?])
        } else {
            Rule::Word(word.to_owned())
        };
        Ok(Self {
            words: word.to_owned(),
            rule,
        })
    }

    pub fn substring(part: &str) -> Self {
        Self {
            words: format!("--filter {part}"),
            rule: Rule::Substring(part.to_owned()),
        }
    }

    /// The globs in `SUITE/profiles/NAME.txt`, one a line.
    pub fn profile<'a>(
        name: &str,
        root: &Utf8Path,
        suites: impl Iterator<Item = &'a Suite>,
    ) -> Result<Self> {
        let files: Vec<_> = suites
            .map(|suite| suite.dir.join(format!("profiles/{name}.txt")))
            .collect();
        let mut globs = Vec::new();
        for file in files.iter().filter(|file| root.join(file).exists()) {
            for (_, line) in text::stated_lines(&fs_err::read(root.join(file))?) {
                let line = text::display(line);
                globs.push(line.split('#').next().unwrap_or_default().trim().to_owned());
            }
        }
        let words = format!("--profile {name}");
        if globs.is_empty() && name == "smoke" {
            let names = SMOKE_NUMBERS.map(|number| pattern(&format!("{number}_*")));
            let rule = Rule::Names(names.into_iter().collect::<Result<_>>()?);
            return Ok(Self { words, rule });
        }
        if globs.is_empty() {
            let files: Vec<_> = files.iter().map(|file| file.as_str()).collect();
            return Err(Error::Usage(format!(
                "no profile `{name}`: no pattern in {}",
                files.join(" or ")
            )));
        }
        let rule = |glob: &String| {
            Ok(match glob.trim_end_matches('/') {
                path if path.contains('/') => Rule::PathGlob(pattern(path)?),
                name => Rule::Names(vec![pattern(name)?]),
            })
        };
        let rule = Rule::Any(globs.iter().map(rule).collect::<Result<_>>()?);
        Ok(Self { words, rule })
    }

    /// The places in `tests` of those that it matches. None is an error.
    pub fn matches(&self, tests: &[Test]) -> Result<Vec<usize>> {
        let found = self.rule.matches(tests);
        if found.is_empty() {
            return Err(Error::Usage(format!(
                "`{}` matches no test; --list shows them all",
                self.words
            )));
        }
        Ok(found)
    }

    /// The one test that it means. A whole id or name wins over longer ones that contain it.
    pub fn only_match<'a>(&self, tests: &'a [Test]) -> Result<&'a Test> {
        let mut found: Vec<_> = self
            .matches(tests)?
            .into_iter()
            .map(|at| &tests[at])
            .collect();
        for name_of in [|test| &test.id, Test::name] as [fn(&Test) -> &str; 2] {
            if found.iter().any(|test| name_of(test) == self.words) {
                found.retain(|test| name_of(test) == self.words);
            }
        }
        if let [test] = found[..] {
            return Ok(test);
        }
        let ids = text::abridge(found.iter().map(|test| format!("  {}", test.id)));
        Err(Error::Usage(format!(
            "`{}` matches {} tests; name one:\n{ids}",
            self.words,
            found.len()
        )))
    }
}

impl Rule {
    fn matches(&self, tests: &[Test]) -> Vec<usize> {
        let find = |accept: &dyn Fn(&Test) -> bool| -> Vec<usize> {
            (0..tests.len()).filter(|&at| accept(&tests[at])).collect()
        };
        match self {
            Self::Names(patterns) => {
                let fits = |name: &str| patterns.iter().any(|pattern| pattern.matches(name));
                let by_name = find(&|test| fits(test.name()));
                if by_name.is_empty() {
                    find(&|test| test.id.split('/').any(fits))
                } else {
                    by_name
                }
            }
            Self::PathGlob(pattern) => find(&|test| {
                let mut paths = Utf8Path::new(&test.id)
                    .ancestors()
                    .chain(test.dir.ancestors());
                paths.any(|path| pattern.matches(path.as_str()))
            }),
            Self::Path(path) => find(&|test| {
                let has_run = |whole: &str| format!("/{whole}/").contains(&format!("/{path}/"));
                let is_inside = Utf8Path::new(path).starts_with(&test.dir);
                path.is_empty() || has_run(&test.id) || has_run(test.dir.as_str()) || is_inside
            }),
            Self::Word(word) if tests.iter().any(|test| test.suite.name == *word) => {
                find(&|test| test.suite.name == *word)
            }
            Self::Word(word) => find(&|test| {
                let is_category = |name: &str| name == word || without_number(name) == word;
                test.name().contains(word) || test.id.split('/').any(is_category)
            }),
            Self::Substring(part) => find(&|test| test.name().contains(part)),
            Self::Any(rules) => {
                let found = rules.iter().flat_map(|rule| rule.matches(tests));
                found.collect::<BTreeSet<_>>().into_iter().collect()
            }
        }
    }
}

fn without_number(name: &str) -> &str {
    name.trim_start_matches(|letter: char| letter.is_ascii_digit())
        .trim_start_matches('_')
}

fn pattern(glob: &str) -> Result<Pattern> {
    Pattern::new(glob)
        .map_err(|error| Error::Usage(format!("the selector `{glob}` is no glob: {}", error.msg)))
}

#[cfg(test)]
mod tests;
