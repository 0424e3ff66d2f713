//! Forces the mode of stage D, which koruc's own flags do not settle.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Release {
    /// A CPU to build for instead of this machine's.
    pub cpu: Option<String>,
    /// Receives the forced flags, separated by spaces: the proof that stage D came through here.
    pub log: Utf8PathBuf,
}

impl Release {
    pub(super) fn force(&self, args: &mut Vec<String>) -> io::Result<()> {
        match self.rewrite(args) {
            Some(forced) => fs_err::write(&self.log, forced.join(" ")),
            None => Ok(()),
        }
    }

    /// Returns the flags that it added, or `None` for a command that is not stage D.
    fn rewrite(&self, args: &mut Vec<String>) -> Option<Vec<String>> {
        let names = |file| {
            let value = |arg: &String| {
                Utf8Path::new(arg.rsplit('=').next()?)
                    .file_name()
                    .map(String::from)
            };
            args.iter().filter_map(value).any(|name| name == file)
        };
        let (mode, cpu_flag): (&[&str], _) = match args.first()?.as_str() {
            "build-exe" if names("output_emitted.zig") => {
                (&["-O", "ReleaseFast", "-fstrip"], "-mcpu=")
            }
            "build" if names("build_output.zig") => (&["-Doptimize=ReleaseFast"], "-Dcpu="),
            _ => return None,
        };
        let mut forced: Vec<String> = mode.iter().map(ToString::to_string).collect();
        forced.extend(self.cpu.iter().map(|cpu| format!("{cpu_flag}{cpu}")));

        let mut is_mode_value = false;
        args.retain(|arg| {
            let sets_mode = ["-O", "-Doptimize", "--release"]
                .iter()
                .any(|flag| arg.starts_with(flag));
            let overridden = is_mode_value
                || sets_mode
                || arg == "-fstrip"
                || arg == "-fno-strip"
                || (self.cpu.is_some() && arg.starts_with(cpu_flag));
            is_mode_value = arg == "-O";
            !overridden
        });
        args.splice(1..1, forced.clone());
        Some(forced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(cpu: Option<&str>, before: &str, after: &str) {
        let release = Release {
            cpu: cpu.map(String::from),
            log: Utf8PathBuf::new(),
        };
        let mut args = before.split(' ').map(String::from).collect();
        let forced = release.rewrite(&mut args);
        assert_eq!(args.join(" "), after);
        assert_eq!(forced.is_some(), before != after);
    }

    #[test]
    fn every_mode_of_stage_d_becomes_release_fast() {
        let forced = "build-exe -O ReleaseFast -fstrip output_emitted.zig -femit-bin=a";
        check(
            None,
            "build-exe output_emitted.zig -O ReleaseSmall -fstrip -femit-bin=a",
            forced,
        );
        check(
            None,
            "build-exe output_emitted.zig -ODebug -fno-strip -femit-bin=a",
            forced,
        );
        check(None, "build-exe output_emitted.zig -femit-bin=a", forced);
        check(
            Some("x86_64_v3"),
            "build --build-file build_output.zig -Doptimize=Debug -Dcpu=native",
            "build -Doptimize=ReleaseFast -Dcpu=x86_64_v3 --build-file build_output.zig",
        );
    }

    #[test]
    fn stage_b_is_left_alone() {
        for command in [
            "build --build-file build_backend.zig",
            "build-exe backend_output_emitted.zig",
        ] {
            check(None, command, command);
        }
    }
}
