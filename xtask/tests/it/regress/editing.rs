//! The edit loop: `--watch`, `--bless`, `--run-todo`, retries, and markers for other tools.

use rustix::process::Signal;

use super::checkout::Checkout;

const WATCHING: &str = "watching for changes";

#[test]
fn watch_runs_what_each_edit_touches_and_writes_no_snapshot() {
    let checkout = Checkout::new();
    checkout.edit("xtask.toml", "\"./cc.sh\"", "\"/bin/sh\", \"cc.sh\"");
    checkout.passing("a").failing("b");
    let watch = checkout.start("--watch -j1");
    // One rename, so that no run sees half an edit.
    let save = |runs_so_far, path: &str, content: &str| {
        watch.await_note(WATCHING, runs_so_far);
        store::write_atomically(&checkout.root.join(path), content.as_bytes()).unwrap();
    };
    let (settings, compiler) = (checkout.read("xtask.toml"), checkout.read("cc.sh"));
    save(1, "suite/b/input.sh", "echo ok");
    watch.await_note(WATCHING, 2);
    assert_eq!(checkout.take_trace("built"), ["a", "b", "b"]);
    save(2, "xtask.toml", "[broken");
    save(3, "xtask.toml", &settings);
    save(4, "cc.sh", &format!("{compiler}# edited"));
    watch.await_note(WATCHING, 5);
    watch.kill(Signal::INT);
    let ran = watch.finish();
    ran.reran(&["a", "b"]).exits(130).says("error: ");
    assert!(checkout.snapshots().is_empty());
}

#[test]
fn watch_ends_at_once_on_a_wrong_command_line() {
    let checkout = Checkout::new();
    checkout.passing("a");
    checkout.ask("--watch nonsense").exits(2).says("nonsense");
}

#[test]
fn bless_rewrites_only_the_selected_tests_and_shows_how() {
    let checkout = Checkout::new();
    checkout
        .failing("chosen/a")
        .failing("chosen/linked")
        .failing("other");
    checkout.remove("suite/chosen/linked/expected.txt");
    let link = checkout.root.join("suite/chosen/linked/expected.txt");
    fs_err::os::unix::fs::symlink("../../other/expected.txt", link).unwrap();
    checkout.regress("other").exits(1);
    checkout.commit("Start");

    let ran = checkout.regress("--bless chosen");
    ran.exits(0).says("BLESSED suite/chosen/a/expected.txt");
    ran.says("-ok").says("+no").says("2 passed");
    assert_eq!(checkout.read("suite/chosen/a/expected.txt"), "no\n");
    assert_eq!(
        checkout.git(&["status", "--porcelain"]),
        " M suite/chosen/a/expected.txt\n T suite/chosen/linked/expected.txt"
    );
}

#[test]
fn bless_works_when_the_cache_has_no_room() {
    let checkout = Checkout::new();
    checkout.failing("a").settings("cache_size = '0'");
    checkout.regress("--bless").exits(0).says("1 passed");
    assert_eq!(checkout.read("suite/a/expected.txt"), "no\n");
}

#[test]
fn bless_never_takes_a_crash_a_timeout_or_cut_output() {
    let checkout = Checkout::new();
    checkout.test("exits", "echo no; exit 3");
    checkout.test("floods", "yes");
    checkout.test("killed", "echo no; kill -KILL $$");
    checkout.test("segfaults", "echo no; kill -SEGV $$");
    checkout.test("unbuilt", "#build echo no >&2; exit 1");
    checkout.rejected("panics", "kill -ABRT $$");
    checkout.write("suite/panics/expected.txt", "ok\n");
    checkout.test("waits", "echo no; sleep 600");
    checkout.commit("Start");
    let ran = checkout.regress("--bless exits floods killed segfaults unbuilt panics");
    ran.exits(1).says("0 passed, 6 failed");
    checkout.regress("--bless waits --timeout 0.1").exits(1);
    assert_eq!(checkout.git(&["status", "--porcelain"]), "");
}

#[test]
fn bless_writes_no_path_of_this_machine() {
    let checkout = Checkout::new();
    checkout.test("a", "pwd").regress("--bless").exits(1);
    assert_eq!(checkout.read("suite/a/expected.txt"), "ok\n");
}

#[test]
fn a_timeout_is_retried_alone_and_a_pass_then_is_flaky() {
    let checkout = Checkout::new();
    let first_time = r#"mkdir "$CONTROL/tried" && echo 'sleep 600' > "$input""#;
    checkout.test("a", &format!("#build {first_time}\necho ok"));
    checkout.rejected("b", "exit 1");
    let ran = checkout.regress("-j1 --timeout 3");
    ran.exits(0).says("1 flaky");
    assert_eq!(ran.built, ["a", "b", "a"]);
    assert_eq!(ran.of("a")["flaky"], true);
    checkout.regress("--timeout 3").reran(&["a"]);
}

#[test]
fn previous_timeout_runs_once_after_the_other_tests_and_a_pass_is_cached() {
    let checkout = Checkout::new();
    checkout.test("a", "exec sleep 600");
    assert_eq!(checkout.regress("--timeout 0.1").built, ["a", "a"]);
    checkout.rejected("b", "exit 1");
    let run = checkout.regress("-j1 --timeout 0.1");
    run.gives(&["a timeout-0.1s", "b pass"]);
    assert_eq!(run.built, ["b", "a"]);
    checkout.passing("a");
    checkout.regress("").exits(0).says("2 passed, 0 failed (");
    checkout.regress("").reran(&[]);
}

#[test]
fn run_todo_lists_the_tests_that_now_pass_and_fails_on_none() {
    let checkout = Checkout::new();
    checkout.passing("done").failing("open").passing("skipped");
    checkout
        .write("suite/done/TODO", "")
        .write("suite/open/TODO", "");
    checkout.write("suite/skipped/SKIP", "");
    assert!(checkout.regress("").built.is_empty());
    let ran = checkout.regress("--run-todo -j1");
    ran.gives(&["done todo", "open todo", "skipped skipped"]);
    ran.exits(0)
        .says("TODO tests that now pass (1)\n  - done\n");
    assert_eq!(ran.built, ["done", "open"]);
}

#[test]
fn write_markers_keeps_each_test_directory_true_to_its_latest_result() {
    let checkout = Checkout::new();
    checkout.settings("write_markers = true");
    checkout.passing("a").regress("").exits(0);
    assert!(checkout.has("suite/a/SUCCESS"));
    assert_eq!(checkout.read("suite/a/actual.txt"), "ok\n");
    checkout.remove("suite/a/SUCCESS");
    checkout.regress("").reran(&[]);
    assert!(checkout.has("suite/a/SUCCESS"));

    checkout
        .test("a", "#build echo wrong >&2; exit 1")
        .regress("")
        .exits(1);
    assert_eq!(checkout.read("suite/a/FAILURE"), "frontend\n");
    assert_eq!(checkout.read("suite/a/build.err"), "wrong\n");
    assert!(!checkout.has("suite/a/SUCCESS") && !checkout.has("suite/a/actual.txt"));

    checkout.write("suite/a/SKIP", "");
    checkout.regress("").exits(0);
    assert!(!checkout.has("suite/a/FAILURE"));
}

#[test]
fn keep_artifacts_leaves_the_scratch_tree_and_says_where() {
    let checkout = Checkout::new();
    checkout.passing("a").regress("").exits(0);
    let ran = checkout.regress("--keep-artifacts --verbose --cache --parallel 1");
    let kept = ran.of("a")["logs"].as_str().unwrap();
    ran.says("PASS a").says(kept);
    assert!(checkout.has(&format!("{kept}/output")));
}
