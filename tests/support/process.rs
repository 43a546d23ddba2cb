//! The running executable, with all of its output captured.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};

use tempfile::TempDir;

use super::sync::{HANG_GUARD, Watched};
use super::{Text, assert_no_key};

pub struct Process {
    child: Child,
    lines: Receiver<String>,
    stdout: String,
    /// Stderr as far as it has come.
    log: Watched<String>,
    stderr: Option<JoinHandle<String>>,
    _home: Rc<TempDir>,
}

#[derive(Debug)]
pub struct Exit {
    code: Option<i32>,
    pub stdout: Text,
    pub stderr: Text,
}

impl Exit {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }
}

impl Process {
    pub fn spawn(mut command: Command, home: Rc<TempDir>) -> Self {
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let stderr = child.stderr.take().unwrap();
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stdout.lines().try_for_each(|l| sender.send(l.unwrap())));
        let log = Watched::<String>::default();
        let written = log.clone();
        let read_stderr = move || {
            let (mut stderr, mut line) = (BufReader::new(stderr), String::new());
            while stderr.read_line(&mut line).unwrap() > 0 {
                written.update(|log| log.push_str(&std::mem::take(&mut line)));
            }
            written.get()
        };
        Self {
            log,
            child,
            lines,
            stdout: String::new(),
            stderr: Some(thread::spawn(read_stderr)),
            _home: home,
        }
    }

    #[track_caller]
    pub fn write_line(&mut self, line: &str) {
        self.write(format!("{line}\n").as_bytes());
    }

    #[track_caller]
    pub fn write(&mut self, bytes: &[u8]) {
        let stdin = self.child.stdin.as_mut().unwrap();
        let written = stdin.write_all(bytes);
        written.expect("the program has ended");
    }

    /// Waits until stderr has `words`, and gives the rest of that line.
    #[track_caller]
    pub fn wait_for_log(&self, words: &str) -> String {
        self.log.wait_until(words, |log| log.contains(words));
        let log = self.log.get();
        log.split_once(words)
            .unwrap()
            .1
            .lines()
            .next()
            .unwrap()
            .to_owned()
    }

    /// As Ctrl-C does.
    #[cfg(unix)]
    pub fn interrupt(&self) {
        self.signal("INT");
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        signal(self.child.id(), name);
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// As `kill -9` does.
    pub fn kill(mut self) {
        self.child.kill().unwrap();
    }

    /// The next line of stdout, or `None` at its end.
    #[track_caller]
    pub fn read_line(&mut self) -> Option<String> {
        let line = match self.lines.recv_timeout(HANG_GUARD) {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => return None,
            Err(RecvTimeoutError::Timeout) => panic!("the program hangs"),
        };
        assert_no_key(&line);
        self.stdout.extend([&line, "\n"]);
        Some(line)
    }

    /// Closes stdin, and waits for the program to end.
    #[track_caller]
    pub fn finish(&mut self) -> Exit {
        drop(self.child.stdin.take());
        while self.read_line().is_some() {}
        let code = self.child.wait().unwrap().code();
        let stderr = self.stderr.take().unwrap().join().unwrap();
        assert_no_key(&stderr);
        Exit {
            code,
            stdout: Text(self.stdout.clone()),
            stderr: Text(stderr),
        }
    }
}

#[cfg(unix)]
pub fn signal(pid: u32, name: &str) {
    let kill = format!("kill -{name} {pid}");
    let status = Command::new("/bin/sh").args(["-c", &kill]).status();
    assert!(status.unwrap().success());
}

impl Drop for Process {
    fn drop(&mut self) {
        let Some(stderr) = self.stderr.take() else {
            return;
        };
        // Both fail only if the program has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
        let stderr = stderr.join().unwrap_or_default();
        if thread::panicking() {
            eprintln!("the program's stderr:\n{stderr}");
        } else {
            assert_no_key(&stderr);
        }
    }
}
