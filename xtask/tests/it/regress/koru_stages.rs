//! Koru's stages with the real Zig: what is compiled, what is reused, and that no verdict depends on which.

use super::stand_in::{Compiles, Koru};

const RESIDENT: bool = toolchain::INCREMENTAL_COMPILATION_SUPPORTED;

/// Adds tests whose backends and programs all differ, and whose generated sources have one size.
fn add_distinct_programs(koru: &Koru, count: usize) {
    for number in 1..=count {
        let source = format!("backend _ = {number};\nprint {number}");
        koru.program(&format!("{number}_t"), &source, &number.to_string());
    }
}

#[test]
fn resident_compilers_serve_every_test_and_nothing_is_declined() {
    let koru = Koru::new();
    add_distinct_programs(&koru, 5);
    let ran = koru.regress("-j1");
    ran.exits(0).says("RESULTS: 5 passed");
    let (server_count, clean_count) = if RESIDENT { (1, 0) } else { (0, 5) };
    let expected = Compiles {
        build_runners: 1,
        backend_servers: server_count,
        program_servers: server_count,
        clean_backends: clean_count,
        clean_programs: clean_count,
    };
    assert_eq!(koru.compiles(), expected);
    assert_eq!(ran.stdout.contains("Declined"), !RESIDENT, "{}", ran.stdout);

    koru.regress("-j1").reran(&[]);
    assert!(koru.take_trace("zig-calls").is_empty());
}

#[test]
fn each_backend_is_built_once_whatever_else_its_tests_have() {
    let koru = Koru::new();
    koru.program("1_t", "print 1", "1")
        .program("2_data", "print 2", "2")
        .write("tests/regression/2_data/koru.json", "{}")
        .write("tests/regression/2_data/helper.zig", "");
    koru.program("3_flags", "print 3", "hello 3")
        .write("tests/regression/3_flags/COMPILER_FLAGS", "--greet\n");
    koru.program("4_other", "backend _ = 0;\nprint 4", "4");
    koru.regress("--no-resident -j4").exits(0).says("4 passed");
    assert_eq!(koru.compiles().clean_backends, 2);

    koru.program("1_t", "print edited", "edited");
    koru.regress("").reran(&["1_t"]).exits(0);
    assert_eq!(koru.compiles().clean_backends, 0);

    koru.edit("src/emitter.zig", r#"farewell = """#, r#"farewell = "bye""#);
    koru.regress("1_t --no-rebuild").gives(&["1_t output"]);
    koru.compiles();

    koru.regress("1_t --verify-cache").gives(&["1_t output"]);
    let compiles = koru.compiles();
    assert_eq!((compiles.clean_backends, compiles.clean_programs), (1, 1));
}

#[test]
fn koruc_in_a_script_shares_the_backend_and_reuses_its_program() {
    let koru = Koru::new();
    let script =
        r#"cd "$(mktemp -d)"; echo print inner > inner.k; koruc inner.k && ./output | grep inner"#;
    for id in ["1_t", "2_t"] {
        koru.program(id, "print ok", "ok")
            .write(&format!("tests/regression/{id}/post.sh"), script);
    }
    let ran = koru.regress("-j1");
    ran.exits(0);
    let compiles = koru.compiles();
    assert_eq!(compiles.backend_servers + compiles.clean_backends, 1);
    assert_eq!((compiles.program_servers, compiles.clean_programs), (0, 3));
    assert_eq!(ran.stdout.contains("Declined"), !RESIDENT, "{}", ran.stdout);
}

#[test]
fn backend_errors_are_confirmed_once_for_each_cause() {
    let koru = Koru::new();
    koru.edit(
        "src/emitter.zig",
        "var used: usize = 0;",
        "var used: usize = nonsense;",
    );
    add_distinct_programs(&koru, 3);
    koru.program("4_t", "backend _ = 3;\nprint 4", "4");
    let ran = koru.regress("-j1 --no-rebuild");
    ran.gives(&["1_t backend", "2_t backend", "3_t backend", "4_t backend"]);
    let detail = ran.of("4_t")["detail"].as_str().unwrap();
    assert!(
        detail.contains("undeclared identifier 'nonsense'"),
        "{detail}"
    );
    // One build confirms the compile errors, and another the first new verdict that they gave.
    assert_eq!(koru.compiles().clean_backends, if RESIDENT { 2 } else { 3 });

    koru.edit("src/emitter.zig", "= nonsense;", "= 0;");
    koru.regress("-j1 --no-rebuild").exits(0).says("4 passed");
    assert_eq!(koru.compiles().clean_backends, if RESIDENT { 1 } else { 3 });
}

#[test]
fn signals_and_new_failures_are_confirmed_by_a_clean_build() {
    let koru = Koru::new();
    let abort = r#"backend @import("std").posix.abort();"#;
    koru.program("1_wrong", "backend _ = 1;\nprint no", "ok")
        .program("2_dies", abort, "")
        .program("3_unbuildable", "backend nonsense();", "")
        .program("4_right", "print ok", "ok");
    let verdicts = [
        "1_wrong output",
        "2_dies backend-exec",
        "3_unbuildable backend",
        "4_right pass",
    ];
    koru.regress("-j1").gives(&verdicts).says("nonsense");
    assert_eq!(koru.compiles().clean_backends, if RESIDENT { 3 } else { 4 });

    // The wrong output is no longer new, but a signal is always in doubt.
    koru.regress("-j1 --no-cache 1_wrong 2_dies").exits(1);
    assert_eq!(koru.compiles().clean_backends, if RESIDENT { 1 } else { 2 });
}

#[test]
fn miscompiled_program_does_not_hide_a_fix() {
    let koru = Koru::new();
    koru.program("1_t", "print wrong", "right")
        .program("2_t", "print 2", "2");
    koru.regress("1_t").gives(&["1_t output"]);
    // This resident compiler reads a stale source instead of the one that it is given.
    let stale = koru.control.join("stale.zig");
    koru.write(
        stale.as_str(),
        koru.read("target/xtask/regress/logs/1_t/output_emitted.zig"),
    );
    koru.before_zig(&format!(
        r#"case $* in *-fincremental*' output_emitted.zig '*)
            for word; do shift; [ "$word" != output_emitted.zig ] || word='{stale}'; set -- "$@" "$word"; done
        esac"#
    ));
    koru.program("1_t", "print right", "right");
    let ran = koru.regress("-j1");
    ran.gives(&["1_t pass", "2_t pass"]);
    assert_eq!(ran.stdout.contains("miscompiled a program"), RESIDENT);
}

#[test]
fn resident_compiler_that_dies_is_reported_and_changes_no_verdict() {
    let koru = Koru::new();
    koru.before_zig("case $* in *-fincremental*) kill -SEGV $$ ;; esac");
    add_distinct_programs(&koru, 2);
    let ran = koru.regress("-j1");
    ran.gives(&["1_t pass", "2_t pass"])
        .says("Declined the resident compiler");
    assert_eq!(koru.compiles().clean_backends, 2);
}

#[test]
fn resident_compiler_that_hangs_is_waited_for_once() {
    let koru = Koru::new();
    // A timeout that is short enough to wait for is too short for the real Zig.
    koru.before_zig(
        r#"case $* in
        *-fincremental*) exec sleep 600 ;;
        *--listen*|*--only-compile-the-runner) exit 1 ;;
        build-exe*) exit 0 ;;
        build*) mkdir -p zig-out/bin; touch a.zig
            printf '#!/bin/sh\nzig build-exe a.zig -femit-bin=output; echo > output' > zig-out/bin/backend
            exec chmod +x zig-out/bin/backend ;;
        esac"#,
    );
    koru.write("xtask.toml", "[regress]\nbuild_timeout = 6");
    for id in ["1_t", "2_t", "3_t"] {
        koru.write(&format!("tests/regression/{id}/input.kz"), "");
    }
    let ran = koru.regress("-j1");
    ran.exits(0)
        .says("3 passed")
        .says("the build file does not compile by itself");
    assert_eq!(koru.compiles().program_servers, usize::from(RESIDENT));
}

#[test]
fn file_that_a_generated_build_file_names_is_an_input_present_or_absent() {
    let koru = Koru::new();
    let library = koru.control.join("installed/library.zig");
    koru.program("1_links", &format!("link {library}"), "one")
        .program("2_plain", "print ok", "ok");
    koru.regress("")
        .gives(&["1_links backend-exec", "2_plain pass"]);
    koru.regress("").reran(&[]);

    koru.write(library.as_str(), r#"pub const text = "one";"#);
    koru.regress("").reran(&["1_links"]).exits(0);

    koru.write(library.as_str(), r#"pub const text = "two";"#);
    koru.regress("").reran(&["1_links"]).exits(1).says("+two");
}

#[test]
fn killed_zig_is_no_expected_rejection() {
    let koru = Koru::new();
    koru.before_zig("case $* in *' output_emitted.zig'*) kill -KILL $$ ;; esac");
    koru.write("tests/regression/1_t/input.kz", "print 1")
        .write("tests/regression/1_t/EXPECT", "BACKEND_COMPILE_ERROR");
    koru.regress("").gives(&["1_t killed"]);
    koru.ask("--why 1_t").says("It will run again");
}
