//! What this machine offers a backend: its tools, and the environment that they run in.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{Ending, Job, Limits, Outcome, Sandbox, Streams};
use store::StatIndex;
use toolchain::{Koru, Zig};

use crate::backend::Backend;
use crate::error::{Attempt, Error, Failure, Result, attempt};
use crate::program::Recipe;

const VERSION_TIMEOUT: Duration = Duration::from_secs(60);
/// How compilers find their own installation and caches. Nothing that changes what they make.
const BUILD_VARIABLES: [&str; 9] = [
    "CARGO_HOME",
    "DEVELOPER_DIR",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "SDKROOT",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "ZIG_GLOBAL_CACHE_DIR",
    "ZIG_LIB_DIR",
];
const SHOWN_LINES: usize = 12;
const SHOWN_WIDTH: usize = 200;

pub struct Host<'a> {
    pub root: &'a Utf8Path,
    pub state: &'a Utf8Path,
    /// This program, which forks what is measured and wraps Zig.
    pub helper: &'a Utf8Path,
    pub index: &'a StatIndex,
    /// The caller's environment, of which runs and builds see only a little.
    pub env: BTreeMap<String, String>,
    /// An `Err` says why there is none.
    pub koru: Result<Koru, String>,
    pub zig: Result<Zig, String>,
    /// A second compiler, by which every Koru program is built and measured too.
    pub baseline: Option<Koru>,
}

/// A backend's tools, found.
#[derive(Clone, Default)]
pub struct Tools {
    /// By the tool's name.
    pub versions: BTreeMap<String, String>,
    /// The programs that its builds start, and the files that their commands name.
    pub files: Vec<Utf8PathBuf>,
}

impl Host<'_> {
    pub(crate) fn run_env(&self, backend: &Backend) -> BTreeMap<String, String> {
        self.env_with(&[], backend)
    }

    /// A build in place is not cached, so it may see everything, as it would by hand.
    pub(crate) fn build_env(&self, backend: &Backend) -> BTreeMap<String, String> {
        let mut env = self.env_with(&BUILD_VARIABLES, backend);
        if backend.in_place.is_some() {
            env = self
                .env
                .clone()
                .into_iter()
                .chain(backend.env.clone())
                .collect();
        }
        env
    }

    fn env_with(&self, names: &[&str], backend: &Backend) -> BTreeMap<String, String> {
        let passed = |name: &str| matches!(name, "PATH" | "HOME") || names.contains(&name);
        let mut env: BTreeMap<_, _> = self.env.clone();
        env.retain(|name, _| passed(name));
        env.insert("LC_ALL".into(), "C".into());
        env.extend(backend.env.clone());
        env
    }

    /// The command that starts a built program, before its arguments.
    pub(crate) fn run_command(&self, recipe: &Recipe, binary: Option<&Utf8Path>) -> Vec<String> {
        let source = recipe.source.as_ref().map_or("", |source| source.as_str());
        let files = [
            ("{source}", source),
            ("{output}", binary.map_or("", Utf8Path::as_str)),
        ];
        self.expand(
            recipe
                .backend
                .run
                .as_deref()
                .unwrap_or(&["{output}".into()]),
            &files,
        )
    }

    /// Fills in the placeholders of a backend's command.
    pub(crate) fn expand(&self, command: &[String], more: &[(&str, &str)]) -> Vec<String> {
        let zig = self.zig.as_ref().map_or("zig", |zig| zig.path.as_str());
        let values = [("{root}", self.root.as_str()), ("{zig}", zig)];
        let fill = |word: &String| {
            let values = values.iter().chain(more);
            values.fold(word.clone(), |word, (name, value)| {
                word.replace(name, value)
            })
        };
        command.iter().map(fill).collect()
    }

    /// The inner `Err` says why the backend is absent.
    pub(crate) fn probe(&self, backend: &Backend) -> Result<Result<Tools, String>> {
        let mut tools = match self.locate(backend) {
            Ok(files) => Tools {
                files,
                ..Tools::default()
            },
            Err(reason) => return Ok(Err(reason)),
        };
        if let Some(command) = &backend.version {
            let words = self.expand(command, &[]);
            let dir = backend.in_place.as_deref().unwrap_or(self.state);
            let mut job = job_of(&words, dir, Limits::timeout(VERSION_TIMEOUT));
            (job.env, job.streams) = (self.build_env(backend), Streams::Merged);
            let outcome = match succeed(&mut Sandbox::new(self.helper), &job)? {
                Ok(outcome) => outcome,
                Err(failure) => return Ok(Err(format!("`{}`: {failure}", words.join(" ")))),
            };
            let text = String::from_utf8_lossy(&outcome.stdout);
            let name = job.program.file_name().unwrap_or_default().to_owned();
            tools.versions.insert(
                name,
                text.trim().lines().next().unwrap_or_default().to_owned(),
            );
        }
        Ok(Ok(tools))
    }

    fn locate(&self, backend: &Backend) -> Result<Vec<Utf8PathBuf>, String> {
        if backend.is_koru() {
            self.koru.as_ref()?;
        }
        if backend.needs_zig() {
            self.zig.as_ref()?;
        }
        let env = self.run_env(backend);
        let path = env.get("PATH").map_or("", String::as_str);
        let mut files = Vec::new();
        for command in backend.commands() {
            let words = self.expand(command, &[]);
            let program = Utf8Path::new(&words[0]);
            let unbuilt_in = backend
                .in_place
                .as_ref()
                .filter(|_| backend.build.is_none());
            let full = unbuilt_in.map_or(program.to_owned(), |dir| dir.join(program));
            if words[0].contains('/') && full.is_absolute() && !full.is_file() {
                return Err(format!("{program} does not exist"));
            }
            // Any other is made by the build, or is one of the program's files.
            if !words[0].contains(['/', '{']) {
                let found = sandbox::find_program(&words[0], path);
                files.push(found.ok_or_else(|| format!("{program} is not on PATH"))?);
            }
            let named = words.iter().map(Utf8PathBuf::from);
            files.extend(named.filter(|file| file.is_absolute() && file.is_file()));
        }
        Ok(files)
    }
}

pub fn job_of(words: &[String], dir: &Utf8Path, limits: Limits) -> Job {
    Job {
        args: words[1..].to_vec(),
        ..Job::new(&words[0], dir, limits)
    }
}

/// Runs a job that has to exit with 0.
pub fn succeed(sandbox: &mut Sandbox, job: &Job) -> Attempt<Outcome> {
    let outcome = attempt!(started(sandbox.run(job)));
    Ok(check_ending(&outcome, job.limits)?.map(|()| outcome))
}

/// A program that cannot start is its item's failure, not the harness's.
pub fn started<T>(result: Result<T, sandbox::Error>) -> Attempt<T> {
    match result {
        Err(sandbox::Error::CannotStart { program, source }) => Ok(Err(Failure::Failed(format!(
            "cannot start {program}: {source}"
        )))),
        other => Ok(Ok(other?)),
    }
}

pub fn check_ending(outcome: &Outcome, limits: Limits) -> Attempt<()> {
    let Limits {
        timeout,
        address_space,
        ..
    } = limits;
    let mut reason = match outcome.ending {
        Ending::Exited(0) => return Ok(Ok(())),
        Ending::Interrupted => return Err(Error::Interrupted),
        Ending::TimedOut => {
            let reason = format!("still running after {} s", timeout.as_secs_f64());
            return Ok(Err(Failure::TimedOut(reason)));
        }
        ending => ending.to_string(),
    };
    if let (Some(cap), Ending::Exited(_) | Ending::Signaled(_)) = (address_space, outcome.ending) {
        let cap = sandbox::format_size(cap);
        reason += &format!(" (under an address-space cap of {cap}; --cap 0 lifts it)");
    }
    let said = if outcome.stderr.is_empty() {
        &outcome.stdout
    } else {
        &outcome.stderr
    };
    Ok(Err(Failure::Failed(with_excerpt(reason, said))))
}

/// `reason`, and under it what the program said: from its first error, or else its last lines.
pub fn with_excerpt(reason: String, said: &[u8]) -> String {
    let said = String::from_utf8_lossy(said);
    let lines = || said.trim().lines();
    let first_error = lines().position(|line| line.contains("error:") || line.contains("error["));
    let start = first_error.unwrap_or_else(|| lines().count().saturating_sub(SHOWN_LINES));
    let shown = lines().skip(start).take(SHOWN_LINES);
    shown.fold(reason, |text, line| format!("{text}\n{line:.SHOWN_WIDTH$}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_skips_the_chatter_before_the_cause() {
        let chatter = "Compiling\n".repeat(100);
        let excerpt = |said: String| with_excerpt("failed".into(), said.as_bytes());
        let shown = excerpt(format!(
            "{chatter}error[E1]: é{}\n{chatter}",
            "x".repeat(9000)
        ));
        assert!(
            shown.starts_with("failed\nerror[E1]: éx") && shown.len() < 500,
            "{shown}"
        );
        assert!(excerpt(format!("{chatter}gave up\n")).ends_with("Compiling\ngave up"));
        assert_eq!(excerpt(String::new()), "failed");
    }
}
