//! `toolchain install`, from an index on loopback and from the real one.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::zig_script;
use crate::project::{Project, Run};

const INSTALLS: &str = "cache/koru-xtask/zig";
const PLATFORMS: [&str; 4] = [
    "manylinux1_x86_64",
    "manylinux1_aarch64",
    "macosx_12_0_x86_64",
    "macosx_12_0_arm64",
];

fn wheel(members: &[(&str, &str)]) -> Vec<u8> {
    let mut wheel = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        wheel
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        wheel.write_all(content.as_bytes()).unwrap();
    }
    wheel.finish().unwrap().into_inner()
}

fn good_wheel() -> Vec<u8> {
    wheel(&[
        ("ziglang/lib/std/std.zig", "library"),
        ("ziglang/zig", &zig_script("9.9.9")),
        ("ziglang/../../escaped", ""),
        ("ziglang-9.9.9.dist-info/RECORD", ""),
    ])
}

struct Index {
    url: String,
    downloads: Arc<AtomicUsize>,
}

impl Index {
    /// Lists `version` with the hash of `listed`, and sends `sent` for it.
    fn start(version: &str, listed: &[u8], sent: &[u8]) -> Self {
        let hash = ring::digest::digest(&ring::digest::SHA256, listed);
        let hash: String = hash
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let link = |platform| {
            format!(
                r#"<a href="../../files/ziglang-{version}-py3-none-{platform}.whl#sha256={hash}">"#
            )
        };
        let (page, sent) = (PLATFORMS.map(link).concat(), sent.to_vec());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://me:secret@{}/simple", listener.local_addr().unwrap());
        let downloads = Arc::new(AtomicUsize::new(0));
        let counter = downloads.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String = lines.take_while(|line| !line.is_empty()).collect();
                let (status, body) = if !head.contains("Basic bWU6c2VjcmV0") {
                    (401, &[][..])
                } else if head.starts_with("GET /simple/ziglang/ ") {
                    (200, page.as_bytes())
                } else if head.starts_with("GET /files/") {
                    counter.fetch_add(1, Ordering::Relaxed);
                    (200, &sent[..])
                } else {
                    (404, &[][..])
                };
                let head = format!(
                    "HTTP/1.0 {status} X\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
            }
        });
        Self { url, downloads }
    }
}

fn pinned_to(version: &str) -> Project {
    let project = Project::new();
    project.write(
        "xtask.toml",
        format!("[toolchain]\nzig = '{version}'\nbench_zig = '{version}'"),
    );
    project
}

/// With no program on PATH: neither Python nor anything else is needed.
fn toolchain(project: &Project, action: &str, index: &str) -> Command {
    let mut command = project.command(&["toolchain", action]);
    command
        .env_clear()
        .env("PATH", "")
        .env("PIP_INDEX_URL", index);
    command.env("XDG_CACHE_HOME", project.root.join("cache"));
    command
}

fn installed_files(project: &Project) -> Vec<String> {
    let files = store::matching_files(&project.root.join(INSTALLS), &["**".into()]).unwrap();
    files.into_iter().map(|file| file.path.into()).collect()
}

#[test]
fn several_installs_at_once_download_once_and_all_succeed() {
    let (project, wheel) = (pinned_to("9.9.9"), good_wheel());
    let index = Index::start("9.9.9", &wheel, &wheel);
    project.write(
        &format!("{INSTALLS}/9.9.9.partial/zig"),
        "left by a killed install",
    );
    let start = || {
        let mut install = toolchain(&project, "install", &index.url);
        install
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for install in [start(), start(), start(), start()] {
        Run::from(install.wait_with_output().unwrap())
            .exits(0)
            .says("Zig 9.9.9 is at");
    }
    assert_eq!(index.downloads.load(Ordering::Relaxed), 1);
    assert_eq!(
        installed_files(&project),
        ["9.9.9.lock", "9.9.9/lib/std/std.zig", "9.9.9/zig"]
    );
    Run::of(&mut toolchain(&project, "check", ""))
        .exits(0)
        .says("toolchain install");
}

#[test]
fn a_failed_install_names_the_cause_and_leaves_nothing() {
    let (good, empty) = (good_wheel(), wheel(&[("ziglang/README", "")]));
    let serving = |version, listed: &[u8], sent: &[u8]| Index::start(version, listed, sent).url;
    for (pin, index, cause) in [
        ("9.9.9", serving("9.9.9", &good, &good[..100]), "SHA-256"),
        ("0.15.2", serving("0.15.2", &good, &good), "SHA-256"),
        (
            "9.9.9",
            serving("9.9.90", &good, &good),
            "has no ziglang 9.9.9",
        ),
        ("9.9.9", serving("9.9.9", &empty, &empty), "holds no `zig`"),
        ("9.9.9", serving("9.9.9", b"text", b"text"), "Zip"),
        (
            "9.9.9",
            serving("9.9.9", &good, &good).replace("me:", "you:"),
            "answered 401",
        ),
        (
            "9.9.9",
            serving("9.9.9", &good, &good) + "/wrong",
            "answered 404",
        ),
        ("9.9.9", "secret".into(), "PIP_INDEX_URL is not"),
    ] {
        let project = pinned_to(pin);
        let run = Run::of(&mut toolchain(&project, "install", &index));
        run.exits(2)
            .says(&format!("cannot install Zig {pin}"))
            .says(cause);
        assert!(!run.stderr.contains("secret"), "{}", run.stderr);
        assert_eq!(installed_files(&project), [format!("{pin}.lock")]);
    }
}

#[test]
fn the_default_pin_installs_and_passes_the_check() {
    let zig = toolchain::install(toolchain::DEFAULT_ZIG).unwrap();
    Project::new()
        .run(&["toolchain"])
        .exits(0)
        .says(zig.as_str());
}
