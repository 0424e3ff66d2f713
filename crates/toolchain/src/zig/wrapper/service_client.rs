//! The wrapper's side of the compile service.

use std::io::{self, Write};
use std::process::{Command, ExitStatus};

use camino::Utf8Path;

use crate::zig::protocol::{self, ErrorBundle};
use crate::zig::service::connection::{
    CompileRequest, GLOBAL_CACHE_VARIABLE, Reply, Request, send_request,
};

/// Has the service run `zig build-exe ARGUMENTS`. If it declines, runs the real `zig`.
pub(super) fn compile_executable(zig: &Utf8Path, arguments: &[String]) -> io::Result<ExitStatus> {
    let request = CompileRequest {
        arguments: arguments.into(),
        working_directory: std::env::current_dir()?
            .try_into()
            .map_err(io::Error::other)?,
        environment: sandbox::callers_environment(),
    };
    let result = match send_request(&Request::Compile(request))? {
        Reply::Compiled {
            output_digest,
            stderr,
        } => {
            io::stderr().write_all(&stderr)?;
            Ok(output_digest)
        }
        Reply::Failed(errors) => Err(errors),
        Reply::Declined { global_cache } => {
            let variable = global_cache.map(|directory| (GLOBAL_CACHE_VARIABLE, directory));
            return Command::new(zig)
                .arg("build-exe")
                .args(arguments)
                .envs(variable)
                .status();
        }
    };
    if arguments.iter().any(|argument| argument == "--listen=-") {
        answer_build_runner(result)?;
    }
    Ok(ExitStatus::default())
}

/// Tells the service that the real `zig build` runs, for `reason`.
pub(super) fn report_unmanaged_build(reason: String) -> io::Result<()> {
    send_request(&Request::ReportUnmanagedBuild(reason)).map(drop)
}

/// Answers each update with `result` until told to exit, as the compiler would.
fn answer_build_runner(result: Result<Vec<u8>, ErrorBundle>) -> io::Result<()> {
    let (mut stdin, mut stdout) = (io::stdin().lock(), io::stdout().lock());
    while protocol::read_message(&mut stdin).is_ok_and(|(tag, _)| tag != protocol::EXIT_TAG) {
        if let Ok(output_digest) = &result {
            let body = [&[0], &output_digest[..]].concat();
            protocol::write_message(&mut stdout, protocol::EMIT_DIGEST_TAG, &body)?;
        }
        let errors = (result.clone().err()).unwrap_or_else(ErrorBundle::create_empty);
        protocol::write_message(&mut stdout, protocol::ERROR_BUNDLE_TAG, &errors.0)?;
    }
    Ok(())
}
