//! A test's logs: as they are cached, and at their stable path.

use std::collections::BTreeMap;
use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize};
use store::{Digest, Kind};

use crate::Test;
use crate::inputs::{Dependency, Listing};

/// What the run that wrote the logs depended on.
const INPUTS_FILE: &str = ".inputs.json";
/// Why that run happened.
const WHY_FILE: &str = ".why";
/// More than a test's stages can print. It limits what an entry of a shared cache expands to.
const MAX_UNPACKED_SIZE: u64 = 256 << 20;

/// By file name.
#[derive(Default)]
pub(crate) struct Logs(pub BTreeMap<String, Vec<u8>>);

#[derive(Serialize, Deserialize)]
pub(crate) struct RecordedInputs {
    pub dependencies: Vec<Dependency>,
    pub listing: Listing,
}

impl Logs {
    pub fn record_inputs(&mut self, inputs: &RecordedInputs) -> serde_json::Result<()> {
        self.0
            .insert(INPUTS_FILE.to_owned(), serde_json::to_vec(inputs)?);
        Ok(())
    }

    /// Each file as its name, its length and its content, on successive lines, deflated.
    pub fn pack(&self) -> Vec<u8> {
        let file = |(name, content): (&String, &Vec<u8>)| {
            [format!("{name}\n{}\n", content.len()).as_bytes(), content].concat()
        };
        let serialized = self.0.iter().map(file).collect::<Vec<_>>().concat();
        let mut packed = Vec::new();
        DeflateEncoder::new(&serialized[..], Compression::fast())
            .read_to_end(&mut packed)
            .expect("both are in memory");
        packed
    }

    pub fn unpack(packed: &[u8]) -> Option<Self> {
        let mut serialized = Vec::new();
        let mut decoder = DeflateDecoder::new(packed).take(MAX_UNPACKED_SIZE);
        decoder.read_to_end(&mut serialized).ok()?;
        Self::parse_files(&serialized)
    }

    fn parse_files(mut packed: &[u8]) -> Option<Self> {
        let mut logs = Self::default();
        while !packed.is_empty() {
            let mut parts = packed.splitn(3, |&byte| byte == b'\n');
            let mut line = || str::from_utf8(parts.next()?).ok();
            // A shared cache is not trusted with paths.
            let name = line().filter(|name| Utf8Path::new(name).file_name() == Some(name))?;
            let length = line()?.parse().ok()?;
            let (content, rest) = parts.next()?.split_at_checked(length)?;
            logs.0.insert(name.to_owned(), content.into());
            packed = rest;
        }
        Some(logs)
    }
}

pub fn log_dir(state: &Utf8Path, id: &str) -> Utf8PathBuf {
    state.join("logs").join(id)
}

pub(crate) struct LogDir(pub Utf8PathBuf);

impl LogDir {
    pub fn of(state: &Utf8Path, test: &Test) -> Self {
        Self(log_dir(state, &test.id))
    }

    /// Whether it has the logs whose packed form has this hash.
    pub fn holds(&self, digest: Digest) -> bool {
        self.seal(digest).exists()
    }

    pub fn write(&self, logs: &Logs, digest: Digest, why: &[String]) -> io::Result<()> {
        fs_err::create_dir_all(&self.0)?;
        // A directory in here belongs to a test inside this one.
        for old in store::list_dir(&self.0, |_| true)?
            .iter()
            .filter(|old| old.kind != Kind::Directory)
        {
            fs_err::remove_file(self.0.join(&old.path))?;
        }
        for (name, content) in &logs.0 {
            fs_err::write(self.0.join(name), content)?;
        }
        fs_err::write(self.0.join(WHY_FILE), why.join("\n"))?;
        fs_err::write(self.seal(digest), "")
    }

    /// What a person would read, by name.
    pub fn read(&self) -> io::Result<Logs> {
        if !self.0.is_dir() {
            return Ok(Logs::default());
        }
        let entries = store::list_dir(&self.0, |name| !name.starts_with('.'))?;
        let files = entries
            .into_iter()
            .filter(|entry| entry.kind != Kind::Directory);
        let read = files.map(|file| {
            Ok((
                file.path.to_string(),
                fs_err::read(self.0.join(&file.path))?,
            ))
        });
        read.collect::<io::Result<_>>().map(Logs)
    }

    pub fn recorded_inputs(&self) -> Option<RecordedInputs> {
        serde_json::from_slice(&std::fs::read(self.0.join(INPUTS_FILE)).ok()?).ok()
    }

    pub fn recorded_why(&self) -> Vec<String> {
        std::fs::read_to_string(self.0.join(WHY_FILE))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// Written last, so a half-written directory holds nothing.
    fn seal(&self, digest: Digest) -> Utf8PathBuf {
        self.0.join(format!(".{digest:.16}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_logs_come_back_whole_but_never_with_a_path() {
        let logs = Logs([("a".into(), b"1\n2\n\xFF".to_vec()), ("b".into(), vec![])].into());
        assert_eq!(Logs::unpack(&logs.pack()).unwrap().0, logs.0);
        for packed in ["../a\n1\nx", "..\n1\nx", "/a\n1\nx", "a\n2\nx"] {
            assert!(Logs::parse_files(packed.as_bytes()).is_none(), "{packed}");
        }
    }
}
