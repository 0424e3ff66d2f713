//! Runs a program that marks its own timed window, and says what that window cost.

mod memory;

use std::time::Duration;

use notify_protocol::{Error, Event, Listener};
use sandbox::{EnergyMeter, Job, Outcome, Sandbox, Tree};

use memory::MemoryMeter;

const PORT_VARIABLE: &str = "NOTIFY_PORT";

pub struct Watched {
    /// The whole run. Judge it first: a crash or a timeout is also why a window is missing.
    pub outcome: Outcome,
    pub window: Result<Window, Error>,
}

#[derive(Clone, Debug)]
pub struct Window {
    pub name: String,
    pub elapsed: Duration,
    /// Bytes at the announce. None if the announced pid was not the job's, or the window was over
    /// before it could be read.
    pub base_rss: Option<u64>,
    /// The most bytes inside the window. None as well if the program's exit left that in doubt.
    pub peak_rss: Option<u64>,
    pub joules: Option<f64>,
}

/// `on_announce` gets the announced name while the program is running.
pub fn run(
    sandbox: &mut Sandbox,
    job: &mut Job,
    listener: Listener,
    on_announce: impl FnMut(&str) + Send,
) -> Result<Watched, sandbox::Error> {
    let port = listener.port().to_string();
    job.env.insert(PORT_VARIABLE.into(), port);
    let job = &*job;
    let mut meters = Meters::new(sandbox.tree()?, job);
    let canceller = listener.canceller();
    let (outcome, window) = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| watch(listener, &mut meters, on_announce));
        let outcome = sandbox.run(job);
        canceller.cancel();
        let window = watcher.join();
        (
            outcome,
            window.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let mut outcome = outcome?;
    let window = window.map(|window| {
        let memory = meters.memory.as_ref();
        let memory = memory.filter(|memory| memory.started < window.end);
        Window {
            name: window.announce.name,
            elapsed: window.elapsed,
            base_rss: memory.map(|memory| memory.base),
            peak_rss: memory.and_then(|memory| memory.peak(window.end, outcome.peak_rss)),
            joules: meters.joules,
        }
    });
    // Resetting the high-water mark at the announce hid the earlier peak from the outcome.
    let earlier_peak = meters.memory.map_or(0, |memory| memory.earlier_peak);
    outcome.peak_rss = outcome.peak_rss.max(earlier_peak);
    Ok(Watched { outcome, window })
}

/// Returns when the job has ended or a message is wrong.
fn watch(
    mut listener: Listener,
    meters: &mut Meters,
    mut on_announce: impl FnMut(&str),
) -> Result<notify_protocol::Window, Error> {
    let window = listener.wait(|event| {
        meters.read(event);
        if let Event::Announced(announce) = event {
            on_announce(&announce.name);
        }
    })?;
    // With further messages, the first two may have been another program's.
    match listener.wait(|_| {}) {
        Err(Error::NeverAnnounced(_)) => Ok(window),
        Err(error @ Error::Io(_)) => Err(error),
        _ => Err(Error::AnnouncedAgain(listener.port())),
    }
}

struct Meters<'a> {
    tree: Tree,
    job: &'a Job,
    memory: Option<MemoryMeter>,
    energy: Option<EnergyMeter>,
    joules: Option<f64>,
}

impl<'a> Meters<'a> {
    fn new(tree: Tree, job: &'a Job) -> Self {
        Self {
            tree,
            job,
            memory: None,
            energy: None,
            joules: None,
        }
    }

    fn read(&mut self, event: Event) {
        if let Event::Announced(announce) = event {
            self.memory = MemoryMeter::start(self.tree, self.job, announce.pid);
            self.energy = EnergyMeter::start();
        } else if let Some(memory) = &mut self.memory {
            memory.sample();
        }
        if let Event::Stopped = event {
            self.joules = self.energy.as_ref().and_then(EnergyMeter::joules);
        }
    }
}
