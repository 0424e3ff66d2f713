//! The commands that are timed, by the input that they read.

pub struct Group {
    /// At the usual size.
    pub input: &'static str,
    /// Untimed, before the cases.
    pub preparation: &'static [&'static str],
    pub cases: &'static [Case],
}

pub struct Case {
    /// With `{n}` for the number of the run, and `{size}` for 100 at the usual size.
    pub command: &'static str,
    pub exit: i32,
    /// Runs of a second or more are not repeated.
    pub is_long: bool,
}

const fn quick(command: &'static str, exit: i32) -> Case {
    Case {
        command,
        exit,
        is_long: false,
    }
}

const fn long(command: &'static str, exit: i32) -> Case {
    Case {
        command,
        exit,
        is_long: true,
    }
}

pub const GROUPS: &[Group] = &[
    Group {
        input: "600 tests that `install` compiles, of which 30 fail; 300 snapshots of them",
        preparation: &[
            "regress",
            "regress --shard 1/2 --json 1.json",
            "regress --shard 2/2 --json 2.json",
        ],
        cases: &[
            long("regress --no-cache", 1),
            long("regress --verify-cache", 1),
            quick("regress", 1),
            quick("regress --json run.json --junit run.xml", 1),
            quick("regress --baseline test-results/latest.json", 0),
            quick("regress --failed", 1),
            quick("regress --shard 1/2", 1),
            quick("regress --merge 1.json 2.json", 1),
            quick("regress --list", 0),
            quick("regress --status", 0),
            quick("regress --priority", 0),
            quick("regress --lint", 0),
            quick("regress --why 1_case_1", 0),
            quick("regress --show 1_case_1", 0),
            quick("regress --last-run", 0),
            quick("regress --diff", 1),
            quick("regress --history 1_case_1", 0),
            quick("regress --regressions", 1),
            quick(
                "compare test-results/latest.json test-results/latest.json",
                0,
            ),
        ],
    },
    Group {
        input: "a test that broke in one of 100 commits",
        preparation: &[],
        cases: &[quick(
            "--root commits regress --bisect only --good start",
            0,
        )],
    },
    Group {
        input: "30 programs of 200 lines that `install` builds, on two backends",
        preparation: &["bench -r 1 --instructions off"],
        cases: &[
            long("bench --instructions off", 0),
            quick("bench list", 0),
            quick("bench size", 0),
            quick("bench strip target/stripped", 0),
        ],
    },
    Group {
        input: "100 runs; a window around a loop of 100 rounds",
        preparation: &[],
        cases: &[
            quick("bench exec -r {size} true", 0),
            quick("bench xtime --port 0 bash window.sh {size}", 0),
        ],
    },
    Group {
        input: "nights of 300 items, after 100 others",
        preparation: &["history history past.jsonl", "history publish past.jsonl"],
        cases: &[
            quick("compare night-0.jsonl night-1.jsonl", 0),
            quick("bench board night-0.jsonl", 0),
            quick("bench board night-0.jsonl --format html", 0),
            quick("history history night-{n}.jsonl", 0),
            long("history publish night-{n}.jsonl", 0),
        ],
    },
    Group {
        input: "none; both Zig pins are installed",
        preparation: &["toolchain install"],
        cases: &[
            quick("toolchain check", 0),
            quick("toolchain install", 0),
            quick("completions zsh", 0),
        ],
    },
];
