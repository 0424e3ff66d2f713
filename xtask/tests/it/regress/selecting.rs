//! Which tests run, and in what order.

use super::checkout::Checkout;
use crate::project::Run;

fn numbered() -> Checkout {
    let checkout = Checkout::new();
    for id in [
        "100_BASIC/102_hello",
        "100_BASIC/1003_taps",
        "800_NET/831_taps",
        "800_NET/840_tcp",
    ] {
        checkout.passing(id);
    }
    checkout
}

#[test]
fn each_kind_of_selector_finds_its_tests() {
    let checkout = numbered();
    checkout.write(
        "suite/profiles/quick.txt",
        "# comment\r\n102_*\r\n999_gone\r\n",
    );
    checkout.write(
        "suite/profiles/mixed.txt",
        "102_*\n800_NET\n100_BASIC/1003_taps\n",
    );
    for (selectors, numbers) in [
        ("1", "1003 102"),
        ("83", "831"),
        ("840 102", "102 840"),
        ("taps", "1003 831"),
        ("--filter tcp", "840"),
        ("NET", "831 840"),
        ("'*_t??'", "840"),
        ("suite/100_BASIC/", "1003 102"),
        ("suite/800_NET/840_tcp/input.sh", "840"),
        ("smoke", "102 831"),
        ("--profile quick", "102"),
        ("--profile mixed", "1003 102 831 840"),
    ] {
        let ran = checkout.regress(selectors);
        let found: Vec<_> = ran
            .ids()
            .iter()
            .map(|id| id.split(['/', '_']).nth(2).unwrap())
            .collect();
        assert_eq!(found.join(" "), numbers, "{selectors}");
    }
    let mut here = checkout.regress_command(".");
    Run::of(here.current_dir(checkout.root.join("suite/800_NET"))).says("2 passed");
    assert!(checkout.snapshots().is_empty());
}

#[test]
fn a_selector_that_matches_nothing_is_an_error_even_beside_one_that_does() {
    let checkout = numbered();
    for wrong in [
        "999",
        "nonsense",
        "'z*'",
        "suite/gone",
        "--filter zz",
        "--profile none",
    ] {
        let ran = checkout.regress(&format!("102 {wrong}"));
        ran.exits(2)
            .says(wrong.trim_matches('\'').rsplit(' ').next().unwrap());
        assert!(ran.built.is_empty());
    }
}

#[test]
fn a_selector_or_report_that_would_be_ignored_is_an_error() {
    let checkout = numbered();
    for words in [
        "102 --clean",
        "--failed --last-run",
        "840 --why 102",
        "--list --json out.json",
    ] {
        checkout.ask(words).exits(2).says("cannot be used with");
    }
}

#[test]
fn earlier_failures_start_first_and_then_the_slowest() {
    let checkout = Checkout::new();
    checkout
        .passing("a")
        .passing("b")
        .passing("c")
        .passing("d")
        .failing("e");
    checkout.regress("").exits(1);
    let path = "target/xtask/regress/ledger.json";
    let mut ledger: serde_json::Value = serde_json::from_str(&checkout.read(path)).unwrap();
    for (id, milliseconds) in [("a", 10), ("b", 20), ("c", 9000), ("d", 30), ("e", 1)] {
        ledger[id]["duration_ms"] = milliseconds.into();
    }
    checkout.write(path, ledger.to_string());
    assert_eq!(
        checkout.regress("-j1 --no-cache").built,
        ["e", "c", "d", "b", "a"]
    );
}

#[test]
fn failed_reruns_the_last_failures_afresh() {
    let checkout = Checkout::new();
    checkout.passing("a").failing("b");
    checkout
        .test("c", r#"cat "$CONTROL/word""#)
        .regress("")
        .exits(1);
    let listed = checkout.ask("--list --failed").stdout;
    assert_eq!(listed, "fail      b  (output)\nfail      c  (crash-1)\n");

    checkout.write("../control/word", "ok");
    let ran = checkout.regress("--failed");
    ran.reran(&["b", "c"]).gives(&["b output", "c pass"]);
    checkout.regress("c").reran(&[]).exits(0);
    checkout.regress("--failed").gives(&["b output"]);
    checkout
        .regress("--failed a")
        .exits(0)
        .says("no selected test failed");

    // In a fresh clone only the snapshot knows.
    checkout.remove("target");
    checkout.regress("--failed").gives(&["b output", "c pass"]);
}
