//! The setting `regress.after_run`.

use super::checkout::Checkout;

#[test]
fn commands_follow_only_full_runs_and_see_markers_and_snapshot() {
    let checkout = Checkout::new();
    checkout.passing("a").passing("b").settings(
        r#"write_markers = true
after_run = [["sh", "-c", 'ls suite/a/SUCCESS test-results/latest.json >> "$CONTROL/seen"']]"#,
    );
    for flags in ["a", "--shard 1/2"] {
        checkout.regress(flags).exits(0);
        assert!(checkout.take_trace("seen").is_empty(), "{flags}");
    }
    // The second run repeats the first one's verdicts.
    for _ in 0..2 {
        checkout.regress("").exits(0);
        assert_eq!(
            checkout.take_trace("seen"),
            ["suite/a/SUCCESS", "test-results/latest.json"]
        );
    }
}

#[test]
fn failing_command_fails_run_and_later_commands_still_run() {
    let checkout = Checkout::new();
    checkout
        .passing("a")
        .settings(r#"after_run = [["sh", "-c", 'printf "\033[31mdrift\n" >&2; exit 3'], ["touch", "second"]]"#);
    for flags in ["", "--baseline test-results/latest.json"] {
        let run = checkout.regress(flags);
        run.exits(1)
            .says("exit 3` exited with status 3\n  | drift\n");
        checkout.remove("second");
    }
}

#[test]
fn timeout_missing_program_and_empty_command_never_pass() {
    let checkout = Checkout::new();
    checkout.passing("a");
    for (settings, exit_code, message) in [
        (
            "after_run = [['sleep', '600']]\nafter_run_timeout = 0.1",
            1,
            "`sleep 600` timed out",
        ),
        (
            "after_run = [['no-such-check']]",
            2,
            "regress.after_run: cannot start `no-such-check`",
        ),
        ("after_run = [[]]", 2, "a command must name a program"),
    ] {
        checkout.settings(settings);
        checkout.ask("").exits(exit_code).says(message);
    }
}
