//! `regress`.

mod answers;
mod baseline;
mod bundled;
mod cache;
mod checkout;
mod editing;
mod files;
mod koru_inputs;
mod koru_stages;
mod processes;
mod reports;
mod selecting;
mod shards;
mod shared_cache;
mod snapshots;
mod stand_in;
