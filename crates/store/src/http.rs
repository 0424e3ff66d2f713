//! The one HTTP client. Nothing that it returns or displays holds a credential.
//!
//! An error is text that completes "the server ...".

use std::fmt;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body, RequestBuilder};

/// Enough for every worker to keep its connection.
const IDLE_CONNECTIONS: usize = 128;
const EXPLANATION_LIMIT: u64 = 64 << 10;

pub struct Client(Agent);

impl Client {
    /// `patience` limits each silence and `longest` a whole request. `certificates` is PEM text
    /// that takes the place of the system's store.
    pub fn new(patience: Duration, longest: Option<Duration>, certificates: Option<&[u8]>) -> Self {
        let roots = certificates.map_or(RootCerts::PlatformVerifier, |pem| {
            RootCerts::from(parse_pem(pem).filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            }))
        });
        // `ring` is deprecated for its lack of post-quantum key exchange, but the default provider
        // is a large C library that every contributor would have to compile.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(roots)
            .unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("koru-xtask/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::Never)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .timeout_connect(Some(patience))
            .timeout_per_read(Some(patience))
            .timeout_per_write(Some(patience))
            .timeout_global(longest);
        Self(config.build().new_agent())
    }

    /// `None` for a 404. A body of more than `limit` bytes is an error.
    pub fn get(
        &self,
        url: &Url,
        token: Option<&str>,
        limit: u64,
    ) -> Result<Option<Vec<u8>>, String> {
        let mut response = send(|| authorised(self.0.get(&url.0), token).call())?;
        if response.status() != 200 {
            return match finish(response) {
                404 => Ok(None),
                status => Err(format!("answered {status}")),
            };
        }
        if response
            .body()
            .content_length()
            .is_some_and(|length| length > limit)
        {
            return Err(describe(ureq::Error::BodyExceedsLimit(limit)));
        }
        let body = response
            .body_mut()
            .with_config()
            .limit(limit + 1)
            .read_to_vec();
        body.map(Some).map_err(describe)
    }

    /// Returns the status. Redirects are not followed: most would turn the PUT into a GET.
    pub fn put(&self, url: &Url, token: Option<&str>, body: &[u8]) -> Result<u16, String> {
        let request = || self.0.put(&url.0).config().max_redirects(0).build();
        send(|| authorised(request(), token).send(body)).map(finish)
    }
}

fn authorised<T>(request: RequestBuilder<T>, token: Option<&str>) -> RequestBuilder<T> {
    match token {
        Some(token) => request.header("Authorization", format!("Bearer {token}")),
        None => request,
    }
}

/// Tries again once if the server closed a kept connection just as the request went out.
fn send(
    request: impl Fn() -> Result<Response<Body>, ureq::Error>,
) -> Result<Response<Body>, String> {
    match request() {
        Err(ureq::Error::Io(error)) if is_hang_up(error.kind()) => request(),
        answer => answer,
    }
    .map_err(describe)
}

fn is_hang_up(kind: ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe
    )
}

/// Reads a body that nobody needs, which frees its connection for the next request.
fn finish(mut response: Response<Body>) -> u16 {
    let _ = response
        .body_mut()
        .with_config()
        .limit(EXPLANATION_LIMIT)
        .read_to_vec();
    response.status().as_u16()
}

fn describe(error: ureq::Error) -> String {
    match error {
        ureq::Error::Timeout(_) => "did not answer in time".into(),
        ureq::Error::BodyExceedsLimit(_) => "sent too large an answer".into(),
        ureq::Error::Io(error) if is_hang_up(error.kind()) => "broke off its answer".into(),
        // These may quote an address.
        ureq::Error::BadUri(_) | ureq::Error::Protocol(_) => "sent a malformed answer".into(),
        other => format!("cannot be reached: {other}"),
    }
}

/// An `http` or `https` address. It displays as its origin alone, since the rest may be secret.
#[derive(Clone)]
pub struct Url(String);

impl Url {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let url = Self(text.trim().to_owned());
        let uri: Uri = url.0.parse().map_err(|_| "is not a URL")?;
        if !matches!(uri.scheme_str(), Some("http" | "https"))
            || uri.host().is_none_or(str::is_empty)
        {
            return Err("is not an http or https URL");
        }
        // Otherwise the start of a password would pass for the host.
        let (.., after_host) = url.parts();
        if after_host.contains('@') {
            return Err("has an `@` after its host; percent-encode it, or the password's `/`");
        }
        Ok(url)
    }

    /// `name` added to the path. A query stays at the end.
    pub fn child(&self, name: &str) -> Self {
        let (base, query) = self.0.split_at(self.0.find('?').unwrap_or(self.0.len()));
        Self(format!("{}/{name}{query}", base.trim_end_matches('/')))
    }

    /// The target of a link on this page. Credentials carry over within the same origin only.
    pub fn follow(&self, link: &str) -> Result<Self, &'static str> {
        let (scheme, _, rest) = self.parts();
        let same_origin =
            |path: &str| Self::parse(&format!("{scheme}://{}{path}", self.authority()));
        if let Some(path) = link.strip_prefix(&format!("{self}/")) {
            return same_origin(&format!("/{path}"));
        }
        if link.starts_with("//") {
            return Self::parse(&format!("{scheme}:{link}"));
        }
        if link.starts_with('/') {
            return same_origin(link);
        }
        if link.starts_with("http://") || link.starts_with("https://") {
            return Self::parse(link);
        }
        let parent = |path: &'_ str| path.rfind('/').unwrap_or(0);
        let path = rest.split('?').next().unwrap_or_default();
        let (mut dir, mut link) = (&path[..parent(path)], link.trim_start_matches("./"));
        while let Some(below) = link.strip_prefix("../") {
            (dir, link) = (&dir[..parent(dir)], below);
        }
        same_origin(&format!("{dir}/{link}"))
    }

    /// The scheme, the host with its port, and all that follows.
    fn parts(&self) -> (&str, &str, &str) {
        let (scheme, rest) = self.0.split_once("://").unwrap_or_default();
        let (authority, rest) = rest.split_at(self.authority().len());
        (
            scheme,
            authority.rsplit('@').next().unwrap_or_default(),
            rest,
        )
    }

    fn authority(&self) -> &str {
        let (_, rest) = self.0.split_once("://").unwrap_or_default();
        rest.split(['/', '?', '#']).next().unwrap_or_default()
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (scheme, host, _) = self.parts();
        write!(formatter, "{scheme}://{host}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_resolve_and_keep_credentials_at_home() {
        let page = Url::parse("https://me:secret@index.test:8/simple")
            .unwrap()
            .child("zig/");
        for (link, target) in [
            ("a.whl", "https://me:secret@index.test:8/simple/zig/a.whl"),
            (
                "../../files/a.whl",
                "https://me:secret@index.test:8/files/a.whl",
            ),
            ("../../../a.whl", "https://me:secret@index.test:8/a.whl"),
            ("/a.whl?b", "https://me:secret@index.test:8/a.whl?b"),
            (
                "https://index.test:8/a.whl",
                "https://me:secret@index.test:8/a.whl",
            ),
            ("https://index.test:88/a.whl", "https://index.test:88/a.whl"),
            ("http://index.test:8/a.whl", "http://index.test:8/a.whl"),
            ("//files.test/a.whl", "https://files.test/a.whl"),
        ] {
            assert_eq!(page.follow(link).unwrap().0, target);
        }
    }

    #[test]
    fn only_the_origin_is_shown() {
        let url = Url::parse(" https://me:secret@cache.test/secret/?sig=secret\n").unwrap();
        assert_eq!(
            url.child("key").0,
            "https://me:secret@cache.test/secret/key?sig=secret"
        );
        assert_eq!(url.to_string(), "https://cache.test");
        for text in [
            "",
            "cache.test",
            "ftp://cache.test",
            "http://",
            "http://me:sec/ret@cache.test",
        ] {
            assert!(Url::parse(text).is_err(), "{text}");
        }
    }
}
