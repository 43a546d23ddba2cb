//! Another MCP server, which does what a script says: a child process, or HTTP on loopback.
//!
//! ```ignore
//! let peer = Peer::new(json!({"tools": [tool("echo", "Repeats a text.")]}));
//! let config = json!({"mcpServers": {"near": peer.entry(), "far": {"url": peer.listen()}}});
//! ```
//!
//! The script is read again for each message. All of its keys are optional.
//!
//! | key | meaning |
//! |---|---|
//! | `tools` | the listing; a string in it is sent as raw JSON text |
//! | `pages` | a list of such lists, in place of `tools`; the cursors are `"1"`, `"2"`, … |
//! | `instructions` | given in the handshake |
//! | `on` | from `"METHOD"`, `"tools/call NAME"`, `"tools/call REQUEST_STATE"` or `"tools/list CURSOR"` to an order, see below |
//! | `eliciting_tools` | the listing after a handshake that declares elicitation |
//! | `progress` | reports, sent ahead of the answer to a request that has a token |
//! | `before` | messages, or raw lines, sent ahead of each answer; over HTTP only with `sse` |
//! | `held` | nothing is answered until this is changed to `false` |
//! | `stderr` | the child's last words, when it crashes |
//! | `launcher` | the child leaves the work to a child of its own, as `npx` does |
//! | `stubborn` | the child ignores EOF and SIGTERM |
//! | `sse` | HTTP answers are event streams |
//! | `status` | all that HTTP answers, such as `"401 Unauthorized"` |
//! | `session` | the id that HTTP hands out, and then answers 404 without |
//! | `redirect` | HTTP answers `/mcp` with 307 to this location |
//! | `cut` | HTTP cuts a call's event stream, and gives its answer when that is resumed |
//!
//! | order | meaning |
//! |---|---|
//! | `{"result": …}`, `{"error": …}` | the answer |
//! | `{"ask": PARAMS}` | sends an elicitation, and gives the response as `structuredContent` |
//! | `{"bytes": N}` | a result with this much text, and the `id` after it |
//! | `{"status": …}` | an HTTP status alone |
//! | `"attempt"` | tries what the arguments say, and gives `succeeded` |
//! | `"hang"`, `"crash"`, `"flood"` | no answer |
//!
//! By default `tools/call` echoes its `params`, as text and as `structuredContent`.

// Each suite uses a part of it.
#![allow(dead_code)]

#[cfg(target_os = "linux")]
mod attempt;
mod child;
mod http;
mod script;

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::merged;
use super::sync::HANG_GUARD;
use script::Folder;

/// How often a file or a process is looked at, while waiting for it to change.
const POLL: Duration = Duration::from_millis(10);

/// A definition with no parameters.
pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

pub struct Peer {
    folder: Folder,
    _guard: TempDir,
}

impl Peer {
    pub fn new(script: Value) -> Self {
        let guard = TempDir::with_prefix("peer ").unwrap();
        let folder = Folder(guard.path().to_owned());
        folder.write_script(&script);
        Self {
            folder,
            _guard: guard,
        }
    }

    pub fn with_tools(tools: impl IntoIterator<Item = Value>) -> Self {
        Self::new(json!({"tools": Value::from_iter(tools)}))
    }

    /// Adds or replaces these keys of the script.
    pub fn change(&self, keys: Value) {
        self.folder
            .write_script(&merged(self.folder.script(), keys));
    }

    /// Makes a running child send `notifications/tools/list_changed`.
    pub fn announce_change(&self) {
        fs::write(self.folder.announcement(), "").unwrap();
    }

    /// `command`, `args` and `env`, which start it as a child.
    pub fn entry(&self) -> Value {
        json!({
            "command": std::env::current_exe().unwrap(),
            "args": child::ARGS,
            "env": {child::FOLDER_VARIABLE: self.folder.0},
        })
    }

    /// Its `[servers.NAME]`, which lets it run unconfined.
    pub fn section(&self) -> Value {
        merged(self.entry(), json!({"sandbox": false}))
    }

    /// A confined child must be able to write here.
    pub fn folder(&self) -> &std::path::Path {
        &self.folder.0
    }

    /// Serves it over streamable HTTP, and gives the URL.
    pub fn listen(&self) -> String {
        http::listen(self.folder.clone())
    }

    /// `pid`, `cwd` and `env` of each process that it has run as.
    pub fn starts(&self) -> Vec<Value> {
        self.folder.logged("start")
    }

    /// `method`, `target` and `headers` of each HTTP request.
    pub fn http_requests(&self) -> Vec<Value> {
        self.folder.logged("http")
    }

    pub fn messages(&self) -> Vec<Value> {
        self.folder.logged("message")
    }

    pub fn received(&self, method: &str) -> Vec<Value> {
        let mut messages = self.messages();
        messages.retain(|message| message["method"] == method);
        messages
    }

    #[track_caller]
    pub fn wait_for(&self, method: &str) {
        poll_until(method, || !self.received(method).is_empty());
    }

    /// Passes once every process that it has run as is gone.
    #[cfg(unix)]
    #[track_caller]
    pub fn wait_for_end(&self) {
        let starts = self.starts();
        assert!(!starts.is_empty(), "the server never started");
        poll_until("the server to end", || {
            !starts.iter().any(|start| is_running(&start["pid"]))
        });
    }
}

#[cfg(unix)]
fn is_running(pid: &Value) -> bool {
    // Where nothing reaps orphans, they stay listed as zombies.
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"));
    let is_zombie = stat.is_ok_and(|stat| stat.contains(") Z "));
    let mut probe = std::process::Command::new("/bin/sh");
    let probed = probe.args(["-c", &format!("kill -0 {pid}")]).output();
    probed.unwrap().status.success() && !is_zombie
}

#[track_caller]
pub fn poll_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < HANG_GUARD, "gave up waiting for {what}");
        sleep(POLL);
    }
}
