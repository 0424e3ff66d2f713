//! A directory of tests, and what compiles them.

use camino::Utf8PathBuf;

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// From the root.
    pub dir: Utf8PathBuf,
    /// Put before each test's id, where a root has several suites.
    pub id_prefix: String,
    /// `None` for Koru, whose pipeline is built in.
    pub command: Option<CommandCompiler>,
    /// Further files that tests read, as globs from the root.
    pub inputs: Vec<String>,
    /// Variables that are passed through.
    pub env: Vec<String>,
}

/// Any other compiler: one command in place of Koru's stages A to D.
#[derive(Clone, Debug)]
pub struct CommandCompiler {
    pub entry: String,
    /// With the placeholders `{input}` and `{output}`.
    pub build: Vec<String>,
}

pub(crate) const C_LANE_COMPILER_VARIABLE: &str = "KORU_CC_ORACLE";
/// The caller's variables that koruc, its backends or the lanes read.
const KORU_VARIABLES: [&str; 6] = [
    "KORU_BACKEND_CPU",
    "KORU_BACKEND_INCLUDEPATH",
    "KORU_BACKEND_LIBPATH",
    "KORU_BACKEND_TARGET",
    "KORU_COMPILE_MEM_MB",
    C_LANE_COMPILER_VARIABLE,
];

/// What a run of any harness leaves in a test's directory.
const LITTER: &[&str] = &[
    ".DS_Store",
    ".zig-cache",
    "FAILURE",
    "SUCCESS",
    "actual.txt",
    "build.err",
    "build.out",
    "output",
    "post.log",
];

const KORU_LITTER: &[&str] = &[
    ".cache-fingerprint",
    "TARGETS.json",
    "_combined_emit.zig",
    "a.out",
    "a_c_equiv",
    "a_c_equiv.first",
    "a_cs_equiv",
    "actual.c.txt",
    "actual.cs.txt",
    "actual.js.txt",
    "actual.json",
    "ast.err",
    "backend",
    "backend.err",
    "backend.out",
    "backend.zig",
    "backend_output_emitted.zig",
    "build.zig",
    "build_backend.zig",
    "build_info.err",
    "build_info.out",
    "build_output.zig",
    "ccomp.err",
    "ccomp_relink.err",
    "compare_c.err",
    "compile_backend.err",
    "compile_c.err",
    "compile_cs.err",
    "compile_js.err",
    "compile_kz.err",
    "compile_kz.out",
    "compiler_env.json",
    "compiler_env.zig",
    "koru.csproj",
    "koru_profile.snapshot.json",
    "output_emitted.c",
    "output_emitted.cs",
    "output_emitted.js",
    "output_emitted.zig",
    "output_release_emitted.zig",
    "program.ast.json",
    "program_ast.zig",
    "temp_build.zig",
    "zig-out",
];

impl Suite {
    pub fn is_koru(&self) -> bool {
        self.command.is_none()
    }

    /// The names that a test's source may have, in order of preference.
    pub(crate) fn entry_names(&self) -> Vec<&str> {
        match &self.command {
            Some(command) => vec![&command.entry],
            None => vec!["input.kz", "input.k"],
        }
    }

    /// The caller's variables that its tests see, and that are therefore in their key.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.env.iter().map(String::as_str).chain(
            self.is_koru()
                .then_some(KORU_VARIABLES)
                .into_iter()
                .flatten()
                .map(|name| name as &str),
        )
    }

    /// Such a file is no part of the test: it is neither hashed nor copied.
    pub(crate) fn is_litter(&self, name: &str) -> bool {
        LITTER.contains(&name) || (self.is_koru() && KORU_LITTER.contains(&name))
    }
}
