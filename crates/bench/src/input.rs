//! Makes a program's generated input, or takes it from the cache.

use std::os::unix::fs::PermissionsExt;

use camino::Utf8PathBuf;
use sandbox::{Limits, Sandbox};
use store::Key;

use crate::build::Builder;
use crate::compile::Cpu;
use crate::error::{Attempt, attempt};
use crate::host::{job_of, succeed};
use crate::plan::Buildable;
use crate::stage::{self, Area};

const LARGEST_INPUT: u64 = 1 << 30;

/// The file that `generator` prints for `args`.
pub fn generate(
    builder: &Builder,
    generator: &Buildable,
    args: &[String],
    sandbox: &mut Sandbox,
) -> Attempt<Utf8PathBuf> {
    let host = builder.compiler.host;
    let artifact = match builder.artifact(generator, Cpu::Native) {
        Ok(artifact) => artifact,
        Err(failure) => return Ok(Err(failure)),
    };
    // The sources may have been edited since this binary was built from them.
    let key = Key::new("bench input")
        .add(builder.key(generator)?)
        .add_all(artifact.binary.as_ref().map(|binary| binary.digest))
        .add_all(args)
        .finish();
    let path = stage::place(host, Area::Input, key);
    if path.exists() {
        return Ok(Ok(path));
    }
    let content = match builder.cache.get(key) {
        Some(content) => content,
        None => {
            let dir = stage::place(host, Area::Run, key);
            stage::copy_files(&generator.recipe.files, &dir)?;
            let binary = artifact.binary.as_ref().map(|binary| binary.path.as_path());
            let words = [&host.run_command(generator.recipe, binary), args].concat();
            let mut job = job_of(
                &words,
                &dir,
                Limits {
                    output: LARGEST_INPUT,
                    ..builder.compiler.limits
                },
            );
            job.env = host.run_env(&generator.recipe.backend);
            let content = attempt!(succeed(sandbox, &job)).stdout;
            builder.cache.put(key, &content)?;
            content
        }
    };
    store::write_atomically(&path, &content)?;
    // Every backend's directory gets a link to this one file.
    fs_err::set_permissions(&path, PermissionsExt::from_mode(0o444))?;
    Ok(Ok(path))
}
