//! Tests and settings as people really write and save them.

use super::checkout::{Checkout, SUITE};

#[test]
fn line_endings_and_a_byte_order_mark_change_no_verdict() {
    let checkout = Checkout::new();
    type Editor = fn(&str) -> String;
    let saved: [(&str, Editor); 4] = [
        ("bom", |text| format!("\u{FEFF}{text}")),
        ("crlf", |text| text.replace('\n', "\r\n")),
        ("padded", |text| format!("{text}\n\n")),
        ("unended", |text| text.trim_end().to_owned()),
    ];
    let files = [
        ("run/COMPILER_FLAGS", "-a\n-b\n"),
        ("run/ARGS", "one two\nthree\n"),
        ("run/expected.txt", "[one two]\n[three]\n"),
        ("run/EXPECT", "CONTAINS [three]\nNOT_CONTAINS four\n"),
        ("run/expected_comptime.txt", "-a -b\n"),
        ("run/post.sh", "test -f actual.txt\nexit 0\n"),
        ("trap/EXPECT_TRAP", "3\n"),
        ("trap/expected_patterns.txt", "^o[a-k]$\n"),
        ("wrong/expected_error.txt", "refused\n"),
    ];
    for (name, save) in saved {
        checkout.test(
            &format!("{name}/run"),
            "#build echo \"$*\"\nprintf '[%s]\\n' \"$@\"",
        );
        checkout.test(&format!("{name}/trap"), "echo ok; exit 3");
        checkout.remove(&format!("suite/{name}/trap/expected.txt"));
        checkout.rejected(&format!("{name}/wrong"), "exit 1");
        for (file, text) in files {
            checkout.write(&format!("suite/{name}/{file}"), save(text));
        }
        checkout.write("xtask.toml", save(SUITE));
        checkout.regress(name).exits(0).says("3 passed");
    }
}

#[test]
fn lines_that_end_in_cr_alone_hide_no_check() {
    let checkout = Checkout::new();
    checkout
        .passing("a")
        .write("suite/a/EXPECT", "# why\rCONTAINS absent\r");
    let ran = checkout.regress("");
    ran.gives(&["a config-error"]);
    ran.says("EXPECT: a line ends in CR alone");
    checkout.write("suite/a/EXPECT", b"\xFF\xFE#\0\r\0\n\0");
    checkout.regress("").says("EXPECT: saved as UTF-16");
}

#[test]
fn a_misspelt_marker_or_assertion_fails_and_suggests_the_right_name() {
    let checkout = Checkout::new();
    checkout
        .passing("marker")
        .write("suite/marker/MUST_FIAL", "");
    checkout
        .passing("line")
        .write("suite/line/EXPECT", "\nCONTIANS ok\n");
    let ran = checkout.regress("");
    ran.gives(&["line config-error", "marker config-error"]);
    ran.says("MUST_FAIL").says("EXPECT:2").says("`CONTAINS ok`");
    assert!(ran.built.is_empty());
}

#[test]
fn a_marker_on_a_test_or_its_category_takes_effect_at_once() {
    let checkout = Checkout::new();
    checkout
        .passing("group/a")
        .passing("group/b")
        .regress("")
        .exits(0);
    checkout.write("suite/group/SKIP", "no network\n");
    checkout.write("suite/group/b/TODO", "later\n");
    checkout
        .regress("")
        .gives(&["group/a skipped", "group/b todo"]);
    checkout.remove("suite/group/SKIP");
    checkout.write("suite/group/a/EXPECT_TRAP", "");
    let verdicts = ["group/a expect-trap-but-exited-clean", "group/b todo"];
    checkout.regress("").gives(&verdicts);
}

#[test]
fn a_directory_with_the_name_of_a_generated_file_may_hold_tests() {
    let checkout = Checkout::new();
    checkout.failing("io/output").failing("net/output/a");
    checkout
        .regress("")
        .gives(&["io/output output", "net/output/a output"]);
}

#[test]
fn malformed_settings_are_named_with_their_cause() {
    let checkout = Checkout::new();
    checkout.passing("a");
    for (from, to, cause) in [
        ("[regress]", "[regress", "line 1"),
        ("entry", "entyr", "entyr"),
        ("input.sh", "main.sh", "has no test"),
        ("\"suite\"", "\"nowhere\"", "nowhere"),
        ("\"suite\"", "\"../suite\"", "inside the root"),
        (
            "[\"./cc.sh\", \"{input}\", \"{output}\"]",
            "\"cc\"",
            "line 8",
        ),
        ("[\"./cc.sh\", \"{input}\", \"{output}\"]", "[]", "`build`"),
        ("lib/**", "lib/***", "lib/***"),
        ("[regress]", "[regress]\ntimeout = -1", "timeout"),
        (
            "[regress]",
            "[regress]\ncache_size = \"lots\"",
            "cache_size",
        ),
    ] {
        checkout.settings("");
        checkout.edit("xtask.toml", from, to);
        checkout.ask("").exits(2).says("xtask.toml").says(cause);
    }
    assert!(checkout.snapshots().is_empty());
}
