use std::io::{ErrorKind, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use notify_protocol::{Client, Error, Listener, Window};

const WORK: Duration = Duration::from_millis(30);

/// Listens while `program` runs, as a runner does.
fn listen_to(program: impl FnOnce(u16) + Send) -> Result<Window, Error> {
    let mut listener = Listener::bind(0).unwrap();
    let (port, canceller) = (listener.port(), listener.canceller());
    scope(|scope| {
        scope.spawn(move || {
            program(port);
            canceller.cancel();
        });
        listener.wait(|_| {})
    })
}

fn connect(port: u16) -> TcpStream {
    TcpStream::connect(("127.0.0.1", port)).unwrap()
}

fn send(port: u16, message: &str) {
    connect(port).write_all(message.as_bytes()).unwrap();
}

#[test]
fn every_spelling_of_the_two_messages_is_a_window() {
    let cases = [
        ("C/gcc\t42", "stop", "C/gcc"),
        (
            "C++/g++ (Boost.JSON)\t42\n",
            "Stop\n",
            "C++/g++ (Boost.JSON)",
        ),
        ("Tcl (FP)\t42\r\n", "end\r\n", "Tcl (FP)"),
        ("Vala/gcc\t 42", "\n", "Vala/gcc"),
        ("C#/.NET (A::b's)\t42", "stop", "C#/.NET (A::b's)"),
    ];
    for (announce, stop, name) in cases {
        let window = listen_to(|port| {
            send(port, announce);
            send(port, stop);
        });
        let announce = window.unwrap().announce;
        assert_eq!((announce.name.as_str(), announce.pid), (name, 42));
    }
}

#[test]
fn the_window_opens_at_the_last_piece_of_the_announce() {
    let mut at_most = Duration::ZERO;
    let mut listener = Listener::bind(0).unwrap();
    let port = listener.port();
    let window = scope(|scope| {
        let waiter = scope.spawn(|| listener.wait(|_| {}));
        let mut stream = connect(port);
        stream.write_all(b"Rust\t4").unwrap();
        sleep(WORK);
        let last_piece = Instant::now();
        stream.write_all(b"2").unwrap();
        drop(stream);
        send(port, "stop");
        let window = waiter.join().unwrap().unwrap();
        at_most += last_piece.elapsed();
        window
    });
    assert_eq!(window.announce.pid, 42);
    assert!(window.elapsed <= at_most, "{window:?}");
}

#[test]
fn a_stop_connection_opened_early_ends_the_window_when_it_delivers() {
    let mut listener = Listener::bind(0).unwrap();
    let (mut first, mut second) = (connect(listener.port()), connect(listener.port()));
    first.write_all(b"Go\t42\n").unwrap();
    let mut events = Vec::new();
    let window = listener.wait(|event| {
        events.push(format!("{event:?}"));
        if events.len() == 4 {
            second.write_all(b"stop").unwrap();
        }
    });
    assert!(window.unwrap().elapsed >= Duration::from_millis(20));
    assert!(events[0].starts_with("Announced"), "{events:?}");
    assert_eq!(events[1..4], ["Tick"; 3]);
    assert_eq!(events.last().unwrap(), "Stopped");
}

#[test]
#[cfg(target_os = "linux")]
fn a_listener_that_reads_late_still_gets_the_time_from_the_kernel() {
    let mut listener = Listener::bind(0).unwrap();
    // The kernel turns its time stamps on in the background.
    sleep(WORK * 10);
    let client = Client::new(listener.port());
    let start = Instant::now();
    client.announce("late").unwrap();
    sleep(WORK);
    client.stop().unwrap();
    let at_most = start.elapsed();
    sleep(WORK);
    let window = listener.wait(|_| sleep(WORK)).unwrap();
    // The stop's lead may be overstated, but not by more than this.
    let at_least = WORK - Duration::from_micros(300);
    assert!((at_least..=at_most).contains(&window.elapsed), "{window:?}");
    assert_eq!(window.announce.pid, std::process::id());
}

#[test]
fn a_stop_connection_opened_in_the_window_or_long_ago_takes_nothing_off_it() {
    for idle in [WORK, Duration::from_millis(1500)] {
        let window = listen_to(|port| {
            send(port, "Go\t1\n");
            let mut stop = connect(port);
            sleep(idle);
            stop.write_all(b"stop").unwrap();
        });
        assert!(window.unwrap().elapsed > idle / 2);
    }
}

#[test]
fn both_loopbacks_are_heard_and_no_other_address() {
    let has_ipv6 = TcpListener::bind("[::1]:0").is_ok();
    let hosts = ["127.0.0.1", "localhost", "0.0.0.0", "::1"];
    for host in &hosts[..if has_ipv6 { 4 } else { 3 }] {
        let window = listen_to(|port| {
            let mut stream = TcpStream::connect((*host, port)).unwrap();
            stream.write_all(b"any\t1\n").unwrap();
            sleep(WORK);
            send(port, "stop");
        });
        assert_eq!(window.unwrap().announce.name, "any");
    }
    if cfg!(target_os = "linux") {
        // A socket on every address would stand in the way of this one.
        let listener = Listener::bind(0).unwrap();
        TcpListener::bind(("127.0.0.2", listener.port())).unwrap();
    }
}

#[test]
fn a_port_taken_on_either_loopback_is_named() {
    let holders = ["127.0.0.1:0", "[::1]:0"].map(TcpListener::bind);
    for holder in holders.into_iter().flatten() {
        let port = holder.local_addr().unwrap().port();
        let error = Listener::bind(port).err().unwrap().to_string();
        assert!(error.contains(&format!("port {port} is taken")), "{error}");
    }
}

#[test]
fn a_probe_of_the_port_is_no_message() {
    let window = listen_to(|port| {
        drop(connect(port));
        send(port, "C\t1");
        send(port, "stop");
    });
    assert_eq!(window.unwrap().announce.name, "C");
}

#[test]
fn a_missing_or_garbled_message_is_named() {
    let check = |program: fn(u16), cause: &str| {
        let error = listen_to(program).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    };
    check(|_| {}, "never announced");
    check(
        |port| drop([connect(port), connect(port)]),
        "never announced",
    );
    check(|port| send(port, "C\t1"), "died in its window");
    check(|port| send(port, "stop"), "garbled announce \"stop\"");
    check(|port| send(port, &"x".repeat(9000)), "longer than");
}

#[test]
fn an_empty_second_connection_is_a_crash_even_if_a_launcher_lives_on() {
    let mut listener = Listener::bind(0).unwrap();
    send(listener.port(), "Go\t1\n");
    drop(connect(listener.port()));
    let error = listener.wait(|_| {}).unwrap_err();
    assert!(matches!(error, Error::DiedInWindow { name } if name == "Go"));
}

#[test]
fn the_client_refuses_a_name_that_would_garble_its_announce() {
    let listener = Listener::bind(0).unwrap();
    for name in ["", "a\tb", "a\t1\nb"] {
        let error = Client::new(listener.port()).announce(name).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
    }
}
