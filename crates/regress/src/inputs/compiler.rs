//! What identifies a suite's compiler, without starting it.

use camino::{Utf8Path, Utf8PathBuf};
use store::Digest;

use super::Dependency;
use crate::{CommandCompiler, Error, Result, Suite, Workspace};

#[derive(Default)]
pub(super) struct Compiler {
    pub identities: Vec<(String, Digest)>,
    pub dependencies: Vec<Dependency>,
    pub programs: Vec<Utf8PathBuf>,
}

pub(super) fn describe(workspace: &Workspace, suite: &Suite) -> Result<Compiler> {
    if let Some(command) = &suite.command {
        return describe_command(workspace, suite, command);
    }
    let koru = workspace.koru()?;
    Ok(Compiler {
        identities: vec![("Zig".to_owned(), koru.zig.digest)],
        // koruc and its sources are dependencies of the stages that use them.
        dependencies: Vec::new(),
        programs: vec![koru.koruc.path.clone(), koru.zig.path.clone()],
    })
}

fn describe_command(
    workspace: &Workspace,
    suite: &Suite,
    command: &CommandCompiler,
) -> Result<Compiler> {
    let name = &command.build[0];
    let program = if name.contains('/') {
        Some(workspace.root.join(name)).filter(|path| path.is_file())
    } else {
        sandbox::find_program(name, &std::env::var("PATH").unwrap_or_default())
    };
    let Some(program) = program else {
        let place = if name.contains('/') {
            format!("at {}", workspace.root.join(name))
        } else {
            "on PATH".to_owned()
        };
        return Err(Error::Usage(format!(
            "the suite `{}` builds with `{name}`, which is not {place}",
            suite.name
        )));
    };
    let mut compiler = Compiler::default();
    compiler.identities.push((
        format!("the compiler ({name})"),
        workspace.index.digest(&program)?,
    ));
    compiler
        .identities
        .extend(rustup_toolchains(workspace, &program)?);
    compiler.programs.push(program);
    // The command may call any tool, and read any file that it names, such as a script.
    compiler.dependencies.push(Dependency::Tools);
    let named_files = command
        .build
        .iter()
        .map(Utf8Path::new)
        .filter(|word| workspace.root.join(word).is_file());
    compiler
        .dependencies
        .extend(named_files.map(|file| Dependency::Tree(store::normalize_path(file))));
    Ok(compiler)
}

/// rustup's `rustc` is a proxy whose bytes stay the same when the toolchain behind it changes.
fn rustup_toolchains(
    workspace: &Workspace,
    program: &Utf8Path,
) -> Result<Option<(String, Digest)>> {
    let home = std::env::var("RUSTUP_HOME")
        .or_else(|_| std::env::var("HOME").map(|home| home + "/.rustup"));
    let Some(home) = home
        .ok()
        .filter(|_| program.with_file_name("rustup").exists())
    else {
        return Ok(None);
    };
    let mut key = store::Key::new("rustup");
    let chosen_by = [
        (
            Utf8Path::new(&home),
            ["settings.toml", "toolchains/*/bin/rustc"],
        ),
        (workspace.root, ["rust-toolchain", "rust-toolchain.toml"]),
    ];
    for (base, patterns) in chosen_by {
        let files = store::matching_files(base, &patterns.map(String::from))?;
        key.add(store::digest_entries(base, &files, workspace.index)?);
    }
    Ok(Some(("rustup's toolchains".to_owned(), key.finish())))
}
