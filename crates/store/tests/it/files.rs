//! Atomic writes, removal and locks.

use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc;
use std::time::Duration;

use store::{Lock, remove_tree, write_atomically};

use crate::Dir;

#[test]
fn a_reader_sees_only_whole_files() {
    let dir = Dir::new();
    let path = dir.write("file", [0; 50_000]);
    std::thread::scope(|scope| {
        let writer =
            scope.spawn(|| (1..100).try_for_each(|byte| write_atomically(&path, &[byte; 50_000])));
        while !writer.is_finished() {
            let seen = fs_err::read(&path).unwrap();
            assert!(seen == [seen[0]; 50_000]);
        }
        writer.join().unwrap().unwrap();
    });
    assert_eq!(dir.path.read_dir().unwrap().count(), 1);
}

#[test]
fn a_failed_write_names_the_path_and_leaves_nothing() {
    let dir = Dir::new();
    dir.write("taken/file", "");
    let error = write_atomically(&dir.path.join("taken"), b"text").unwrap_err();
    assert!(error.to_string().contains("taken"), "{error}");
    assert_eq!(dir.path.read_dir().unwrap().count(), 1);
}

#[test]
fn removal_takes_locked_directories_and_spares_what_links_point_to() {
    let dir = Dir::new();
    let kept = dir.write("kept/file", "");
    let tree = dir.path.join("tree");
    dir.write("tree/locked/file", "");
    fs_err::os::unix::fs::symlink("../kept", tree.join("link")).unwrap();
    fs_err::set_permissions(tree.join("locked"), PermissionsExt::from_mode(0o000)).unwrap();
    remove_tree(&tree).unwrap();
    remove_tree(&tree).unwrap();
    assert!(!tree.exists() && kept.exists());
}

#[test]
fn a_second_holder_says_that_it_waits_and_then_gets_the_lock() {
    let dir = Dir::new();
    let path = dir.path.join("state/lock");
    let first = Lock::acquire(&path, || panic!("nobody holds it")).unwrap();
    let (events, seen) = mpsc::channel();
    std::thread::spawn(move || {
        let _second = Lock::acquire(&path, || events.send("waiting").unwrap()).unwrap();
        events.send("acquired").unwrap();
    });
    assert_eq!(seen.recv(), Ok("waiting"));
    assert!(seen.recv_timeout(Duration::from_millis(100)).is_err());
    drop(first);
    assert_eq!(seen.recv(), Ok("acquired"));
}
