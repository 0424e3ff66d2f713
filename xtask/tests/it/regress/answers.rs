//! Questions that are asked instead of a run.

use super::checkout::Checkout;
use crate::project::Run;

/// Returns what they print.
pub fn run_shown_commands(checkout: &Checkout, test: &str) -> String {
    let shown = checkout.ask(&format!("--show {test}"));
    let (_, commands) = shown
        .exits(0)
        .stdout
        .split_once("--- to run it by hand\n")
        .unwrap();
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-ec", commands])
        .env("CONTROL", &checkout.control);
    Run::of(&mut shell).exits(0).stdout.clone()
}

#[test]
fn show_prints_the_failure_the_logs_and_commands_that_work() {
    let checkout = Checkout::new();
    checkout.test("it's a", "#build echo \"warning $1\" >&2\necho \"$1\"; cat");
    checkout
        .write("suite/it's a/COMPILER_FLAGS", "-W")
        .write("suite/it's a/ARGS", "$two words\n")
        .write("suite/it's a/STDIN", "input\n")
        .write("suite/it's a/post.sh", "cat build.err actual.txt > seen");
    checkout.regress("").exits(1);
    let shown = checkout.ask("--show it");
    shown
        .says("build.err\nwarning -W")
        .says("actual.txt\n$two words");
    shown.says("-ok\n").says("+input\n");
    assert!(run_shown_commands(&checkout, "it").contains("$two words\ninput\n"));
    assert_eq!(
        checkout.read("suite/it's a/seen"),
        "warning -W\n$two words\ninput\n"
    );
}

#[test]
fn a_question_about_one_test_needs_exactly_one() {
    let checkout = Checkout::new();
    checkout
        .passing("a/x")
        .passing("b/x")
        .write("suite/b/x/SKIP", "no network");
    checkout.ask("--why x").exits(2).says("a/x").says("b/x");
    checkout.ask("--show y").exits(2).says("matches no test");
    checkout.ask("--why a/x").exits(0).says("no earlier result");
    checkout.ask("--why b/x").exits(0).says("no network");
}

#[test]
fn list_status_and_priority_tell_the_latest_results_without_compiling() {
    let checkout = Checkout::new();
    checkout
        .passing("io/a")
        .failing("io/b")
        .passing("net/c")
        .passing("net/d");
    checkout.write("suite/net/d/TODO", "later\n");
    checkout.write("suite/io/b/PRIORITY", "blocks the release\n");
    checkout.regress("io").exits(1);
    assert_eq!(
        checkout.ask("--list").stdout,
        "pass      io/a\nfail      io/b  (output)\nuntested  net/c\ntodo      net/d  (later)\n"
    );
    let status = checkout.ask("--status").stdout;
    let all: Vec<_> = status.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(all, ["all", "1", "1", "1", "1", "4"]);
    assert_eq!(
        checkout.ask("--priority").stdout,
        "io/b\n  blocks the release\n"
    );
    assert!(checkout.take_trace("built").is_empty());
}

#[test]
fn diff_sets_the_latest_results_against_the_snapshot() {
    let checkout = Checkout::new();
    checkout.passing("breaks").failing("mends").passing("stays");
    checkout.regress("").exits(1);
    checkout
        .failing("breaks")
        .passing("mends")
        .regress("breaks mends");
    let diff = checkout.ask("--diff");
    diff.exits(1).says("breaks").says("mends");
    assert!(!diff.stdout.contains("stays"));
    let narrowed = checkout.ask("mends --diff");
    narrowed.exits(0).says("mends");
    assert!(!narrowed.stdout.contains("stays") && !narrowed.stdout.contains("breaks"));

    checkout.regress("").exits(1);
    let both = checkout.ask(&format!("--diff {}", checkout.snapshots().join(" ")));
    both.exits(1).says("breaks").says("mends");
}

#[test]
fn lint_finds_errors_and_weak_tests_and_fix_mends_the_mechanical_ones() {
    let checkout = Checkout::new();
    checkout.passing("line").write(
        "suite/line/EXPECT",
        "\u{FEFF}# note\r\nCONTIANS ok\r\nSUCCESS",
    );
    checkout.passing("name").remove("suite/name/MUST_RUN");
    checkout.write("suite/name/MUST_RNU", "");
    checkout.passing("unrun").remove("suite/unrun/MUST_RUN");
    checkout.passing("weak").remove("suite/weak/expected.txt");
    checkout
        .passing("broken")
        .write("suite/broken/BROKEN", "known\n");
    let found = checkout.ask("--lint");
    found
        .exits(1)
        .says("suite/line/EXPECT:2")
        .says("suite/name/MUST_RNU");
    found.says("weak  suite/weak");

    checkout
        .ask("--lint --fix unrun")
        .exits(0)
        .says("added MUST_RUN");
    assert!(checkout.has("suite/name/MUST_RNU"));
    checkout
        .ask("--lint --fix")
        .exits(0)
        .says("0 errors, 1 weak test");
    assert_eq!(
        checkout.read("suite/line/EXPECT"),
        "\u{FEFF}# note\r\nCONTAINS ok\r\nSUCCESS"
    );
    assert!(checkout.take_trace("built").is_empty());
    checkout.regress("").says("4 passed, 1 failed");

    checkout.write("suite/unrun/COMPILE_ONLY", "");
    checkout.ask("--lint --fix").exits(1).says("contradicts");
}

#[test]
fn lint_names_a_directory_that_looks_like_a_test_but_never_runs() {
    let checkout = Checkout::new();
    checkout.passing("a").write("suite/a/data/expected.txt", "");
    checkout
        .write("suite/b/inptu.sh", "")
        .write("suite/b/MUST_RUN", "");
    checkout.write("suite/_archive/c/MUST_RUN", "");
    let found = checkout.ask("--lint");
    found.exits(0).says("stray suite/b: never run");
    assert_eq!(found.stdout.matches("stray").count(), 1);
}

#[test]
fn bisect_finds_the_commit_and_leaves_the_checkout_alone() {
    let checkout = Checkout::new();
    checkout.test("a", "cat lib/word").write("lib/word", "ok");
    checkout.commit("Start");
    checkout.ask("--bisect a").exits(2).says("--good");
    checkout.regress("").exits(0);
    checkout
        .ask("--bisect a")
        .exits(3)
        .says("does not fail at HEAD");
    for subject in ["One", "Two", "Culprit", "Four", "Five"] {
        if subject == "Culprit" {
            checkout.write("lib/word", "no");
        }
        checkout.commit(subject);
    }
    checkout.write("lib/word", "not committed");
    for flags in ["", "--good HEAD~4"] {
        let found = checkout.ask(&format!("--bisect a {flags}"));
        assert!(found.exits(0).stdout.ends_with(" Culprit\n"), "{found:?}");
    }
    checkout
        .ask("--bisect a --good HEAD~1")
        .exits(3)
        .says("does not pass");
    checkout
        .ask("--bisect a --good nonsense")
        .exits(2)
        .says("nonsense");
    assert_eq!(checkout.git(&["status", "--porcelain"]), " M lib/word");
    assert_eq!(checkout.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn bisect_starts_from_ledger_and_skips_commits_that_clone_lacks() {
    let checkout = Checkout::new();
    checkout.test("a", "cat lib/word").write("lib/word", "ok");
    let good_commit = checkout.commit("Start");
    checkout.write("lib/word", "no");
    checkout.commit("Culprit");
    checkout.commit("Later");
    checkout.regress("").exits(1);
    let ledger = format!(
        "2020-01-01T10:00:00.000Z\t{good_commit}\tfixed\ta\n\
         2020-01-02T10:00:00.000Z\t0123456789\tfixed\ta\n"
    );
    checkout.write("test-results/regression-ledger.tsv", ledger);
    let found = checkout.ask("--bisect a");
    found
        .exits(0)
        .says(&format!("bisecting 2 commits after {good_commit} Start"));
    assert!(found.stdout.ends_with(" Culprit\n"), "{found:?}");
}

#[test]
fn bisect_blames_no_commit_for_a_kill() {
    let checkout = Checkout::new();
    checkout.test("a", ". lib/program");
    for (subject, program) in [
        ("Start", "echo ok"),
        ("Killed", "kill -KILL $$"),
        ("Wrong", "echo no"),
    ] {
        checkout.write("lib/program", program);
        checkout.commit(subject);
    }
    let found = checkout.ask("--bisect a --good HEAD~2");
    found.exits(3).says("the first bad commit is one of");
}
