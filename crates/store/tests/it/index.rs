//! The stat index may save reading a file, and may never change its hash.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use store::{Digest, StatIndex};

use crate::Dir;

fn let_settle() {
    std::thread::sleep(Duration::from_millis(80));
}

#[test]
fn swaps_of_the_same_size_and_mtime_are_seen() {
    let dir = Dir::new();
    let file = dir.path.join("index");
    for turn in 0..200 {
        let content = ["good", "evil"][turn % 2];
        let path = dir.write("input", content);
        File::open(&path)
            .unwrap()
            .set_modified(UNIX_EPOCH + Duration::from_secs(1))
            .unwrap();
        // Both young files, which are not remembered, and settled ones.
        if turn % 25 == 0 {
            let_settle();
        }
        let index = StatIndex::open(&file);
        assert_eq!(
            index.digest(&path).unwrap(),
            Digest::of(content),
            "turn {turn}"
        );
        index.save().unwrap();
    }
    assert!(file.exists());
}

#[test]
fn a_file_renamed_into_place_or_a_link_turned_elsewhere_is_seen() {
    let dir = Dir::new();
    let (good, evil, link) = (
        dir.write("a", "good"),
        dir.write("b", "evil"),
        dir.path.join("link"),
    );
    let index = StatIndex::open(&dir.path.join("index"));
    let_settle();
    for (target, content) in [(&good, "good"), (&evil, "evil")] {
        let _ = fs_err::remove_file(&link);
        fs_err::os::unix::fs::symlink(target, &link).unwrap();
        assert_eq!(index.digest(&link).unwrap(), Digest::of(content));
    }
    fs_err::rename(&evil, &good).unwrap();
    assert_eq!(index.digest(&good).unwrap(), Digest::of("evil"));
}

#[test]
fn a_damaged_index_is_an_empty_one_and_an_unchanged_one_is_not_written() {
    let dir = Dir::new();
    let (path, file) = (dir.write("input", "text"), dir.path.join("index"));
    let_settle();
    let use_index = || {
        let index = StatIndex::open(&file);
        assert_eq!(index.digest(&path).unwrap(), Digest::of("text"));
        index
    };
    use_index().save().unwrap();
    let whole = fs_err::read(&file).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at]] {
            dir.write("index", damaged);
            use_index();
        }
    }
    dir.write("index", whole);
    let index = use_index();
    fs_err::remove_file(&file).unwrap();
    index.save().unwrap();
    assert!(!file.exists());
}

#[test]
fn a_missing_file_is_an_error_that_names_it() {
    let dir = Dir::new();
    let error = StatIndex::open(&dir.path.join("index"))
        .digest(&dir.path.join("lost"))
        .unwrap_err();
    assert!(error.to_string().contains("lost"));
}
