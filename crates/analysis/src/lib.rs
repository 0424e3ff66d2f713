//! Pure functions of records: statistics, comparison, boards and change points.

pub mod bar;
pub mod board;
pub mod change_points;
pub mod compare;
pub mod expressiveness;
pub mod ledger_history;
pub mod ranks;
pub mod snapshot_diff;
pub mod stats;
pub mod test_history;
