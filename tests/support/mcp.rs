//! An MCP client in raw JSON-RPC, so that tests see exactly what is on the wire.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::process::{Exit, Process};
use super::{Outcome, QUERY, merged};

/// A request that has been sent, and not yet waited for.
pub struct Pending(u64);

pub struct Server {
    process: Process,
    last_id: u64,
    responses: HashMap<u64, Value>,
    /// Every notification that has arrived before the last awaited response.
    pub notifications: Vec<Value>,
}

impl Server {
    pub(super) fn new(process: Process) -> Self {
        Self {
            process,
            last_id: 0,
            responses: HashMap::new(),
            notifications: Vec::new(),
        }
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    #[track_caller]
    pub fn initialize(&mut self, version: &str) -> Value {
        let client = json!({"name": "e2e", "version": "1"});
        let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client});
        let mut response = self.request("initialize", params);
        self.notify("notifications/initialized", json!({}));
        response["result"].take()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Outcome {
        let pending = self.begin(tool, arguments);
        self.wait(pending)
    }

    /// Calls `fofa_search`, for [`QUERY`] unless `arguments` has its own.
    #[track_caller]
    pub fn search(&mut self, arguments: Value) -> Outcome {
        self.call("fofa_search", merged(json!({"query": QUERY}), arguments))
    }

    #[track_caller]
    pub fn health(&mut self) -> Value {
        self.call("fofa_health", json!({})).ok()
    }

    #[track_caller]
    pub fn tools(&mut self) -> Vec<Value> {
        let response = self.request("tools/list", json!({}));
        response["result"]["tools"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn tool_names(&mut self) -> Vec<String> {
        let name = |tool: &Value| tool["name"].as_str().unwrap().to_owned();
        self.tools().iter().map(name).collect()
    }

    /// Takes the first notification of this kind, waiting for it if need be.
    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        loop {
            match self
                .notifications
                .iter()
                .position(|n| n["method"] == method)
            {
                Some(index) => return self.notifications.remove(index),
                None => self.receive(),
            }
        }
    }

    /// Sends a call without waiting for its answer.
    #[track_caller]
    pub fn begin(&mut self, tool: &str, arguments: Value) -> Pending {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn wait(&mut self, pending: Pending) -> Outcome {
        Outcome::of(&self.response(pending))
    }

    /// Returns once `count` more requests, whichever they are, have been answered.
    #[track_caller]
    pub fn wait_for_answers(&mut self, count: usize) {
        let goal = self.responses.len() + count;
        while self.responses.len() < goal {
            self.receive();
        }
    }

    /// How many requests had no answer yet when the last awaited one came.
    pub fn unanswered(&self) -> usize {
        self.last_id as usize - self.responses.len()
    }

    /// Sends all the searches before it waits for any.
    pub fn search_at_once(&mut self, searches: impl Iterator<Item = Value>) -> Vec<Outcome> {
        let pending: Vec<_> = searches.map(|a| self.begin("fofa_search", a)).collect();
        pending.into_iter().map(|call| self.wait(call)).collect()
    }

    pub fn cancel(&mut self, Pending(id): Pending) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    /// The whole JSON-RPC response.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let pending = self.send(method, params);
        self.response(pending)
    }

    /// For `params` that serde_json would not write. The id comes last, as from the TypeScript SDK.
    #[track_caller]
    pub fn request_verbatim(&mut self, method: &str, params: &str) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.write_line(&format!(
            r#"{{"method":"{method}","params":{params},"jsonrpc":"2.0","id":{id}}}"#
        ));
        self.response(Pending(id))
    }

    #[track_caller]
    pub fn write_line(&mut self, line: &str) {
        self.process.write_line(line);
    }

    /// Closes stdin, and returns all that the server ever wrote.
    #[track_caller]
    pub fn finish(mut self) -> Exit {
        let exit = self.process.finish();
        for line in exit.stdout.0.lines() {
            json_rpc(line);
        }
        exit
    }

    fn notify(&mut self, method: &str, params: Value) {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        self.write_line(&message.to_string());
    }

    /// Sends any request without waiting for its answer.
    #[track_caller]
    pub fn send(&mut self, method: &str, params: Value) -> Pending {
        self.last_id += 1;
        let id = self.last_id;
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.write_line(&message.to_string());
        Pending(id)
    }

    #[track_caller]
    pub fn response(&mut self, Pending(id): Pending) -> Value {
        while !self.responses.contains_key(&id) {
            self.receive();
        }
        self.responses[&id].clone()
    }

    #[track_caller]
    fn receive(&mut self) {
        let message = json_rpc(&self.process.read_line().expect("the server has ended"));
        if message.get("method").is_some() {
            self.notifications.push(message);
        } else if let Some(answered) = message["id"].as_u64() {
            let earlier = self.responses.insert(answered, message);
            assert_eq!(earlier, None, "two answers to one request");
        }
    }
}

/// `params`, with what revision 2026-07-28 sends in place of a handshake.
pub fn without_handshake(params: Value) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "e2e", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    merged(params, json!({"_meta": meta}))
}

#[track_caller]
fn json_rpc(line: &str) -> Value {
    let message: Value = serde_json::from_str(line).unwrap_or_default();
    assert_eq!(message["jsonrpc"], "2.0", "not JSON-RPC on stdout: {line}");
    message
}
