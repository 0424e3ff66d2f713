use notify_protocol::{Announce, Error};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn a_garbled_announce_says_what_is_wrong() {
    let long = format!("{}\t1", "x".repeat(5000));
    let cases: [(&[u8], &str); 9] = [
        (b"stop", "expected a name, a tab and a pid"),
        (b"C 123", "expected a name, a tab and a pid"),
        (b"C\n\t123", "expected a name, a tab and a pid"),
        (b" \t123", "the name is empty"),
        (b"C\t", "not a pid"),
        (b"C\t0", "not a pid"),
        (b"C\t12\t34", "not a pid"),
        (b"\xff\t1", "not UTF-8"),
        (long.as_bytes(), "longer than 4096 bytes"),
    ];
    for (message, problem) in cases {
        let error = Announce::parse(message).unwrap_err().to_string();
        assert!(error.contains(problem) && error.len() < 200, "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(9001),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_name_survives_any_clients_padding(
        name in "[ -~é日]{0,30}[A-Za-z/#+.:'()][ -~]{0,30}",
        pid in 1..=u32::MAX,
        padding in " {0,2}",
        ending in "|\n|\r\n|\\x00|\n.*",
    ) {
        let message = format!("{name}\t{padding}{pid}{ending}");
        prop_assert_eq!(Announce::parse(message.as_bytes()).unwrap(), Announce { name, pid });
    }

    #[test]
    fn any_bytes_are_an_announce_that_reads_back_or_a_printable_error(
        head in prop::collection::vec(any::<u8>(), 0..4),
        tail in "[\t\r\n 0-9x-]{0,6}",
    ) {
        match Announce::parse(&[head, tail.into_bytes()].concat()) {
            Ok(announce) => {
                let again = Announce::parse(announce.to_string().as_bytes());
                prop_assert_eq!(again.unwrap(), announce);
            }
            Err(error) => {
                let is_garbled = matches!(error, Error::Garbled { .. });
                prop_assert!(is_garbled && !error.to_string().contains(char::is_control));
            }
        }
    }
}
