//! A result is reused exactly when nothing that the test can see has changed.

use std::time::SystemTime;

use camino::Utf8PathBuf;
use fs_err::os::unix::fs::symlink;
use rustix::process::Signal;
use store::{Cache, Digest};

use super::checkout::{COMPILER, Checkout};

const RESULTS: &str = "target/xtask/regress/results";
/// The compiler stops here until the test lets it go on.
const PAUSE: &str = r#"touch "$CONTROL/paused"; await resumed"#;

fn entries(checkout: &Checkout) -> Vec<Utf8PathBuf> {
    store::matching_paths(&checkout.root, &format!("{RESULTS}/*")).unwrap()
}

fn disk_use_in_kib(checkout: &Checkout, path: &str) -> u64 {
    let said = duct::cmd!("du", "-sk", checkout.root.join(path)).read();
    said.unwrap().split('\t').next().unwrap().parse().unwrap()
}

#[test]
fn the_verdict_follows_swaps_that_keep_size_and_time() {
    let checkout = Checkout::new();
    checkout.passing("a");
    for swap in 0..200 {
        checkout.write("suite/a/input.sh", ["echo ok", "echo no"][swap % 2]);
        let input = std::fs::File::open(checkout.root.join("suite/a/input.sh"));
        input.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        checkout.ask("a").exits(swap as i32 % 2);
    }
}

#[test]
fn what_is_edited_and_restored_during_a_run_is_not_stored() {
    for edited in ["lib/word", "lib/added", "cc.sh", "suite/b/input.sh"] {
        let checkout = Checkout::new();
        checkout.write("lib/word", "ok\n");
        checkout.test("a", &format!("#build {PAUSE}\necho ok"));
        let pause = r#"touch "$CONTROL/paused again"; await finished"#;
        checkout.test("b", &format!("#build cat lib/* > seen; {pause}\ncat seen"));
        let original = fs_err::read(checkout.root.join(edited)).ok();

        let started = checkout.start("-j1");
        checkout.await_signal("paused");
        let mut changed = original.clone().unwrap_or_default();
        changed.extend(b"echo 'echo edited' >> \"$output\"; echo edited\n");
        // The running compiler keeps the file that it has open.
        checkout.write_executable("new", changed);
        fs_err::rename(checkout.root.join("new"), checkout.root.join(edited)).unwrap();
        checkout.signal("resumed");
        checkout.await_signal("paused again");
        match original {
            Some(content) => {
                checkout.write("new", content);
                let mode = if edited == "cc.sh" { "755" } else { "644" };
                duct::cmd!("chmod", mode, "new")
                    .dir(&checkout.root)
                    .run()
                    .unwrap();
                fs_err::rename(checkout.root.join("new"), checkout.root.join(edited)).unwrap();
            }
            None => checkout.remove(edited),
        }
        checkout.signal("finished");
        assert_eq!(started.finish().of("b")["status"], "fail", "{edited}");
        assert_eq!(checkout.regress("").of("b")["status"], "pass", "{edited}");
    }
}

#[test]
fn each_input_in_turn_causes_a_rerun_and_is_named() {
    let mut checkout = Checkout::new();
    checkout.passing("a").write("suite/a/data/one", "1");
    checkout
        .write("suite/a/data/two", "1")
        .write("outside", "1");
    let link = checkout.root.join("suite/a/link");
    symlink("data/one", &link).unwrap();
    let relink = |target: &str| {
        fs_err::remove_file(&link).unwrap();
        symlink(target, &link).unwrap();
    };
    checkout.regress("").exits(0);
    let check = |checkout: &Checkout, flags: &str, cause: &str| {
        let why = format!("{flags} --why a");
        checkout.ask(&why).says("It will run again").says(cause);
        checkout.regress(flags).reran(&["a"]).exits(0);
        checkout.ask(&why).says(cause).says("will not run again");
        assert!(checkout.regress(flags).built.is_empty());
    };

    checkout.write("suite/a/data/one", "2");
    check(&checkout, "", "suite/a/data/one changed");
    checkout.write_executable("suite/a/data/one", "2");
    check(&checkout, "", "suite/a/data/one changed");
    checkout.write("suite/a/COMPILER_FLAGS", "-O");
    check(&checkout, "", "suite/a/COMPILER_FLAGS was added");
    relink("../../outside");
    check(&checkout, "", "suite/a/link changed");
    checkout.write("outside", "2");
    check(&checkout, "", "suite/a/link changed");
    checkout.remove("suite/a/data/two");
    check(&checkout, "", "suite/a/data/two was removed");
    checkout.write("lib/deep/new", "");
    check(&checkout, "", "lib/deep/new was added");
    checkout.write("cc.sh", format!("{COMPILER}# edited\n"));
    check(&checkout, "", "cc.sh changed");
    checkout.edit("xtask.toml", r#""{output}""#, r#""{output}", "-g""#);
    check(&checkout, "", "the suite's settings changed");
    check(&checkout, "--timeout 31", "the limits changed");
    check(&checkout, "--cap 8G", "the limits changed");
    check(&checkout, "--ignore-leaks", "leaks");

    let other = checkout.control.join("koru-xtask");
    let append = r#"cp "$0" "$1"; echo >> "$1""#;
    duct::cmd!("sh", "-c", append, &checkout.binary, &other)
        .run()
        .unwrap();
    checkout.binary = other;
    check(&checkout, "", "koru-xtask itself changed");
}

#[test]
fn a_test_sees_only_declared_variables_and_files() {
    let mut checkout = Checkout::new();
    checkout.test(
        "a",
        r#"cat undeclared 2> /dev/null; echo "ok$DECLARED$OTHER""#,
    );
    checkout.write("undeclared", "seen");
    checkout.set("OTHER", "seen");
    checkout.regress("").exits(0);
    checkout.set("OTHER", "changed");
    checkout.regress("").reran(&[]);
    checkout.set("DECLARED", "");
    checkout.regress("").reran(&["a"]).exits(0);
    checkout.set("DECLARED", " and more");
    checkout.regress("").exits(1).says("+ok and more");
}

#[test]
fn a_cached_failure_fails_the_run_and_shows_its_diff_and_logs() {
    let checkout = Checkout::new();
    checkout.failing("a").regress("").exits(1);
    checkout.remove("target/xtask/regress/logs");
    let ran = checkout.regress("");
    ran.reran(&[]).exits(1).says("-ok").says("+no");
    let logs = ran.of("a")["logs"].as_str().unwrap();
    assert_eq!(checkout.read(&format!("{logs}/actual.txt")), "no\n");
    checkout.regress("--no-cache").reran(&["a"]);
}

#[test]
fn litter_from_an_earlier_run_is_no_program_and_no_input() {
    let checkout = Checkout::new();
    checkout.test("a/x", "#build exit 0").passing("b/x");
    checkout.write_executable("suite/a/x/output", "#!/bin/sh\necho ok");
    checkout
        .write("suite/a/x/SUCCESS", "")
        .write("suite/a/x/actual.txt", "ok");
    checkout.regress("").gives(&["a/x no-exe", "b/x pass"]);
    checkout.write("suite/b/x/FAILURE", "");
    checkout.regress("").reran(&[]);
}

#[test]
fn touched_files_and_a_copy_elsewhere_are_all_hits() {
    let checkout = Checkout::new();
    checkout.passing("a").failing("b").write("lib/word", "");
    checkout.regress("").exits(1);
    let touch = duct::cmd!("find", ".", "-exec", "touch", "{}", "+");
    touch.dir(&checkout.root).run().unwrap();
    checkout.regress("").reran(&[]);
    checkout.copy().regress("").reran(&[]).exits(1);
}

#[test]
fn the_cache_keeps_its_limit_and_a_killed_run_leaves_nothing_for_long() {
    let checkout = Checkout::new();
    checkout.settings("cache_size = \"1M\"");
    for number in 10..30 {
        let noise = format!("#build echo {number}; head -c 40000 /dev/urandom\necho ok");
        checkout.test(&number.to_string(), &noise);
    }
    checkout.test("last", &format!("#build {PAUSE}\necho ok"));
    let started = checkout.start("-j1");
    checkout.await_signal("paused");
    started.kill(Signal::KILL);
    started.finish();
    assert!(disk_use_in_kib(&checkout, RESULTS) <= 256 + 16);
    assert!(checkout.has("target/xtask/regress/work"));

    checkout.signal("resumed");
    checkout.regress("").exits(0).says("21 passed");
    assert!(!checkout.has("target/xtask/regress/work"));
    checkout.ask("--clean").exits(0);
    assert!(!checkout.has("target/xtask/regress"));
}

#[test]
fn a_second_run_in_one_checkout_waits_and_says_so() {
    let checkout = Checkout::new();
    checkout.test("a", &format!("#build {PAUSE}\necho ok"));
    let first = checkout.start("");
    checkout.await_signal("paused");
    let second = checkout.start("");
    second.await_note("waiting for another `regress`", 1);
    checkout.signal("resumed");
    first.finish().reran(&["a"]).exits(0);
    second.finish().reran(&[]).exits(0);
    assert_eq!(checkout.snapshots().len(), 1);
}

#[test]
fn a_tool_that_appears_or_changes_on_path_reruns_the_test() {
    let checkout = Checkout::new();
    checkout.passing("a").write("suite/a/post.sh", "checker");
    checkout.regress("").gives(&["a post-validation"]);
    checkout.tool("checker", "exit 0");
    checkout.regress("").gives(&["a pass"]);
    checkout.tool("checker", "exit 1");
    checkout.regress("").gives(&["a post-validation"]);
}

#[test]
fn a_large_tool_among_many_is_known_by_its_content() {
    let checkout = Checkout::new();
    checkout.passing("a").write("suite/a/post.sh", "checker");
    (0..150).for_each(|number| checkout.tool(&format!("other-{number}"), ""));
    let tool = checkout.control.join("bin/checker");
    let padding = "#".repeat(100_000);
    checkout.tool("checker", "");
    let run_with = |exit| {
        // In place, so that the directory shows no change.
        fs_err::write(&tool, format!("#!/bin/sh\nexit {exit}\n{padding}")).unwrap();
        checkout.regress("")
    };
    run_with(0).gives(&["a pass"]);
    run_with(1).gives(&["a post-validation"]);
    run_with(0).gives(&["a pass"]).reran(&[]);
}

#[test]
fn verify_cache_catches_a_sabotaged_entry_and_mends_it() {
    let checkout = Checkout::new();
    checkout.passing("a").failing("b").regress("").exits(1);
    let honest = checkout.regress("--verify-cache");
    honest.reran(&["a", "b"]);
    assert!(!honest.stdout.contains("PARITY"));

    for path in entries(&checkout) {
        let sealed = fs_err::read(checkout.root.join(&path)).unwrap();
        let key = Digest(sealed[sealed.len() - 64..][..32].try_into().unwrap());
        let content = Cache::unpack(key, sealed).unwrap();
        if let Ok(mut states) = serde_json::from_slice::<serde_json::Value>(&content) {
            let failure = &mut states[0]["outcome"]["failure"];
            *failure = failure
                .is_null()
                .then(|| serde_json::json!({"reason": "made-up"}))
                .into();
            checkout.write(
                path.as_str(),
                Cache::pack(key, states.to_string().as_bytes()),
            );
        }
    }
    checkout.regress("").gives(&["a made-up", "b pass"]);

    let caught = checkout.regress("a --verify-cache --junit report.xml");
    caught.exits(1).says("PARITY VIOLATION a");
    assert!(checkout.read("report.xml").contains("<failure"));
    checkout
        .regress("--verify-cache")
        .exits(1)
        .says("PARITY VIOLATION b");
    checkout
        .regress("")
        .reran(&[])
        .gives(&["a pass", "b output"]);
}

#[test]
fn damaged_state_is_only_a_miss() {
    let checkout = Checkout::new();
    checkout.passing("a").failing("b").regress("").exits(1);
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().take(1).for_each(|byte| *byte ^= 1),
        Vec::clear,
    ];
    for damage in damages {
        let patterns = ["target/xtask/regress", "target/xtask/index"].map(String::from);
        for file in store::matching_files(&checkout.root, &patterns).unwrap() {
            let mut bytes = fs_err::read(checkout.root.join(&file.path)).unwrap();
            damage(&mut bytes);
            checkout.write(file.path.as_str(), bytes);
        }
        let ran = checkout.regress("");
        ran.reran(&["a", "b"]).gives(&["a pass", "b output"]);
    }
}
