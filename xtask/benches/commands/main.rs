//! Times each command on a generated input of the usual size, and on one ten times as large.
//!
//! `cargo bench --package xtask --profile tool` prints the table that `docs/performance.md` holds.
//! Words after `--` keep only the commands that contain one of them.

mod cases;
mod inputs;

use std::time::Duration;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{Ending, Job, Limits, Outcome, Sandbox, Streams};

use cases::{Case, GROUPS};

const BINARY: &str = env!("CARGO_BIN_EXE_koru-xtask");
const INTERFACES: [&[&str]; 2] = [&[BINARY], &["cargo", "xtask"]];
const SCALES: [usize; 2] = [1, 10];
const RUNS: usize = 5;

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let is_wanted =
        |case: &&Case| words.is_empty() || words.iter().any(|word| case.command.contains(word));
    let mut checkouts = SCALES
        .map(Checkout::generate)
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    println!(
        "| input, command | binary | `cargo xtask` | memory | ten times: binary | `cargo xtask` | memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for group in GROUPS {
        let cases: Vec<_> = group.cases.iter().filter(is_wanted).collect();
        if cases.is_empty() {
            continue;
        }
        for checkout in &mut checkouts {
            for command in group.preparation {
                checkout.run(&[BINARY], command)?;
            }
        }
        println!("| **{}** | | | | | | |", group.input);
        for case in cases {
            let cells = checkouts.iter_mut().map(|checkout| checkout.measure(case));
            let cells = cells.collect::<Result<Vec<_>>>()?.join(" | ");
            let command = case.command.replace("{n}", "N").replace("{size}", "100");
            println!("| `{command}` | {cells} |");
        }
    }
    Ok(())
}

struct Checkout {
    root: Utf8PathBuf,
    scale: usize,
    sandbox: Sandbox,
}

impl Checkout {
    /// Under this workspace, where cargo finds the alias.
    fn generate(scale: usize) -> Result<Self> {
        let root = Utf8Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("commands/{scale}"));
        store::remove_tree(&root)?;
        inputs::generate(&root, scale, RUNS * INTERFACES.len())?;
        let sandbox = Sandbox::new(BINARY.into());
        let mut checkout = Self {
            root,
            scale,
            sandbox,
        };
        // The alias may have a build to make.
        checkout.run(INTERFACES[1], "--version")?;
        Ok(checkout)
    }

    /// The median time through each interface, and the binary's peak memory, as cells.
    fn measure(&mut self, case: &Case) -> Result<String> {
        let runs = if case.is_long { 1 } else { RUNS };
        let mut times = INTERFACES.map(|_| Vec::new());
        let mut memory = 0;
        for number in 0..runs * INTERFACES.len() {
            let side = number % INTERFACES.len();
            let command = case.command.replace("{n}", &number.to_string());
            let outcome = self.run(INTERFACES[side], &command)?;
            ensure!(
                outcome.ending == Ending::Exited(case.exit),
                "`{command}` {}:\n{}",
                outcome.ending,
                String::from_utf8_lossy(&outcome.stdout)
            );
            times[side].push(outcome.wall);
            if side == 0 {
                memory = outcome.peak_rss.max(memory);
            }
        }
        let [binary, alias] = times.map(|mut times| {
            times.sort();
            times[runs / 2].as_millis()
        });
        Ok(format!("{binary} ms | {alias} ms | {} MiB", memory >> 20))
    }

    fn run(&mut self, interface: &[&str], command: &str) -> Result<Outcome> {
        let limits = Limits::timeout(Duration::from_secs(900));
        let mut job = Job::new(interface[0], &self.root, limits);
        let command = command.replace("{size}", &(100 * self.scale).to_string());
        let words = interface[1..].iter().copied().chain(command.split(' '));
        job.args = words.map(String::from).collect();
        job.env = sandbox::callers_environment();
        // What cargo tells this program would make the inner cargo build again.
        job.env
            .retain(|name, _| !name.starts_with("CARGO_") || name == "CARGO_HOME");
        job.streams = Streams::Merged;
        Ok(self.sandbox.run(&job)?)
    }
}
