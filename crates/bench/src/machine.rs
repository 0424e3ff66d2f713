//! Where a record was measured: the machine and the commit.

use camino::Utf8Path;
use records::benchmark::Meta;

/// `None` outside a repository.
pub fn commit_of(dir: &Utf8Path) -> Option<String> {
    let describe = [
        "describe",
        "--always",
        "--dirty",
        "--abbrev=12",
        "--exclude=*",
    ];
    duct::cmd("git", describe)
        .dir(dir)
        .stdin_null()
        .stderr_null()
        .read()
        .ok()
}

pub fn describe(processor: &sandbox::Processor) -> Meta {
    let uname = rustix::system::uname();
    let platform = [uname.sysname(), uname.release(), uname.machine()];
    let gibibytes = |bytes: u64| (bytes as f64 / 2f64.powi(30) * 10.0).round() / 10.0;
    Meta {
        cpu_model: processor.model.clone(),
        cores: Some(store::parallel::cores() as u32),
        mem_gb: sandbox::total_memory().map(gibibytes),
        platform: Some(platform.map(|part| part.to_string_lossy()).join("-")),
        ..Meta::default()
    }
}
