//! The harness's side: starts a helper process and hands it jobs.

use std::io::{self, BufReader, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use crate::signals::wait_unless_interrupted;
use crate::wire::{self, Refusal, Reply};
use crate::{Ending, Error, Job, Outcome, Stdin, Tree, interrupted};

/// Runs one job at a time. Give each worker thread its own.
pub struct Sandbox {
    helper_path: Utf8PathBuf,
    helper: Option<Helper>,
}

impl Sandbox {
    /// `helper` is a program whose `main` starts with [`run_as_helper`](crate::run_as_helper).
    pub fn new(helper: &Utf8Path) -> Self {
        Self {
            helper_path: helper.to_owned(),
            helper: None,
        }
    }

    /// Returns when the job has ended and nothing that it started is left.
    pub fn run(&mut self, job: &Job) -> Result<Outcome, Error> {
        if interrupted() {
            return Ok(Outcome::new(Ending::Interrupted));
        }
        let terminal = (job.stdin == Stdin::Inherit)
            .then(|| tcgetattr(io::stdin()).ok())
            .flatten();
        let reply = self.helper().and_then(|helper| helper.run(job));
        let mut outcome = match reply.map_err(|source| self.broken(source))? {
            Reply::Ran { outcome, .. } => outcome,
            Reply::Broken(message) => return Err(self.broken(io::Error::other(message))),
            Reply::CannotStart(Refusal { errno, message }) => {
                let kind = errno.map_or(io::ErrorKind::Other, |errno| {
                    io::Error::from_raw_os_error(errno).kind()
                });
                let source = io::Error::new(kind, message);
                return Err(Error::CannotStart {
                    program: job.program.clone(),
                    source,
                });
            }
        };
        if !matches!(outcome.ending, Ending::Exited(_))
            && let Some(settings) = terminal
        {
            // The job had no chance to undo raw mode. The terminal may have hung up since.
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &settings);
        }
        // The signal may have reached the job as well, so its own ending says nothing.
        if interrupted() {
            outcome.ending = Ending::Interrupted;
        }
        Ok(outcome)
    }

    /// The processes of this sandbox's jobs, for another thread to ask about while one runs.
    pub fn tree(&mut self) -> Result<Tree, Error> {
        let helper = self.helper().map(|helper| helper.process.id());
        helper
            .map(Tree::under)
            .map_err(|source| self.broken(source))
    }

    pub fn helper_path(&self) -> &Utf8Path {
        &self.helper_path
    }

    fn helper(&mut self) -> io::Result<&mut Helper> {
        let helper = self
            .helper
            .take()
            .map_or_else(|| Helper::start(&self.helper_path), Ok)?;
        Ok(self.helper.insert(helper))
    }

    /// The next job gets a new helper.
    fn broken(&mut self, source: io::Error) -> Error {
        self.helper = None;
        Error::Helper {
            helper: self.helper_path.clone(),
            source,
        }
    }
}

struct Helper {
    process: Child,
    socket: BufReader<UnixStream>,
}

impl Helper {
    fn start(path: &Utf8Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let descriptor = theirs.as_raw_fd();
        let mut command = Command::new(path);
        command.args([wire::HELPER_ARGUMENT, &descriptor.to_string()]);
        // SAFETY: the closure makes one system call, on a descriptor that `theirs` keeps open.
        unsafe {
            command.pre_exec(move || {
                Ok(fcntl_setfd(
                    BorrowedFd::borrow_raw(descriptor),
                    FdFlags::empty(),
                )?)
            });
        }
        Ok(Self {
            process: command.spawn()?,
            socket: BufReader::new(ours),
        })
    }

    fn run(&mut self, job: &Job) -> io::Result<Reply> {
        wire::send(self.socket.get_ref(), job)?;
        if !wait_unless_interrupted(self.socket.get_ref())? {
            self.hang_up();
        }
        let mut reply = wire::receive(&mut self.socket)?;
        if let Reply::Ran { outcome, lengths } = &mut reply {
            for (stream, length) in [&mut outcome.stdout, &mut outcome.stderr]
                .into_iter()
                .zip(lengths)
            {
                stream.resize(*length as usize, 0);
                self.socket.read_exact(stream)?;
            }
        }
        Ok(reply)
    }

    /// The helper ends its job, answers and exits, just as it does when the harness dies.
    fn hang_up(&self) {
        // It may be gone already.
        let _ = self.socket.get_ref().shutdown(Shutdown::Write);
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.hang_up();
        let _ = io::copy(&mut self.socket, &mut io::sink());
        let _ = self.process.wait();
    }
}
