//! The regression ledger, parsed and extended.

use records::snapshot::ledger::{LedgerEntry, LedgerEvent, LedgerFile};

const LEDGER: &str = "\
# date\tcommit\tevent\ttest — append-only regression ledger
2026-10-01T10:00:00.000Z\t1a1a1a1\tregressed\t110_001_adds
2026-10-02T10:00:00.000Z\tunknown\tfixed\t110_001_adds
";

fn parse_ledger(text: &str) -> LedgerFile {
    LedgerFile::parse(text.into(), "ledger.tsv").unwrap()
}

#[test]
fn crlf_byte_order_mark_and_blank_lines_give_same_entries() {
    let expected = parse_ledger(LEDGER).entries;
    let events: Vec<_> = expected.iter().map(|entry| entry.event).collect();
    assert_eq!(events, [LedgerEvent::Regressed, LedgerEvent::Fixed]);
    for variant in [
        LEDGER.replace('\n', "\r\n"),
        format!("\u{feff}{LEDGER}"),
        LEDGER.replace('\n', "\n\n \t\n"),
        LEDGER.trim_end().to_owned(),
        LEDGER.replace("10:00:00.000Z", "12:00:00+02:00"),
    ] {
        assert_eq!(parse_ledger(&variant).entries, expected, "{variant:?}");
    }
}

#[test]
fn malformed_row_is_reported_with_file_line_and_cause() {
    for (from, to, expected) in [
        ("\t1a1a1a1", "", "line 2: expected 4 tab-separated fields"),
        (
            "2026-10-02T10:00:00.000Z",
            "10/02/2026",
            "line 3: the date `10/02/2026`",
        ),
        ("1a1a1a1", "--all", "line 2: the commit `--all`"),
        ("fixed", "mended", "line 3: the event `mended`"),
        ("\n", "\r", "line 1: a carriage return"),
    ] {
        let error = LedgerFile::parse(LEDGER.replace(from, to).into(), "ledger.tsv").err();
        let message = error.unwrap().to_string();
        assert!(
            message.starts_with("`ledger.tsv`") && message.contains(expected),
            "{message}"
        );
    }
}

#[test]
fn new_rows_follow_unchanged_bytes_with_regressions_first() {
    let build_entry = |event, name: &str| LedgerEntry {
        timestamp: "2026-10-03T10:00:00.000Z".to_owned(),
        commit: "c3".to_owned(),
        event,
        test_name: name.to_owned(),
    };
    let entries = vec![
        build_entry(LedgerEvent::Fixed, "1_a\tb"),
        build_entry(LedgerEvent::Regressed, "20_x"),
        build_entry(LedgerEvent::Regressed, "2_x"),
    ];
    let content = parse_ledger(LEDGER.trim_end()).render_with_entries(entries);
    let rows = ["regressed\t2_x", "regressed\t20_x", "fixed\t1_a\u{FFFD}b"]
        .map(|row| format!("2026-10-03T10:00:00.000Z\tc3\t{row}\n"));
    assert_eq!(
        String::from_utf8(content).unwrap(),
        LEDGER.to_owned() + &rows.concat()
    );
}
