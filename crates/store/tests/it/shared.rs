//! The shared cache against servers that misbehave.

use std::time::Duration;

use store::{Cache, SharedCache};

use crate::key;
use crate::mock::{Mock, Then, response};

const TOKEN: &str = "secret-token";

fn entry() -> Vec<u8> {
    Cache::pack(key(0), b"verdict")
}

fn cache(server: &Mock) -> SharedCache {
    let url = server.url.replace("://", "://me:secret-password@") + "/secret-path?secret-query";
    SharedCache::new(&url, Some(format!("{TOKEN}\n")), true)
}

/// Acts as a run of twenty tests that all miss. Returns the warning.
#[track_caller]
fn run_against(server: &Mock) -> String {
    let cache = cache(server);
    for number in 0..20 {
        assert_eq!(cache.get(key(number)), None);
        cache.put(key(number), b"verdict");
    }
    let warning = cache.warning().unwrap();
    assert!(
        warning.contains(&server.url) && !warning.contains("secret"),
        "{warning}"
    );
    warning
}

#[test]
fn misses_are_silent_and_share_one_connection() {
    let server = Mock::start(Then::KeepOpen, |_| response(404, b"not here"));
    let cache = SharedCache::new(&format!("{}/base/", server.url), Some(TOKEN.into()), false);
    for number in 0..20 {
        assert_eq!(cache.get(key(number)), None);
        cache.put(key(number), b"never sent");
    }
    assert_eq!(
        (cache.warning(), server.heads().len(), server.connections()),
        (None, 20, 1)
    );
    let head = &server.heads()[0];
    assert!(
        head.starts_with(&format!("GET /base/{} ", key(0))),
        "{head}"
    );
    assert!(head.contains(&format!("Bearer {TOKEN}\r\n")));
}

#[test]
fn a_server_that_refuses_writes_is_still_read() {
    let server = Mock::start(Then::KeepOpen, |_| response(404, b""));
    assert!(run_against(&server).contains("404 to a write"));
    assert_eq!(server.heads().len(), 21);
}

#[test]
fn a_broken_server_is_asked_no_more() {
    let whole = response(200, &entry());
    let endless = b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n";
    let cases: [(&[u8], _, _); 8] = [
        (&response(500, b"oops"), Then::KeepOpen, "answered 500"),
        (&response(401, b""), Then::KeepOpen, "answered 401"),
        (&whole[..whole.len() - 30], Then::Close, "broke off"),
        (
            &whole[..whole.len() - 30],
            Then::KeepOpen,
            "did not answer in time",
        ),
        (b"", Then::Close, "broke off"),
        (b"", Then::KeepOpen, "did not answer in time"),
        (b"secret nonsense\r\n\r\n", Then::KeepOpen, "malformed"),
        (endless, Then::KeepOpen, "too large"),
    ];
    std::thread::scope(|scope| {
        for (answer, then, cause) in cases {
            let answer = answer.to_vec();
            scope.spawn(move || {
                let server = Mock::start(then, move |_| answer.clone());
                let warning = run_against(&server);
                assert!(warning.contains(cause), "{warning}");
                assert!(server.heads().len() <= 2, "{cause}");
            });
        }
    });
}

#[test]
fn a_server_that_is_always_slow_is_given_up() {
    let server = Mock::start(Then::KeepOpen, |_| {
        std::thread::sleep(Duration::from_millis(1200));
        response(404, b"")
    });
    let cache = cache(&server);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..20).for_each(|number| assert_eq!(cache.get(key(number)), None)));
        }
    });
    assert!(cache.warning().unwrap().contains("too slow"));
    assert!(server.heads().len() <= 16);
}

#[test]
fn an_entry_for_another_key_is_a_miss_and_the_cache_goes_on() {
    let server = Mock::start(Then::KeepOpen, |_| response(200, &entry()));
    let cache = cache(&server);
    assert_eq!(cache.get(key(1)), None);
    assert!(cache.warning().unwrap().contains("damaged"));
    assert_eq!(cache.get(key(0)).unwrap(), b"verdict");
}

#[test]
fn a_server_that_closes_kept_connections_is_no_trouble() {
    let server = Mock::start(Then::Close, |_| response(200, &entry()));
    let cache = cache(&server);
    assert!(
        (0..100).all(|_| cache.get(key(0)).is_some()),
        "{:?}",
        cache.warning()
    );
}

#[test]
fn a_redirect_gets_no_credential_and_no_write() {
    let elsewhere = Mock::start(Then::KeepOpen, |_| response(200, &entry()));
    let moved = format!(
        "HTTP/1.1 302 Found\r\nLocation: {}/x\r\nContent-Length: 0\r\n\r\n",
        elsewhere.url
    );
    let server = Mock::start(Then::KeepOpen, move |_| moved.clone().into_bytes());
    let by_password = SharedCache::new(&server.url.replace("://", "://me:secret@"), None, true);
    for cache in [cache(&server), by_password] {
        assert_eq!(cache.get(key(0)).unwrap(), b"verdict");
        cache.put(key(0), b"verdict");
        assert!(cache.warning().unwrap().contains("302 to a write"));
    }
    assert!(
        server
            .heads()
            .iter()
            .all(|head| head.contains("authorization"))
    );
    assert_eq!(elsewhere.heads().len(), 2);
    assert!(
        elsewhere
            .heads()
            .iter()
            .all(|head| !head.contains("authorization"))
    );
}

#[test]
fn a_bad_address_or_token_is_one_warning_that_shows_neither() {
    let server = Mock::start(Then::Close, |_| response(200, &entry()));
    let with_slash = server.url.replace("://", "://secret:secret/secret@");
    for (url, token) in [
        ("secret", TOKEN),
        (&with_slash, TOKEN),
        (&server.url, "secret\nsecret"),
    ] {
        let cache = SharedCache::new(url, Some(token.into()), true);
        assert_eq!(cache.get(key(0)), None);
        cache.put(key(0), b"verdict");
        assert!(!cache.warning().unwrap().contains("secret"));
    }
    assert_eq!(server.connections(), 0);
}
