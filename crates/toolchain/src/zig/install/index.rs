//! Finds a wheel on a Python package index (PEP 503), downloads it and checks its hash.

use std::env::consts::{ARCH, OS};
use std::io;
use std::time::Duration;

use store::http::{self, Url};

use super::PACKAGE;
use crate::locate::variable;

const DEFAULT_INDEX: &str = "https://pypi.org/simple";
const PATIENCE: Duration = Duration::from_secs(60);
const SIZE_LIMIT: u64 = 1 << 30;
const ATTEMPTS: usize = 3;

/// The default pins' hashes, so that no mirror can stand in other bytes.
#[rustfmt::skip]
const KNOWN_WHEELS: [(&str, &str, &str, &str); 8] = [
    ("0.15.2", "linux", "x86_64",  "806316453d1ede7174ed3fefb8e5348154629089c3bb5fe812dfd0e172fac130"),
    ("0.15.2", "linux", "aarch64", "edc0aa60ec964a4cf462d40f68d7de242ddf37fd9a80f2afaee6397059463230"),
    ("0.15.2", "macos", "x86_64",  "47af4f85e3e59bd672126cc026d3a01b516cad24b9a9ea075abfe8532f4c6bc1"),
    ("0.15.2", "macos", "aarch64", "acae2a9ce67ed249ad68d42c21bc73b5f9d51a33ba5ea42f609f78683e8d9bb7"),
    ("0.16.0", "linux", "x86_64",  "9fcda73f62b851dd72a54b710ad40a209896db14cfb13649e62191243556342b"),
    ("0.16.0", "linux", "aarch64", "e27d409812b11e0fb89ed0200cf2e55b6464d43f9461553104e4a4f9a94a1fd5"),
    ("0.16.0", "macos", "x86_64",  "18e14f6b25678d7b7c65708c82501ee6090fe39ed5c783477d56267af1fa5629"),
    ("0.16.0", "macos", "aarch64", "b61e5413c49508d9d62e5dcea543e3af491594154d74a00ff52f84ed508260cc"),
];

/// The wheel of `version` for this machine.
pub fn download(version: &str) -> io::Result<Vec<u8>> {
    let index = variable("PIP_INDEX_URL").unwrap_or(DEFAULT_INDEX.into());
    let index = Url::parse(&index).map_err(|cause| failure(format!("PIP_INDEX_URL {cause}")))?;
    let certificates = variable("PIP_CERT").map(fs_err::read).transpose()?;
    let client = http::Client::new(PATIENCE, None, certificates.as_deref());
    let get = |url: &Url| {
        let mut answer = client.get(url, None, SIZE_LIMIT);
        for _ in 1..ATTEMPTS {
            answer = answer.or_else(|_| client.get(url, None, SIZE_LIMIT));
        }
        let found = answer.and_then(|body| body.ok_or("answered 404".into()));
        found.map_err(|cause| failure(format!("{url} {cause}")))
    };

    let page_url = index.child(&format!("{PACKAGE}/"));
    let page = String::from_utf8_lossy(&get(&page_url)?).into_owned();
    let Some((link, listed_hash)) = find_wheel(&page, version, OS, ARCH) else {
        return Err(failure(format!(
            "{index} has no {PACKAGE} {version} for {OS} on {ARCH}"
        )));
    };
    let known = KNOWN_WHEELS
        .iter()
        .find(|wheel| (wheel.0, wheel.1, wheel.2) == (version, OS, ARCH));
    let Some(expected) = known.map(|wheel| wheel.3).or(listed_hash) else {
        return Err(failure(format!("{index} lists no SHA-256 for it")));
    };
    let url = page_url.follow(&link.replace("&amp;", "&"));
    let wheel = get(&url.map_err(|cause| failure(format!("the link on {index} {cause}")))?)?;
    let actual = sha256(&wheel);
    if !actual.eq_ignore_ascii_case(expected) {
        return Err(failure(format!(
            "the download's SHA-256 is {actual}, not {expected}"
        )));
    }
    Ok(wheel)
}

/// The link, and the hash that it carries.
fn find_wheel<'a>(
    page: &'a str,
    version: &str,
    os: &str,
    arch: &str,
) -> Option<(&'a str, Option<&'a str>)> {
    let arch = if (os, arch) == ("macos", "aarch64") {
        "arm64"
    } else {
        arch
    };
    let (start, end) = (format!("{PACKAGE}-{version}-"), format!("_{arch}.whl"));
    page.split("href=").skip(1).find_map(|rest| {
        let target = rest.split(['"', '\'']).nth(1)?;
        let (link, fragment) = target.split_once('#').unwrap_or((target, ""));
        let name = link.split('?').next()?.rsplit('/').next()?;
        let fits = name.starts_with(&start) && name.contains(os) && name.ends_with(&end);
        fits.then_some((link, fragment.strip_prefix("sha256=")))
    })
}

fn sha256(bytes: &[u8]) -> String {
    let hash = ring::digest::digest(&ring::digest::SHA256, bytes);
    hash.as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn failure(message: String) -> io::Error {
    io::Error::other(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_gets_its_own_wheel_of_exactly_that_version() {
        let page = r#"
            <a href="ziglang-1.2.30-py3-none-macosx_12_0_arm64.whl#sha256=0">
            <a href="a/ziglang-1.2.3-py3-none-win_arm64.whl#sha256=1">
            <a href="a/ziglang-1.2.3-py3-none-macosx_12_0_x86_64.whl#sha256=2">
            <a rel="x" href='ziglang-1.2.3-py3-none-macosx_12_0_arm64.whl?k=v#sha256=3'>
            <a href="/ziglang-1.2.3-py3-none-manylinux2010_x86_64.musllinux_1_1_x86_64.whl#sha256=4">
            <a href="ziglang-1.2.3-py3-none-manylinux2014_aarch64.whl#md5=5">"#;
        let hash = |os, arch| find_wheel(page, "1.2.3", os, arch).map(|(_, hash)| hash);
        assert_eq!(hash("macos", "x86_64"), Some(Some("2")));
        assert_eq!(hash("macos", "aarch64"), Some(Some("3")));
        assert_eq!(hash("linux", "x86_64"), Some(Some("4")));
        assert_eq!(hash("linux", "aarch64"), Some(None));
        assert_eq!(hash("linux", "riscv64"), None);
    }
}
