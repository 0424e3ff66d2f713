//! `index.html`: the files of `page/`, and what its first screen shows, in one document.

use records::benchmark::Metric;
use serde::Serialize;

use crate::Result;
use crate::overview::Item;
use crate::passes::Dated;

const TEMPLATE: &str = include_str!("../page/src/index.html");
const STYLE: &str = include_str!("../page/src/style.css");
/// One scope, in this order. Modules would not load from a double-clicked file.
const SCRIPT: &str = concat!(
    include_str!("../page/src/data.js"),
    include_str!("../page/src/text.js"),
    include_str!("../page/src/view.js"),
    include_str!("../page/src/chart.js"),
    include_str!("../page/src/readout.js"),
    include_str!("../page/src/panels.js"),
    include_str!("../page/src/changes.js"),
    include_str!("../page/src/table.js"),
    include_str!("../page/src/main.js"),
);

#[derive(Clone, Debug, Default, Serialize)]
pub struct Site {
    pub title: Option<String>,
    /// The web address of the measured repository, for links to its commits.
    pub repository: Option<String>,
}

#[derive(Serialize)]
struct Overview<'a> {
    #[serde(flatten)]
    site: &'a Site,
    /// In the order of a point's values.
    metrics: Vec<&'static str>,
    lasting: usize,
    items: &'a [Item],
    passes: &'a [Dated],
}

pub fn render(site: &Site, items: &[Item], passes: &[Dated]) -> Result<String> {
    let overview = Overview {
        site,
        metrics: Metric::ALL.map(Metric::name).into(),
        lasting: analysis::change_points::LASTING,
        items,
        passes,
    };
    // No name may end the script element, or open a comment in it.
    let json = serde_json::to_string(&overview)?.replace('<', "\\u003c");
    let page = TEMPLATE
        .replace("/* style */", STYLE)
        .replace("/* script */", SCRIPT);
    Ok(page.replacen("/* overview */", &json, 1))
}

impl Site {
    /// The web address that a git remote's URL suggests. A token in the URL stays out of it.
    pub fn repository_of(remote_url: &str) -> Option<String> {
        let (scheme, rest) = remote_url.split_once("://").unwrap_or(("scp", remote_url));
        let (authority, path) = rest.split_once(if scheme == "scp" { ':' } else { '/' })?;
        let host = authority.rsplit('@').next()?;
        let (scheme, host) = match scheme {
            "http" | "https" => (scheme, host),
            "scp" | "ssh" | "git" => ("https", host.split(':').next()?),
            _ => return None,
        };
        let path = path.split(['?', '#']).next()?.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let is_web = host.contains('.') && !host.contains('/') && !path.contains('@');
        is_web.then(|| format!("{scheme}://{host}/{path}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_gives_its_web_address_and_never_its_token() {
        let remotes = [
            "https://example.com/owner/name.git",
            "https://user:secret@example.com/owner/name/",
            "https://example.com/owner/name?token=secret",
            "git@example.com:owner/name.git",
            "ssh://git@example.com:2222/owner/name",
        ];
        for remote in remotes {
            let address = Site::repository_of(remote);
            assert_eq!(address.as_deref(), Some("https://example.com/owner/name"));
        }
        for remote in [
            "/srv/name.git",
            "../a.b/c:d",
            "file:///srv/name",
            "https://u.v:se/cret@example.com/a",
        ] {
            assert_eq!(Site::repository_of(remote), None);
        }
    }
}
