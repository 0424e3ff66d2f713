//! When the optimised koruc and backends are built and used, and that no verdict depends on them.

use super::stand_in::{Koru, REBUILD_SETTING};

const OPTIMIZED_SETTING: &str = r#"rebuild_optimized = ["sh", "optimize.sh", "{prefix}"]"#;
const OPTIMIZE_SCRIPT: &str = r#"mkdir -p "$1/bin"
sed 's/^is_optimized=no/is_optimized=yes/' src/koruc.sh > "$1/bin/koruc"
chmod +x "$1/bin/koruc"
"#;
const BUILDING: &str = "Building an optimised koruc";

fn create_checkout(test_count: usize) -> Koru {
    let koru = Koru::new();
    koru.write(
        "xtask.toml",
        format!("{REBUILD_SETTING}{OPTIMIZED_SETTING}"),
    )
    .write("optimize.sh", OPTIMIZE_SCRIPT);
    for number in 1..=test_count {
        koru.rejection(&format!("{number}_t"), "reject refused");
    }
    koru
}

#[test]
fn auto_builds_it_for_large_runs_and_uses_it_while_it_is_current() {
    let koru = create_checkout(50);
    let ran = koru.regress("-j1 1_t");
    assert!(!ran.stderr.contains(BUILDING) && !ran.stdout.contains("optimised"));

    let ran = koru.regress("-j1 --no-cache");
    ran.exits(0)
        .says(BUILDING)
        .says("50 used the optimised koruc");
    let ran = koru.regress("--no-cache 22_t");
    ran.says("1 used the optimised koruc");
    assert!(!ran.stderr.contains(BUILDING));

    for flags in ["--no-cache --optimized-compiler never", "--verify-cache"] {
        assert!(
            !koru
                .regress(&format!("22_t {flags}"))
                .stdout
                .contains("optimised")
        );
    }
    koru.write("src/frontend.zig", "");
    assert!(!koru.regress("22_t").stdout.contains("optimised"));
}

#[test]
fn verdict_is_that_of_the_plain_koruc() {
    let koru = create_checkout(0);
    koru.rejection("1_differs", "optimized reject other\nreject refused")
        .rejection("2_trace", "return refused")
        .write(
            "tests/regression/2_trace/EXPECT",
            "FRONTEND_COMPILE_ERROR\nCONTAINS refused\nNOT_CONTAINS main.zig",
        );
    koru.rejection("3_script", "reject refused").write(
        "tests/regression/3_script/post.sh",
        "echo return Oops > a.k; ! koruc a.k 2>&1 | grep 'main.zig:[0-9]'",
    );
    let ran = koru.regress("--optimized-compiler always");
    ran.gives(&[
        "1_differs pass",
        "2_trace error-output",
        "3_script post-validation",
    ]);
    ran.says("1_differs gave fail (error-output) there, and pass on the plain path");
}

#[test]
fn failed_or_missing_build_is_declined_unless_it_is_required() {
    let koru = create_checkout(50);
    koru.write("optimize.sh", "echo no LLVM; exit 1");
    let ran = koru.regress("-j1");
    ran.exits(0)
        .says("Declined the optimised koruc")
        .says("no LLVM");
    koru.ask("--no-cache --optimized-compiler always")
        .exits(2)
        .says("no LLVM");

    koru.write("xtask.toml", REBUILD_SETTING);
    koru.regress("-j1 --no-cache")
        .exits(0)
        .says("toolchain.rebuild_optimized");

    koru.write(
        "xtask.toml",
        format!("{REBUILD_SETTING}rebuild_optimized = [\"true\"]"),
    );
    koru.ask("--no-cache --optimized-compiler always")
        .exits(2)
        .says("{prefix}");
}

#[test]
fn backend_of_a_large_group_is_optimised_once() {
    let koru = Koru::new();
    for number in 1..=250 {
        koru.program(&format!("{number}_t"), "print ok", "ok");
    }
    koru.replace_programs("echo ok");
    let ran = koru.regress("-j1");
    ran.exits(0).says("245 used an optimised backend");
    let calls = koru.take_trace("zig-calls");
    assert_eq!(
        calls
            .iter()
            .filter(|call| call.contains("-OReleaseSafe"))
            .count(),
        1
    );

    koru.program("1_t", "print edited", "ok");
    koru.regress("")
        .exits(0)
        .says("1 used an optimised backend");
    koru.program("1_t", "print again", "ok");
    assert!(
        !koru
            .regress("--optimized-compiler never")
            .stdout
            .contains("optimised")
    );
}
