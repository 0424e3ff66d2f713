//! Help and completions.

use crate::project::Project;

#[test]
fn every_command_has_examples_and_is_completed() {
    let project = Project::new();
    let completions = project.run(&["completions", "bash"]);
    let mut pending: Vec<Vec<String>> = vec![vec![]];
    let mut seen = 0;
    while let Some(command) = pending.pop() {
        let mut args: Vec<_> = command.iter().map(String::as_str).collect();
        args.push("--help");
        let help = project.run(&args);
        help.exits(0).says("\nExample");
        let lines = help.stdout.lines().skip_while(|line| *line != "Commands:");
        let names = lines
            .skip(1)
            .map_while(|line| line.split_whitespace().next());
        for name in names.filter(|name| *name != "help") {
            completions.says(&format!(",{name})"));
            pending.push([&command[..], &[name.to_owned()]].concat());
            seen += 1;
        }
    }
    assert!(seen > 10, "only {seen} commands were found");
}
