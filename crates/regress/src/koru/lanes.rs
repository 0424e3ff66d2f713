//! Which `LANGUAGES` lanes a run checks, and the tools that they need.

use std::io;
use std::process::Command;

use camino::Utf8Path;

use crate::contract::{Contract, Language, RunEnd};
use crate::suite::C_LANE_COMPILER_VARIABLE;
use crate::{Error, Result, Test, text};

/// What `ccomp -version` must print.
const COMPCERT_VERSION: &str = "The CompCert C verified compiler, version 3.18";

/// The lanes that a run enables.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaneOptions {
    /// JavaScript and C#.
    pub cross_targets: bool,
    /// C.
    pub compcert: bool,
}

/// Keeps the lanes of `contract` that will run, and lists an enabled one that cannot as not checked.
///
/// Returns whether the result depends on the tools that are installed.
pub(crate) fn select_lanes(contract: &mut Contract, options: LaneOptions) -> bool {
    let is_comparable = contract.get_expected_text().is_some()
        && (contract.run.as_ref()).is_some_and(|run| run.end == RunEnd::Clean);
    let path = std::env::var("PATH").unwrap_or_default();
    let mut depends_on_tools = false;
    let mut not_checked = Vec::new();
    contract.lanes.retain(|lane| {
        let name = lane.language.name();
        if lane.language == Language::C {
            depends_on_tools |= options.compcert;
            return options.compcert;
        }
        if !options.cross_targets {
            return false;
        }
        if !is_comparable {
            not_checked.push(format!("the {name} lane"));
            return false;
        }
        depends_on_tools = true;
        let tool = get_lane_tool(lane.language);
        // A refusal comes before the tool is needed.
        let is_available = lane.refusal.is_some() || sandbox::find_program(&tool, &path).is_some();
        if !is_available {
            not_checked.push(format!("the {name} lane (no {tool})"));
        }
        is_available
    });
    if options.cross_targets {
        let unknown = contract.unknown_languages.iter();
        not_checked.extend(unknown.map(|name| format!("the {name} lane")));
    }
    contract.not_checked.append(&mut not_checked);
    depends_on_tools
}

/// The external program that the lane of `language` needs.
pub(crate) fn get_lane_tool(language: Language) -> String {
    match language {
        Language::Js => "node".to_owned(),
        Language::Cs => "dotnet".to_owned(),
        Language::C => match std::env::var(C_LANE_COMPILER_VARIABLE) {
            // Stages run in a scratch tree, where a relative path would not resolve.
            Ok(path) if path.contains('/') => {
                camino::absolute_utf8(&path).map_or(path, String::from)
            }
            Ok(name) if !name.is_empty() => name,
            _ => "ccomp".to_owned(),
        },
    }
}

/// Whether `--compcert` selects `test`.
pub fn has_c_lane(root: &Utf8Path, test: &Test) -> io::Result<bool> {
    if !(test.suite.is_koru() && test.has("LANGUAGES")) {
        return Ok(false);
    }
    let languages = fs_err::read(root.join(&test.dir).join("LANGUAGES"))?;
    Ok(Language::C.is_listed_in(&languages))
}

/// Fails unless the C lane's compiler is the version of CompCert that upstream requires.
pub fn check_compcert_version() -> Result<()> {
    let compiler = get_lane_tool(Language::C);
    let found = match Command::new(&compiler).arg("-version").output() {
        Err(error) => format!("cannot be started: {error}"),
        Ok(output) => {
            let version = text::display([output.stdout, output.stderr].concat().trim_ascii_end());
            if output.status.success() && version == COMPCERT_VERSION {
                return Ok(());
            }
            format!("printed `{version}` ({})", output.status)
        }
    };
    Err(Error::Usage(format!(
        "--compcert needs \"{COMPCERT_VERSION}\", but `{compiler} -version` {found}; \
         set {C_LANE_COMPILER_VARIABLE} to the path of ccomp"
    )))
}
