//! Reads, from configuration and generated files, what a Koru test reaches outside its directory.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use regex::bytes::Regex;
use serde_json::Value;

use super::Dependency;
use crate::text;

pub(crate) const LIBRARY: &str = "koru_std";
/// What a scratch tree takes from koruc's home.
pub(crate) const HOME_DIRECTORIES: [&str; 2] = ["src", LIBRARY];

/// `.k`, `.kz`, `.kjs` and the like.
pub(crate) fn is_module(path: &Utf8Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.starts_with('k'))
}

/// The targets of a `koru.json`'s aliases, from the root. `config_dir` and `test_dir` are too.
pub(crate) fn alias_targets(
    config: &[u8],
    config_dir: &Utf8Path,
    test_dir: &Utf8Path,
) -> Vec<Utf8PathBuf> {
    // koruc reports a malformed file itself.
    let config: Value = serde_json::from_slice(config).unwrap_or_default();
    let values = config["paths"]
        .as_object()
        .into_iter()
        .flat_map(|paths| paths.values());
    let written = values.flat_map(|value| {
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
    });
    let target = |written: &str| {
        let Some((variable, rest)) = written.split_once('}') else {
            return config_dir.join(written);
        };
        let base = if variable.contains("ENTRY") {
            test_dir
        } else {
            Utf8Path::new("")
        };
        base.join(rest.trim_start_matches(['}', '/']))
    };
    written
        .filter_map(Value::as_str)
        .map(|written| store::normalize_path(&target(written)))
        .collect()
}

/// Returns the paths of the modules in the serialised AST `program`.
pub(crate) fn find_module_paths(program: &[u8]) -> BTreeSet<Utf8PathBuf> {
    let field = b"canonical_path\":";
    let parse_value = |index: usize| {
        let values = serde_json::Deserializer::from_slice(&program[index + field.len()..]);
        values.into_iter().next()?.ok()
    };
    memchr::memmem::find_iter(program, field)
        .filter_map(parse_value)
        .collect()
}

/// The files of the library that importing `module` can read. A module brings its companions and
/// parts (`io.k`, `io.tag.kz`), its directory (`io/`), and the directory module that it lies in.
pub(crate) fn module_files<'a>(
    module: &Utf8Path,
    library: &'a [Utf8PathBuf],
) -> impl Iterator<Item = Dependency> + 'a {
    let top = module.iter().nth(1).unwrap_or_default();
    let stem = format!("{LIBRARY}/{}", top.split('.').next().unwrap_or_default());
    let is_whole_library = top.is_empty();
    let belongs = move |name: &str| {
        is_whole_library
            || name
                .strip_prefix(&stem)
                .is_some_and(|rest| rest.starts_with(['.', '/']))
    };
    (library.iter())
        .filter(move |name| is_module(name) && belongs(name.as_str()))
        .map(|name| Dependency::Tree(name.into()))
}

/// The absolute paths that a generated build file names, whole or as `BASE ++ "/rest"`.
pub(crate) fn build_file_paths(build_file: &[u8]) -> Vec<Utf8PathBuf> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(\+\+\s*)?"(/[^"\n]*)""#).expect("this pattern is valid")
    });
    let (mut whole, mut rests) = (Vec::new(), Vec::new());
    for literal in LITERAL.captures_iter(build_file) {
        if literal.get(1).is_some() {
            &mut rests
        } else {
            &mut whole
        }
        .push(text::display(&literal[2]));
    }
    let joined = whole
        .iter()
        .flat_map(|base| rests.iter().map(move |rest| format!("{base}{rest}")));
    joined
        .chain(whole.iter().cloned())
        .map(|path| store::normalize_path(Utf8Path::new(&path)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_resolve_from_their_file_or_from_the_entry() {
        let config = br#"{"paths": {"a": "../../koru_std", "b": "{{ ENTRY }}/../shared", "c": ["../../../web", "/opt/x"],
            "d": "{{ KORU_HOME }}/koru_std"}}"#;
        let targets = alias_targets(
            config,
            "tests/regression".into(),
            "tests/regression/1_a/2_b".into(),
        );
        assert_eq!(
            targets,
            [
                "koru_std",
                "tests/regression/1_a/shared",
                "../web",
                "/opt/x",
                "koru_std"
            ]
        );
    }

    #[test]
    fn a_module_brings_its_companions_parts_and_directory() {
        let names = [
            "io.kz",
            "io.k",
            "io.print.kz",
            "io/extra.kz",
            "io_registry.kz",
            "net/tcp.kz",
            "net/udp.kz",
            "net.kz",
        ];
        let library = names.map(|name| Utf8PathBuf::from(format!("koru_std/{name}")));
        let reached = |module: &str| module_files(module.into(), &library).collect::<Vec<_>>();
        let dependencies = |names: &[&str]| {
            names
                .iter()
                .map(|name| Dependency::Tree(format!("koru_std/{name}").into()))
                .collect::<Vec<_>>()
        };
        assert_eq!(reached("koru_std/io.kz"), dependencies(&names[..4]));
        assert_eq!(reached("koru_std/net/tcp.kz"), dependencies(&names[5..]));
        assert_eq!(reached("koru_std"), dependencies(&names));
    }

    #[test]
    fn a_build_file_names_paths_whole_and_in_pieces() {
        let paths =
            build_file_paths(br#"const R = "/opt/k"; a(R ++ "/src/a.zig"); b("here.zig");"#);
        assert_eq!(paths, ["/opt/k/src/a.zig", "/opt/k"]);
    }
}
