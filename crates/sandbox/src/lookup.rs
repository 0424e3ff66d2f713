//! Finds a program on a `PATH`.

use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};

/// The first executable file called `name` in the directories of `path_variable`.
pub fn find_program(name: &str, path_variable: &str) -> Option<Utf8PathBuf> {
    let dirs = path_variable.split(':').filter(|dir| !dir.is_empty());
    dirs.map(|dir| Utf8Path::new(dir).join(name)).find(|path| {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    })
}
