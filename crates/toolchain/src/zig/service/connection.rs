//! The socket between the Zig wrapper and the compile service: one JSON request and reply each.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use camino::Utf8PathBuf;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::zig::protocol::ErrorBundle;

/// The environment variable that holds the socket's path.
pub(super) const SOCKET_VARIABLE: &str = "KORU_XTASK_COMPILE_SOCKET";
pub(in crate::zig) const GLOBAL_CACHE_VARIABLE: &str = "ZIG_GLOBAL_CACHE_DIR";

#[derive(Serialize, Deserialize)]
pub(in crate::zig) enum Request {
    Compile(CompileRequest),
    /// The wrapper runs the real `zig build`, for this reason.
    ReportUnmanagedBuild(String),
}

#[derive(Serialize, Deserialize)]
pub(in crate::zig) struct CompileRequest {
    /// What follows `build-exe`.
    pub arguments: Vec<String>,
    pub working_directory: Utf8PathBuf,
    pub environment: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub(in crate::zig) enum Reply {
    /// The executable is at its destination. Under `--listen=-`, the digest names its directory.
    Compiled {
        output_digest: Vec<u8>,
        stderr: Vec<u8>,
    },
    /// Only under `--listen=-`, where the caller renders the errors.
    Failed(ErrorBundle),
    /// The wrapper must run the real Zig, with this global cache if there is one.
    Declined { global_cache: Option<String> },
}

/// Sends `request` to the service of this process's job. Without a service, it is declined.
pub(in crate::zig) fn send_request(request: &Request) -> io::Result<Reply> {
    let Some(path) = std::env::var_os(SOCKET_VARIABLE) else {
        return Ok(Reply::Declined { global_cache: None });
    };
    let stream = UnixStream::connect(path)?;
    write_json(&stream, request)?;
    read_json(&stream)
}

pub(super) fn write_json(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&serde_json::to_vec(message)?)?;
    stream.shutdown(Shutdown::Write)
}

pub(super) fn read_json<T: DeserializeOwned>(mut stream: &UnixStream) -> io::Result<T> {
    let mut json = Vec::new();
    stream.read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}
