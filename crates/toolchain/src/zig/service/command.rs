//! A `zig build-exe` command line, separated from the directory in which it was issued.

use camino::{Utf8Path, Utf8PathBuf};

/// Where the caller expects the executable.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Destination {
    /// `-femit-bin=PATH`.
    File(Utf8PathBuf),
    /// `--listen=-`, as Zig's build runner passes it: `cache_directory/o/DIGEST/name`.
    Cache {
        cache_directory: Utf8PathBuf,
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct CompileCommand {
    /// What follows `build-exe`, without output and cache options, and with each path in the
    /// working directory made relative.
    pub arguments: Vec<String>,
    pub destination: Destination,
    /// The value of `--zig-lib-dir`.
    pub library_directory: Option<Utf8PathBuf>,
}

impl CompileCommand {
    /// Parses the `arguments` after `build-exe`. The error says why only Zig itself can run them.
    pub fn parse(arguments: &[String], working_directory: &Utf8Path) -> Result<Self, String> {
        let prefix = format!("{working_directory}/");
        let mut normalized = Vec::new();
        let (mut output, mut cache_directory, mut library_directory) = (None, None, None);
        let (mut name, mut is_listening) = (None, false);
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let mut take_path = || arguments.next().map(|path| working_directory.join(path));
            match argument {
                "--cache-dir" => cache_directory = take_path(),
                "--zig-lib-dir" => library_directory = take_path(),
                "--global-cache-dir" => drop(take_path()),
                "--name" => name = arguments.next(),
                "--listen=-" => is_listening = true,
                _ if let Some(path) = argument.strip_prefix("-femit-bin=") => output = Some(path),
                _ if has_other_effects(argument) => {
                    let option = argument.split(['=', '/']).next().unwrap_or_default();
                    return Err(format!("`zig build-exe` was given `{option}`"));
                }
                _ => normalized.push(argument.replace(&prefix, "")),
            }
        }
        let destination = match (output, is_listening, cache_directory.zip(name)) {
            (Some(path), false, _) => Destination::File(working_directory.join(path)),
            (None, true, Some((cache_directory, name))) => Destination::Cache {
                cache_directory,
                name: name.to_owned(),
            },
            _ => return Err("`zig build-exe` was given no `-femit-bin=PATH`".to_owned()),
        };
        Ok(Self {
            arguments: normalized,
            destination,
            library_directory,
        })
    }

    /// Whether this is stage B.
    pub fn builds_backend(&self) -> bool {
        matches!(&self.destination, Destination::Cache { name, .. } if name == "backend")
    }

    /// Returns the root source files of the modules in the working directory.
    pub fn get_local_sources(&self) -> impl Iterator<Item = &Utf8Path> {
        let sources = self.arguments.iter().filter_map(|a| get_module_source(a));
        sources.filter(|path| path.is_relative())
    }

    /// Returns the first argument that incremental compilation does not support. It supports
    /// Debug builds of Zig sources for x86-64 Linux, with no library but libc.
    pub fn find_nonincremental_argument(&self) -> Option<&str> {
        let mut arguments = self.arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let is_local = |path: &Utf8Path| path.is_absolute() || !path.starts_with("..");
            match argument {
                "-lc" | "-ODebug" => {}
                "--dep" | "-mcpu" => drop(arguments.next()),
                "-O" | "-target" => {
                    let value = arguments.next().unwrap_or(argument);
                    if value != "Debug" && !value.starts_with("x86_64-linux") {
                        return Some(value);
                    }
                }
                _ if get_module_source(argument).is_some_and(is_local) => {}
                _ => return Some(argument),
            }
        }
        None
    }
}

/// Returns the path in `-MNAME=PATH` or `PATH.zig`.
pub(super) fn get_module_source(argument: &str) -> Option<&Utf8Path> {
    let path = match argument.strip_prefix("-M") {
        Some(module) => module.split_once('=')?.1,
        None if argument.starts_with('-') => return None,
        None => argument,
    };
    path.ends_with(".zig").then_some(path.into())
}

/// Whether `argument` makes Zig print, write another file, or read arguments from a file.
fn has_other_effects(argument: &str) -> bool {
    let prefixes = [
        "-femit",
        "-fno-emit",
        "-fincremental",
        "-fstack-report",
        "--verbose",
        "--debug",
        "--show",
        "--time-report",
        "--listen",
        "--help",
        "@",
    ];
    argument == "-h" || prefixes.iter().any(|prefix| argument.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Result<CompileCommand, String> {
        let arguments: Vec<_> = line.split(' ').map(String::from).collect();
        CompileCommand::parse(&arguments, "/t".into())
    }

    #[test]
    fn stage_b_command_loses_its_directories() {
        let command = parse_line(
            "-ODebug --dep ast -Mroot=/t/backend.zig -Mast=/k/ast.zig -lc --cache-dir .zig-cache \
             --global-cache-dir /g --name backend --zig-lib-dir /z/lib/ --listen=-",
        )
        .unwrap();
        let expected = "-ODebug --dep ast -Mroot=backend.zig -Mast=/k/ast.zig -lc";
        assert_eq!(command.arguments.join(" "), expected);
        assert!(command.builds_backend());
        assert!(
            command
                .get_local_sources()
                .eq([Utf8Path::new("backend.zig")])
        );
        assert_eq!(command.find_nonincremental_argument(), None);
    }

    #[test]
    fn stage_d_command_is_incremental_only_for_debug_zig_sources() {
        let cases = [
            ("-lc -O Debug --zig-lib-dir /t/overlay a.zig", None),
            ("-target x86_64-linux-gnu.2.31 -mcpu baseline a.zig", None),
            ("-O ReleaseFast a.zig", Some("ReleaseFast")),
            ("-target wasm32-wasi a.zig", Some("wasm32-wasi")),
            ("a.zig -lsqlite3", Some("-lsqlite3")),
            ("a.zig b.c", Some("b.c")),
            ("../a.zig", Some("../a.zig")),
        ];
        for (line, expected) in cases {
            let command = parse_line(&format!("{line} -femit-bin=output")).unwrap();
            assert_eq!(command.destination, Destination::File("/t/output".into()));
            assert_eq!(command.find_nonincremental_argument(), expected, "{line}");
        }
    }

    #[test]
    fn command_with_other_outputs_is_rejected_by_name() {
        let error = parse_line("a.zig -femit-asm=/t/a.s -femit-bin=output").unwrap_err();
        assert_eq!(error, "`zig build-exe` was given `-femit-asm`");
        assert!(parse_line("a.zig").is_err());
    }
}
