//! The keys of `bench.toml`.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::Deserialize;

use crate::backend::Backend;
use crate::program::{BuildCache, KoruSyntax, Size, Timing};

pub const FILE_NAME: &str = "bench.toml";

/// Declares a table that takes the keys of a workload besides its own. With `serde(flatten)`, an
/// unknown key would lose its line number.
macro_rules! table_with_workload {
    ($name:ident { $($key:ident: $type:ty,)* }) => {
        #[derive(Clone, Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $(pub $key: $type,)*
            pub args: Vec<String>,
            pub env: BTreeMap<String, String>,
            pub stdin: Option<Utf8PathBuf>,
            pub expected: Option<String>,
            pub expected_file: Option<Utf8PathBuf>,
            pub tolerance: Option<f64>,
            pub agree: bool,
            pub counters: BTreeMap<String, u64>,
            pub input_args: Option<Vec<String>>,
        }

        impl $name {
            pub fn layer(&self) -> Layer {
                Layer {
                    args: self.args.clone(),
                    env: self.env.clone(),
                    stdin: self.stdin.clone(),
                    expected: self.expected.clone(),
                    expected_file: self.expected_file.clone(),
                    tolerance: self.tolerance,
                    agree: self.agree,
                    counters: self.counters.clone(),
                    input_args: self.input_args.clone(),
                }
            }
        }
    };
}

table_with_workload!(Layer {});

table_with_workload!(Manifest {
    about: String,
    timing: Timing,
    departs: Option<String>,
    nightly: bool,
    backends: Option<Vec<String>>,
    runs: Option<std::num::NonZeroU32>,
    warmup: Option<u32>,
    shared: Vec<String>,
    koru_syntax: Option<KoruSyntax>,
    notify_port: Option<u16>,
    size: BTreeMap<Size, Layer>,
    variant: Vec<Variant>,
    backend: BTreeMap<String, Backend>,
    input: Option<InputTable>,
    split: Option<Split>,
});

table_with_workload!(Variant {
    name: String,
    main: Option<String>,
    backends: Option<Vec<String>>,
    departs: Option<String>,
    cache: Option<BuildCache>,
    size: BTreeMap<Size, Layer>,
});

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputTable {
    pub generator: Utf8PathBuf,
    pub file: Utf8PathBuf,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Split {
    pub parts: Vec<u32>,
    pub args: Vec<String>,
}
