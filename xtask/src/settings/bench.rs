//! The `[bench]` table.

use std::collections::BTreeMap;

use bench::Backend;
use camino::Utf8PathBuf;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BenchSettings {
    /// Where the programs are, from the root.
    pub dirs: Vec<Utf8PathBuf>,
    /// Backends that may not be absent.
    pub require: Vec<String>,
    /// Further ones that may not be absent from `--nightly`.
    pub nightly_require: Vec<String>,
    pub backend: BTreeMap<String, Backend>,
    /// A LangArena checkout's languages, by the name of their directory.
    pub langarena: BTreeMap<String, Backend>,
}

impl Default for BenchSettings {
    fn default() -> Self {
        Self {
            dirs: Vec::new(),
            require: Vec::new(),
            nightly_require: vec![bench::KORU.into()],
            backend: BTreeMap::new(),
            langarena: BTreeMap::new(),
        }
    }
}
