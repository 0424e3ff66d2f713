//! `bench.toml`, and picking among programs.

use super::fixture::{Bench, column, project};

#[test]
fn sizes_and_variants_are_layers() {
    let project = project();
    let manifest = r#"
        args = ["top"]
        env = { A = "top", B = "top" }
        size.default = { args = ["small"], expected = "top small top top" }
        size.full = { args = ["big"], expected_file = "big.txt" }

        [[variant]]
        name = "plain"

        [[variant]]
        name = "odd"
        main = "other"
        args = ["odd"]
        env = { B = "odd" }
        size.default.expected = "other top small odd top odd"
        size.full.expected = "other top big odd top odd"
    "#;
    let sources = [
        ("main.sh", "echo $* $A $B"),
        ("main.src", "echo $* $A $B"),
        ("other.sh", "echo other $* $A $B"),
    ];
    project
        .program("p", manifest, &sources)
        .write("benchmarks/s/p/big.txt", "top big top top\n");
    for size in ["default", "full", "simulated"] {
        project.bench(&["--size", size]).exits(0);
    }
    let records = project.records();
    assert_eq!(column(&records[..3], "variant"), ["plain", "plain", "odd"]);
    assert_eq!(column(&records[..3], "backend"), ["built", "sh", "sh"]);
    assert_eq!(records[0]["workload"], records[6]["workload"]);
    assert_ne!(records[0]["workload"], records[3]["workload"]);
}

#[test]
fn files_saved_on_windows_mean_the_same() {
    let project = project();
    let manifest = "about = 'x'\n\n[size.full]\nexpected = '''\na\nb\n'''";
    for (name, save) in [("clean", "\n"), ("windows", "\r\n")] {
        let mark = if name == "clean" { "" } else { "\u{feff}" };
        let saved = |text: &str| format!("{mark}{}", text.replace('\n', save));
        project.program(name, &saved(manifest), &[("main.sh", "echo a; echo b")]);
        project.write(
            &format!("benchmarks/s/{name}/expected.txt"),
            saved("a\nb\n\n"),
        );
    }
    project.bench(&[]).exits(0);
    project.bench(&["--size", "full"]).exits(0);
    assert_eq!(
        bench::unique(column(&project.records(), "workload")).len(),
        1
    );
}

#[test]
fn a_mistake_is_named_and_earlier_records_are_kept() {
    let project = project();
    project
        .program("p", "expected = 'ok'", &[("main.sh", "echo ok")])
        .bench(&[])
        .exits(0);
    let before = project.read("out.jsonl");
    let cases = [
        ("expected = 'ok'\nexpceted = 'ok'", "line 2"),
        ("expceted = 'ok'", "unknown field `expceted`"),
        ("[size.ful]\nexpected = 'ok'", "unknown variant `ful`"),
        (
            "expected = 'ok'\ntiming = 'notfy'",
            "unknown variant `notfy`",
        ),
        ("expected = 'ok'\nargs = 'a b'", "expected a sequence"),
        ("expected = 'ok", "line 1"),
        ("about = 'no answer'", "size `default` has no `expected`"),
        ("expected_file = 'gone.txt'", "gone.txt"),
        ("expected = 'ok'\nagree = true", "only one of"),
        ("expected = 'ok'\ntolerance = nan", "`tolerance` must be"),
        ("expected = 'ok'\nruns = 0", "nonzero"),
        (
            "expected = 'ok'\nbackends = ['rust']",
            "there is no main.rs",
        ),
        (
            "expected = 'ok'\nbackends = ['rsut']",
            "`rsut`, which is not declared",
        ),
        (
            "expected = 'ok'\nshared = ['../gone.*']",
            "nothing matches `../gone.*`",
        ),
        ("expected = 'ok'\ninput_args = ['1']", "needs an [input]"),
        (
            "expected = 'ok'\n[input]\ngenerator = 'gone.rs'\nfile = 'x'",
            "gone.rs is missing",
        ),
        (
            "expected = 'ok'\n[input]\ngenerator = 'main.sh'\nfile = '../x'",
            "a plain name",
        ),
        ("expected = 'ok'\ntiming = 'build'", "`sh` builds nothing"),
        (
            "expected = 'ok'\n[[variant]]\nname = 'a'\ncache = 'warm'",
            "`cache` needs",
        ),
        (
            "expected = 'ok'\n[[variant]]\nname = 'a'\nmain = 'tuned'",
            "such as tuned.kz",
        ),
        (
            "expected = 'ok'\nvariant = [{ name = 'a' }, { name = 'a' }]",
            "two variants",
        ),
        (
            "expected = 'ok'\n[split]\nparts = [4000000000]\nargs = []",
            "2 to 256 parts",
        ),
        (
            "expected = 'ok'\n[backend.hs]\ndeparts = 'typo'",
            "backend `hs`: it needs `build` or `run`",
        ),
        (
            "expected = 'ok'\n[backend.sh]\nrun = []",
            "a command is empty",
        ),
        (
            "expected = 'ok'\n[backend.koru]\nbuild = [['koruc']]",
            "always ReleaseFast",
        ),
    ];
    for (manifest, cause) in cases {
        project.write("benchmarks/s/p/bench.toml", manifest);
        project
            .bench(&[])
            .exits(2)
            .says("s/p/bench.toml")
            .says(cause);
    }
    let dir = project.root.join("benchmarks/s/p");
    fs_err::rename(dir.join("bench.toml"), dir.join("bench.tml")).unwrap();
    project.bench(&[]).exits(2).says("it has no bench.toml");
    assert_eq!(project.read("out.jsonl"), before);
}

#[test]
fn a_name_that_selects_nothing_is_an_error() {
    let project = project();
    project.program(
        "alpha",
        "expected = 'ok'\nnightly = true\nabout = 'First'",
        &[("main.sh", "echo ok")],
    );
    project.program("beta", "expected = 'ok'", &[("main.src", "echo ok")]);
    let listed = |args: &[&str]| {
        let run = project.run(&[&["bench", "list"], args].concat());
        ["alpha", "beta"].map(|name| run.exits(0).stdout.contains(name))
    };
    assert_eq!(listed(&[]), [true, true]);
    assert_eq!(listed(&["--nightly"]), [true, false]);
    assert_eq!(listed(&["-b", "built"]), [false, true]);
    assert_eq!(listed(&["b*"]), [false, true]);
    assert_eq!(listed(&["benchmarks/s/alpha/"]), [true, false]);
    project
        .bench(&["alpha", "gamma"])
        .exits(2)
        .says("no program matches `gamma`");
    project.bench(&["-s", "t"]).exits(2).says("no suite `t`");
    project
        .bench(&["alpha", "-b", "built"])
        .exits(2)
        .says("no backend `built`; they have sh");
    project
        .bench(&["--variant", "v"])
        .exits(2)
        .says("no variant `v`");
    project
        .bench(&["-o", "benchmarks"])
        .exits(2)
        .says("cannot write records to benchmarks");
}

#[test]
fn a_run_of_some_variants_is_never_shown_as_a_whole_board() {
    let project = project();
    let manifest = "expected = 'ok'\nvariant = [{ name = 'x' }, { name = 'y' }]";
    let sources = [("main.sh", "echo ok"), ("main.src", "echo ok")];
    project.program("p", manifest, &sources);
    let board = || project.run(&["bench", "board", "out.jsonl"]);
    project.bench(&["--variant", "x"]).exits(0);
    board().says("PARTIAL").says("1 of the 2 variants of s/p");
    project.bench(&["--variant", "y"]).exits(0);
    assert!(!board().exits(0).stdout.contains("PARTIAL"));
}

#[test]
fn a_filtered_run_is_never_shown_as_a_whole_board() {
    let project = project();
    for name in ["a", "b"] {
        project.program(
            name,
            "expected = 'ok'",
            &[("main.sh", "echo ok"), ("main.src", "echo ok")],
        );
    }
    project
        .bench(&["s/a"])
        .exits(0)
        .says("partial: 1 of the 2 programs of s");
    assert_eq!(
        project.records()[0]["selection"],
        serde_json::json!({"programs": 1, "of": 2})
    );
    project.run(&["bench", "board", "out.jsonl"]).says("1 of");
    assert!(!project.bench(&[]).exits(0).stdout.contains("partial"));
    let board = |file| project.run(&["bench", "board", file]);
    assert!(!board("out.jsonl").exits(0).stdout.contains("PARTIAL"));
    // What a run that is killed after its first program leaves.
    let records = project.records();
    project.write("cut.jsonl", format!("{}\n{}\n", records[2], records[3]));
    board("cut.jsonl").says("PARTIAL").says("1 of the 2");
}

#[test]
fn only_a_global_flag_may_come_before_a_subcommand() {
    let project = project();
    project.program("alpha", "expected = 'ok'", &[("main.sh", "echo ok")]);
    project
        .run(&["bench", "--root", ".", "list"])
        .exits(0)
        .says("s/alpha");
    project
        .run(&["bench", "-r", "5", "exec", "true"])
        .exits(2)
        .says("before the subcommand");
}
