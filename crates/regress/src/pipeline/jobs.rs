//! The command that each stage runs.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use sandbox::{Job, Limits, Stdin, Streams};

use crate::contract::{Contract, Language, RunEnd, TEXT_LIMIT};
use crate::koru::lanes::get_lane_tool;
use crate::transcript::Stage;
use crate::{Options, Test, Workspace};

/// How long a program under `EXPECT_TIMEOUT` must keep running.
const HANG_TIME: Duration = Duration::from_secs(5);
/// Where a profiled program writes its trace, for `post.sh` to read.
const PROFILE_FILE: &str = "koru_profile.snapshot.json";
/// These say where the caller's tools are. What they find is in the key; the paths are not.
const LOCATION_VARIABLES: [&str; 6] = [
    "PATH",
    "HOME",
    "RUSTUP_HOME",
    "CARGO_HOME",
    "DEVELOPER_DIR",
    "SDKROOT",
];

pub(crate) struct Jobs<'a> {
    test: &'a Test,
    contract: &'a Contract,
    options: &'a Options,
    /// A scratch tree, or the checkout itself.
    root: &'a Utf8Path,
    pub koruc: &'a str,
    pub env: BTreeMap<String, String>,
}

impl<'a> Jobs<'a> {
    pub fn new(
        workspace: &'a Workspace,
        test: &'a Test,
        contract: &'a Contract,
        root: &'a Utf8Path,
    ) -> Self {
        let names = LOCATION_VARIABLES.into_iter().chain(test.suite.variables());
        let env = names
            .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)))
            .collect();
        let koruc = workspace
            .koru
            .as_ref()
            .map_or("koruc", |koru| koru.koruc.path.as_str());
        Self {
            test,
            contract,
            options: &workspace.options,
            root,
            koruc,
            env,
        }
    }

    pub fn job(&self, stage: Stage) -> Job {
        let (words, dir) = self.command(stage);
        let is_program = matches!(stage, Stage::Program | Stage::LaneRun(_));
        let must_hang = self
            .contract
            .run
            .as_ref()
            .is_some_and(|run| run.end == RunEnd::Timeout);
        let limits = Limits {
            timeout: match (is_program, must_hang) {
                (true, true) => HANG_TIME.min(self.options.timeout),
                (true, false) => self.options.timeout,
                (false, _) => self.options.build_timeout,
            },
            address_space: self
                .options
                .address_space
                .filter(|_| stage == Stage::Program),
            output: TEXT_LIMIT,
        };
        let mut job = Job::new(&words[0], &dir, limits);
        job.args = words[1..].into();
        job.env.clone_from(&self.env);
        job.env.extend(
            self.get_stage_variable(stage)
                .map(|(name, value)| (name.to_owned(), value)),
        );
        if is_program && self.test.has("STDIN") {
            job.stdin = Stdin::File(self.root.join(self.own("STDIN")));
        }
        if stage.log_names().1.is_none() {
            job.streams = Streams::Merged;
        }
        job
    }

    /// The variable that only `stage` sees, and its value.
    pub fn get_stage_variable(&self, stage: Stage) -> Option<(&'static str, String)> {
        match stage {
            Stage::Post => Some(("KORU_INPUT", self.test.entry()?.to_owned())),
            Stage::Program if self.test.suite.is_koru() && self.contract.has_post_script => {
                Some(("KORU_PROFILE_PATH", self.own(PROFILE_FILE)))
            }
            _ => None,
        }
    }

    /// The file that the stage is run for.
    pub fn artifact(&self, stage: Stage) -> Option<Utf8PathBuf> {
        let name = match stage {
            Stage::Frontend => "backend.zig",
            Stage::BackendBuild => "backend",
            Stage::Backend | Stage::Build => "output",
            Stage::LaneBuild(Language::Js) => "output_emitted.js",
            Stage::LaneBuild(Language::Cs) => "a_cs_equiv",
            Stage::LaneBuild(Language::C) => "output_emitted.c",
            Stage::LaneLink(_) | Stage::CRelink => "a_c_equiv",
            Stage::Parse
            | Stage::Program
            | Stage::Post
            | Stage::CCompare
            | Stage::LaneRun(_)
            | Stage::BuildInfo => return None,
        };
        Some(self.root.join(self.own(name)))
    }

    fn command(&self, stage: Stage) -> (Vec<String>, Utf8PathBuf) {
        let input = self.own(self.test.entry().unwrap_or_default());
        let flags = &self.contract.flags[..];
        let args = self.contract.run.as_ref().map_or(&[][..], |run| &run.args);
        let line = |words: &[&str], rest: &[String]| {
            words
                .iter()
                .map(ToString::to_string)
                .chain(rest.to_vec())
                .collect()
        };
        let in_root = |words| (words, self.root.to_owned());
        let in_test = |words| (words, self.root.join(&self.test.dir));
        match stage {
            Stage::Parse => in_root(line(&[self.koruc, &input, "--ast-json"], flags)),
            Stage::Frontend => in_root(line(
                &[self.koruc, &input, "-o", &self.own("backend.zig")],
                flags,
            )),
            Stage::BackendBuild => in_test(line(
                &["zig", "build", "--build-file", "build_backend.zig"],
                &[],
            )),
            Stage::Backend => in_test(line(&["./backend", "output"], &[])),
            Stage::Build => {
                let build = self
                    .test
                    .suite
                    .command
                    .iter()
                    .flat_map(|command| &command.build);
                let fill = |word: &String| {
                    word.replace("{input}", &input)
                        .replace("{output}", &self.own("output"))
                };
                in_root(build.map(fill).chain(flags.to_vec()).collect())
            }
            Stage::Program => in_root(line(&[&self.own("output")], args)),
            Stage::Post => in_test(line(&["bash", "post.sh"], &[])),
            Stage::LaneBuild(Language::Cs) => {
                // The backend resolves a relative name against the input's directory.
                let app = self.root.join(self.own("a_cs_equiv"));
                in_root(line(
                    &[self.koruc, &input, "--lang=cs", "-o", app.as_str()],
                    flags,
                ))
            }
            Stage::LaneBuild(language) => in_root(line(
                &[self.koruc, &input, &format!("--lang={}", language.name())],
                flags,
            )),
            Stage::LaneLink(_) => in_root(self.build_ccomp_command()),
            // Both executables are built at one path, because Darwin signs with the file name.
            Stage::CRelink => {
                let script = r#"mv -f "$0" "$0.first" && exec "$@""#;
                in_root(line(
                    &["sh", "-c", script, &self.own("a_c_equiv")],
                    &self.build_ccomp_command(),
                ))
            }
            Stage::CCompare => in_root(line(
                &["cmp", &self.own("a_c_equiv.first"), &self.own("a_c_equiv")],
                &[],
            )),
            Stage::BuildInfo => in_root(line(&[self.koruc, "--build-info"], &[])),
            Stage::LaneRun(Language::Js) => {
                in_root(line(&["node", &self.own("output_emitted.js")], args))
            }
            Stage::LaneRun(language) => in_root(line(
                &[&self.own(&format!("a_{}_equiv", language.name()))],
                args,
            )),
        }
    }

    fn build_ccomp_command(&self) -> Vec<String> {
        let platform_flag = match (std::env::consts::OS, std::env::consts::ARCH) {
            // CompCert 3.18 misaligns the stack there when it inlines into `main`.
            ("macos", "aarch64") => Some("-fno-inline-functions-called-once"),
            ("macos", _) => None,
            // An ELF symbol table would hold the names of temporary files.
            _ => Some("-Wl,-s"),
        };
        let mut words = vec![
            get_lane_tool(Language::C),
            "-O".to_owned(),
            "-fstruct-passing".to_owned(),
        ];
        words.extend(platform_flag.map(String::from));
        words.extend([
            self.own("output_emitted.c"),
            "-o".to_owned(),
            self.own("a_c_equiv"),
        ]);
        words
    }

    /// From the root, as expected diagnostics spell it.
    fn own(&self, name: &str) -> String {
        self.test.dir.join(name).into_string()
    }
}
