//! A cache that several machines share: `GET` and `PUT` of `URL/KEY` on a plain HTTP server.
//!
//! It can only save time. At the first sign of trouble it stops, for the rest of the run.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::http::{Client, Url};
use crate::{Cache, Digest};

const LONGEST_SILENCE: Duration = Duration::from_secs(3);
const LONGEST_REQUEST: Duration = Duration::from_secs(20);
/// A request that brings no entry may take this long for free.
const PROMPT: Duration = Duration::from_millis(500);
/// How much such requests may overrun, all together.
const DELAY_BUDGET: Duration = Duration::from_secs(5);
const ENTRY_LIMIT: u64 = 64 << 20;

pub struct SharedCache {
    client: Client,
    url: Option<Url>,
    token: Option<String>,
    readable: AtomicBool,
    writable: AtomicBool,
    delay_millis: AtomicU64,
    warning: OnceLock<String>,
}

impl SharedCache {
    /// Contacts nobody yet. `token` is sent as a bearer token; a password in `url` as basic
    /// authentication.
    pub fn new(url: &str, token: Option<String>, writable: bool) -> Self {
        let token = token
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty());
        let is_sendable = token
            .iter()
            .flat_map(|token| token.bytes())
            .all(|byte| byte.is_ascii_graphic());
        let url = match Url::parse(url) {
            Ok(_) if !is_sendable => Err("its token holds a space or a control character".into()),
            parsed => parsed.map_err(|cause| format!("its address {cause}")),
        };
        let warning = url
            .as_ref()
            .err()
            .map(|cause| format!("the shared cache is not used: {cause}"));
        Self {
            client: Client::new(LONGEST_SILENCE, Some(LONGEST_REQUEST), None),
            url: url.ok(),
            token,
            readable: AtomicBool::new(true),
            writable: AtomicBool::new(writable),
            delay_millis: AtomicU64::new(0),
            warning: warning.map(OnceLock::from).unwrap_or_default(),
        }
    }

    /// A damaged entry, or one that was stored under another key, is a miss.
    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let url = self.address(key, &self.readable)?;
        let start = Instant::now();
        let answer = self.client.get(&url, self.token.as_deref(), ENTRY_LIMIT);
        let sealed = answer.map_err(|cause| self.give_up(&url, &cause)).ok()?;
        let content = sealed.and_then(|sealed| {
            let content = Cache::unpack(key, sealed);
            if content.is_none() {
                // Going on lets a writer replace it.
                self.warn(&url, "sent a damaged entry, which counted as a miss");
            }
            content
        });
        if content.is_none() {
            self.charge(&url, start);
        }
        content
    }

    /// Does nothing unless the cache is writable.
    pub fn put(&self, key: Digest, content: &[u8]) {
        let Some(url) = self.address(key, &self.writable) else {
            return;
        };
        let sealed = Cache::pack(key, content);
        if sealed.len() as u64 > ENTRY_LIMIT {
            return;
        }
        let start = Instant::now();
        match self.client.put(&url, self.token.as_deref(), &sealed) {
            Ok(200..300) => self.charge(&url, start),
            Ok(413) => self.warn(&url, "refused an entry as too large"),
            Ok(status @ 300..500) => {
                self.writable.store(false, Relaxed);
                self.warn(
                    &url,
                    &format!("answered {status} to a write; it was only read from then on"),
                );
            }
            Ok(status) => self.give_up(&url, &format!("answered {status}")),
            Err(cause) => self.give_up(&url, &cause),
        }
    }

    /// The first thing that went wrong, to be shown once when the run ends.
    pub fn warning(&self) -> Option<String> {
        self.warning.get().cloned()
    }

    fn address(&self, key: Digest, allowed: &AtomicBool) -> Option<Url> {
        Some(
            self.url
                .as_ref()
                .filter(|_| allowed.load(Relaxed))?
                .child(&key.to_string()),
        )
    }

    /// A server that is slow, but never quite times out, must not cost a wait for every test.
    fn charge(&self, url: &Url, start: Instant) {
        let overrun = start.elapsed().saturating_sub(PROMPT).as_millis() as u64;
        let total = self.delay_millis.fetch_add(overrun, Relaxed) + overrun;
        if Duration::from_millis(total) > DELAY_BUDGET {
            self.give_up(url, "is too slow");
        }
    }

    fn give_up(&self, url: &Url, cause: &str) {
        self.readable.store(false, Relaxed);
        self.writable.store(false, Relaxed);
        self.warn(url, &format!("{cause}; the run went on without it"));
    }

    fn warn(&self, url: &Url, what: &str) {
        self.warning
            .get_or_init(|| format!("the shared cache at {url} {what}"));
    }
}
