//! `bench size` and `bench strip`, on Rust programs.

use crate::project::Project;

const ANNOTATED: &str = "\
//! Prints an address.

mod text;


fn main() {
    // The slashes are part of it.
    println!(\"http://{}\", text::HOST); // and so is the host
}
";
const STRIPPED: &str = "mod text;\n\nfn main() {\n    println!(\"http://{}\", text::HOST);\n}\n";
const SHARED: &str = "/* For all. */\npub const HOST: &str = \"a\";\n";
const MANIFEST: &str = "expected = 'http://a'\nshared = ['../text.rs']\n";

fn project() -> Project {
    let project = Project::new();
    let shell = "[bench.backend.sh]\nextensions = ['sh']\nrun = ['sh', '{source}']\n";
    project
        .write("xtask.toml", shell)
        .write("benchmarks/s/text.rs", SHARED);
    add_program(&project, "one", ANNOTATED);
    project
}

fn add_program(project: &Project, name: &str, source: &str) {
    project.write(&format!("benchmarks/s/{name}/bench.toml"), MANIFEST);
    project.write(&format!("benchmarks/s/{name}/main.rs"), source);
    project.write(&format!("benchmarks/s/{name}/main.sh"), "echo http://a\n");
}

/// The columns up to `bytes`, then `lines` and `lines per task`.
fn counts(project: &Project) -> Vec<String> {
    let run = project.run(&["bench", "size", "--format", "tsv"]);
    let rows = run
        .exits(0)
        .stdout
        .lines()
        .skip(1)
        .filter(|line| !line.starts_with('#'));
    let pick = |line: &str| {
        [0, 1, 2, 3, 5, 6]
            .map(|at| line.split('\t').nth(at).unwrap())
            .join(" ")
    };
    rows.map(pick).collect()
}

#[test]
fn size_counts_the_same_programs_and_a_shared_file_once() {
    let project = project();
    add_program(&project, "two", ANNOTATED);
    add_program(&project, "lopsided", ANNOTATED);
    fs_err::remove_file(project.root.join("benchmarks/s/lopsided/main.sh")).unwrap();
    let expected = [
        "sh with 2 28 2 1.0".to_owned(),
        format!("rust with 3 {} 20 10.0", 2 * ANNOTATED.len() + SHARED.len()),
        format!("rust without 3 {} 11 5.5", 2 * STRIPPED.len() + 28),
    ];
    assert_eq!(counts(&project), expected);
    project
        .run(&["bench", "size"])
        .says("not every backend has them: s/lopsided");

    let as_saved = format!("\u{feff}{}", ANNOTATED.trim_end().replace('\n', "\r\n"));
    project.write("benchmarks/s/two/main.rs", as_saved);
    assert_eq!(counts(&project), expected);
}

#[test]
fn strip_writes_what_it_verified_and_leaves_the_originals() {
    let project = project();
    for _ in 0..2 {
        (project.run(&["bench", "strip", "out"]).exits(0))
            .says("Wrote 2 verified sources")
            .says("sh cannot be stripped");
    }
    assert_eq!(project.read("out/s/one/main.rs"), STRIPPED);
    assert_eq!(
        project.read("out/s/text.rs"),
        "pub const HOST: &str = \"a\";\n"
    );
    assert_eq!(project.read("benchmarks/s/one/main.rs"), ANNOTATED);
    project.run(&["bench", "strip", "out", "-b", "sh"]).exits(2);
}

#[test]
fn strip_writes_nothing_if_any_output_changes() {
    let project = project();
    let counts_its_lines = "// One.\nfn main() { if line!() == 2 { println!(\"http://a\") } }\n";
    add_program(&project, "two", counts_its_lines);
    project
        .run(&["bench", "strip", "out"])
        .exits(1)
        .says("s/two")
        .says("Nothing was written");
    assert!(!project.root.join("out").exists());
}

#[test]
fn strip_refuses_a_directory_with_other_files() {
    let project = project();
    project
        .run(&["bench", "strip", "benchmarks"])
        .exits(2)
        .says("name a new or empty directory");
    assert_eq!(project.read("benchmarks/s/one/main.rs"), ANNOTATED);
}
