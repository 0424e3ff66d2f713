//! What an update says, on the terminal and in the job summary.

use serde_json::{Value, json};

use super::{lines, night, with};
use crate::project::{Project, Run};

/// The run, and the Markdown that it appended to the job's summary.
fn summary_of(project: &Project, records: impl IntoIterator<Item = Value>) -> (Run, String) {
    project
        .write("new.jsonl", lines(records))
        .write("summary.md", "earlier step\n");
    let mut command = project.command(&["history", "perf", "new.jsonl"]);
    let run = Run::of(command.env("GITHUB_STEP_SUMMARY", "summary.md"));
    let markdown = project.read("summary.md");
    (
        run,
        markdown.strip_prefix("earlier step\n").unwrap().to_owned(),
    )
}

#[test]
fn odd_nights_with_equal_counters_raise_no_alarm() {
    let project = Project::new();
    for (number, cpu) in (1..).zip([4.4, 5.2, 9.1, 4.5]) {
        let (run, markdown) = summary_of(&project, [night(number, cpu)]);
        for text in [&run.exits(0).stdout, &markdown] {
            assert!(
                !["slower", "faster", "step"]
                    .iter()
                    .any(|alarm| text.contains(alarm)),
                "{text}"
            );
            assert!(number < 3 || text.contains("unconfirmed"), "{text}");
        }
    }
}

#[test]
fn instructions_confirm_a_slower_night_and_counters_are_named() {
    let project = Project::new();
    let slower = with(
        with(night(2, 2.0), "instructions", 2000),
        "counters",
        json!({"steps": 200}),
    );
    let (run, _) = summary_of(
        &project,
        [with(night(1, 1.0), "instructions", 1000), slower],
    );
    run.exits(0)
        .says("2.0000")
        .says("slower")
        .says("counters changed: steps");
}

#[test]
fn a_lasting_step_is_named_with_its_commits_though_the_machine_alternates() {
    let project = Project::new();
    let record = |number: i64| {
        let (model, speed) = [("EPYC", 1.0), ("Xeon", 1.6)][number as usize % 2];
        let level = if number < 20 { 1.0 } else { 1.05 };
        with(
            night(number, speed * level),
            "meta",
            json!({"cpu_model": model}),
        )
    };
    let (run, markdown) = summary_of(&project, (0..22).map(record));
    run.exits(0).says("different machines");
    assert!(!markdown.contains("Lasting steps"), "{markdown}");
    let (run, markdown) = summary_of(&project, (22..30).map(record));
    run.exits(0);
    let row = "| 1.05 | 2026-01-21 | c0ffee000019..c0ffee000020 |";
    assert!(
        markdown.replace("1.050", "1.05").contains(row),
        "{markdown}"
    );
}

#[test]
fn a_step_under_one_binary_is_put_down_to_the_machine() {
    for (new_binary, is_of_machine) in [("aa", true), ("bb", false)] {
        let record = |number: i64| match number {
            ..20 => with(night(number, 1.0), "binary", "aa"),
            _ => with(night(number, 1.2), "binary", new_binary),
        };
        let (run, markdown) = summary_of(&Project::new(), (0..30).map(record));
        run.exits(0).says("Lasting steps");
        assert_eq!(markdown.contains("the machine changed"), is_of_machine);
    }
}

#[test]
fn names_stay_text() {
    let project = Project::new();
    let name = "Vec<T></script><!--|\n\x1b[2J\0]]>";
    let failed = with(with(night(1, 1.0), "status", "fail"), "error", name);
    let (run, markdown) = summary_of(
        &project,
        [with(with(failed, "program", name), "commit", name)],
    );
    run.exits(1).says("Vec<T></script><!--|\\n\\u{1b}[2J");
    for text in [&run.stdout, &markdown] {
        assert!(!text.contains(['\x1b', '\0']), "{text}");
    }
    assert!(
        !markdown.contains('<') && markdown.contains("--\\|\\n"),
        "{markdown}"
    );
    let page = project.read("perf/index.html");
    assert!(page.matches("</script>").count() == 2 && !page.contains("<!--"));
}

#[test]
fn commits_link_to_the_remote_without_its_token_unless_a_setting_says_otherwise() {
    let project = Project::new();
    project.git(&["init"]);
    project.git(&[
        "remote",
        "add",
        "origin",
        "https://me:secret@example.com/koru/koru.git",
    ]);
    summary_of(&project, [night(1, 1.0)]).0.exits(0);
    let page = project.read("perf/index.html");
    assert!(page.contains("\"https://example.com/koru/koru\"") && !page.contains("secret"));
    project.write(
        "xtask.toml",
        "[history]\nrepository = 'javascript:alert(1)'\n",
    );
    project
        .run(&["history", "perf"])
        .exits(2)
        .says("must start with https://");
}
