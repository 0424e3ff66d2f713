//! Copies the live part of an ELF executable. A resident compiler moves a segment whenever it
//! outgrows its space, and so leaves a file that is five times the size of its segments.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use camino::Utf8Path;

/// Offsets in the ELF64 file header.
const PROGRAM_HEADER_OFFSET: Range<usize> = 0x20..0x28;
const SECTION_HEADER_OFFSET: Range<usize> = 0x28..0x30;
const PROGRAM_HEADER_COUNT: Range<usize> = 0x38..0x3A;
const SECTION_HEADER_COUNTS: Range<usize> = 0x3C..0x40;
/// Offsets in an ELF64 program header.
const SEGMENT_TYPE: Range<usize> = 0x00..0x04;
const SEGMENT_OFFSET: Range<usize> = 0x08..0x10;
const SEGMENT_FILE_SIZE: Range<usize> = 0x20..0x28;
const PROGRAM_HEADER_SIZE: usize = 0x38;
const PT_LOAD: u64 = 1;
const PAGE_SIZE: u64 = 4096;

/// Writes the loadable segments of the little-endian ELF64 file `source` to `destination`,
/// without gaps and without section headers. The first page must hold the program headers.
pub(super) fn copy_loadable_segments(source: &Utf8Path, destination: &Utf8Path) -> io::Result<()> {
    let mut input = std::fs::File::open(source)?;
    let mut first_page = [0; PAGE_SIZE as usize];
    input.read_exact(&mut first_page)?;
    let start = read_integer(&first_page[PROGRAM_HEADER_OFFSET]) as usize;
    let length = read_integer(&first_page[PROGRAM_HEADER_COUNT]) as usize * PROGRAM_HEADER_SIZE;
    first_page[SECTION_HEADER_OFFSET].fill(0);
    first_page[SECTION_HEADER_COUNTS].fill(0);
    let headers = (first_page.get_mut(start..start.saturating_add(length)))
        .ok_or_else(|| io::Error::other("the program headers are not in the first page"))?;
    let (headers, _) = headers.as_chunks_mut::<PROGRAM_HEADER_SIZE>();

    let mut output = std::fs::File::create(destination)?;
    output.set_permissions(input.metadata()?.permissions())?;
    // Each old range of a loadable segment, and its new offset.
    let mut moves = Vec::new();
    let mut end = PAGE_SIZE;
    for header in headers
        .iter()
        .filter(|header| read_integer(&header[SEGMENT_TYPE]) == PT_LOAD)
    {
        let offset = read_integer(&header[SEGMENT_OFFSET]);
        let size = read_integer(&header[SEGMENT_FILE_SIZE]);
        if offset + size <= PAGE_SIZE {
            continue;
        }
        // An offset and its address must be equal modulo the page size.
        let new_offset = end.next_multiple_of(PAGE_SIZE) + offset % PAGE_SIZE;
        input.seek(SeekFrom::Start(offset))?;
        output.seek(SeekFrom::Start(new_offset))?;
        end = new_offset + io::copy(&mut (&input).take(size), &mut output)?;
        moves.push((offset..offset + size, new_offset));
    }
    for header in headers {
        let offset = read_integer(&header[SEGMENT_OFFSET]);
        if let Some((range, new_offset)) = moves.iter().find(|(range, _)| range.contains(&offset)) {
            header[SEGMENT_OFFSET]
                .copy_from_slice(&(new_offset + offset - range.start).to_le_bytes());
        }
    }
    output.rewind()?;
    output.write_all(&first_page)
}

fn read_integer(little_endian: &[u8]) -> u64 {
    let bytes = little_endian.iter().rev();
    bytes.fold(0, |value, &byte| value << 8 | u64::from(byte))
}
