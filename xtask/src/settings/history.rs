//! The `[history]` table.

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistorySettings {
    /// The page's heading.
    pub title: Option<String>,
    /// The web address for links to commits, where the git remote does not suggest it.
    pub repository: Option<String>,
}
