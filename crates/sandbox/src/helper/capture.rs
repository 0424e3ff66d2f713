//! Collects a job's output, up to its limit.
//!
//! Output waits in unnamed files. On the heap it would raise the helper's size, which is where
//! the peak RSS of every later job starts.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;

use crate::{Job, Streams, os};

/// What a pipe holds by default.
const CHUNK: usize = 64 << 10;

pub struct Capture {
    streams: [Stream; 2],
    buffer: Vec<u8>,
    /// How many more bytes may be kept, or `None` once there have been too many.
    room: Option<u64>,
}

struct Stream {
    pipe: Option<PipeReader>,
    spool: File,
    length: u64,
}

impl Capture {
    pub fn new() -> io::Result<Self> {
        let stream = || {
            os::unnamed_file().map(|spool| Stream {
                pipe: None,
                spool,
                length: 0,
            })
        };
        Ok(Self {
            streams: [stream()?, stream()?],
            buffer: vec![0; CHUNK],
            room: None,
        })
    }

    /// Returns the ends that the job writes to, for those of stdout and stderr that have a pipe.
    pub fn open(&mut self, job: &Job) -> io::Result<[Option<OwnedFd>; 2]> {
        self.room = Some(job.limits.output);
        let piped = match job.streams {
            Streams::Separate => [true, true],
            Streams::Merged => [true, false],
            Streams::OnlyStderr => [false, true],
            Streams::Discard | Streams::Inherit => [false, false],
        };
        let mut writers = [None, None];
        for (at, stream) in self.streams.iter_mut().enumerate() {
            stream.pipe = None;
            if piped[at] {
                let (reader, writer) = io::pipe()?;
                rustix::io::ioctl_fionbio(&reader, true)?;
                stream.pipe = Some(reader);
                writers[at] = Some(writer.into());
            }
        }
        Ok(writers)
    }

    pub fn pipes(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.streams
            .iter()
            .filter_map(|stream| Some(stream.pipe.as_ref()?.as_fd()))
    }

    /// Takes a chunk from each pipe without waiting, and says whether there was any.
    pub fn read_once(&mut self) -> io::Result<bool> {
        let mut any = false;
        for stream in &mut self.streams {
            let (Some(pipe), Some(room)) = (&mut stream.pipe, self.room) else {
                continue;
            };
            match pipe.read(&mut self.buffer) {
                Ok(0) => stream.pipe = None,
                Ok(count) => {
                    let kept = room.min(count as u64);
                    stream
                        .spool
                        .write_all_at(&self.buffer[..kept as usize], stream.length)?;
                    stream.length += kept;
                    self.room = room.checked_sub(count as u64);
                    any = true;
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        Ok(any)
    }

    pub fn drain(&mut self) -> io::Result<()> {
        while self.read_once()? {}
        Ok(())
    }

    pub fn overflowed(&self) -> bool {
        self.room.is_none()
    }

    pub fn lengths(&self) -> [u64; 2] {
        self.streams.each_ref().map(|stream| stream.length)
    }

    /// Writes out stdout, then stderr, and forgets both.
    pub fn send(&mut self, mut socket: impl Write) -> io::Result<()> {
        for stream in &mut self.streams {
            let length = std::mem::take(&mut stream.length);
            for offset in (0..length).step_by(CHUNK) {
                let chunk = &mut self.buffer[..CHUNK.min((length - offset) as usize)];
                stream.spool.read_exact_at(chunk, offset)?;
                socket.write_all(chunk)?;
            }
            if length > CHUNK as u64 {
                stream.spool.set_len(0)?;
            }
        }
        Ok(())
    }
}
