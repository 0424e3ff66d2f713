//! Results from other machines, over HTTP on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};

use super::checkout::{Checkout, wait_until};
use super::stand_in::Koru;
use crate::project::has_system_program;

const TOKEN: &str = "the-s3cret-token";
const NOT_FOUND: &str = "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
const DEBIAN_NGINX: &str = "/usr/sbin/nginx";
const NGINX_SETTINGS: &str = r#"
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {
        listen ADDRESS;
        root entries;
        dav_methods PUT;
        create_full_put_path on;
        if ($http_authorization != "Bearer TOKEN") { return 403; }
    }
}"#;

struct Nginx(Child);

impl Nginx {
    /// Sets the checkout up to read from it.
    fn serving(checkout: &mut Checkout) -> Option<Self> {
        // Debian keeps it off an ordinary user's PATH.
        let program = match std::path::Path::new(DEBIAN_NGINX).exists() {
            true => DEBIAN_NGINX,
            false => has_system_program("nginx").then_some("nginx")?,
        };
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let settings = NGINX_SETTINGS.replace("ADDRESS", &address.to_string());
        checkout.write("../control/nginx.conf", settings.replace("TOKEN", TOKEN));
        let arguments = ["-p", checkout.control.as_str(), "-c", "nginx.conf"];
        let nginx = Self(Command::new(program).args(arguments).spawn().unwrap());
        wait_until("nginx", || TcpStream::connect(address).is_ok());
        checkout.settings(&format!("shared_cache = \"http://{address}/koru\""));
        checkout.set("KORU_XTASK_CACHE_TOKEN", TOKEN);
        Some(nginx)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_checkout_elsewhere_gets_what_a_writer_stored() {
    let mut writer = Checkout::new();
    let Some(_nginx) = Nginx::serving(&mut writer) else {
        return;
    };
    writer
        .test("a", "#build env\ncat lib/word")
        .failing("b")
        .write("lib/word", "ok");
    let reader = writer.copy();
    let fresh_clone = |words: &str| {
        store::remove_tree(&reader.root.join("target")).unwrap();
        reader.regress(words)
    };
    fresh_clone("").reran(&["a", "b"]);
    assert!(!writer.control.join("entries").exists());

    writer.set("KORU_XTASK_CACHE_WRITE", "1");
    let written = writer.regress("--verbose");
    writer.write("lib/word", "on another branch");
    writer.regress("").gives(&["a output", "b output"]);

    let read = fresh_clone("--verbose");
    read.reran(&[]).gives(&["a pass", "b output"]).says("+no");
    assert_eq!(
        reader.read("target/xtask/regress/logs/b/actual.txt"),
        "no\n"
    );
    fresh_clone("--no-cache").reran(&["a", "b"]);

    for ran in [written, read] {
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    }
    // Every run's output is in the control directory.
    let places = [&writer.root, &reader.root, &writer.control];
    let mut search = Command::new("grep");
    search
        .args(["-rl", "--exclude=nginx.conf", TOKEN])
        .args(places);
    assert_eq!(search.output().unwrap().status.code(), Some(1));
}

/// `None` is a server that keeps silent.
fn server_answering(answer: Option<&'static str>, meanwhile: impl Fn() + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut unanswered = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let mut head = BufReader::new(&stream).lines().map_while(Result::ok);
            head.find(String::is_empty);
            meanwhile();
            match answer {
                Some(answer) => drop(stream.write_all(answer.as_bytes())),
                None => unanswered.push(stream),
            }
        }
    });
    format!("http://user:{TOKEN}@{address}")
}

#[test]
fn a_server_in_trouble_changes_no_verdict_and_gets_one_warning() {
    for answer in [
        Some(NOT_FOUND),
        Some("HTTP/1.1 500 Trouble\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"),
        Some("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 900\r\n\r\nhalf"),
        Some("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n[]"),
        Some(""),
        None,
    ] {
        let mut checkout = Checkout::new();
        checkout.set("KORU_XTASK_CACHE_URL", &server_answering(answer, || {}));
        checkout.set("KORU_XTASK_CACHE_WRITE", "1");
        let ran = checkout.passing("a").failing("b").passing("c").regress("");
        ran.gives(&["a pass", "b output", "c pass"]).exits(1);
        assert_eq!(ran.stderr.matches("warning: ").count(), 1, "{answer:?}");
        assert!(!ran.stderr.contains(TOKEN));
    }
}

#[test]
fn a_compiler_that_is_replaced_while_the_server_is_asked_stores_nothing() {
    let mut koru = Koru::new();
    koru.rejection("1_t", "reject refused");
    let path = "zig-out/bin/koruc";
    let (koruc, original) = (koru.root.join(path), koru.read(path));
    let replace = move || fs_err::write(&koruc, "#!/bin/sh\nexit 1").unwrap();
    koru.set(
        "KORU_XTASK_CACHE_URL",
        &server_answering(Some(NOT_FOUND), replace),
    );
    koru.regress("").exits(1);

    koru.write(path, original);
    koru.set("KORU_XTASK_CACHE_URL", "");
    koru.regress("").gives(&["1_t pass"]);
}
