//! Tells the files that a program works on from its code, and from notes that lie beside it.

use std::io;

use crate::program::{Program, SourceFile, Workload};

/// Code that sources include, whichever backends a program has.
const INCLUDED_EXTENSIONS: [&str; 3] = ["h", "hpp", "zig"];

/// The files that are an argument, and the others that are no code and that an argument, a variable
/// or any backend's source mentions. A file in a directory is mentioned with that directory.
pub fn data_files<'a>(
    program: &'a Program,
    workload: &Workload,
) -> io::Result<Vec<&'a SourceFile>> {
    let is_code = |file: &&SourceFile| {
        let mut backends = program.items.iter().map(|item| &item.recipe.backend);
        backends.any(|backend| backend.has_extension_of(&file.name))
            || INCLUDED_EXTENSIONS.contains(&file.name.extension().unwrap_or_default())
    };
    let mut texts: Vec<_> = workload
        .args
        .iter()
        .chain(workload.env.values())
        .cloned()
        .collect();
    if !program.files.iter().all(|file| is_code(&file)) {
        for source in program.files.iter().filter(is_code) {
            texts.push(String::from_utf8_lossy(&fs_err::read(&source.origin)?).into_owned());
        }
    }
    let is_data = |file: &&SourceFile| {
        let top = file.name.iter().next().unwrap_or_default();
        workload.args.iter().any(|arg| file.name == *arg)
            || !is_code(file) && texts.iter().any(|text| text.contains(top))
    };
    Ok(program.files.iter().filter(is_data).collect())
}
