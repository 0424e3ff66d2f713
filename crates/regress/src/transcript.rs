//! What the stages of one test did.

use std::collections::BTreeMap;
use std::time::Duration;

use sandbox::Ending;

use crate::contract::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// `koruc --ast-json`.
    Parse,
    /// Stage A.
    Frontend,
    /// Stage B.
    BackendBuild,
    /// Stages C and D.
    Backend,
    /// Another compiler's one command, in place of A to D.
    Build,
    Program,
    Post,
    LaneBuild(Language),
    /// The C lane's own compiler.
    LaneLink(Language),
    /// The C lane's compiler again, with the first executable moved aside.
    CRelink,
    /// Compares the C lane's two executables.
    CCompare,
    LaneRun(Language),
    /// `koruc --build-info`, for an `@error-trace` pattern that did not match.
    BuildInfo,
}

impl Stage {
    /// The files for its stdout and stderr. One name means that the two are merged.
    pub fn log_names(self) -> (String, Option<&'static str>) {
        let (out, err) = match self {
            Self::Parse => ("actual.json", Some("ast.err")),
            Self::Frontend => ("compile_kz.out", Some("compile_kz.err")),
            Self::BackendBuild => ("compile_backend.err", None),
            Self::Backend => ("backend.out", Some("backend.err")),
            Self::Build => ("build.out", Some("build.err")),
            Self::Program => ("actual.txt", None),
            Self::Post => ("post.log", None),
            Self::LaneLink(_) => ("ccomp.err", None),
            Self::CRelink => ("ccomp_relink.err", None),
            Self::CCompare => ("compare_c.err", None),
            Self::BuildInfo => ("build_info.out", Some("build_info.err")),
            Self::LaneBuild(language) => return (format!("compile_{}.err", language.name()), None),
            Self::LaneRun(language) => return (format!("actual.{}.txt", language.name()), None),
        };
        (out.to_owned(), err)
    }
}

pub(crate) struct StageResult {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Whether the file that the stage is for exists. For a program: whether it could be started.
    pub produced: bool,
    pub timeout: Duration,
    pub address_space: Option<u64>,
    /// Whether the disk had next to no room left when it ended.
    pub disk_full: bool,
}

impl StageResult {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// As a shell reports it.
    pub fn exit_code(&self) -> i32 {
        match self.ending {
            Ending::Exited(code) => code,
            Ending::Signaled(signal) => 128 + signal,
            _ => 137,
        }
    }
}

pub(crate) type Transcript = BTreeMap<Stage, StageResult>;
