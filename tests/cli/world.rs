//! Handlers, threads and sockets, and that none of them reaches the host.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::expect::{STATIC, build, marks};
use crate::support::{RVASE, Workspace};

#[test]
fn faults_are_placed_where_they_happen_whatever_a_handler_makes_of_them() {
    let (workspace, program) = build(STATIC, "world.c");
    let explore =
        |options: &str, name| workspace.explore(&program, &format!("{options} -- {name}"));
    explore("--sym-stdin 1", "survived_fault").assert_safe();
    let found = [
        explore("--sym-stdin 1", "fault_turned_into_exit"),
        explore("--sym-stdin 1", "fault_turned_into_abort"),
        explore("--sym-stdin 1", "failed_assertion"),
        explore("--sym-socket 4 --sym-socket 4", "server"),
        explore("--sym-socket 2", "forking_daemon"),
    ];
    assert_eq!(Vec::from_iter(found.iter().flat_map(|it| it.marks())), marks("world.c"));
    assert!(found.iter().all(|it| it.is_complete()), "{found:#?}");
    assert_eq!(found[2].findings()[0]["detail"], "Assertion `input(1) != 'x'' failed");
    assert_eq!(found[3].input(&found[3].findings()[0], "socket1"), b"open");
    assert_eq!(found[3].summary["scope"]["sockets"], json!([4, 4]));
    explore("--sym-socket 4", "server").assert_safe();
}

#[test]
fn a_peers_bytes_can_be_given_and_fuzzed() {
    let (workspace, program) = build(STATIC, "world.c");
    workspace.write("seeds/login", "open");
    let run = workspace.rvase(&["run", &program, "--socket", "seeds/login", "--", "server"], b"");
    assert_eq!((run.code, run.text().as_str()), (0, "ok\n"));
    let options = "--sym-socket 2 --seeds seeds --solve off --exit-on-error -- forking_daemon";
    let found = workspace.fuzz(&program, &format!("--max-time 300 {options}"));
    assert_eq!(found.input(found.only_finding("division-by-zero"), "socket1")[0], 9);
}

#[test]
fn threads_that_all_wait_are_an_endless_loop() {
    let (workspace, program) = build(STATIC, "world.c");
    let unchecked = workspace.explore(&program, "--sym-stdin 1 -- deadlock");
    unchecked.assert_safe();
    assert!(unchecked.summary["scope"]["schedule"].as_str().unwrap().starts_with("round-robin"));
    let found = workspace.explore(&program, "--sym-stdin 1 --check endless-loop -- deadlock");
    assert_eq!(found.input(found.only_finding("endless-loop"), "stdin"), [7]);
}

#[test]
fn an_uncaught_exception_is_placed_at_its_throw_with_its_type_and_message() {
    let text = r#"#include <cstdio>
        #include <stdexcept>
        #include <vector>
        namespace io { void check(int c) {
            if (c == 'a') throw std::runtime_error("bad magic");
            if (c == 'b') throw 3;
            try { if (c == 'c') throw 'c'; } catch (char) {}
            if (c == 'd') std::vector<int>(2).at(c);
        } }
        int main() { io::check(getchar()); }"#;
    let workspace = Workspace::new();
    let program = workspace.compile_text("riscv64-linux-gnu-g++ -g -w -static", "throws.cpp", text);
    let found = workspace.explore(&program, "--sym-stdin 1");
    let mut findings = found.findings().to_vec();
    findings.sort_by_key(|finding| finding["line"].as_u64());
    let expected = [
        (5, "uncaught std::runtime_error: bad magic"),
        (6, "uncaught int"),
        (8, "uncaught std::out_of_range: vector::_M_range_check"),
    ];
    assert!(found.is_complete() && findings.len() == expected.len(), "{:#}", found.summary);
    for (finding, (line, detail)) in findings.iter().zip(expected) {
        assert_eq!([&finding["function"], &finding["line"]], [&json!("io::check"), &json!(line)]);
        assert!(finding["detail"].as_str().unwrap().starts_with(detail), "{finding:#}");
    }
}

#[test]
fn no_call_opens_a_socket_on_the_host() {
    let (workspace, program) = build(STATIC, "world.c");
    let stream = TcpListener::bind("127.0.0.1:0").unwrap();
    let datagrams = UdpSocket::bind(stream.local_addr().unwrap()).unwrap();
    let named = UnixListener::bind(workspace.path("mock.sock")).unwrap();
    let port = format!("PORT={}", stream.local_addr().unwrap().port());
    let mut run = Command::new(RVASE)
        .args(["run", &program, "--dir", ".", "--env", &port, "--", "reaches_out"])
        .current_dir(workspace.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let said = BufReader::new(run.stdout.take().unwrap()).lines().next();
    assert_eq!(said.unwrap().unwrap(), "done");
    let open = fs::read_dir(format!("/proc/{}/fd", run.id())).unwrap();
    let open = Vec::from_iter(open.map(|it| fs::read_link(it.unwrap().path()).unwrap()));
    assert!(open.len() >= 3 && !format!("{open:?}").contains("socket:"), "{open:?}");
    assert!(run.try_wait().unwrap().is_none(), "the daemon is still the process that was started");
    run.wait().unwrap();

    stream.set_nonblocking(true).and(datagrams.set_nonblocking(true)).unwrap();
    named.set_nonblocking(true).unwrap();
    let heard =
        [stream.accept().map(drop), named.accept().map(drop), datagrams.recv(&mut [0]).map(drop)];
    assert_eq!(heard.map(|it| it.unwrap_err().kind()), [ErrorKind::WouldBlock; 3]);
}

#[test]
fn no_call_starts_a_process_on_the_host() {
    let (workspace, program) = build(STATIC, "world.c");
    workspace.write("script", "#!/bin/sh\necho > started\n");
    fs::set_permissions(workspace.path("script"), fs::Permissions::from_mode(0o755)).unwrap();
    for name in ["starts_shell", "starts_script"] {
        let run = workspace.rvase(&["run", &program, "--dir", ".", "--", name], b"");
        assert!(run.code == 1 && run.stderr.contains("unsupported-syscall"), "{run:?}");
        assert!(!workspace.path("started").exists());
    }
    assert_eq!(workspace.qemu(&[&program, "starts_script"], b"").code, 0);
    assert!(workspace.path("started").exists());
}
