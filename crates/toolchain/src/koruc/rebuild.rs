//! Runs the host's command that builds koruc, when the sources are not those of the binary.

use std::time::Duration;

use camino::Utf8Path;
use store::{Digest, Key, Lock};

use super::sources::Sources;
use crate::inspector::{remember, users_job};
use crate::locate::callers_path;
use crate::{
    BUILT_KORUC, Candidate, DEFAULT_SOURCES, Error, Inspector, Koruc, Origin, Result, Zig,
};

const TIMEOUT: Duration = Duration::from_secs(3600);
const SHOWN_LINES: usize = 80;

pub struct Rebuild<'a> {
    pub checkout: &'a Utf8Path,
    /// A program and its arguments, run in `checkout`. It must make [`BUILT_KORUC`].
    pub command: &'a [String],
    /// Replace [`DEFAULT_SOURCES`].
    pub patterns: Option<&'a [String]>,
    pub zig: &'a Zig,
}

impl Inspector<'_> {
    /// The checkout's koruc, made from the sources as they are now. Calls `on_start` before any wait.
    pub fn rebuild(&self, rebuild: &Rebuild, on_start: impl FnOnce()) -> Result<Koruc> {
        if let Some(koruc) = self.already_built(rebuild)? {
            return Ok(koruc);
        }
        on_start();
        let _lock = Lock::acquire(&self.dir.join("rebuild.lock"), || {})?;
        if let Some(koruc) = self.already_built(rebuild)? {
            return Ok(koruc);
        }
        for is_retry in [false, true] {
            let before = self.sources_of(rebuild)?;
            self.run_command(rebuild, &rebuild.product().path)?;
            let after = self.sources_of(rebuild)?;
            // After an edit during the build, nobody knows what the binary was made from. The
            // retry asks only for equal content, since the command may itself write a source.
            if before.digest == after.digest && (is_retry || before.entries == after.entries) {
                let koruc = self.koruc(&rebuild.product())?;
                let recipe = rebuild.recipe(&after);
                remember(&self.facts, made_by(recipe, &koruc), &[])?;
                return self.identify_rebuilt_koruc(koruc, recipe);
            }
        }
        Err(rebuild.failure("ran twice, and the sources changed during both runs".into()))
    }

    /// The checkout's koruc, if this command has made it from the sources as they are now.
    pub fn already_built(&self, rebuild: &Rebuild) -> Result<Option<Koruc>> {
        let recipe = rebuild.recipe(&self.sources_of(rebuild)?);
        let koruc = self.koruc(&rebuild.product()).ok();
        let built = koruc.filter(|koruc| self.facts.get(made_by(recipe, koruc)).is_some());
        built
            .map(|koruc| self.identify_rebuilt_koruc(koruc, recipe))
            .transpose()
    }

    /// Identifies `koruc`, which `recipe` made, by the first recipe that gave the same executable.
    /// An edit to a source that koruc does not link, such as a unit test, thus keeps its identity.
    fn identify_rebuilt_koruc(&self, koruc: Koruc, recipe: Digest) -> Result<Koruc> {
        let keys = [recipe, koruc.identity].map(|id| Key::new("identity").add(id).finish());
        let known = keys.map(|key| Some(Digest(self.facts.get(key)?.try_into().ok()?)));
        let identity = known[0].or(known[1]).unwrap_or(recipe);
        for (key, _) in keys.into_iter().zip(known).filter(|(_, id)| id.is_none()) {
            remember(&self.facts, key, &identity.0)?;
        }
        Ok(Koruc {
            identity,
            rebuilt: true,
            ..koruc
        })
    }

    /// With no sources, every compiler would have one identity.
    pub(super) fn sources_of(&self, rebuild: &Rebuild) -> Result<Sources> {
        let sources = self.sources(rebuild.checkout, rebuild.patterns)?;
        if sources.entries.is_empty() {
            let pattern = rebuild
                .patterns
                .map_or(DEFAULT_SOURCES.join(", "), |all| all.join(", "));
            return Err(Error::NoSources {
                home: rebuild.checkout.to_owned(),
                pattern,
            });
        }
        Ok(sources)
    }

    /// Runs the command, which must create `product`.
    pub(super) fn run_command(&self, rebuild: &Rebuild, product: &Utf8Path) -> Result<()> {
        let Some((program, args)) = rebuild.command.split_first() else {
            return Err(rebuild.failure("is empty".into()));
        };
        let bin_dir = self.dir.join("bin");
        let zig = bin_dir.join("zig");
        store::remove_tree(&bin_dir)?;
        fs_err::create_dir_all(&bin_dir)?;
        fs_err::os::unix::fs::symlink(&rebuild.zig.path, &zig)?;

        let mut job = users_job(program.as_str().into(), rebuild.checkout, TIMEOUT);
        job.args = args.to_vec();
        job.env
            .insert("PATH".into(), format!("{bin_dir}:{}", callers_path()));
        job.env
            .insert("KORU_ZIG".into(), rebuild.zig.path.to_string());
        let outcome = self.run(&job).map_err(|error| match error {
            sandbox::Error::CannotStart { source, .. } => {
                rebuild.failure(format!("cannot start: {source}"))
            }
            other => other.into(),
        })?;
        if !outcome.succeeded() {
            let output = String::from_utf8_lossy(&outcome.stdout);
            let lines: Vec<_> = output.lines().collect();
            let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
            return Err(rebuild.failure(format!("{}\n{last}", outcome.ending).trim_end().into()));
        }
        if !product.is_file() {
            let product = product.strip_prefix(rebuild.checkout).unwrap_or(product);
            return Err(rebuild.failure(format!("succeeded, but made no `{product}`")));
        }
        Ok(())
    }
}

impl Rebuild<'_> {
    fn product(&self) -> Candidate {
        Candidate::new(self.checkout.join(BUILT_KORUC), Origin::Checkout)
    }

    fn recipe(&self, sources: &Sources) -> Digest {
        Key::new("koruc")
            .add(sources.digest)
            .add(self.zig.digest)
            .add_all(self.command)
            .finish()
    }

    pub(super) fn failure(&self, what: String) -> Error {
        Error::Rebuild {
            command: self.command.join(" "),
            what,
        }
    }
}

fn made_by(recipe: Digest, binary: &Koruc) -> Digest {
    Key::new("made by")
        .add(recipe)
        .add(binary.identity)
        .finish()
}
