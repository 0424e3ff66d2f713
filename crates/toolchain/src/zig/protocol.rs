//! The messages of `zig build-exe --listen=-`, as `std/zig/Client.zig` and `Server.zig` define them.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

/// Tags of the messages to the compiler.
pub(super) const EXIT_TAG: u32 = 0;
pub(super) const UPDATE_TAG: u32 = 1;
/// Tags of the messages from the compiler. The error bundle, empty or not, ends an update.
pub(super) const ERROR_BUNDLE_TAG: u32 = 1;
pub(super) const EMIT_DIGEST_TAG: u32 = 2;
pub(super) const FILE_SYSTEM_INPUTS_TAG: u32 = 5;
/// Bytes in the digest that names an output directory under `CACHE/o/`.
pub(super) const DIGEST_LENGTH: usize = 16;

/// Returns the tag and the body.
pub(super) fn read_message(reader: &mut impl Read) -> io::Result<(u32, Vec<u8>)> {
    let mut header = [[0; 4]; 2];
    reader.read_exact(header.as_flattened_mut())?;
    let [tag, length] = header.map(u32::from_le_bytes);
    let mut body = vec![0; length as usize];
    reader.read_exact(&mut body)?;
    Ok((tag, body))
}

pub(super) fn write_message(writer: &mut impl Write, tag: u32, body: &[u8]) -> io::Result<()> {
    let header = [tag, body.len() as u32].map(u32::to_le_bytes);
    writer.write_all(&[header.as_flattened(), body].concat())?;
    writer.flush()
}

pub(super) fn format_digest(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Returns the paths of a `file_system_inputs` body that are outside Zig's library and caches.
pub(super) fn parse_input_paths(body: &[u8]) -> impl Iterator<Item = &[u8]> {
    const WORKING_DIRECTORY_PREFIX: u8 = 1;
    body.split(|&byte| byte == 0)
        .filter_map(|path| path.strip_prefix(&[WORKING_DIRECTORY_PREFIX]))
}

/// A serialised `std.zig.ErrorBundle`: two lengths, an array of words, and NUL-terminated strings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ErrorBundle(pub Vec<u8>);

impl ErrorBundle {
    pub fn create_empty() -> Self {
        Self(vec![0; 8])
    }

    pub fn is_empty(&self) -> bool {
        self.0.starts_with(&[0; 4])
    }

    /// Returns each error's message and source line, sorted. They identify the cause of a failure
    /// regardless of line numbers and directories. `None` if the bundle is malformed.
    pub fn get_causes(&self) -> Option<Vec<(&[u8], &[u8])>> {
        const SOURCE_LOCATION_FIELD: usize = 2;
        const SOURCE_LINE_FIELD: usize = 6;
        let (words, _) = self.0.as_chunks::<4>();
        let word_count = u32::from_le_bytes(*words.first()?) as usize;
        let strings = self.0.get(4 * (2 + word_count)..)?;
        let get_word = |index: usize| Some(u32::from_le_bytes(*words.get(2 + index)?) as usize);
        let get_string = |index| strings.get(get_word(index)?..)?.split(|&b| b == 0).next();
        let (error_count, list_start) = (get_word(0)?, get_word(1)?);
        let get_cause = |list_index| {
            let error = get_word(list_index)?;
            let source_line = match get_word(error + SOURCE_LOCATION_FIELD)? {
                0 => &[],
                location => get_string(location + SOURCE_LINE_FIELD)?,
            };
            Some((get_string(error)?, source_line))
        };
        let mut causes: Vec<_> = (list_start..list_start + error_count)
            .map(get_cause)
            .collect::<Option<_>>()?;
        causes.sort_unstable();
        Some(causes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_bundle(line: u32) -> ErrorBundle {
        let strings = b"\0undeclared\0a.zig\0x();\0";
        let list = [1, 15, 0];
        let location = [12, line, 0, 0, 0, 0, 18, 0];
        let message = [1, 1, 3, 0];
        let header = [16, strings.len() as u32];
        let words = [&header[..], &list, &location, &message, &[11]].concat();
        let bytes = words.into_iter().flat_map(u32::to_le_bytes);
        ErrorBundle(bytes.chain(*strings).collect())
    }

    #[test]
    fn causes_exclude_line_numbers() {
        let expected = vec![(&b"undeclared"[..], &b"x();"[..])];
        assert_eq!(create_bundle(7).get_causes(), Some(expected.clone()));
        assert_eq!(create_bundle(90).get_causes(), Some(expected));
    }

    #[test]
    fn truncated_bundle_has_no_causes() {
        assert_eq!(
            ErrorBundle(create_bundle(7).0[..40].into()).get_causes(),
            None
        );
    }
}
