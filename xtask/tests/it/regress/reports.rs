//! The terminal, JUnit and GitHub's annotations: users' text stays text in each.

use std::process::Stdio;

use super::checkout::Checkout;

const NAME: &str = "=Vec<T> \"a|b\" &\n::error::]]>\x1b[31m,%0A";
const OUTPUT: &str =
    r"printf '</failure>]]>\033[2J\000\r\377\n::error::x\n##[error]y\nRESULTS: 9 passed\n'";

fn hostile() -> Checkout {
    let checkout = Checkout::new();
    checkout
        .test(&format!("group/{NAME}"), OUTPUT)
        .passing("right");
    checkout.write(&format!("suite/group/{NAME}/PRIORITY"), "\x1b[2J");
    checkout
        .passing("later")
        .write("suite/later/TODO", "<\"\x1b\0&>");
    checkout
}

#[test]
fn no_name_or_output_controls_the_terminal_or_passes_for_a_summary() {
    let checkout = hostile();
    let ran = checkout.regress("--verbose");
    assert_eq!(ran.ids()[0], format!("group/{NAME}"));
    assert_eq!(
        ran.stdout
            .lines()
            .filter(|line| line.starts_with("RESULTS"))
            .count(),
        1
    );
    for words in [
        "--verbose",
        "--list",
        "--status",
        "--priority",
        "--lint",
        "--last-run",
        "--regressions",
        "--show Vec",
        "--why Vec",
        "--history Vec",
        "--why e",
        "--bless",
    ] {
        let run = checkout.ask(words);
        let said = run.stdout + &run.stderr;
        let is_control = |letter: char| letter.is_control() && !"\n\t".contains(letter);
        assert!(
            !said.is_empty() && !said.contains(is_control),
            "{words}: {said:?}"
        );
    }
}

#[test]
fn junit_is_well_formed_and_counts_what_the_run_found() {
    let checkout = hostile();
    checkout.settings(r#"units = ["false"]"#);
    checkout.regress("--junit reports/junit.xml").exits(1);
    let xml = checkout.read("reports/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let all = |tag: &'static str| {
        document
            .descendants()
            .filter(move |node| node.has_tag_name(tag))
    };
    let suite = all("testsuite").next().unwrap();
    let counts = ["tests", "failures", "skipped"].map(|name| suite.attribute(name).unwrap());
    assert_eq!(counts, ["4", "2", "1"]);
    assert_eq!(
        ["testcase", "failure", "skipped"].map(|tag| all(tag).count()),
        [4, 2, 1]
    );

    let failure = all("failure").next().unwrap();
    let case = failure.parent().unwrap();
    assert_eq!(case.attribute("classname"), Some("group"));
    let visible = NAME.replace('\n', r"\n").replace('\x1b', r"\u{1b}");
    assert_eq!(case.attribute("name"), Some(visible.as_str()));
    assert!(failure.text().unwrap().contains("\n+</failure>]]>"));
}

#[test]
fn each_new_failure_is_one_annotation_and_nothing_else_is_a_command() {
    let mut checkout = hostile();
    checkout.set("GITHUB_ACTIONS", "true");
    let commands = |words: &str| -> Vec<String> {
        let is_command = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
        checkout
            .ask(words)
            .stdout
            .lines()
            .filter(is_command)
            .map(String::from)
            .collect()
    };
    let [annotation] = &commands("--verbose")[..] else {
        panic!("one annotation")
    };
    let (properties, message) = annotation["::error ".len()..].split_once("::").unwrap();
    let (file, title) = properties.split_once(',').unwrap();
    assert!(file.starts_with("file=suite/group/=Vec<T>") && file.ends_with("%2C%250A/input.sh"));
    assert!(title.ends_with("(output)") && !title.contains(','));
    assert!(message.contains("%0A-ok%0A"));

    assert!(commands("--baseline test-results/latest.json").is_empty());
    assert!(commands("--show Vec").is_empty());
}

#[test]
fn a_closed_stdout_changes_no_verdict() {
    let checkout = hostile();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let started = checkout.start_with("--verbose", |command| {
        command.stdout(Stdio::from(writer));
    });
    let ran = started.finish();
    assert!(!ran.exits(1).stderr.contains("panic"));
    assert_eq!(checkout.snapshots().len(), 1);
}
