//! The commands of the workflows, read from their files and run against a bare repository.

use std::process::Command;

use super::points_in;
use super::publish::{clone_of, remote};
use crate::project::{BINARY, Project, Run, workspace};

const SETTINGS: &str = r#"
[bench]
nightly_require = ["sh"]

[bench.backend.sh]
extensions = ["sh"]
run = ["sh", "{source}"]

[[regress.suite]]
name = "scripts"
dir = "tests"
entry = "input.sh"
build = ["cp", "{input}", "{output}"]
"#;

/// What it builds prints 42.
const ZIG: &str = r#"#!/bin/sh
[ "$1" = version ] && exec echo PIN
for arg; do case "$arg" in -femit-bin=*) out="${arg#*=}" ;; esac; done
printf '#!/bin/sh\necho 42 # %s\n' "$*" > "$out"
"#;

/// A repository with one nightly benchmark and six tests, of which one fails.
fn repository(benchmark: &str) -> Project {
    let remote = remote();
    let author = clone_of(&remote, &[]);
    author
        .write("xtask.toml", SETTINGS)
        .write("benchmarks/s/answer/main.sh", benchmark);
    author.write(
        "benchmarks/s/answer/bench.toml",
        "nightly = true\nexpected = '42'\n",
    );
    for number in 1..=6 {
        let test = format!("tests/{number}_echo");
        author.write_executable(
            &format!("{test}/input.sh"),
            format!("#!/bin/sh\necho {}\n", number.max(2)),
        );
        author
            .write(&format!("{test}/expected.txt"), format!("{number}\n"))
            .write(&format!("{test}/MUST_RUN"), "");
    }
    author.git(&["add", "."]);
    author.git(&["commit", "-m", "Add a benchmark and tests"]);
    author.git(&["push"]);
    remote
}

/// A job's fresh checkout, on a machine whose cache has both pinned Zig versions.
fn runner(remote: &Project) -> Project {
    let runner = clone_of(remote, &["--depth=2"]);
    for pin in [toolchain::DEFAULT_ZIG, toolchain::DEFAULT_BENCH_ZIG] {
        runner.write_executable(
            &format!("../cache/koru-xtask/zig/{pin}/zig"),
            ZIG.replace("PIN", pin),
        );
    }
    runner
}

/// What follows `cargo xtask` in each of a job's steps.
fn steps(workflow: &str, job: &str) -> Vec<String> {
    let text =
        fs_err::read_to_string(workspace().join(".github/workflows").join(workflow)).unwrap();
    let (_, rest) = text.split_once(&format!("\n  {job}:\n")).unwrap();
    let lines = rest
        .lines()
        .take_while(|line| line.is_empty() || line.starts_with("    "));
    lines
        .filter_map(|line| Some(line.split_once("run: cargo xtask ")?.1.to_owned()))
        .collect()
}

/// Runs every step, and returns their exit codes and all that they said.
fn run_job(runner: &Project, steps: &[String]) -> (Vec<i32>, String) {
    let run = |step: &String| {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("\"$0\" {step}"), BINARY])
            .current_dir(&runner.root);
        shell
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        shell
            .env("HOME", runner.root.join(".."))
            .env("XDG_CACHE_HOME", runner.root.join("../cache"));
        let run = Run::of(
            shell
                .env("GITHUB_ACTIONS", "true")
                .env("GITHUB_STEP_SUMMARY", "../summary.md"),
        );
        (run.code.unwrap(), run.stdout + &run.stderr)
    };
    steps.iter().map(run).unzip()
}

#[test]
fn a_night_is_published_whether_its_benchmark_passes_or_fails() {
    for (benchmark, exit, status) in [("echo 42", 0, "ok"), ("echo 41", 1, "fail")] {
        let remote = repository(benchmark);
        let (measure, publish) = (runner(&remote), runner(&remote));
        let (exits, said) = run_job(&measure, &steps("perf.yml", "measure"));
        assert_eq!(exits, [0, 0, exit, 1], "{said}");
        for path in ["target/night.jsonl", "test-results/latest.json"] {
            publish.write(&format!("target/night/{path}"), measure.read(path));
        }
        let (exits, said) = run_job(&publish, &steps("perf.yml", "publish"));
        assert_eq!(exits, [exit], "{said}");
        assert!(publish.read("../summary.md").contains("| s/answer sh |"));
        assert_eq!(
            points_in(&remote.git(&["show", "perf-history:points.json"]))[0]["status"],
            status
        );
        assert!(
            remote
                .git(&["show", "perf-history:regression.jsonl"])
                .contains("\"passed\":5")
        );
    }
}

#[test]
fn the_shards_merge_to_one_verdict() {
    let remote = repository("echo 42");
    let merge = runner(&remote);
    for shard in ["1", "2", "3", "4"] {
        let fill = |step: String| {
            step.replace("${{ matrix.shard }}", shard)
                .replace("${{ strategy.job-total }}", "4")
        };
        let steps: Vec<_> = steps("regress.yml", "shard")
            .into_iter()
            .map(fill)
            .collect();
        let (runner, file) = (runner(&remote), format!("shard-{shard}.json"));
        let (exits, said) = run_job(&runner, &steps);
        assert!(matches!(exits[..], [0, 0 | 1]), "{said}");
        merge.write(&file, runner.read(&file));
    }
    let (exits, said) = run_job(&merge, &steps("regress.yml", "merge"));
    assert!(
        exits == [1] && said.contains("RESULTS: 5 passed, 1 failed"),
        "{said}"
    );
    assert_eq!(merge.read("junit.xml").matches("<testcase ").count(), 6);
}

#[test]
fn a_pull_request_is_measured_against_its_base_in_the_summary() {
    let remote = remote();
    let author = clone_of(&remote, &[]);
    let rebuild = "mkdir -p zig-out/bin && cp src/koruc zig-out/bin/";
    author.write(
        "xtask.toml",
        format!("[toolchain]\nrebuild = ['sh', '-c', '{rebuild}']"),
    );
    author
        .write("benchmarks/s/answer/main.kz", "")
        .write("koru_std/io.kz", "");
    author.write(
        "benchmarks/s/answer/bench.toml",
        "nightly = true\nexpected = '42'\n",
    );
    for version in ["base", "change"] {
        let koruc = format!(
            "#!/bin/sh\nzig build-exe output_emitted.zig -O Debug -D{version} -femit-bin=\"$3\"\n"
        );
        author
            .write_executable("src/koruc", koruc)
            .git(&["add", "."]);
        author.git(&["commit", "-m", version]);
    }
    author.git(&["push"]);
    let runner = runner(&remote);
    let (exits, said) = run_job(&runner, &steps("perf.yml", "against-base"));
    assert_eq!(exits, [0, 0, 0], "{said}");
    assert!(runner.read("../summary.md").contains("| s/answer koru |"));
}
