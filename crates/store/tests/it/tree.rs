//! Sets of files: globs, hashes and copies.

use std::os::unix::fs::PermissionsExt;

use fs_err::os::unix::fs::symlink;
use store::{Digest, Entry, StatIndex, copy_entries, digest_entries, matching_files};

use crate::Dir;

fn checkout() -> Dir {
    let dir = Dir::new();
    for name in [
        "top.rs",
        "lib/a.rs",
        "lib/.hidden",
        "lib/deep/b.rs",
        "lib/.git/HEAD",
    ] {
        dir.write(name, name);
    }
    dir
}

fn matches(dir: &Dir, patterns: &[&str]) -> std::io::Result<Vec<Entry>> {
    matching_files(
        &dir.path,
        &patterns.iter().map(ToString::to_string).collect::<Vec<_>>(),
    )
}

fn hash(dir: &Dir, entries: &[Entry]) -> Digest {
    digest_entries(
        &dir.path,
        entries,
        &StatIndex::open(&dir.path.join("index")),
    )
    .unwrap()
}

#[test]
fn patterns_mean_what_users_expect() {
    let dir = checkout();
    let library = "lib/.hidden lib/a.rs lib/deep/b.rs";
    let cases: [(&[&str], &str); 10] = [
        (&["lib"], library),
        (&["lib/"], library),
        (&["./lib/**"], library),
        (&["lib/**/*"], library),
        (&["lib/a.rs", "lib/**"], library),
        (&["**"], "lib/.hidden lib/a.rs lib/deep/b.rs top.rs"),
        (&["*.rs"], "top.rs"),
        (&["./top.rs"], "top.rs"),
        (&["lib/**/*.rs"], "lib/a.rs lib/deep/b.rs"),
        (&["nothing/**"], ""),
    ];
    for (patterns, expected) in cases {
        let found = matches(&dir, patterns).unwrap();
        let names: Vec<_> = found.iter().map(|entry| entry.path.as_str()).collect();
        assert_eq!(names.join(" "), expected, "{patterns:?}");
    }
}

#[test]
fn a_malformed_or_absolute_pattern_is_an_error_that_names_it() {
    for pattern in ["lib/[a", "lib/**.rs", "/lib/*.rs"] {
        let error = matches(&checkout(), &[pattern]).unwrap_err();
        assert!(error.to_string().contains(pattern), "{error}");
    }
}

#[test]
fn what_a_matched_link_points_to_is_hashed() {
    let dir = checkout();
    dir.write("elsewhere/inner/file", "one");
    dir.write("elsewhere/file", "one");
    for (target, name) in [
        ("../elsewhere/file", "lib/to-file"),
        ("../elsewhere/inner", "lib/to-dir"),
        ("nowhere", "lib/dangling"),
        (".", "lib/deep/loop"),
    ] {
        symlink(target, dir.path.join(name)).unwrap();
    }
    for pattern in ["lib/**", "lib/*"] {
        for name in ["elsewhere/file", "elsewhere/inner/file"] {
            let before = hash(&dir, &matches(&dir, &[pattern]).unwrap());
            dir.write(name, pattern);
            assert_ne!(
                hash(&dir, &matches(&dir, &[pattern]).unwrap()),
                before,
                "{pattern} {name}"
            );
        }
    }
}

#[test]
fn the_hash_of_a_tree_follows_content_names_exec_bits_and_links_but_not_its_place() {
    let dir = checkout();
    let current = |dir: &Dir| hash(dir, &Entry::walk(&dir.path, &|_| true).unwrap());
    let at = |name| dir.path.join(name);
    let edits: [&dyn Fn() -> std::io::Result<()>; 6] = [
        &|| fs_err::write(at("top.rs"), "TOP.RS"),
        &|| fs_err::rename(at("top.rs"), at("tor.rs")),
        &|| fs_err::set_permissions(at("tor.rs"), PermissionsExt::from_mode(0o755)),
        &|| fs_err::create_dir(at("empty")),
        &|| symlink("lib/a.rs", at("link")),
        &|| fs_err::remove_file(at("link")).and_then(|()| symlink("tor.rs", at("link"))),
    ];
    let mut seen = vec![current(&dir)];
    for edit in edits {
        edit().unwrap();
        assert!(!seen.contains(&current(&dir)), "edit {}", seen.len());
        seen.push(current(&dir));
    }
    let copy = Dir::new();
    copy_entries(
        &Entry::walk(&dir.path, &|_| true).unwrap(),
        &dir.path,
        &copy.path,
    )
    .unwrap();
    assert_eq!(current(&copy), current(&dir));
}
