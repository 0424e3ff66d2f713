//! One run on several machines.

use super::checkout::{Checkout, timeless};

const FIRST_VERSION: &str = include_str!("../../fixtures/regress/run-v1.json");

fn mixed() -> Checkout {
    let checkout = Checkout::new();
    checkout.settings(r#"units = ["sh", "-c", "echo ran >> ../control/units"]"#);
    checkout
        .passing("a")
        .passing("b")
        .failing("c")
        .passing("d/e")
        .passing("d/f");
    checkout.passing("g").write("suite/g/TODO", "later");
    checkout.passing("h").write("suite/h/BROKEN", "known");
    checkout.commit("Start");
    checkout
}

/// Returns the path of its `--json` file.
fn shard(checkout: &Checkout, words: &str) -> String {
    checkout
        .regress(&format!("--shard {words}"))
        .json_file
        .into()
}

#[test]
fn shards_merge_to_the_snapshot_of_one_run() {
    let checkout = mixed();
    let files = ["3/4", "1/4", "4/4", "2/4"].map(|part| shard(&checkout, part));
    assert!(checkout.snapshots().is_empty());
    assert_eq!(checkout.take_trace("units").len(), 1);
    let merged = checkout.regress(&format!("--merge {}", files.join(" ")));
    merged
        .exits(1)
        .says("RESULTS: 4 passed, 2 failed")
        .says("+no");
    let merged = checkout.read("test-results/latest.json");

    checkout.remove("test-results");
    checkout.regress("--no-cache").exits(1);
    assert_eq!(
        timeless(&merged),
        timeless(&checkout.read("test-results/latest.json"))
    );

    checkout.commit("Record the failures");
    checkout
        .ask(&format!("--baseline --merge {}", files.join(" ")))
        .exits(0);
}

#[test]
fn merge_refuses_parts_that_are_not_one_whole_run() {
    let checkout = mixed();
    let (first, second) = (shard(&checkout, "1/2"), shard(&checkout, "2/2"));
    let (of_three, selected) = (shard(&checkout, "2/3"), shard(&checkout, "2/2 d"));
    checkout.commit("Go on");
    let later = shard(&checkout, "2/2");
    checkout.write("cut.json", &checkout.read(&second)[..40]);
    checkout.write("newer.json", r#"{"version": 2}"#);
    for (others, cause) in [
        (String::new(), "shard 2/2 is missing"),
        (format!("{second} {first}"), "shard 1/2 is given twice"),
        (of_three, "split the tests differently"),
        (selected, "split the tests differently"),
        (later, "is of commit"),
        ("cut.json".into(), "cut.json"),
        ("newer.json".into(), "upgrade"),
    ] {
        checkout
            .ask(&format!("--merge {first} {others}"))
            .exits(2)
            .says(cause);
    }
    checkout.write("empty.json", r#"{"version": 1, "tests": []}"#);
    checkout.ask("--merge empty.json").exits(2).says("no test");
    assert!(checkout.snapshots().is_empty());
    checkout.ask("--shard 3/2").exits(2);
}

#[test]
fn machines_may_abbreviate_the_commit_differently() {
    let checkout = mixed();
    let first = shard(&checkout, "1/2");
    checkout.git(&["config", "core.abbrev", "12"]);
    let second = shard(&checkout, "2/2");
    checkout
        .ask(&format!("--merge {first} {second}"))
        .exits(1)
        .says("4 passed");
}

#[test]
fn shards_are_balanced_by_the_recorded_durations() {
    let checkout = Checkout::new();
    checkout.passing("a").passing("b").passing("c").passing("d");
    checkout.regress("--record-durations").exits(0);
    let path = "test-results/durations.tsv";
    let recorded = checkout.read(path);
    let ids: Vec<_> = recorded
        .lines()
        .map(|line| line.split_once('\t').unwrap().1)
        .collect();
    assert_eq!(ids, ["a", "b", "c", "d"]);

    checkout.write(path, "\u{FEFF}100\ta\r\n100\tb\r\n\r\n900\tc \r\n100\td");
    assert_eq!(checkout.regress("--shard 1/2").ids(), ["c"]);
    let elsewhere = checkout.copy();
    elsewhere.remove("target");
    assert_eq!(elsewhere.regress("--shard 2/2").ids(), ["a", "b", "d"]);
    checkout.regress("--shard 9/9").gives(&[]).exits(0);

    for wrong in ["fast\tb", "18446744073709551615\tb"] {
        checkout.write(path, format!("1\ta\n{wrong}\n"));
        checkout.ask("--shard 1/2").exits(2).says("durations.tsv:2");
    }
}

#[test]
fn a_file_of_the_first_version_still_opens_whole() {
    let checkout = Checkout::new();
    checkout.write("old.json", FIRST_VERSION);
    let merged = checkout.regress("--merge old.json");
    merged.exits(1);
    let old: serde_json::Value = serde_json::from_str(FIRST_VERSION).unwrap();
    for field in ["commit", "tests", "units"] {
        assert_eq!(merged.json[field], old[field]);
    }
}
