//! A client that does not read one of the server's streams, or reads it late.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::thread;

use crate::support::peer::poll_until;
use crate::support::*;

/// The log lines of this many calls fill the pipe and the server's queue.
const CALLS: usize = 2000;

/// A server whose streams are read only when the test says so.
struct Unread {
    child: Child,
    _home: Home,
}

impl Unread {
    fn start() -> Self {
        let home = Home::new(&Fofa::with_assets(0));
        let mut command = home.command(&[]);
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        Self { child, _home: home }
    }

    /// Sends the same request under each id, from a thread, and leaves stdin open.
    fn send(
        &mut self,
        ids: impl Iterator<Item = usize> + Send + 'static,
        method: &str,
        params: Value,
    ) {
        let request =
            json!({"jsonrpc": "2.0", "method": method, "params": without_handshake(params)});
        let mut stdin = self.child.stdin.take().unwrap();
        thread::spawn(move || {
            for id in ids {
                let line = format!("{}\n", merged(request.clone(), json!({"id": id})));
                stdin.write_all(line.as_bytes())?;
            }
            std::mem::forget(stdin);
            io::Result::Ok(())
        });
    }

    /// The ids of the next `count` answers.
    #[track_caller]
    fn answers(&mut self, count: usize) -> Vec<u64> {
        let stdout = BufReader::new(self.child.stdout.take().unwrap());
        let reader = thread::spawn(move || {
            let id = |line: io::Result<String>| Text(line.unwrap()).json()["id"].as_u64().unwrap();
            stdout.lines().take(count).map(id).collect()
        });
        poll_until("the answers", || reader.is_finished());
        reader.join().unwrap()
    }

    /// Makes [`CALLS`] calls that each log a long line.
    #[track_caller]
    fn fill_stderr(&mut self) {
        let ids = json!({"request_id": "r".repeat(128), "task_id": "t".repeat(128)});
        self.send(
            0..CALLS,
            "tools/call",
            json!({"name": "absent", "arguments": ids}),
        );
        assert_eq!(self.answers(CALLS).len(), CALLS);
    }

    #[cfg(unix)]
    fn terminate(&self) {
        signal(self.child.id(), "TERM");
    }

    #[track_caller]
    fn exit_code(&mut self) -> Option<i32> {
        poll_until("the server to end", || {
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap().code()
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        // Both fail only if the server has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(unix)]
#[test]
fn with_stderr_unread_it_serves_on_and_heeds_sigterm() {
    let mut server = Unread::start();
    server.fill_stderr();
    server.terminate();
    assert_eq!(server.exit_code(), Some(0));
}

#[test]
fn once_stderr_is_read_it_tells_how_many_lines_were_dropped() {
    let mut server = Unread::start();
    server.fill_stderr();
    let stderr = BufReader::new(server.child.stderr.take().unwrap());
    let reader = thread::spawn(move || {
        let mut accounted_for = 0;
        for line in stderr.lines().map(Result::unwrap) {
            match line.split_once(" log lines were dropped") {
                Some((count, _)) => return accounted_for + count.parse::<usize>().unwrap(),
                None => accounted_for += usize::from(line.contains("absent")),
            }
        }
        panic!("no line was dropped");
    });
    poll_until("the count", || reader.is_finished());
    assert_eq!(reader.join().unwrap(), CALLS);
}

#[test]
fn a_client_that_reads_no_answer_is_told_of_the_bound_and_the_server_ends() {
    let mut server = Unread::start();
    server.send(0..20_000, "tools/list", json!({}));
    poll_until("the server to end", || {
        #[cfg(target_os = "linux")]
        assert!(resident_mib(&server.child) < 500);
        server.child.try_wait().unwrap().is_some()
    });
    assert_eq!(server.exit_code(), Some(2));
    let stderr = io::read_to_string(server.child.stderr.take().unwrap());
    Text(stderr.unwrap())
        .mentions("32 MiB")
        .mentions("must read stdout");
}

#[cfg(target_os = "linux")]
fn resident_mib(child: &Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    // A process that has ended has no such line.
    let line = status.lines().find(|line| line.starts_with("VmRSS:"));
    let kib = line.and_then(|line| line.split_whitespace().nth(1));
    kib.map_or(0, |kib| kib.parse::<u64>().unwrap() >> 10)
}

#[test]
fn a_burst_past_the_bound_on_requests_is_answered_in_full() {
    let mut server = Unread::start();
    server.send(0..3000, "resources/list", json!({}));
    assert_eq!(BTreeSet::from_iter(server.answers(3000)).len(), 3000);
}

#[test]
fn requests_that_share_an_id_are_each_answered() {
    let mut server = Unread::start();
    server.send(std::iter::repeat_n(7, 50), "tools/list", json!({}));
    assert_eq!(server.answers(50), [7; 50]);
}

#[test]
fn cancelled_requests_leave_room_for_more() {
    let fofa = Fofa::always(Reply::silence());
    let mut server = Home::new(&fofa).serve();
    for _ in 0..1100 {
        let call = server.begin("fofa_account_info", json!({}));
        server.cancel(call);
    }
    server.health();
}
