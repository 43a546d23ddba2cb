//! The scripted server as a process. This test program starts itself, so that nothing else has to
//! be built; a client takes the harness's own lines for noise.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::{self, Command};
use std::{env, fs, thread};

use serde_json::json;

use super::POLL;
use super::script::{Action, Folder, answer_after, flood};

pub const ARGS: [&str; 4] = [
    "--exact",
    "support::peer::child::serve",
    "--ignored",
    "--nocapture",
];
pub const FOLDER_VARIABLE: &str = "PEER_FOLDER";
const LAUNCHED_VARIABLE: &str = "PEER_LAUNCHED";

#[test]
#[ignore = "not a test: other tests start it as their MCP server"]
fn serve() -> io::Result<()> {
    let Some(folder) = env::var_os(FOLDER_VARIABLE).map(|path| Folder(path.into())) else {
        return Ok(());
    };
    let script = folder.script();
    let variables: BTreeMap<_, _> = env::vars().collect();
    let start = json!({"pid": process::id(), "cwd": env::current_dir()?, "env": variables});
    folder.log("start", &start)?;
    if script["launcher"] == true && env::var_os(LAUNCHED_VARIABLE).is_none() {
        let mut server = Command::new(env::current_exe()?);
        server.args(ARGS).env(LAUNCHED_VARIABLE, "1").status()?;
        process::exit(0);
    }
    let is_stubborn = script["stubborn"] == true;
    #[cfg(unix)]
    if is_stubborn {
        ignore_sigterm()?;
    }
    // The harness may have left a line open.
    send("")?;
    let watched = folder.clone();
    let watcher = thread::spawn(move || announce_changes(&watched));
    // The client may hang up at any point.
    let _ = converse(&folder);
    if is_stubborn {
        watcher.join().unwrap();
    }
    process::exit(0);
}

fn converse(folder: &Folder) -> io::Result<()> {
    for line in io::stdin().lines() {
        let message = serde_json::from_str(&line?)?;
        match folder.receive(&message)? {
            Action::Send(lines) => lines.iter().try_for_each(|line| send(line))?,
            Action::Ask(question) => send(&question.to_string())?,
            Action::Nothing => answer_after(&message).map_or(Ok(()), |line| send(&line))?,
            Action::Hang | Action::Status(_) => {}
            Action::Flood => flood(io::stdout())?,
            Action::Crash => {
                eprintln!("{}", folder.script()["stderr"].as_str().unwrap_or_default());
                process::exit(1);
            }
        }
    }
    Ok(())
}

/// Returns when the test is over, so that even a failed one leaves no process behind.
fn announce_changes(folder: &Folder) {
    let changed = json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"});
    while folder.0.exists() {
        if fs::remove_file(folder.announcement()).is_ok() {
            let _ = send(&changed.to_string());
        }
        thread::sleep(POLL);
    }
}

fn send(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Tokio's handler stays in place for good.
#[cfg(unix)]
fn ignore_sigterm() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(async { signal(SignalKind::terminate()).map(drop) })
}
