//! `toolchain check` and `toolchain install`.

use anyhow::Result;
use toolchain::{Candidate, Inspector, Origin};

use crate::exit::Exit;
use crate::output::{BAD, Cell, FAINT, GOOD, Table, noteln, out, outln, terminal_line};
use crate::root::{Root, is_koru_checkout};
use crate::tools::{BENCH_ZIG, INSTALL_HINT, KORU_ZIG, NO_KORUC};
use crate::{Global, tools};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo xtask toolchain
  cargo xtask toolchain install
  KORU_ZIG=/opt/zig/zig cargo xtask toolchain check")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each tool's pin, version and path, and where that path came from [default]
    #[command(
        after_help = "Exits 1 if a pin is not met.\n\nExample:\n  cargo xtask toolchain check"
    )]
    Check,
    /// Install the pinned Zig versions for this user
    #[command(
        after_help = "Honours PIP_INDEX_URL, PIP_CERT, HTTPS_PROXY and XDG_CACHE_HOME.

Example:\n  cargo xtask toolchain install"
    )]
    Install,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let root = Root::find_or_current(global)?;
    match args.action {
        None | Some(Action::Check) => check(&root, global),
        Some(Action::Install) => install(&root),
    }
}

fn install(root: &Root) -> Result<Exit> {
    let settings = &root.settings.toolchain;
    let mut pins = vec![settings.zig(), settings.bench_zig()];
    pins.dedup();
    for pin in pins {
        if toolchain::installed(pin).is_none() {
            noteln!("Downloading Zig {pin}");
        }
        outln!(
            "Zig {pin} is at {}",
            terminal_line(toolchain::install(pin)?.as_str())
        );
    }
    Ok(Exit::Ok)
}

/// One line of the table.
#[derive(Default)]
struct Tool {
    name: &'static str,
    pin: String,
    version: Option<String>,
    candidate: Option<Candidate>,
    /// What is amiss, and what to do about it.
    remark: Option<String>,
    /// Whether the checkout can do without it.
    optional: bool,
}

fn check(root: &Root, global: &Global) -> Result<Exit> {
    let index = tools::open_index(root)?;
    let inspector = tools::inspector(root, &index)?;
    let settings = &root.settings.toolchain;
    let mut bench_zig = check_zig(&inspector, "bench_zig", BENCH_ZIG, settings.bench_zig());
    // Nobody asked for it, and the Zig on PATH is usually koruc's.
    bench_zig.optional = settings.bench_zig.is_none()
        && bench_zig
            .candidate
            .as_ref()
            .is_none_or(|found| found.origin == Origin::Path);
    let all = [
        check_koruc(&inspector, root, global),
        check_zig(&inspector, "zig", KORU_ZIG, settings.zig()),
        bench_zig,
    ];
    index.save()?;

    let mut table = Table::new(["tool", "pin", "found", "status", "from", "path"]);
    all.iter().for_each(|tool| table.row(tool.cells()));
    out!("{}", table.terminal());
    for tool in &all {
        if let Some(remark) = &tool.remark {
            let label = if tool.optional { "note" } else { "error" };
            noteln!("{label}: {}: {}", tool.name, terminal_line(remark));
        }
    }
    let failed = all
        .iter()
        .any(|tool| tool.remark.is_some() && !tool.optional);
    Ok(if failed { Exit::Failed } else { Exit::Ok })
}

fn check_koruc(inspector: &Inspector, root: &Root, global: &Global) -> Tool {
    let mut tool = Tool {
        name: "koruc",
        ..Tool::default()
    };
    let will_build = root.settings.toolchain.rebuild.is_some();
    match Candidate::koruc(global.koruc.as_deref(), &root.path, will_build) {
        Some(found) if found.origin == Origin::Checkout && !found.path.exists() => {
            tool.remark = Some("not built yet; the `rebuild` setting builds it when needed".into());
            tool.optional = true;
        }
        Some(found) => {
            match inspector.koruc_version(&found) {
                Ok(version) => tool.version = Some(version),
                Err(error) => tool.remark = Some(error.to_string()),
            }
            tool.candidate = Some(found);
        }
        None => {
            tool.remark = Some(NO_KORUC.into());
            tool.optional = !is_koru_checkout(&root.path);
        }
    }
    tool
}

fn check_zig(inspector: &Inspector, name: &'static str, variable: &'static str, pin: &str) -> Tool {
    let mut tool = Tool {
        name,
        pin: pin.to_owned(),
        ..Tool::default()
    };
    let way_out = format!("{INSTALL_HINT}, or set {variable}");
    let Some(found) = Candidate::zig(variable, pin) else {
        tool.remark = Some(format!("Zig {pin} was not found; {way_out}"));
        return tool;
    };
    let zig = inspector.zig(&found, pin);
    tool.version = zig.as_ref().ok().map(|zig| zig.version.clone());
    tool.remark = zig
        .and_then(|zig| zig.pinned_to(pin))
        .err()
        .map(|error| match found.origin {
            Origin::Path => format!("{error}; {way_out}"),
            _ => error.to_string(),
        });
    tool.candidate = Some(found);
    tool
}

impl Tool {
    fn cells(&self) -> [Cell; 6] {
        let status = match (&self.remark, &self.candidate) {
            (None, _) => Cell::styled("ok", GOOD),
            (Some(_), _) if self.optional => Cell::styled("missing", FAINT),
            (Some(_), None) => Cell::styled("missing", BAD),
            (Some(_), Some(_)) => Cell::styled("wrong", BAD),
        };
        let text = |text: Option<String>| Cell::from(text.unwrap_or("-".into()));
        [
            Cell::from(self.name.to_owned()),
            text(Some(self.pin.clone()).filter(|pin| !pin.is_empty())),
            text(self.version.clone()),
            status,
            text(
                self.candidate
                    .as_ref()
                    .map(|found| found.origin.to_string()),
            ),
            text(self.candidate.as_ref().map(|found| found.path.to_string())),
        ]
    }
}
