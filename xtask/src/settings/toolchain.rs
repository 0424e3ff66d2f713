//! The `[toolchain]` table.

use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolchainSettings {
    /// The Zig that koruc needs.
    pub zig: Option<Pin>,
    /// The Zig of benchmarks that are written in Zig.
    pub bench_zig: Option<Pin>,
    /// The program and arguments that make `zig-out/bin/koruc`.
    pub rebuild: Option<Vec<String>>,
    /// The program and arguments that make an optimised `{prefix}/bin/koruc`.
    pub rebuild_optimized: Option<Vec<String>>,
    /// What koruc is compiled from, as globs from the root.
    pub sources: Option<Vec<String>>,
}

impl ToolchainSettings {
    /// Returns `None` unless both `rebuild` and `rebuild_optimized` are set.
    pub fn get_optimized_build(&self) -> Option<toolchain::OptimizedBuild> {
        Some(toolchain::OptimizedBuild {
            plain_command: self.rebuild.clone()?,
            optimized_command: self.rebuild_optimized.clone()?,
            source_patterns: self.sources.clone(),
        })
    }

    pub fn zig(&self) -> &str {
        self.zig
            .as_ref()
            .map_or(toolchain::DEFAULT_ZIG, |pin| &pin.0)
    }

    pub fn bench_zig(&self) -> &str {
        self.bench_zig
            .as_ref()
            .map_or(toolchain::DEFAULT_BENCH_ZIG, |pin| &pin.0)
    }
}

/// An exact version.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pin(String);

impl TryFrom<String> for Pin {
    type Error = toolchain::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if !toolchain::is_version(&text) {
            return Err(toolchain::Error::BadPin(text));
        }
        Ok(Self(text))
    }
}
