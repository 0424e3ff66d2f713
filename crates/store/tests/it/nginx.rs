//! The shared cache against a real nginx with WebDAV, on loopback.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use store::SharedCache;
use store::http::{Client, Url};

use crate::{Dir, key};

const CONFIGURATION: &str = r#"
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {
        listen 127.0.0.1:PORT TLS;
        root entries;
        dav_methods PUT;
        create_full_put_path on;
        client_max_body_size 4m;
        set $request_and_token "$request_method $http_authorization";
        if ($request_and_token ~ "^PUT (?!Bearer right$)") { return 403; }
    }
}"#;

struct Nginx {
    process: Child,
    port: u16,
}

impl Nginx {
    /// `tls` ends the `listen` directive. `None` on a user's machine that has no nginx.
    #[allow(clippy::print_stderr)]
    fn start(dir: &Dir, tls: &str) -> Option<Self> {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        dir.write(
            "nginx.conf",
            CONFIGURATION.replace("PORT TLS", &format!("{port} {tls}")),
        );
        fs_err::set_permissions(&dir.path, PermissionsExt::from_mode(0o755)).unwrap();
        // Debian keeps it off an ordinary user's PATH.
        let program = Some("/usr/sbin/nginx").filter(|path| Path::new(path).exists());
        let arguments = ["-p", dir.path.as_str(), "-c", "nginx.conf"];
        let Ok(process) = Command::new(program.unwrap_or("nginx"))
            .args(arguments)
            .spawn()
        else {
            assert!(std::env::var_os("CI").is_none(), "CI must install nginx");
            eprintln!("skipped: nginx is not installed");
            return None;
        };
        let mut nginx = Self { process, port };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(
                nginx.process.try_wait().unwrap(),
                None,
                "nginx did not start"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        Some(nginx)
    }

    fn cache(&self, token: &str, writable: bool) -> SharedCache {
        let url = format!("http://127.0.0.1:{}/koru", self.port);
        SharedCache::new(&url, Some(token.into()), writable)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn what_one_machine_writes_another_reads() {
    let dir = Dir::new();
    let Some(nginx) = Nginx::start(&dir, "") else {
        return;
    };
    let (writer, reader) = (nginx.cache("right", true), nginx.cache("right", false));
    let content = |number: usize| vec![number as u8; number * number * 500];
    std::thread::scope(|scope| {
        for worker in 0..4 {
            let writer = &writer;
            scope.spawn(move || {
                (worker..60)
                    .step_by(4)
                    .for_each(|at| writer.put(key(at), &content(at)))
            });
        }
    });
    assert!((0..60).all(|number| reader.get(key(number)) == Some(content(number))));
    reader.put(key(60), b"not written");
    assert_eq!(reader.get(key(60)), None);
    assert_eq!((writer.warning(), reader.warning()), (None, None));

    let intruder = nginx.cache("wrong", true);
    intruder.put(key(1), b"not written");
    assert!(intruder.warning().unwrap().contains("403"));
    assert_eq!(intruder.get(key(1)), Some(content(1)));

    dir.write(&format!("entries/koru/{}", key(2)), "damaged");
    assert_eq!(writer.get(key(2)), None);
    writer.put(key(2), &content(2));
    assert_eq!(reader.get(key(2)), Some(content(2)));

    drop(nginx);
    assert_eq!(reader.get(key(2)), None);
    assert!(reader.warning().unwrap().contains("cannot be reached"));
}

#[test]
#[allow(clippy::print_stderr)]
fn https_needs_a_trusted_certificate() {
    let dir = Dir::new();
    let request =
        "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -config cert.conf";
    let settings = "[req]\nprompt=no\ndistinguished_name=name\nx509_extensions=more\n\
        [name]\nCN=test\n[more]\nsubjectAltName=IP:127.0.0.1\n";
    dir.write("cert.conf", settings);
    if Command::new("openssl")
        .args(request.split(' '))
        .current_dir(&dir.path)
        .output()
        .is_err()
    {
        assert!(std::env::var_os("CI").is_none(), "CI must install openssl");
        return eprintln!("skipped: openssl is not installed");
    }
    let tls = "ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem";
    let Some(nginx) = Nginx::start(&dir, tls) else {
        return;
    };
    let url = format!("https://127.0.0.1:{}", nginx.port);
    dir.write("entries/file", "text");

    let certificate = fs_err::read(dir.path.join("cert.pem")).unwrap();
    let trusting = Client::new(Duration::from_secs(30), None, Some(&certificate));
    let file = Url::parse(&url).unwrap().child("file");
    assert_eq!(trusting.get(&file, None, 4), Ok(Some(b"text".to_vec())));

    let wary = SharedCache::new(&url, None, false);
    assert_eq!(wary.get(key(0)), None);
    assert!(
        wary.warning().unwrap().contains("certificate"),
        "{:?}",
        wary.warning()
    );
}
