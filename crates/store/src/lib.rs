//! Content hashes, the stat index, a bounded cache and locks.
//!
//! Errors are `io::Error`s whose messages name the action and the path.

mod cache;
mod digest;
mod files;
pub mod http;
mod index;
mod lock;
pub mod parallel;
mod shared;
mod tree;

pub use cache::Cache;
pub use digest::{Digest, Key};
pub use files::{
    normalize_path, read_settings, read_start, remove_tree, state_dir, touch_file,
    write_atomically, write_durably,
};
pub use index::{Stamp, StatIndex};
pub use lock::Lock;
pub use shared::SharedCache;
pub use tree::{
    Entry, Kind, copy_entries, digest_entries, list_dir, matching_files, matching_paths,
};
