//! After an edit to the compiler, a test stops at the first stage whose output is unchanged.

use super::stand_in::{Compiles, Koru, REBUILD_SETTING};

/// Returns a checkout in which one plain test and one with a script have passed.
fn create_passed_checkout(settings: &str) -> Koru {
    let koru = Koru::new();
    koru.write(
        "xtask.toml",
        format!("{REBUILD_SETTING}[regress]\nresident = false\n{settings}"),
    );
    let script = format!("./output >> '{}/post'", koru.control);
    koru.program("1_plain", "print 1", "1")
        .program("2_script", "print 2", "2")
        .write("tests/regression/2_script/post.sh", script);
    koru.regress("").exits(0);
    koru.compiles();
    koru.take_trace("post");
    koru
}

#[test]
fn frontend_edit_stops_after_stage_a_unless_its_output_changes() {
    let koru = create_passed_checkout("");
    koru.write("src/frontend.zig", "");
    let ran = koru.regress("1_plain");
    ran.reran(&["1_plain"])
        .exits(0)
        .says("1 stopped after stage A");
    assert!(koru.take_trace("zig-calls").is_empty());
    koru.ask("--show 1_plain").says("output_emitted.zig");
    koru.regress("1_plain").reran(&[]);

    koru.edit("src/koruc.sh", r#"text+="$rest"#, r#"text+="new $rest"#);
    koru.regress("")
        .gives(&["1_plain output", "2_script output"]);
    assert_eq!(koru.compiles().clean_backends, 0);
}

#[test]
fn backend_edit_compiles_only_programs_that_it_changes() {
    let koru = create_passed_checkout("");
    koru.edit("src/emitter.zig", "[4096]", "[8192]");
    let ran = koru.regress("");
    ran.reran(&["1_plain", "2_script"])
        .exits(0)
        .says("1 stopped after stage C");
    let expected = Compiles {
        clean_backends: 1,
        ..Compiles::default()
    };
    assert_eq!(koru.compiles(), expected);
    assert_eq!(koru.take_trace("post").len(), 1);

    koru.regress("--no-cache").exits(0);
    assert_eq!(koru.compiles().clean_programs, 2);

    koru.edit("src/emitter.zig", r#"farewell = """#, r#"farewell = "bye""#);
    koru.regress("")
        .gives(&["1_plain output", "2_script output"])
        .says("+bye");

    koru.edit("src/emitter.zig", r#"farewell = "bye""#, r#"farewell = """#);
    koru.regress("").reran(&[]).exits(0);
}

#[test]
fn evicted_program_is_compiled_only_if_no_earlier_verdict_fits() {
    let koru = create_passed_checkout("trace = false");
    let evict_programs = || koru.remove("target/xtask/regress/artifacts/programs");
    evict_programs();
    koru.edit("src/emitter.zig", "[4096]", "[8192]");
    koru.regress("1_plain")
        .exits(0)
        .says("1 stopped after stage C");
    assert_eq!(koru.compiles().clean_programs, 0);

    // The program is the same, but the backend's output is not.
    evict_programs();
    koru.edit("src/emitter.zig", r"\\set -e", r"\\set -e; echo note");
    koru.regress("1_plain").gives(&["1_plain pass"]);
    assert_eq!(koru.compiles().clean_programs, 1);
}

#[test]
fn script_that_calls_koruc_runs_again_with_another_koruc() {
    let koru = Koru::new();
    koru.write("xtask.toml", REBUILD_SETTING);
    koru.program("1_t", "print 1", "1").write(
        "tests/regression/1_t/post.sh",
        "koruc input.kz --ast-json | grep text",
    );
    koru.regress("").gives(&["1_t pass"]);
    koru.edit("src/koruc.sh", r#"{"text""#, r#"{"other""#);
    koru.regress("").gives(&["1_t post-validation"]);
}

#[test]
fn artifacts_stay_under_the_cache_limit() {
    let koru = create_passed_checkout("cache_size = \"256K\"");
    let state = koru.root.join("target/xtask/regress");
    let patterns = ["artifacts", "results", "work"].map(String::from);
    let files = store::matching_files(&state, &patterns).unwrap();
    let sizes = files
        .iter()
        .map(|file| state.join(&file.path).metadata().unwrap().len());
    assert!(sizes.sum::<u64>() <= 256 << 10);
    koru.regress("").reran(&[]);
}
