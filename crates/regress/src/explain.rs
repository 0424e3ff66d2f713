//! Answers about one test: why it ran, what it printed, and how to run it by hand.

use camino::Utf8Path;

use crate::contract::{Contract, Language, Rejection};
use crate::inputs::SuiteInputs;
use crate::logs::{LogDir, log_dir};
use crate::pipeline::Jobs;
use crate::results::Results;
use crate::transcript::Stage;
use crate::{CacheUse, Result, Test, Workspace, text};

pub struct Why {
    /// Why the next run will not use the cache. Empty if it will.
    pub next: Vec<String>,
    /// Why it ran the last time. Empty if it never ran here.
    pub last: Vec<String>,
}

pub fn why(workspace: &Workspace, test: &Test) -> Result<Why> {
    let inputs = SuiteInputs::new(workspace, test)?;
    let is_cached = Results::new(workspace)
        .find(inputs.key(test)?, &inputs.hasher)?
        .is_some();
    Ok(Why {
        next: if is_cached {
            Vec::new()
        } else {
            causes(workspace, &inputs, test)
        },
        last: LogDir::of(&workspace.state, test).recorded_why(),
    })
}

/// How the test's inputs differ from those of its last result.
pub(crate) fn causes(workspace: &Workspace, inputs: &SuiteInputs, test: &Test) -> Vec<String> {
    let Some(then) = LogDir::of(&workspace.state, test).recorded_inputs() else {
        return vec!["it has no earlier result".to_owned()];
    };
    let now = match inputs.listing(test, &then.dependencies) {
        Ok(now) => now,
        Err(error) => return vec![error.to_string()],
    };
    let mut causes: Vec<_> = (now.iter())
        .filter_map(|(name, digest)| match then.listing.get(name) {
            None => Some(format!("{name} was added")),
            Some(old) => (old != digest).then(|| format!("{name} changed")),
        })
        .collect();
    causes.extend(
        then.listing
            .keys()
            .filter(|name| !now.contains_key(*name))
            .map(|name| format!("{name} was removed")),
    );
    if causes.is_empty() {
        causes.push(match workspace.options.cache {
            CacheUse::On => "no input changed, but its last result is not in the cache: it was dropped, or was a \
                             timeout, a kill or a flaky pass, or an input changed while it ran",
            _ => "no input changed; a fresh run was asked for",
        }.to_owned());
    }
    causes
}

/// The logs of its latest result, by file name.
pub fn logs(state: &Utf8Path, id: &str) -> Result<Vec<(String, String)>> {
    let logs = LogDir(log_dir(state, id)).read()?;
    Ok(logs
        .0
        .into_iter()
        .map(|(name, content)| (name, text::display(&content)))
        .collect())
}

/// Shell lines that do the test's stages in the checkout itself. Empty if its files are in error.
pub fn commands(workspace: &Workspace, test: &Test) -> Result<Vec<String>> {
    let Ok(mut contract) = Contract::read(workspace.root, test) else {
        return Ok(Vec::new());
    };
    crate::koru::lanes::select_lanes(&mut contract, workspace.options.lanes);
    let jobs = Jobs::new(workspace, test, &contract, workspace.root);
    let mut lines = vec![format!("cd {}", quote(workspace.root.as_str()))];
    if test.suite.is_koru() {
        let koru = workspace.koru()?;
        let mut env = koru.environment(
            &koru.koruc.home,
            &koru.zig.path,
            &toolchain::zig_global_cache()?,
        );
        env.retain(|name, _| name.starts_with("KORU_"));
        lines.extend(
            env.iter()
                .map(|(name, value)| format!("export {name}={}", quote(value))),
        );
        let dirs = [&koru.zig.path, &koru.koruc.path]
            .map(|tool| quote(tool.parent().unwrap_or(tool).as_str()));
        lines.push(format!("export PATH={}:\"$PATH\"", dirs.join(":")));
    }
    lines.extend(
        stages(&contract, test)
            .into_iter()
            .map(|stage| shell_line(workspace, test, stage, &jobs)),
    );
    Ok(lines)
}

fn stages(contract: &Contract, test: &Test) -> Vec<Stage> {
    let mut stages = match (test.suite.is_koru(), contract.rejection) {
        _ if contract.ast.is_some() => vec![Stage::Parse],
        (true, Some(Rejection::Frontend)) => vec![Stage::Frontend],
        (true, _) => vec![Stage::Frontend, Stage::BackendBuild, Stage::Backend],
        (false, _) => vec![Stage::Build],
    };
    stages
        .extend((test.suite.is_koru() && contract.reads_stack_trace()).then_some(Stage::BuildInfo));
    stages.extend(contract.run.as_ref().map(|_| Stage::Program));
    stages.extend(contract.has_post_script.then_some(Stage::Post));
    for lane in &contract.lanes {
        stages.push(Stage::LaneBuild(lane.language));
        if lane.refusal.is_some() {
            continue;
        }
        if lane.language == Language::C {
            stages.extend([
                Stage::LaneLink(Language::C),
                Stage::CRelink,
                Stage::CCompare,
            ]);
        }
        stages.push(Stage::LaneRun(lane.language));
    }
    stages
}

fn shell_line(workspace: &Workspace, test: &Test, stage: Stage, jobs: &Jobs) -> String {
    let job = jobs.job(stage);
    let words = std::iter::once(job.program.as_str()).chain(job.args.iter().map(String::as_str));
    let mut line = words.map(quote).collect::<Vec<_>>().join(" ");
    if let sandbox::Stdin::File(_) = job.stdin {
        line = format!("{line} < {}", quote(test.dir.join("STDIN").as_str()));
    }
    // `post.sh` may read any earlier stage's logs.
    if test.has("post.sh") && stage < Stage::Program {
        let is_in_root = job.dir == workspace.root;
        let dir = if is_in_root {
            &test.dir
        } else {
            Utf8Path::new("")
        };
        let (out, err) = stage.log_names();
        let err = err.map_or("&1".to_owned(), |err| quote(dir.join(err).as_str()));
        line = format!("{line} >{} 2>{err}", quote(dir.join(out).as_str()));
    }
    match stage {
        Stage::BackendBuild => line.push_str(" && mv zig-out/bin/backend ."),
        Stage::Program => {
            line = format!(
                "{line} 2>&1 | tee {}",
                quote(test.dir.join("actual.txt").as_str())
            )
        }
        _ => {}
    }
    if let Some((name, value)) = jobs.get_stage_variable(stage) {
        line = format!("{name}={} {line}", quote(&value));
    }
    if job.dir == workspace.root {
        line
    } else {
        format!("(cd {} && {line})", quote(test.dir.as_str()))
    }
}

fn quote(word: &str) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(word)
        .unwrap_or_default()
        .into_owned()
}
