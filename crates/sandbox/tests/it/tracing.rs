//! The files that a traced job opens.

use crate::Yard;

#[test]
fn job_without_tracing_reports_no_files() {
    assert_eq!(Yard::new().run("cat /dev/null").opened_files, None);
}

#[cfg(target_os = "linux")]
#[test]
fn trace_lists_reads_of_all_descendants_and_no_writes() {
    let mut yard = Yard::new();
    let script = "mkdir sub; echo a > sub/present; echo b > written
        (cd sub && cat present); cat absent; grep -r a sub";
    let outcome = yard.run_with(script, |job| job.trace_opened_files = true);
    assert_eq!(outcome.stdout, b"a\nsub/present:a\n");
    let files = outcome.opened_files.expect("the kernel allows seccomp");
    let find_opens = |name: &str| -> Vec<_> {
        let opens = files.iter().filter(|file| file.path == yard.dir.join(name));
        opens
            .map(|file| (file.executable.file_name(), file.is_descriptor_relative))
            .collect()
    };
    let expected = [(Some("cat"), false), (Some("grep"), true)];
    assert_eq!(find_opens("sub/present"), expected);
    assert_eq!(find_opens("absent"), expected[..1]);
    assert_eq!(find_opens("written"), []);
}

#[cfg(target_os = "linux")]
#[test]
fn trace_with_undecodable_path_is_absent() {
    let outcome = Yard::new().run_with(r#"cat "$(printf '\377')""#, |job| {
        job.trace_opened_files = true;
    });
    assert_eq!(outcome.opened_files, None);
}
