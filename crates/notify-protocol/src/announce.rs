//! The first message: `NAME`, a tab and a pid.

use std::fmt;

use crate::Error;

/// The longest announce, in bytes.
pub(crate) const LIMIT: usize = 4096;
/// How much of a garbled message an error quotes.
const QUOTED_BYTES: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Announce {
    pub name: String,
    pub pid: u32,
}

impl Announce {
    /// Reads `message` up to its first line feed.
    pub fn parse(message: &[u8]) -> Result<Self, Error> {
        let line = message.split(|&byte| byte == b'\n').next();
        let line = line.unwrap_or_default();
        let garbled = |problem| garbled(line, problem);
        if line.len() > LIMIT {
            return Err(garbled("it is longer than 4096 bytes"));
        }
        let text = str::from_utf8(line).map_err(|_| garbled("it is not UTF-8"))?;
        let Some((name, pid)) = text.split_once('\t') else {
            return Err(garbled("expected a name, a tab and a pid"));
        };
        if name.trim().is_empty() {
            return Err(garbled("the name is empty"));
        }
        // Vala pads the pid, Tcl ends it with CR, and C may send its terminator.
        let pid = pid.trim_matches(|c: char| c.is_ascii_whitespace() || c == '\0');
        match pid.parse() {
            Ok(pid) if pid > 0 => Ok(Self {
                name: name.to_owned(),
                pid,
            }),
            _ => Err(garbled("what follows the tab is not a pid")),
        }
    }
}

impl fmt::Display for Announce {
    /// The message as it is sent.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}\t{}", self.name, self.pid)
    }
}

pub(crate) fn garbled(message: &[u8], problem: &'static str) -> Error {
    let quoted = &message[..message.len().min(QUOTED_BYTES)];
    Error::Garbled {
        message: String::from_utf8_lossy(quoted).into_owned(),
        problem,
    }
}
