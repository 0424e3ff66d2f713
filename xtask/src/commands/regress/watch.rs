//! `--watch`: a run after each change.

use std::time::Duration;

use anyhow::Result;
use store::{Digest, Key, Stamp};
use toolchain::Candidate;

use super::Args;
use super::host::Host;
use crate::exit::Exit;
use crate::output::{noteln, terminal_text};
use crate::root::Root;
use crate::{Global, settings};

/// Looking costs a few milliseconds, and works on every file system.
const PAUSE: Duration = Duration::from_millis(200);
/// An editor or git may still be writing, so a change has to stand this long.
const SETTLING_TIME: Duration = Duration::from_millis(40);

pub fn run(args: &Args, global: &Global) -> Result<Exit> {
    let mut is_first = true;
    loop {
        let before = fingerprint(args, global);
        let ran =
            Root::find(global).and_then(|root| super::run::run(&Host::new(&root, global, args)?));
        match ran {
            Ok(Exit::Interrupted) => return Ok(Exit::Interrupted),
            Ok(_) => {}
            // The next edit may mend a compiler that does not build, but not a wrong command line.
            Err(error) if is_first && error.is::<regress::Error>() => return Err(error),
            Err(error) if is_first && before.is_none() => return Err(error),
            Err(error) => noteln!("error: {}", terminal_text(&format!("{error:#}"))),
        }
        is_first = false;
        noteln!("watching for changes; Ctrl-C ends");
        let mut seen = before;
        loop {
            std::thread::sleep(if seen == before { PAUSE } else { SETTLING_TIME });
            if sandbox::interrupted() {
                return Ok(Exit::Interrupted);
            }
            let now = fingerprint(args, global);
            if now != before && now == seen {
                break;
            }
            seen = now;
        }
    }
}

/// `None` while the settings cannot be read.
fn fingerprint(args: &Args, global: &Global) -> Option<Digest> {
    let root = Root::find(global).ok()?;
    let suites = Host::new(&root, global, args).ok()?.suites().ok()?;
    let mut patterns = vec![settings::FILE_NAME.to_owned()];
    let mut single_files = Vec::new();
    for suite in &suites {
        patterns.push(glob::Pattern::escape(suite.dir.as_str()));
        patterns.extend(suite.inputs.iter().cloned());
        match &suite.command {
            Some(command) => {
                let path = std::env::var("PATH").unwrap_or_default();
                single_files.extend(sandbox::find_program(&command.build[0], &path));
                single_files.extend(command.build.iter().map(Into::into));
            }
            None => {
                patterns.extend(koruc_patterns(&root));
                single_files.extend(suite.dir.ancestors().map(|dir| dir.join("koru.json")));
            }
        }
    }
    let files = regress::fingerprint(&root.path, &patterns, &suites).ok()?;
    let stamps = (single_files.iter())
        .filter_map(|file| root.path.join(file).metadata().ok())
        .filter(|metadata| metadata.is_file())
        .map(|metadata| Stamp::of(&metadata))
        .chain(koruc_stamp(&root, global))
        .map(Stamp::to_bytes);
    Some(Key::new("watched").add(files).add_all(stamps).finish())
}

fn koruc_patterns(root: &Root) -> impl Iterator<Item = String> {
    let usual = toolchain::DEFAULT_SOURCES.into_iter().chain(["koru_std"]);
    usual
        .map(String::from)
        .chain(root.settings.toolchain.sources.iter().flatten().cloned())
}

/// `None` for a binary that each run rebuilds, which would set off the next run.
fn koruc_stamp(root: &Root, global: &Global) -> Option<Stamp> {
    let koruc = Candidate::koruc(global.koruc.as_deref(), &root.path, false)?;
    let metadata = koruc.path.metadata().ok()?;
    root.settings
        .toolchain
        .rebuild
        .is_none()
        .then(|| Stamp::of(&metadata))
}
