//! Hashes what a test's stages have produced so far, which is all that its later stages start from.

use std::io;

use camino::Utf8Path;
use store::{Digest, Entry, Key, Kind};

use crate::transcript::{Stage, Transcript};

/// Hashes `transcript`, the `fingerprints` of compiled programs, and the files in `test_directory`
/// whose relative paths `is_included` accepts.
pub(crate) fn hash_stage_outputs(
    test_directory: &Utf8Path,
    is_included: impl Fn(&Utf8Path) -> bool,
    transcript: &Transcript,
    fingerprints: &[Digest],
) -> io::Result<Digest> {
    let mut key = Key::new("stage outputs");
    key.add_all(fingerprints);
    for (stage, result) in transcript {
        key.add(format!("{stage:?} {:?} {}", result.ending, result.produced));
        // koruc's stdout lists the sizes of generated files, and no rule reads it.
        key.add_all((*stage != Stage::Frontend).then_some(&result.stdout));
        key.add(&result.stderr);
    }
    let entries = Entry::walk(test_directory, &|name| {
        name != ".zig-cache" && name != "zig-out"
    })?;
    for entry in entries.iter().filter(|entry| is_included(&entry.path)) {
        key.add(entry.path.as_str());
        match &entry.kind {
            Kind::File { executable, .. } => {
                let file = fs_err::File::open(test_directory.join(&entry.path))?;
                key.add([u8::from(*executable)])
                    .add(Digest::from_reader(file)?)
            }
            Kind::Directory => key.add("directory"),
            Kind::Link { target } => key.add(target.as_str()),
        };
    }
    Ok(key.finish())
}
