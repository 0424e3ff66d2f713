//! Writes what a run adds to `test-results/`: the ledger's rows, the snapshot and `unit-tests.json`.

use analysis::ledger_history::compute_ledger_entries;
use camino::Utf8PathBuf;
use records::run::Run;
use records::snapshot::ledger::{LEDGER_FILE, LedgerFile};
use records::snapshot::{Snapshot, UNIT_TESTS_FILE, UnitTests};

use super::ResultsDirectory;
use super::line_counts::count_lines;
use crate::Result;

/// The ledger and `unit-tests.json` are written in a Koru checkout, and wherever they exist.
pub struct RunRecorder<'a> {
    pub directory: ResultsDirectory<'a>,
    pub is_koru_checkout: bool,
}

pub struct RecordedRun {
    pub snapshot_path: Utf8PathBuf,
    /// Why the snapshot has no `loc`, if counting failed.
    pub line_count_error: Option<git::Error>,
}

impl RunRecorder<'_> {
    /// Fails if a file that a full run extends is malformed, so that it can stop before any test.
    pub fn validate_files(&self) -> Result<()> {
        self.read_ledger()?;
        self.read_unit_report()?;
        Ok(())
    }

    /// Writes `unit-tests.json`, unless only its timestamp would change.
    pub fn record_unit_tests(&self, units: &UnitTests) -> Result<()> {
        let path = self.directory.get_path().join(UNIT_TESTS_FILE);
        let is_maintained = self.is_koru_checkout || path.exists();
        if is_maintained && self.read_unit_report()?.as_ref() != Some(units) {
            store::write_durably(&path, &units.render_report())?;
        }
        Ok(())
    }

    /// Records a full run. Reads and writes nothing, and returns `None`, if it repeats `latest`.
    pub fn record_full_run(
        &self,
        run: &Run,
        command_flags: &str,
        latest: Option<&Snapshot>,
    ) -> Result<Option<RecordedRun>> {
        let mut snapshot = Snapshot::new(&run.commit, command_flags, run.rows(), run.units.clone());
        if latest.is_some_and(|latest| snapshot.repeats(latest)) {
            return Ok(None);
        }
        if snapshot.unit_tests.is_none() {
            snapshot.unit_tests = self.read_unit_report()?;
        }
        let mut line_count_error = None;
        if self.is_koru_checkout {
            match count_lines(self.directory.root) {
                Ok(counts) => snapshot.line_counts = Some(counts),
                Err(error) => line_count_error = Some(error),
            }
        }
        // The ledger comes first: a crash between the two then repeats events, and loses none.
        self.append_to_ledger(latest, &snapshot)?;
        Ok(Some(RecordedRun {
            snapshot_path: snapshot.save(&self.directory.get_path())?,
            line_count_error,
        }))
    }

    fn append_to_ledger(&self, previous: Option<&Snapshot>, current: &Snapshot) -> Result<()> {
        let entries = previous.map_or_default(|previous| compute_ledger_entries(previous, current));
        let ledger = match self.read_ledger()? {
            Some(ledger) if !entries.is_empty() => ledger,
            None if self.is_koru_checkout => LedgerFile::default(),
            _ => return Ok(()),
        };
        let path = self.directory.get_path().join(LEDGER_FILE);
        Ok(store::write_durably(
            &path,
            &ledger.render_with_entries(entries),
        )?)
    }

    fn read_ledger(&self) -> Result<Option<LedgerFile>> {
        Ok(LedgerFile::read(
            &self.directory.get_path().join(LEDGER_FILE),
        )?)
    }

    fn read_unit_report(&self) -> Result<Option<UnitTests>> {
        Ok(UnitTests::read_report(
            &self.directory.get_path().join(UNIT_TESTS_FILE),
        )?)
    }
}
