use std::sync::Arc;

use proptest::prelude::*;

use super::*;

const IDS: [&str; 7] = [
    "100_SYNTAX/101_hello",
    "100_SYNTAX/1010_hello_again",
    "100_SYNTAX/830_loop",
    "320_FLOW/320_001_if",
    "320_FLOW/839_label",
    "400_OTHER/830_loop",
    "400_OTHER/deep/501_x",
];

fn suite_tests() -> Vec<Test> {
    let suite = Arc::new(Suite {
        name: "koru".into(),
        dir: "tests/regression".into(),
        id_prefix: String::new(),
        command: None,
        inputs: vec![],
        env: vec![],
    });
    let test = |id: &str| Test {
        id: id.into(),
        dir: suite.dir.join(id),
        suite: suite.clone(),
        files: vec![],
        parked: None,
        suite_directories: Default::default(),
    };
    IDS.map(test).into()
}

fn parse(word: &str) -> Result<Selector> {
    Selector::parse(word, Utf8Path::new("/nowhere"), Utf8Path::new("/nowhere"))
}

#[track_caller]
fn check(word: &str, expected: &[usize]) {
    assert_eq!(
        parse(word)
            .unwrap()
            .matches(&suite_tests())
            .unwrap_or_default(),
        expected
    );
}

#[test]
fn numbers_mean_what_they_mean_upstream() {
    check("1", &[0, 1]);
    check("83", &[2, 4, 5]);
    check("320", &[3]);
    check("9", &[]);
}

#[test]
fn a_number_that_no_test_has_may_be_a_category() {
    check("400", &[5, 6]);
}

#[test]
fn words_paths_and_globs() {
    check("hello", &[0, 1]);
    check("FLOW", &[3, 4]);
    check("320_FLOW", &[3, 4]);
    check("koru", &[0, 1, 2, 3, 4, 5, 6]);
    check("400_OTHER/830_loop/", &[5]);
    check("tests/regression/100_SYNTAX/830_loop/input.kz", &[2]);
    check("./tests/regression/400_OTHER", &[5, 6]);
    check("*_l[ao]*", &[2, 4, 5]);
    check("4*/deep", &[6]);
    check("OTHER/830_loop", &[]);
}

#[test]
fn smoke_is_one_selector() {
    let tests = suite_tests();
    let smoke = Selector::profile(
        "smoke",
        Utf8Path::new("/nowhere"),
        [&*tests[0].suite].into_iter(),
    );
    assert_eq!(smoke.unwrap().matches(&tests).unwrap(), [6]);
}

#[test]
fn one_test_is_asked_for_by_a_name_that_only_it_has() {
    let tests = suite_tests();
    let only = |word| {
        parse(word)
            .unwrap()
            .only_match(&tests)
            .map(|test| test.id.clone())
    };
    assert_eq!(only("101_hello").unwrap(), IDS[0]);
    assert!(
        only("830_loop")
            .unwrap_err()
            .to_string()
            .contains("matches 2 tests")
    );
}

proptest! {
    #![proptest_config(crate::seeded_properties())]

    #[test]
    fn any_word_selects_something_or_is_refused(word in "[0-9a-z_/*?\\[\\]!. é-]{0,12}") {
        let found = parse(&word).and_then(|selector| selector.matches(&suite_tests()));
        prop_assert!(found.is_err() || found.is_ok_and(|found| !found.is_empty()));
    }

    #[test]
    fn an_id_selects_its_test_alone(at in 0..IDS.len()) {
        check(IDS[at], &[at]);
    }
}
