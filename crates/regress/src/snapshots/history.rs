//! Earlier runs: the dated snapshots on disk, the git history of `latest.json`, and the ledger.

use std::collections::HashSet;

use analysis::ledger_history::merge_ledger_runs;
use git::FileVersion;
use records::snapshot::ledger::{LEDGER_FILE, LedgerFile};
use records::snapshot::{Archive, LATEST_FILE, RunParser, Snapshot, parse_link_target};
use store::parallel;

use super::{ResultsDirectory, SNAPSHOT_DIR};
use crate::Result;

/// Each thread starts a git process, so a short list is not worth splitting.
const MIN_BLOBS_PER_THREAD: usize = 16;

impl ResultsDirectory<'_> {
    /// Every known run. A malformed ledger or latest snapshot is an error.
    pub fn read_history(self) -> Result<Archive> {
        let path = self.get_path();
        let ledger = LedgerFile::read(&path.join(LEDGER_FILE))?.unwrap_or_default();
        let mut archive = Archive::read(&path)?;
        let versions = self.list_committed_snapshots()?;
        let versions: Vec<_> = versions.iter().collect();
        let chunk_size = versions
            .len()
            .div_ceil(parallel::cores())
            .max(MIN_BLOBS_PER_THREAD);
        let chunks = parallel::map(versions.chunks(chunk_size), parallel::cores(), |chunk| {
            let (mut parser, mut runs) = (RunParser::default(), Vec::new());
            let outcome = self.get_repository().read_blobs(chunk, |version, content| {
                if parse_link_target(&content).is_none() {
                    runs.push(parser.parse(content, &describe_version(version)));
                }
            });
            outcome.map(|()| runs)
        });
        let mut committed_runs = Vec::new();
        for chunk in chunks {
            for run in chunk? {
                match run {
                    Ok(run) => committed_runs.push(run),
                    Err(error) => archive.unreadable.push(error),
                }
            }
        }
        archive.insert_runs(committed_runs);
        archive.runs = merge_ledger_runs(archive.runs, ledger.entries);
        Ok(archive)
    }

    /// The newest snapshot that is older than `latest`, on disk or in git.
    pub fn find_previous_snapshot(self, latest: &Snapshot) -> Result<Option<Snapshot>> {
        let on_disk = latest.previous(&self.get_path())?;
        for version in self.list_committed_snapshots()? {
            let content = self.get_repository().read_blob(&version.blob_id)?;
            if parse_link_target(&content).is_some() {
                continue;
            }
            let committed = Snapshot::parse(&content, &describe_version(&version))?;
            if committed.timestamp < latest.timestamp {
                let newer = on_disk.filter(|snapshot| snapshot.timestamp >= committed.timestamp);
                return Ok(newer.or(Some(committed)));
            }
        }
        Ok(on_disk)
    }

    /// The versions of `latest.json` that are regular files, and the committed targets of those
    /// that are links, newest first. A target that is still on disk is omitted.
    fn list_committed_snapshots(self) -> Result<Vec<FileVersion>> {
        let repository = self.get_repository();
        let mut versions = repository.list_file_versions(SNAPSHOT_DIR.into())?;
        let latest_path = camino::Utf8Path::new(SNAPSHOT_DIR).join(LATEST_FILE);
        let links: Vec<_> = versions
            .iter()
            .filter(|version| version.is_symlink && version.path == latest_path)
            .collect();
        let mut targets = HashSet::new();
        repository.read_blobs(&links, |_, content| {
            let name = parse_link_target(&content).and_then(|target| target.file_name());
            targets.extend(name.map(|name| latest_path.with_file_name(name)));
        })?;
        targets.retain(|target| !self.root.join(target).exists());
        versions.retain(|version| {
            !version.is_symlink && (version.path == latest_path || targets.remove(&version.path))
        });
        Ok(versions)
    }
}

fn describe_version(version: &FileVersion) -> String {
    format!("{} (git blob {:.12})", version.path, version.blob_id)
}
