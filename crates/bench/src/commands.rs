//! Any commands, as one program whose items are interleaved.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::program::{BuildCache, Expect, Feed, Item, Program, Recipe, Workload};

const SUITE_AND_BACKEND: &str = "exec";
const RUNS: u32 = 10;

pub struct Command {
    /// Split into words as a shell would, but never given to one.
    pub line: String,
    pub name: Option<String>,
    pub env: BTreeMap<String, String>,
    pub stdin: Option<Utf8PathBuf>,
    pub expected: Option<Vec<u8>>,
}

/// The commands run in `dir`.
pub fn program_of_commands(commands: &[Command], dir: &Utf8Path) -> Result<Program> {
    let name_of = |command: &Command| command.name.clone().unwrap_or_else(|| command.line.clone());
    let mut items = Vec::new();
    for (at, command) in commands.iter().enumerate() {
        let words = shlex::split(&command.line).ok_or_else(|| {
            Error::Selection(format!("a quote is not closed in: {}", command.line))
        })?;
        let Some((program, args)) = words.split_first() else {
            return Err(Error::Selection("a command is empty".into()));
        };
        let backend = Backend {
            name: SUITE_AND_BACKEND.into(),
            run: Some(vec![program.clone()]),
            in_place: Some(dir.to_owned()),
            ..Backend::default()
        };
        let workload = Workload {
            args: args.to_vec(),
            env: command.env.clone(),
            stdin: command.stdin.clone().map(Feed::File),
            expect: command
                .expected
                .clone()
                .map_or(Expect::Anything, Expect::Output),
            ..Workload::default()
        };
        let name = name_of(command);
        let twins = commands[..at]
            .iter()
            .filter(|earlier| name_of(earlier) == name)
            .count();
        items.push(Item {
            recipe: Recipe {
                backend,
                ..Recipe::default()
            },
            program_name: Some(name),
            variant: (twins > 0).then(|| format!("copy {}", twins + 1)),
            departs: None,
            cache: BuildCache::default(),
            workloads: std::array::from_fn(|_| workload.clone()),
        });
    }
    let (suite, name) = (SUITE_AND_BACKEND.into(), "commands".into());
    Ok(Program {
        suite,
        name,
        runs: Some(RUNS),
        items,
        ..Program::default()
    })
}
