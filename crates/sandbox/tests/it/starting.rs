//! What a job starts with, and jobs that cannot start.

use std::error::Error as _;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::time::Duration;

use camino::Utf8Path;
use sandbox::{Ending, Error, Job, Sandbox, Stdin};

use crate::Yard;

fn create_executable(path: &Utf8Path, content: &str) -> fs::File {
    let mut file = fs::File::options()
        .write(true)
        .create_new(true)
        .mode(0o755)
        .open(path)
        .unwrap();
    file.write_all(content.as_bytes()).unwrap();
    file
}

#[test]
fn a_job_gets_its_own_environment_arguments_directory_and_input() {
    let mut yard = Yard::new();
    let mut job = yard.job("/usr/bin/env", &[]);
    job.env = [("ONLY".into(), "é =\n".into())].into();
    assert_eq!(
        yard.sandbox.run(&job).unwrap().stdout,
        "ONLY=é =\n\n".as_bytes()
    );

    let job = yard.job("printf", &["[%s]", "", "a b", "$HOME\n"]);
    assert_eq!(yard.sandbox.run(&job).unwrap().stdout, b"[][a b][$HOME\n]");
    assert_eq!(
        yard.run("pwd -P").stdout,
        format!("{}\n", yard.dir).as_bytes()
    );

    fs::write(yard.dir.join("input"), "typed").unwrap();
    assert_eq!(
        yard.run_with("cat", |job| job.stdin = Stdin::File("input".into()))
            .stdout,
        b"typed"
    );
    assert!(yard.run("cat").succeeded());
}

#[test]
fn a_job_has_no_descriptor_but_its_three_streams() {
    let script = "for n in 3 4 5 6 7 8 9; do if [ -e /dev/fd/$n ]; then echo $n; fi; done";
    let _inheritable = rustix::io::dup(std::io::stderr()).unwrap();
    assert_eq!(
        String::from_utf8(Yard::new().run(script).stdout).unwrap(),
        ""
    );
}

#[test]
fn a_job_that_cannot_start_says_what_is_missing() {
    let mut yard = Yard::new();
    create_executable(&yard.dir.join("crlf"), "#!/bin/sh\r\ntrue\r\n");
    fs::write(yard.dir.join("plain"), "true").unwrap();
    let cases = [
        (yard.job("/no/such/program", &[]), "No such file"),
        (yard.job("no-such-program", &[]), "not on PATH"),
        (yard.job("./plain", &[]), "Permission denied"),
        (yard.job("./crlf", &[]), "#! line"),
        (yard.job("true", &["a\0b"]), "NUL"),
        (
            Job {
                dir: "/no/such/dir".into(),
                ..yard.job("true", &[])
            },
            "/no/such/dir",
        ),
        (
            Job {
                stdin: Stdin::File("lost".into()),
                ..yard.job("true", &[])
            },
            "lost",
        ),
    ];
    for (job, cause) in cases {
        let error = yard.sandbox.run(&job).unwrap_err();
        assert!(matches!(error, Error::CannotStart { .. }));
        assert!(error.to_string().contains(job.program.as_str()), "{error}");
        assert!(
            error.source().unwrap().to_string().contains(cause),
            "{error:?}"
        );
    }
    assert_eq!(yard.run("echo still here").stdout, b"still here\n");
}

#[test]
fn a_missing_or_killed_helper_is_an_error_and_is_replaced() {
    let mut yard = Yard::new();
    let error = Sandbox::new("/no/helper".into())
        .run(&yard.shell("true"))
        .unwrap_err();
    assert!(error.to_string().contains("/no/helper"));
    let killed = yard.sandbox.run(&yard.shell("kill -KILL $PPID"));
    assert!(matches!(killed, Err(Error::Helper { .. })), "{killed:?}");
    assert!(yard.run("true").succeeded());
}

#[test]
fn lookup_passes_over_directories_and_plain_files() {
    let yard = Yard::new();
    let [dir, plain, real] = ["a", "b", "c"].map(|name| yard.dir.join(name));
    fs::create_dir_all(dir.join("tool")).unwrap();
    for (parent, mode) in [(&plain, 0o644), (&real, 0o755)] {
        fs::create_dir(parent).unwrap();
        fs::write(parent.join("tool"), "").unwrap();
        fs::set_permissions(parent.join("tool"), PermissionsExt::from_mode(mode)).unwrap();
    }
    let found = sandbox::find_program("tool", &format!("{dir}::{plain}:{real}"));
    assert_eq!(found, Some(real.join("tool")));
}

#[test]
fn a_program_that_is_still_open_for_writing_starts_once_it_is_closed() {
    let mut yard = Yard::new();
    assert!(yard.run("true").succeeded());
    let writer = create_executable(&yard.dir.join("busy"), "#!/bin/sh\nexit 7\n");
    let closer = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(100));
        drop(writer);
    });
    assert_eq!(
        yard.sandbox.run(&yard.job("./busy", &[])).unwrap().ending,
        Ending::Exited(7)
    );
    closer.join().unwrap();
}

#[test]
fn eight_threads_write_and_run_200_executables_each() {
    let write_and_run = || {
        let mut yard = Yard::new();
        for number in 0..200 {
            // A new helper means a fork, which holds the other threads' open files for a moment.
            if number % 10 == 0 {
                yard = Yard::new();
            }
            let path = yard.dir.join(number.to_string());
            create_executable(&path, &format!("#!/bin/sh\nexit {number}\n"));
            let outcome = yard.sandbox.run(&yard.job(path.as_str(), &[])).unwrap();
            assert_eq!(outcome.ending, Ending::Exited(number));
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(write_and_run))));
}
