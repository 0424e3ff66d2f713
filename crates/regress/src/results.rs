//! The cache of verdicts, on this machine and shared.
//!
//! A verdict is stored at each [`Checkpoint`] that its test passed, with the dependencies of the
//! stages after that checkpoint. A list of dependencies is stored once, under its own hash.

use std::collections::HashSet;
use std::io;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use store::{Cache, Digest, Key, SharedCache};

use crate::inputs::{Dependency, InputHasher};
use crate::judge::Failure;
use crate::logs::{LogDir, Logs};
use crate::{Result, Workspace};

/// One entry keeps verdicts for this many states of its dependencies, such as other branches'.
const STATES_PER_ENTRY: usize = 8;

/// A point in a test from which an earlier verdict can be reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checkpoint {
    Start,
    /// After stage A.
    Frontend,
    /// After stages C and D.
    Backend,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// `None` is a pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<String>,
    pub duration_ms: u64,
    /// The hash of the packed logs, which is also their key.
    pub logs: Digest,
}

/// A list of dependencies, and what they hashed to.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct HashedList {
    id: Digest,
    content: Digest,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CachedState {
    /// The hash of what the stages before the checkpoint produced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Digest>,
    pub lists: Vec<HashedList>,
    pub outcome: Outcome,
}

pub(crate) struct Results<'a> {
    local: Cache,
    shared: Option<&'a SharedCache>,
    koruc_identity: Option<Digest>,
    /// Many tests store the same list, which is sent to the shared cache once.
    stored_blobs: Mutex<HashSet<Digest>>,
}

impl<'a> Results<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            local: workspace.result_cache(),
            shared: workspace.shared_cache.as_ref(),
            koruc_identity: workspace.koru.as_ref().map(|koru| koru.koruc.identity),
            stored_blobs: Mutex::default(),
        }
    }

    /// Returns the verdict of the test with `test_key`, if nothing that it depends on has changed.
    pub fn find(&self, test_key: Digest, hasher: &InputHasher) -> Result<Option<Outcome>> {
        let key = self.compute_entry_key(test_key, Checkpoint::Start, hasher);
        if let Some(state) = self.select_state(self.local.get(key), None, hasher) {
            return Ok(Some(state.outcome));
        }
        let entry = self.shared.and_then(|shared| shared.get(key));
        let Some(state) = self.select_state(entry, None, hasher) else {
            return Ok(None);
        };
        self.local
            .put(key, &add_state(self.local.get(key), &state)?)?;
        Ok(Some(state.outcome))
    }

    /// Returns what followed the same `outputs` at `checkpoint` before, if it would follow again.
    pub fn find_continuation(
        &self,
        test_key: Digest,
        checkpoint: Checkpoint,
        outputs: Digest,
        hasher: &InputHasher,
    ) -> Option<(Outcome, Logs, Vec<Vec<Dependency>>)> {
        let entry = self
            .local
            .get(self.compute_entry_key(test_key, checkpoint, hasher));
        let state = self.select_state(entry, Some(outputs), hasher)?;
        let logs = Logs::unpack(&self.local.get(state.outcome.logs)?)?;
        let lists = state.lists.iter().map(|list| self.load_list(list.id));
        let lists = lists.collect::<Option<_>>()?;
        Some((state.outcome, logs, lists))
    }

    /// Whether any verdict is stored at `checkpoint`.
    pub fn has_checkpoint(
        &self,
        test_key: Digest,
        checkpoint: Checkpoint,
        hasher: &InputHasher,
    ) -> bool {
        let key = self.compute_entry_key(test_key, checkpoint, hasher);
        !parse_entry(self.local.get(key)).is_empty()
    }

    /// Makes `dir` hold the outcome's logs. Returns false if they are lost.
    pub fn restore_logs(&self, outcome: &Outcome, dir: &LogDir) -> io::Result<bool> {
        if dir.holds(outcome.logs) {
            return Ok(true);
        }
        match self
            .get_blob(outcome.logs)
            .and_then(|packed| Logs::unpack(&packed))
        {
            Some(logs) => dir.write(&logs, outcome.logs, &[]).map(|()| true),
            None => Ok(false),
        }
    }

    /// Stores `dependencies`, whose present hash is `content`.
    pub fn store_list(&self, dependencies: &[Dependency], content: Digest) -> Result<HashedList> {
        let id = self.store_blob(&serde_json::to_vec(dependencies)?)?;
        Ok(HashedList { id, content })
    }

    /// Stores `content` under its hash, which it returns.
    pub fn store_blob(&self, content: &[u8]) -> io::Result<Digest> {
        let id = Digest::of(content);
        if self
            .stored_blobs
            .lock()
            .expect("no holder panics")
            .insert(id)
        {
            self.shared.inspect(|shared| shared.put(id, content));
        }
        self.local.put(id, content)?;
        Ok(id)
    }

    pub fn store_state(
        &self,
        test_key: Digest,
        checkpoint: Checkpoint,
        state: &CachedState,
        hasher: &InputHasher,
    ) -> Result<()> {
        let key = self.compute_entry_key(test_key, checkpoint, hasher);
        let entry = add_state(self.local.get(key), state)?;
        self.local.put(key, &entry)?;
        // The outputs at later checkpoints hold this checkout's paths.
        if let Some(shared) = self.shared.filter(|_| checkpoint == Checkpoint::Start) {
            shared.put(key, &entry);
        }
        Ok(())
    }

    /// Drops the verdicts of a test whose fresh result may not be cached, and so disproves them.
    pub fn invalidate_test(&self, test_key: Digest, hasher: &InputHasher) -> io::Result<()> {
        for checkpoint in [Checkpoint::Start, Checkpoint::Frontend, Checkpoint::Backend] {
            let key = self.compute_entry_key(test_key, checkpoint, hasher);
            if self.local.get(key).is_some() {
                self.local.put(key, b"[]")?;
            }
        }
        Ok(())
    }

    pub fn trim(&self) -> io::Result<()> {
        self.local.trim()
    }

    /// Each koruc has its own entry at the start, so that branches do not evict each other's.
    fn compute_entry_key(
        &self,
        test_key: Digest,
        checkpoint: Checkpoint,
        hasher: &InputHasher,
    ) -> Digest {
        let has_koruc = checkpoint == Checkpoint::Start && hasher.is_koru();
        Key::new("result")
            .add(test_key)
            .add([checkpoint as u8])
            .add_all(self.koruc_identity.filter(|_| has_koruc))
            .finish()
    }

    fn select_state(
        &self,
        entry: Option<Vec<u8>>,
        outputs: Option<Digest>,
        hasher: &InputHasher,
    ) -> Option<CachedState> {
        let is_current = |list: &HashedList| {
            hasher.hash_stored_list(list.id, || self.load_list(list.id)) == Some(list.content)
        };
        let mut states = parse_entry(entry).into_iter();
        states.find(|state| state.outputs == outputs && state.lists.iter().all(is_current))
    }

    fn load_list(&self, id: Digest) -> Option<Vec<Dependency>> {
        serde_json::from_slice(&self.get_blob(id)?).ok()
    }

    fn get_blob(&self, id: Digest) -> Option<Vec<u8>> {
        self.local.get(id).or_else(|| {
            let content = self.shared?.get(id)?;
            // Without a local copy, the next run only asks again.
            let _ = self.local.put(id, &content);
            Some(content)
        })
    }
}

fn parse_entry(entry: Option<Vec<u8>>) -> Vec<CachedState> {
    entry
        .and_then(|entry| serde_json::from_slice(&entry).ok())
        .unwrap_or_default()
}

/// The newest state comes first, and so wins over an older one that also fits.
fn add_state(entry: Option<Vec<u8>>, state: &CachedState) -> serde_json::Result<Vec<u8>> {
    let mut states = parse_entry(entry);
    states.retain(|old| (old.outputs, &old.lists) != (state.outputs, &state.lists));
    states.insert(0, state.clone());
    states.truncate(STATES_PER_ENTRY);
    serde_json::to_vec(&states)
}
