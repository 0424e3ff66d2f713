//! The compilers that a command may use, as the flags, variables and settings choose them.
//!
//! When nothing has changed since the last run, finding them starts no process.

use anyhow::{Context, Result, anyhow, bail};
use camino::Utf8Path;
use store::StatIndex;
use toolchain::{BUILT_KORUC, Candidate, Error, Inspector, Koru, Koruc, Origin, Rebuild, Zig};

use crate::Global;
use crate::output::{noteln, terminal_line};
use crate::root::{Root, own_executable};
use crate::settings::FILE_NAME;

pub const KORU_ZIG: &str = "KORU_ZIG";
pub const BENCH_ZIG: &str = "KORU_BENCH_ZIG";
pub const INSTALL_HINT: &str = "run `cargo xtask toolchain install`";
/// For a command that has to do without Koru.
pub const NO_KORUC: &str =
    "no koruc was found: build zig-out/bin/koruc, put it on PATH, or name it with --koruc or KORUC";

/// koruc, up to date with its sources, and its pinned Zig. `None` if there is no koruc.
pub fn koru(
    root: &Root,
    global: &Global,
    index: &StatIndex,
    no_rebuild: bool,
) -> Result<Option<Koru>> {
    let settings = &root.settings.toolchain;
    let will_build = settings.rebuild.is_some() && !no_rebuild;
    let Some(candidate) = Candidate::koruc(global.koruc.as_deref(), &root.path, will_build) else {
        return Ok(None);
    };
    let inspector = inspector(root, index)?;
    let named = match candidate.origin {
        Origin::Checkout if will_build => None,
        _ => Some(inspector.koruc(&candidate)?),
    };
    let zig = required_zig(root, index)?;
    let own = root.path.join(BUILT_KORUC).canonicalize_utf8().ok();
    let is_own = named
        .as_ref()
        .is_none_or(|koruc| own.as_ref() == Some(&koruc.path));
    let koruc = match (rebuild_of(root, &root.path, &zig).filter(|_| is_own), named) {
        (Some(rebuild), Some(koruc)) if no_rebuild => {
            inspector.already_built(&rebuild)?.unwrap_or(koruc)
        }
        (Some(rebuild), _) => run_rebuild(&inspector, &rebuild)?,
        (None, named) => {
            let koruc = named.context(NO_KORUC)?;
            check_fresh(root, &inspector, &koruc, no_rebuild)?;
            koruc
        }
    };
    Ok(Some(Koru { koruc, zig }))
}

/// The compiler of another checkout, such as a worktree, built by this root's `rebuild` setting.
pub fn koru_in(root: &Root, checkout: &Utf8Path, index: &StatIndex) -> Result<Koru> {
    let zig = required_zig(root, index)?;
    let Some(rebuild) = rebuild_of(root, checkout, &zig) else {
        bail!("to build koruc at another revision, set `rebuild` under [toolchain] in {FILE_NAME}");
    };
    Ok(Koru {
        koruc: run_rebuild(&inspector(root, index)?, &rebuild)?,
        zig,
    })
}

/// The compiler at `path`, which `flag` named, as it is.
pub fn koru_at(
    root: &Root,
    path: &Utf8Path,
    flag: &'static str,
    index: &StatIndex,
) -> Result<Koru> {
    let koruc = inspector(root, index)?.koruc(&Candidate::new(path, Origin::Named(flag)))?;
    Ok(Koru {
        koruc,
        zig: required_zig(root, index)?,
    })
}

/// koruc's Zig. `None` if there is no Zig at all.
pub fn koru_zig(root: &Root, index: &StatIndex) -> Result<Option<Zig>> {
    let pin = root.settings.toolchain.zig();
    let Some(zig) = any_zig(root, index, KORU_ZIG, pin)? else {
        return Ok(None);
    };
    let is_named = matches!(zig.origin, Origin::Named(_));
    match zig.pinned_to(pin) {
        Err(error) if !is_named => bail!("{error}; {INSTALL_HINT}, or set {KORU_ZIG}"),
        pinned => Ok(Some(pinned?)),
    }
}

/// The Zig of benchmarks. The one on PATH is usually koruc's, so it counts only if it fits the pin.
pub fn bench_zig(root: &Root, index: &StatIndex) -> Result<Option<Zig>> {
    let pin = root.settings.toolchain.bench_zig();
    let found = any_zig(root, index, BENCH_ZIG, pin)?;
    let meant = found.filter(|zig| zig.origin != Origin::Path || zig.version == pin);
    Ok(meant.map(|zig| zig.pinned_to(pin)).transpose()?)
}

/// The caller saves it.
pub fn open_index(root: &Root) -> Result<StatIndex> {
    Ok(StatIndex::open(&root.state_dir()?.join("index")))
}

pub fn inspector<'a>(root: &Root, index: &'a StatIndex) -> Result<Inspector<'a>> {
    Ok(Inspector::new(
        &root.state_dir()?,
        index,
        &own_executable()?,
    ))
}

fn any_zig(
    root: &Root,
    index: &StatIndex,
    variable: &'static str,
    pin: &str,
) -> Result<Option<Zig>> {
    let inspector = inspector(root, index)?;
    Ok(Candidate::zig(variable, pin)
        .map(|found| inspector.zig(&found, pin))
        .transpose()?)
}

fn required_zig(root: &Root, index: &StatIndex) -> Result<Zig> {
    let pin = root.settings.toolchain.zig();
    koru_zig(root, index)?
        .with_context(|| format!("koruc needs Zig {pin}: {INSTALL_HINT}, or set {KORU_ZIG}"))
}

fn rebuild_of<'a>(root: &'a Root, checkout: &'a Utf8Path, zig: &'a Zig) -> Option<Rebuild<'a>> {
    let settings = &root.settings.toolchain;
    let command = settings.rebuild.as_deref()?;
    Some(Rebuild {
        checkout,
        command,
        patterns: settings.sources.as_deref(),
        zig,
    })
}

fn run_rebuild(inspector: &Inspector, rebuild: &Rebuild) -> Result<Koruc> {
    let announce = || {
        noteln!(
            "Rebuilding koruc: {}",
            terminal_line(&rebuild.command.join(" "))
        )
    };
    inspector.rebuild(rebuild, announce).map_err(explain)
}

fn check_fresh(root: &Root, inspector: &Inspector, koruc: &Koruc, accept: bool) -> Result<()> {
    // The setting describes this checkout, not the one that a compiler from elsewhere is in.
    let patterns = root
        .settings
        .toolchain
        .sources
        .as_deref()
        .filter(|_| koruc.home == root.path);
    inspector
        .check_fresh(koruc, patterns, accept)
        .map_err(explain)
}

/// Names the setting that helps, which the library knows nothing of.
fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::StaleKoruc { .. } => anyhow!(
            "{error}\nBuild it again, or have that done for you by setting `rebuild` under \
             [toolchain] in {FILE_NAME} to the command that builds it.\n\
             --no-rebuild accepts this binary until a source changes again."
        ),
        Error::NoSources { .. } => {
            anyhow!("{error}; see `sources` under [toolchain] in {FILE_NAME}")
        }
        other => other.into(),
    }
}
