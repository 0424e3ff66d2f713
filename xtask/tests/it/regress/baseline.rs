//! The snapshots that runs write, and `--baseline` against them.

use super::checkout::{Checkout, timeless};

#[test]
fn a_run_adds_only_a_snapshot_and_a_repeat_adds_nothing() {
    let checkout = Checkout::new();
    checkout.passing("a").failing("b").commit("Start");
    checkout.regress("").exits(1);
    let [cold] = &checkout.snapshots()[..] else {
        panic!("one snapshot")
    };
    let status = || checkout.git(&["status", "--porcelain", "--untracked-files"]);
    let added = format!("?? {cold}\n?? test-results/latest.json");
    assert_eq!(status(), added);
    checkout.regress("--no-cache").exits(1);
    assert_eq!(status(), added);

    let cold = checkout.read(cold);
    checkout.remove("test-results");
    checkout.regress("").reran(&[]);
    assert_eq!(
        timeless(&checkout.read("test-results/latest.json")),
        timeless(&cold)
    );

    // Within the same second, perhaps.
    checkout.passing("b").regress("").exits(0);
    assert_eq!(checkout.snapshots().len(), 2);
}

#[test]
fn baseline_fails_only_on_what_the_committed_snapshot_lacks() {
    let checkout = Checkout::new();
    checkout
        .failing("changed")
        .failing("fixed")
        .passing("new")
        .failing("old/standing");
    checkout.commit("Start");
    checkout.ask("--baseline").exits(2).says("snapshot");
    checkout.regress("").exits(1);
    checkout.commit("Record the failures");

    checkout.test("changed", "echo ok; exit 3").passing("fixed");
    checkout.git(&["mv", "suite/old", "suite/moved"]);
    checkout
        .regress("--baseline")
        .exits(0)
        .says("Fixed (1)\n  - fixed");
    checkout.regress("").exits(1);

    checkout.failing("new");
    // Running twice forgives nothing.
    for _ in 0..2 {
        let ran = checkout.regress("--baseline");
        ran.exits(1).says("1 new, 1 changed, 1 standing, 1 fixed");
        for id in ["changed", "fixed", "new", "moved/standing"] {
            assert_eq!(ran.of(id)["change"], id.trim_start_matches("moved/"));
        }
    }
    checkout
        .regress("--baseline test-results/latest.json")
        .exits(0);
    checkout
        .ask("--baseline missing.json")
        .exits(2)
        .says("missing.json");
}

#[test]
fn unit_tests_are_part_of_a_full_run_and_of_the_baseline() {
    let checkout = Checkout::new();
    let fail = |names: &[&str]| {
        let lines = names
            .iter()
            .map(|name| format!("echo 'test {name} ... FAILED'\n"));
        checkout.write("units.sh", format!("{}exit 1", lines.collect::<String>()));
    };
    checkout
        .passing("a")
        .settings(r#"units = ["sh", "units.sh"]"#);
    fail(&["old"]);
    checkout.commit("Start");
    checkout.regress("").exits(1).says("Failing unit tests (1)");
    checkout.commit("Record the failures");
    checkout.regress("--skip-units").exits(0);
    checkout.regress("a").exits(0);
    checkout.regress("a --run-units").exits(1);
    checkout.regress("--baseline").exits(0);

    fail(&["old", "fresh"]);
    checkout.regress("--baseline").exits(1).says("fresh");
    fail(&[]);
    checkout.regress("--baseline").exits(1);
    checkout.write("units.sh", "echo 'test old ... FAILED'; kill -SEGV $$");
    checkout.regress("--baseline").exits(1);
}
