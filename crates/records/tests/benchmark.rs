//! Benchmark records: every version opens, and a damaged file loses no more than it must.

use camino::Utf8PathBuf;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use records::benchmark::{Metric, Record, RecordFile, Sample, append, append_lines, read_each};

const OURS: &str = include_str!("fixtures/record-1.jsonl");
const SPRITE_1: &str = include_str!("fixtures/sprite-1.jsonl");
const SPRITE_2: &str = include_str!("fixtures/sprite-2.jsonl");

fn parse(text: &str) -> Vec<Record> {
    let file = RecordFile::parse(text.as_bytes(), "f").unwrap();
    assert_eq!(file.warnings, []);
    file.records
}

fn error(text: impl AsRef<[u8]>) -> String {
    RecordFile::parse(text.as_ref(), "f")
        .unwrap_err()
        .to_string()
}

fn scratch_file() -> (tempfile::TempDir, Utf8PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("my café.jsonl").try_into().unwrap();
    (dir, path)
}

#[test]
fn format_1_opens_whole() {
    assert_eq!(parse(OURS).len(), 2);
    for (record, line) in parse(OURS).iter().zip(OURS.lines()) {
        let stored: serde_json::Value = serde_json::from_str(line).unwrap();
        let read = serde_json::to_value(record).unwrap();
        for (key, value) in stored.as_object().unwrap() {
            assert_eq!(&read[key], value, "{key}");
        }
    }
}

#[test]
fn sprite_schemas_open() {
    let [first, second] = [SPRITE_1, SPRITE_2].map(|text| parse(text).remove(0));
    for record in [&first, &second] {
        assert_eq!(record.key().to_string(), "throughput/Sort cxx");
        assert_eq!((record.cpu, record.peak_rss), (Some(1.5), Some(1001)));
        assert_eq!(record.sample_values(Metric::Cpu), [1.0, 2.0]);
        assert_eq!(
            serde_json::to_string(&record.counters).unwrap(),
            r#"{"forks":0,"steps":700}"#
        );
        assert_eq!(record.machine().to_string(), "Example CPU, 8 cores, Linux");
    }
    assert_eq!(
        (first.instructions, second.instructions),
        (None, Some(5000))
    );
    assert_eq!(second.instrument.unwrap(), "perf stat -e instructions:u");
}

#[test]
fn an_unverified_run_has_no_value() {
    let failed = parse(&SPRITE_1.replacen(r#""ok""#, r#""fail""#, 1)).remove(0);
    assert_eq!(failed.value(Metric::Cpu), None);
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let clean = format!("{OURS}{SPRITE_2}");
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{OURS}\u{feff}{SPRITE_2}"),
        format!("\n{}", clean.replace('\n', " \n\n\t\n")),
        clean.trim_end().to_owned(),
        clean.replace("\"status\"", r#""novel":{"a":[1,null]},"status""#),
    ] {
        assert_eq!(parse(&saved), parse(&clean));
    }
}

#[test]
fn a_bad_line_is_named() {
    for (line, problem) in [
        ("oops", "not a benchmark record"),
        ("[1]", "not a benchmark record"),
        (r#"{"format":1,"suite":"#, "EOF"),
        (r#"{"format":1}"#, "missing field `suite`"),
        (
            &SPRITE_1.replace("\"schema\": 1,", ""),
            "no known `format` or `schema`",
        ),
        (&SPRITE_1.replace("1.5", "-1.5"), "`cpu` is negative"),
        (&SPRITE_1.replace("1.5", "\"1.5\""), "expected f64"),
    ] {
        let message = error(format!("{OURS}\r\n{line}\n"));
        assert!(
            message.starts_with("f:4: ") && message.contains(problem),
            "{message}"
        );
    }
    assert_eq!(error(b"\xff\xfe{\0"), "f:1: the line is not UTF-8 text");
}

#[test]
fn a_newer_version_is_refused() {
    for newer in [
        OURS.replace("\"format\":1", "\"format\":2"),
        r#"{"format":2,"suite":[]}"#.into(),
    ] {
        assert!(error(newer).starts_with("f:1: record format version 2 is newer"));
    }
    let newer = SPRITE_2.replace("\"schema\": 2", "\"schema\": 3");
    assert!(error(newer).starts_with("f:1: Sprite schema version 3 is newer"));
}

#[test]
fn an_endless_line_is_refused() {
    let endless = std::io::BufReader::new(std::io::repeat(b'x'));
    let refusal = RecordFile::parse(endless, "f").unwrap_err();
    assert_eq!(refusal.to_string(), "f:1: the line is over 64 MiB");
}

#[test]
fn raw_lines_keep_unknown_keys() {
    let (_dir, path) = scratch_file();
    let saved = format!("\u{feff}{}", SPRITE_2.replace('\n', "\r\n"));
    read_each(saved.as_bytes(), "f", |_, line| {
        append_lines(&path, [line]).unwrap()
    })
    .unwrap();
    assert_eq!(fs_err::read_to_string(path).unwrap(), SPRITE_2);
}

#[test]
fn writers_at_once_lose_nothing() {
    let (_dir, path) = scratch_file();
    let records = parse(OURS);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..25).for_each(|_| append(&path, &records).unwrap()));
        }
    });
    assert_eq!(parse(&fs_err::read_to_string(path).unwrap()).len(), 400);
}

fn any_record() -> impl Strategy<Value = Record> {
    let time = || proptest::option::of(proptest::num::f64::POSITIVE | proptest::num::f64::ZERO);
    let samples = proptest::collection::vec(time(), 0..4);
    ("(?s).{0,12}", time(), any::<i64>(), samples).prop_map(|(name, cpu, counter, samples)| {
        let mut record = Record::new("suite", &name, "backend", Some(&name));
        record.cpu = cpu;
        record.counters.insert(name, Some(counter.into()));
        let sample = |wall| Sample {
            wall,
            ..Sample::default()
        };
        record.samples = samples.into_iter().map(sample).collect();
        record
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back(records in proptest::collection::vec(any_record(), 0..4)) {
        let (_dir, path) = scratch_file();
        append(&path, &records).unwrap();
        prop_assert_eq!(RecordFile::read(&path).unwrap().records, records);
    }

    #[test]
    fn a_cut_loses_only_its_own_line(record in any_record(), place: prop::sample::Index) {
        let (_dir, path) = scratch_file();
        let line = serde_json::to_vec(&record).unwrap();
        let kept = &line[..1 + place.index(line.len() - 1)];
        fs_err::write(&path, [OURS.as_bytes(), kept].concat()).unwrap();
        let mut expected = parse(OURS);
        for _ in 0..2 {
            let file = RecordFile::read(&path).unwrap();
            prop_assert_eq!(&file.records, &expected);
            prop_assert_eq!(file.warnings.iter().map(|cut| cut.line).collect::<Vec<_>>(), [3]);
            append(&path, std::slice::from_ref(&record)).unwrap();
            expected.push(record.clone());
        }
    }

    #[test]
    fn damage_to_a_line_is_read_or_blamed_on_it(place: prop::sample::Index, byte: u8) {
        prop_assume!(byte != b'\n');
        let mut line = SPRITE_2.trim_end().as_bytes().to_vec();
        *place.get_mut(&mut line) = byte;
        let text = [OURS.as_bytes(), &line, b"\n"].concat();
        match RecordFile::parse(&text[..], "f") {
            Ok(file) => prop_assert_eq!(file.records.len(), 3),
            Err(error) => prop_assert!(error.to_string().starts_with("f:3: ")),
        }
    }
}
