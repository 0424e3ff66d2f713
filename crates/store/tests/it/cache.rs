//! The bounded cache.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use store::Cache;

use crate::{Dir, key};

const LIMIT: u64 = 256 << 10;

fn disk_use(dir: &Dir) -> u64 {
    let sizes = dir
        .path
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().metadata().unwrap().blocks());
    sizes.sum::<u64>() * 512
}

#[test]
fn a_damaged_or_misplaced_entry_is_a_miss() {
    let dir = Dir::new();
    let cache = Cache::new(&dir.path, LIMIT);
    cache.put(key(1), b"verdict").unwrap();
    assert_eq!(cache.get(key(1)).unwrap(), b"verdict");
    let name = key(1).to_string();
    let whole = fs_err::read(dir.path.join(&name)).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &whole[..at]] {
            dir.write(&name, damaged);
            assert_eq!(cache.get(key(1)), None);
        }
    }
    dir.write(&key(2).to_string(), whole);
    assert_eq!(cache.get(key(2)), None);
    cache.put(key(1), b"").unwrap();
    assert_eq!(cache.get(key(1)).unwrap(), b"");
}

#[test]
fn the_limit_holds_after_every_write_whatever_the_size_of_entries() {
    for size in [0, 100, 5000, 100_000] {
        let dir = Dir::new();
        let cache = Cache::new(&dir.path, LIMIT);
        for number in 0..150 {
            cache.put(key(number), &vec![7; size]).unwrap();
            assert!(disk_use(&dir) <= LIMIT, "entry {number} of {size} bytes");
        }
        assert!(disk_use(&dir) > LIMIT / 2);
    }
}

#[test]
fn an_entry_that_cannot_fit_costs_no_other_its_place() {
    let dir = Dir::new();
    let cache = Cache::new(&dir.path, LIMIT);
    cache.put(key(1), b"small").unwrap();
    cache.put(key(2), &vec![7; LIMIT as usize]).unwrap();
    assert_eq!(
        (cache.get(key(1)).is_some(), cache.get(key(2))),
        (true, None)
    );
}

#[test]
fn the_least_recently_used_entries_go_first() {
    let dir = Dir::new();
    let roomy = Cache::new(&dir.path, 100 * LIMIT);
    for number in 0..4 {
        roomy.put(key(number), &[7; 100_000]).unwrap();
        let days_ago = Duration::from_secs(86_400 * (10 - number as u64));
        let entry = File::open(dir.path.join(key(number).to_string())).unwrap();
        entry.set_modified(SystemTime::now() - days_ago).unwrap();
    }
    roomy.get(key(0)).unwrap();
    Cache::new(&dir.path, LIMIT).trim().unwrap();
    assert_eq!(
        [0, 1, 2, 3].map(|number| roomy.get(key(number)).is_some()),
        [true, false, false, true]
    );
}

#[test]
fn a_stray_directory_does_not_stop_trimming() {
    let dir = Dir::new();
    dir.write("stray/file", "");
    dir.write("left-by-a-killed-run", [7; 5000]);
    Cache::new(&dir.path, 0).trim().unwrap();
    assert!(!dir.path.join("left-by-a-killed-run").exists());
}

#[test]
fn writers_that_trim_each_others_entries_neither_fail_nor_mix_them_up() {
    let dir = Dir::new();
    let write_and_read = || {
        let cache = Cache::new(&dir.path, 16 << 10);
        for number in 0..200 {
            let content = vec![number as u8; 6000];
            cache.put(key(number), &content).unwrap();
            assert!(cache.get(key(number)).is_none_or(|found| found == content));
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(write_and_read))));
}

#[test]
fn a_restored_executable_may_be_run() {
    let dir = Dir::new();
    let (cache, path) = (
        Cache::new(&dir.path.join("cache"), LIMIT),
        dir.path.join("bin/program"),
    );
    assert!(!cache.restore_executable(key(1), &path).unwrap());
    cache.put(key(1), b"code").unwrap();
    assert!(cache.restore_executable(key(1), &path).unwrap());
    assert_eq!(fs_err::read(&path).unwrap(), b"code");
    assert_ne!(path.metadata().unwrap().mode() & 0o100, 0);
}
