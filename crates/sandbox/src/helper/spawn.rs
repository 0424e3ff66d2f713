//! Starts a job's program. All is prepared first, so that the child makes only system calls.

use std::ffi::{CString, c_char};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::ptr;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use libc::{c_int, pid_t};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, getrlimit, waitpid};

use crate::wire::Refusal;
use crate::{Job, Stdin, Streams, os, signals};

/// A program that was just written is busy while a fork on another thread holds its descriptor.
const BUSY_PATIENCE: Duration = Duration::from_secs(5);
const BUSY_PAUSE: Duration = Duration::from_millis(1);

pub struct Spawner {
    null: File,
    launcher: os::Launcher,
}

impl Spawner {
    pub fn new() -> io::Result<Self> {
        let null = File::options().read(true).write(true).open("/dev/null")?;
        Ok(Self {
            null,
            launcher: os::Launcher::new(),
        })
    }

    /// Returns the program's pid and when it started, or why it cannot.
    pub fn spawn(
        &mut self,
        job: &Job,
        [stdout, stderr]: [Option<OwnedFd>; 2],
        tracer_channel: Option<&os::TracerChannel>,
    ) -> Result<(pid_t, Instant), Refusal> {
        let dir = open(&job.dir, OFlags::DIRECTORY)?;
        let input = match &job.stdin {
            Stdin::File(path) => Some(open(&job.dir.join(path), OFlags::empty())?),
            Stdin::Null | Stdin::Inherit => None,
        };
        let null = self.null.as_raw_fd();
        let stdin = input.as_ref().map_or(null, AsRawFd::as_raw_fd);
        let output = |writer: Option<&OwnedFd>| {
            (job.streams != Streams::Inherit).then(|| writer.map_or(null, AsRawFd::as_raw_fd))
        };
        let program = job.executable().ok_or_else(|| Refusal {
            errno: Some(libc::ENOENT),
            message: "it is not on PATH".into(),
        })?;
        let args = job.args.iter().map(String::as_str);
        let plan = Plan {
            program: c_string(program.as_str())?,
            args: StringArray::new([job.program.as_str()].into_iter().chain(args))?,
            env: StringArray::new(
                job.env
                    .iter()
                    .map(|(name, value)| format!("{name}={value}")),
            )?,
            dir,
            streams: [
                (job.stdin != Stdin::Inherit).then_some(stdin),
                output(stdout.as_ref()),
                output(stderr.as_ref().or(stdout.as_ref())),
            ],
            address_space: job.limits.address_space.and_then(address_space_limit),
            tracer_channel,
        };
        self.launch(&plan).map_err(|error| {
            if error.kind() == ErrorKind::NotFound && job.dir.join(&program).is_file() {
                return refusal(
                    &error,
                    "its interpreter is missing, or its #! line ends in CR".into(),
                );
            }
            refusal(&error, error.to_string())
        })
    }

    fn launch(&mut self, plan: &Plan) -> io::Result<(pid_t, Instant)> {
        let first_try = Instant::now();
        loop {
            let (pid, attempt) = self.launcher.launch(&mut |attempt| plan.execute(attempt))?;
            if attempt.errno == 0 {
                return Ok((pid, attempt.started));
            }
            waitpid(Pid::from_raw(pid), WaitOptions::empty())?;
            if attempt.errno != libc::ETXTBSY || first_try.elapsed() > BUSY_PATIENCE {
                return Err(io::Error::from_raw_os_error(attempt.errno));
            }
            std::thread::sleep(BUSY_PAUSE);
        }
    }
}

struct Plan<'a> {
    program: CString,
    args: StringArray,
    env: StringArray,
    dir: OwnedFd,
    /// `None` keeps the harness's stream.
    streams: [Option<RawFd>; 3],
    address_space: Option<Rlimit>,
    tracer_channel: Option<&'a os::TracerChannel>,
}

impl Plan<'_> {
    /// Runs in the child, and returns only on failure. It must not allocate or unwind.
    fn execute(&self, attempt: &mut os::Attempt) {
        if let Err(error) = self.prepare() {
            attempt.errno = error.raw_os_error().unwrap_or(libc::EINVAL);
            return;
        }
        attempt.started = Instant::now();
        // SAFETY: all three are NUL-terminated, and `self` keeps them alive.
        unsafe { libc::execve(self.program.as_ptr(), self.args.as_ptr(), self.env.as_ptr()) };
        attempt.errno = io::Error::last_os_error()
            .raw_os_error()
            .unwrap_or(libc::EINVAL);
    }

    fn prepare(&self) -> io::Result<()> {
        rustix::process::setpgid(None, None)?;
        rustix::process::fchdir(&self.dir)?;
        for (target, source) in (0 as c_int..).zip(self.streams) {
            // SAFETY: takes no pointer, and the child's descriptor table is its own.
            if source.is_some_and(|source| unsafe { libc::dup2(source, target) } < 0) {
                return Err(io::Error::last_os_error());
            }
        }
        if let Some(limit) = self.address_space {
            rustix::process::setrlimit(Resource::As, limit)?;
        }
        signals::block_only(&[]);
        self.tracer_channel
            .map_or(Ok(()), os::TracerChannel::install_filter)
    }
}

/// `argv` or `envp`.
struct StringArray {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl StringArray {
    fn new(texts: impl Iterator<Item: Into<Vec<u8>>>) -> Result<Self, Refusal> {
        let strings = texts.map(c_string).collect::<Result<Vec<_>, _>>()?;
        let pointers = strings
            .iter()
            .map(|text| text.as_ptr())
            .chain([ptr::null()])
            .collect();
        Ok(Self {
            _strings: strings,
            pointers,
        })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

fn c_string(text: impl Into<Vec<u8>>) -> Result<CString, Refusal> {
    CString::new(text).map_err(|_| Refusal {
        errno: Some(libc::EINVAL),
        message: "an argument or a variable holds a NUL byte".into(),
    })
}

/// Opens for reading without waiting, even for a named pipe that has no writer.
fn open(path: &Utf8Path, flags: OFlags) -> Result<OwnedFd, Refusal> {
    let open = || -> io::Result<OwnedFd> {
        let all = flags | OFlags::CLOEXEC | OFlags::NOCTTY | OFlags::NONBLOCK;
        let file = rustix::fs::open(path.as_std_path(), all, Mode::empty())?;
        if !flags.contains(OFlags::DIRECTORY) {
            rustix::io::ioctl_fionbio(&file, false)?;
        }
        Ok(file)
    };
    open().map_err(|error| refusal(&error, format!("cannot open `{path}`: {error}")))
}

/// A cap can only lower the limit that the harness itself is under.
fn address_space_limit(cap: u64) -> Option<Rlimit> {
    (os::CAPS_ADDRESS_SPACE && cap > 0).then(|| {
        let cap = Some(cap.min(getrlimit(Resource::As).maximum.unwrap_or(u64::MAX)));
        Rlimit {
            current: cap,
            maximum: cap,
        }
    })
}

fn refusal(error: &io::Error, message: String) -> Refusal {
    Refusal {
        errno: error.raw_os_error(),
        message,
    }
}
