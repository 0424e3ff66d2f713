//! What the workers of one run share.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use crate::koru::{FastPathReport, KoruSession};
use crate::results::Results;
use crate::{Result, Workspace};

/// File times lag the clock by up to a tick. After this long, any write has a later time than the start.
const CLOCK_TICK: Duration = Duration::from_millis(12);

pub(crate) struct Session<'a> {
    pub workspace: &'a Workspace<'a>,
    pub results: &'a Results<'a>,
    /// An input that changed after this may have been seen in either state.
    pub started: SystemTime,
    /// `None` if no Koru test runs.
    pub koru: Option<KoruSession<'a>>,
    shared_tmp_lock: Mutex<()>,
    /// The causes of verdicts that a fast path gave and the plain path reproduced.
    confirmed_causes: Mutex<HashSet<String>>,
}

impl<'a> Session<'a> {
    pub fn start(
        workspace: &'a Workspace<'a>,
        results: &'a Results<'a>,
        koru_test_count: usize,
    ) -> Result<Self> {
        let started = SystemTime::now();
        // A run that was killed left its files in both.
        KoruSession::remove_temporary_directory(workspace)?;
        store::remove_tree(&workspace.work_dir())?;
        let koru = (koru_test_count > 0)
            .then(|| KoruSession::start(workspace, koru_test_count))
            .transpose()?;
        std::thread::sleep(CLOCK_TICK.saturating_sub(started.elapsed().unwrap_or_default()));
        Ok(Self {
            workspace,
            results,
            started,
            koru,
            shared_tmp_lock: Mutex::default(),
            confirmed_causes: Mutex::default(),
        })
    }

    pub fn finish(self) -> Result<FastPathReport> {
        let report = self.koru.map(KoruSession::finish).transpose()?;
        if !self.workspace.options.keep_artifacts {
            store::remove_tree(&self.workspace.work_dir())?;
        }
        Ok(report.unwrap_or_default())
    }

    pub fn lock_confirmed_causes(&self) -> MutexGuard<'_, HashSet<String>> {
        self.confirmed_causes.lock().expect("no holder panics")
    }

    pub(super) fn lock_shared_tmp(&self) -> MutexGuard<'_, ()> {
        self.shared_tmp_lock
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
