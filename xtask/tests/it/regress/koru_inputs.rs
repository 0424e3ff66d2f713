//! What a Koru test depends on, and what happens when its compiler is missing or stale.

use super::checkout::{COMPILER, SUITE};
use super::stand_in::{Koru, REBUILD_SETTING};

const TRACES: bool = cfg!(target_os = "linux");
const NO_TRACE_SETTING: &str = "[regress]\ntrace = false\n";

fn check_module_edit(is_traced: bool) {
    let koru = Koru::new();
    if !is_traced {
        koru.write("xtask.toml", NO_TRACE_SETTING);
    }
    koru.program("1_io", "import io", "io")
        .program("2_net", "import net", "net")
        .rejection("3_rejected", "reject refused")
        .program("4_script", "import io", "io")
        .write(
            "tests/regression/4_script/post.sh",
            "koruc input.kz --ast-json",
        );
    koru.regress("-j1").exits(0);

    koru.write("koru_std/net.kz", "print changed\n");
    let expected = ["2_net", "3_rejected", "4_script"];
    let ran = koru.regress("-j1");
    ran.reran(&expected[..if is_traced { 1 } else { 3 }])
        .exits(1)
        .says("+changed");
    koru.ask("--why 2_net").says("koru_std/net.kz changed");

    koru.write("koru_std/net.kz", "print net\n");
    koru.regress("").reran(&[]).exits(0);

    // The AST does not name the rest of a directory module.
    koru.write("koru_std/io/extra.kz", "");
    koru.regress("1_io").reran(&["1_io"]).exits(0);
    koru.write("koru_std/io/extra.kz", "reject shadowed\n");
    koru.regress("1_io").gives(&["1_io frontend"]);
}

#[test]
fn module_edit_reruns_only_tests_that_opened_it() {
    check_module_edit(TRACES);
}

#[test]
fn module_edit_without_tracing_reruns_every_test_that_could_have_read_it() {
    check_module_edit(false);
}

#[test]
fn edit_to_source_that_koruc_does_not_link_reruns_nothing() {
    let koru = Koru::new();
    // Like Zig's cache, it gives the same bytes while the linked sources are the same.
    koru.write("build.sh", "install -m 755 src/koruc.sh zig-out/bin/koruc")
        .write("xtask.toml", REBUILD_SETTING)
        .write("src/emitter_test.zig", "");
    koru.program("1_t", "print ok", "ok")
        .rejection("2_t", "reject refused");
    koru.regress("").exits(0);

    koru.write("src/emitter_test.zig", "test {}");
    koru.regress("")
        .reran(&[])
        .exits(0)
        .says("Rebuilding koruc");

    koru.write(
        "src/zig_std_patch/Stringify.zig",
        "// Only stage D reads this.",
    );
    koru.regress("").reran(&["1_t"]).exits(0);
}

#[test]
fn files_that_a_test_names_outside_its_directory_are_visible_and_in_its_key() {
    let koru = Koru::new();
    koru.write("xtask.toml", NO_TRACE_SETTING);
    let script =
        "root=$(cd ../../.. && pwd)\ngrep one ../2_t/data.txt && grep one \"$root/scripts/a\"";
    koru.rejection("1_t", "reject refused")
        .rejection("2_t", "reject refused")
        .write("tests/regression/1_t/post.sh", script)
        .write("scripts/a", "one");
    koru.regress("1_t").gives(&["1_t post-validation"]);
    koru.write("tests/regression/2_t/data.txt", "one");
    koru.regress("1_t").gives(&["1_t pass"]);
    koru.write("scripts/b", "")
        .write("tests/regression/2_t/other.txt", "");
    koru.regress("1_t").reran(&[]);
    koru.write("scripts/a", "two");
    koru.regress("1_t").gives(&["1_t post-validation"]);
}

#[test]
fn test_that_another_test_names_is_found_by_directory_walk_and_in_its_key() {
    let koru = Koru::new();
    koru.write("xtask.toml", NO_TRACE_SETTING);
    let script = r#"grep one "$(find .. -type d -name 2_witness)/data.txt""#;
    koru.rejection("1_t", "reject refused")
        .write("tests/regression/1_t/post.sh", script);
    koru.regress("1_t").gives(&["1_t post-validation"]);
    koru.rejection("2_A/2_witness", "reject refused")
        .write("tests/regression/2_A/2_witness/data.txt", "one");
    koru.regress("1_t").gives(&["1_t pass"]);
    koru.rejection("2_A/3_other", "reject refused");
    koru.regress("1_t").reran(&[]);
    koru.write("tests/regression/2_A/2_witness/data.txt", "two");
    koru.regress("1_t").gives(&["1_t post-validation"]);
}

#[cfg(target_os = "linux")]
#[test]
fn file_at_a_computed_path_is_provided_and_in_the_key() {
    let koru = Koru::new();
    koru.rejection("1_t", "reject refused")
        .write(
            "tests/regression/1_t/post.sh",
            "up=$(dirname \"$PWD\"); ! grep bad \"$up/data\"",
        )
        .write("tests/regression/data", "bad");
    koru.regress("").gives(&["1_t post-validation"]);
    koru.write("tests/regression/data", "good");
    koru.regress("").gives(&["1_t pass"]);
    koru.regress("").reran(&[]);
}

#[test]
fn script_that_searches_the_compilers_sources_sees_a_new_file() {
    let koru = Koru::new();
    koru.rejection("1_t", "reject refused").write(
        "tests/regression/1_t/post.sh",
        r#"! grep -r forbidden "$KORU_PATH/src/""#,
    );
    koru.regress("").gives(&["1_t pass"]);
    koru.write("src/new.zig", "forbidden");
    koru.regress("--no-rebuild").gives(&["1_t post-validation"]);
}

#[test]
fn source_that_is_removed_during_a_run_leaves_no_result() {
    let koru = Koru::new();
    let script = r#"cat "$KORU_PATH/src/data.txt" && rm "$KORU_PATH/src/data.txt""#;
    koru.rejection("1_t", "reject refused")
        .write("tests/regression/1_t/post.sh", script)
        .write("src/data.txt", "");
    koru.regress("--no-rebuild").gives(&["1_t pass"]);
    koru.regress("--no-rebuild").gives(&["1_t post-validation"]);
}

#[test]
fn script_has_koruc_variable_and_a_temporary_directory_outside_the_checkout() {
    let koru = Koru::new();
    let script = format!(
        r#"test -x "$KORUC" && echo "$TMPDIR" > '{}/tmpdir'"#,
        koru.control
    );
    koru.rejection("1_t", "reject refused")
        .write("tests/regression/1_t/post.sh", script);
    koru.regress("").exits(0);
    let directory = camino::Utf8PathBuf::from(&koru.take_trace("tmpdir")[0]);
    assert!(!directory.starts_with(&koru.root));
    assert!(!directory.parent().unwrap().exists());
}

#[test]
fn a_koru_json_in_a_parent_and_what_it_points_to_are_inputs() {
    let koru = Koru::new();
    koru.rejection("1_A/1_t", "use library")
        .write("koru.json", r#"{"paths": {"app": "first"}}"#)
        .write("first/library.kz", "reject refused");
    koru.regress("").gives(&["1_A/1_t pass"]);

    // It leaves the root.
    let config = r#"{"paths": {"app": "../../../../beside"}}"#;
    koru.write("tests/regression/1_A/koru.json", config);
    koru.regress("").gives(&["1_A/1_t error-output"]);
    koru.write("../beside/library.kz", "reject refused");
    koru.regress("").gives(&["1_A/1_t pass"]);
    koru.write("../beside/library.kz", "reject otherwise");
    koru.regress("").gives(&["1_A/1_t error-output"]);

    koru.remove("tests/regression/1_A/koru.json");
    koru.regress("").reran(&[]).exits(0);
}

#[test]
fn a_koru_json_that_comes_and_goes_during_a_run_leaves_no_result() {
    let koru = Koru::new();
    let (config, control) = (koru.root.join("tests/koru.json"), &koru.control);
    // The first test's compiler adds it, and the second's takes it away.
    let meddle = format!(
        r#"if mkdir '{control}/added' 2> /dev/null; then echo '{{"paths": {{"app": "none"}}}}' > '{config}'; else rm -f '{config}'; fi"#
    );
    koru.edit("src/koruc.sh", "set -eu", &format!("set -eu; {meddle}"));
    koru.build_koruc();
    koru.write("koru.json", r#"{"paths": {"app": "first"}}"#)
        .write("first/library.kz", "reject refused");
    koru.rejection("1_t", "reject refused")
        .rejection("2_t", "use library");
    koru.regress("-j1").gives(&["1_t pass", "2_t error-output"]);
    koru.regress("-j1").gives(&["1_t pass", "2_t pass"]);
}

#[test]
fn other_work_in_the_checkout_or_beside_it_keeps_nothing_out_of_the_cache() {
    let koru = Koru::new();
    let root = &koru.root;
    let meddle = format!("set -eu; touch '{root}/notes' '{root}/../notes' '{root}/tests/notes'");
    koru.edit("src/koruc.sh", "set -eu", &meddle);
    koru.build_koruc();
    koru.write(
        "koru.json",
        r#"{"paths": {"a": "absent", "b": "../absent"}}"#,
    );
    koru.rejection("1_t", "reject refused").regress("").exits(0);
    koru.regress("").reran(&[]);
}

#[test]
fn bless_rewrites_the_tree_that_a_parser_test_expects() {
    let koru = Koru::new();
    koru.write("tests/regression/1_t/input.k", "print new")
        .write("tests/regression/1_t/PARSER_TEST", "")
        .write("tests/regression/1_t/expected.json", "{}");
    koru.regress("").gives(&["1_t ast-mismatch"]);
    koru.regress("--bless").exits(0).says("BLESSED");
    let blessed = koru.read("tests/regression/1_t/expected.json");
    assert_eq!(blessed, "{\"text\": \"new\\n\"}\n");
}

#[test]
fn another_koruc_or_zig_reruns_everything() {
    let koru = Koru::new();
    koru.rejection("1_t", "reject refused");
    koru.regress("").exits(0);

    koru.build_koruc();
    koru.ask("--why 1_t").says("koruc changed");
    koru.regress("").reran(&["1_t"]);

    koru.before_zig("# another build");
    koru.ask("--why 1_t").says("Zig changed");
    koru.regress("").reran(&["1_t"]);

    koru.write("src/new.zig", "");
    koru.ask("").exits(2).says("src/new.zig").says("rebuild");
    koru.regress("--no-rebuild").reran(&[]);
    koru.regress("").reran(&[]);
}

#[test]
fn a_copy_whose_koruc_is_rebuilt_from_the_same_sources_gets_hits() {
    let koru = Koru::new();
    koru.write("xtask.toml", REBUILD_SETTING);
    koru.rejection("1_t", "reject refused");
    koru.regress("").exits(0);
    let copy = koru.copy();
    copy.remove("zig-out");
    copy.regress("").reran(&[]).exits(0).says("Rebuilding");
    let binary = "zig-out/bin/koruc";
    assert_ne!(copy.read(binary), koru.read(binary));
}

#[test]
fn a_koru_checkout_without_koruc_is_an_error() {
    let mut koru = Koru::new();
    koru.rejection("1_t", "reject refused");
    koru.remove("zig-out");
    koru.ask("").exits(2).says("no koruc was found");
    koru.ask("--koruc nowhere/koruc")
        .exits(2)
        .says("nowhere/koruc");

    koru.build_koruc();
    koru.set("KORU_ZIG", "/nowhere/zig");
    koru.ask("").exits(2).says("/nowhere/zig").says("0.15.2");
    assert!(koru.snapshots().is_empty());
}

#[test]
fn a_side_suite_without_koruc_is_skipped_unless_it_is_named() {
    let koru = Koru::new();
    let side = "[[regress.suite]]\nname = \"koru\"\ndir = \"side\"\n";
    koru.write("xtask.toml", format!("{SUITE}{side}"))
        .write_executable("cc.sh", COMPILER)
        .write("side/1_t/input.kz", "reject refused")
        .write("side/1_t/EXPECT", "FRONTEND_COMPILE_ERROR");
    koru.passing("a");
    koru.remove("zig-out");
    let cause = "no koruc was found";
    let ran = koru.regress("");
    ran.gives(&["koru/1_t skipped", "shell/a pass"]);
    ran.exits(0).says("was not run").says(cause).says("KORUC");
    koru.ask("koru").exits(2).says(cause);

    koru.build_koruc();
    koru.regress("").gives(&["koru/1_t pass", "shell/a pass"]);
}

#[test]
fn the_commands_that_show_prints_run_a_koru_test() {
    let koru = Koru::new();
    let script = "test -f compile_kz.err && test -f backend.err && grep io actual.txt > seen";
    koru.program("1_t", "import io", "io")
        .write("tests/regression/1_t/post.sh", script);
    super::answers::run_shown_commands(&koru, "1_t");
    assert_eq!(koru.read("tests/regression/1_t/seen"), "io\n");
}

#[test]
fn bisect_builds_koruc_at_each_commit_and_steps_over_one_that_does_not_build() {
    let koru = Koru::new();
    koru.rejection("1_t", "reject refused");
    let good = koru.commit("Start");
    let bisect = format!("--bisect 1_t --good {good}");
    koru.ask(&bisect).exits(2).says("toolchain.rebuild");

    koru.write("xtask.toml", REBUILD_SETTING);
    koru.edit("build.sh", "mkdir", "exit 1; mkdir");
    koru.write("src/more.zig", "");
    koru.commit("Break the build");
    koru.edit("build.sh", "exit 1; ", "");
    koru.commit("Mend the build");
    koru.edit(
        "src/koruc.sh",
        r#"reject) fail "$rest""#,
        "reject) fail other",
    );
    koru.commit("Reword a diagnostic");
    koru.commit("Go on");
    let found = koru.ask(&bisect);
    found.exits(0).says("the first bad commit is\n");
    assert!(found.stdout.ends_with(" Reword a diagnostic\n"));
}
