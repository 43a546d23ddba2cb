//! The script and the log, which are files, and what the script makes of a message.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

/// An elicitation's id is this, then the id of its call.
const QUESTION_PREFIX: &str = "question-";

#[derive(Clone)]
pub struct Folder(pub PathBuf);

pub enum Action {
    /// JSON texts, of which the last is the answer.
    Send(Vec<String>),
    /// An elicitation. The answer is due once that has a response.
    Ask(Value),
    Status(String),
    /// The message was no request.
    Nothing,
    Hang,
    Crash,
    Flood,
}

impl Folder {
    /// Null once the test is over.
    pub fn script(&self) -> Value {
        let text = fs::read_to_string(self.0.join("script.json"));
        text.map_or(Value::Null, |text| serde_json::from_str(&text).unwrap())
    }

    pub fn write_script(&self, script: &Value) {
        let draft = self.0.join("draft");
        fs::write(&draft, script.to_string()).unwrap();
        fs::rename(draft, self.0.join("script.json")).unwrap();
    }

    pub fn announcement(&self) -> PathBuf {
        self.0.join("announce")
    }

    pub fn log(&self, kind: &str, event: &Value) -> io::Result<()> {
        let path = self.0.join(kind);
        let mut file = OpenOptions::new().create(true).append(true).open(path)?;
        file.write_all(format!("{event}\n").as_bytes())
    }

    pub fn logged(&self, kind: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.0.join(kind)).unwrap_or_default();
        // The last line may be half written.
        log.lines().flat_map(serde_json::from_str).collect()
    }

    pub fn receive(&self, message: &Value) -> io::Result<Action> {
        let mut script = self.script();
        self.log("message", message)?;
        while self.script()["held"] == true {
            std::thread::sleep(super::POLL);
        }
        if script["eliciting_tools"].is_array() && self.was_offered_elicitation() {
            script["tools"] = script["eliciting_tools"].take();
        }
        let (Some(method), Some(id)) = (message["method"].as_str(), message.get("id")) else {
            return Ok(Action::Nothing);
        };
        let params = &message["params"];
        let subject = ["requestState", "name", "cursor"]
            .iter()
            .find_map(|key| params[key].as_str());
        let special = subject.and_then(|subject| script["on"].get(format!("{method} {subject}")));
        let order = special.unwrap_or(&script["on"][method]);
        if let Some(params) = order.get("ask") {
            let id = format!("{QUESTION_PREFIX}{id}");
            let question = json!({"jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": params});
            return Ok(Action::Ask(question));
        }
        #[cfg(target_os = "linux")]
        if order == "attempt" {
            let succeeded = super::attempt::succeeds(&params["arguments"]);
            let result = json!({"content": [], "structuredContent": {"succeeded": succeeded}});
            let answer = json!({"jsonrpc": "2.0", "id": id, "result": result});
            return Ok(Action::Send(vec![answer.to_string()]));
        }
        if let Some(status) = order["status"].as_str() {
            return Ok(Action::Status(status.to_owned()));
        }
        if let Some(bytes) = order["bytes"].as_u64() {
            let content = format!(
                r#"[{{"type":"text","text":"{}"}}]"#,
                "a ".repeat(bytes as usize / 2)
            );
            let answer =
                format!(r#"{{"result":{{"content":{content}}},"jsonrpc":"2.0","id":{id}}}"#);
            return Ok(Action::Send(vec![answer]));
        }
        let (key, value) = match (order.as_str(), order.get("result"), order.get("error")) {
            (Some("hang"), ..) => return Ok(Action::Hang),
            (Some("crash"), ..) => return Ok(Action::Crash),
            (Some("flood"), ..) => return Ok(Action::Flood),
            (_, Some(result), _) => ("result", raw(result)),
            (_, _, Some(error)) => ("error", raw(error)),
            _ => usual_answer(&script, method, params),
        };
        let answer = format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#);
        let before = script["before"].as_array().into_iter().flatten();
        let lines = before.map(raw).chain(progress(&script, params));
        Ok(Action::Send(lines.chain([answer]).collect()))
    }

    fn was_offered_elicitation(&self) -> bool {
        let messages = self.logged("message");
        let hello = messages.iter().rfind(|m| m["method"] == "initialize");
        hello.is_some_and(|hello| hello["params"]["capabilities"]["elicitation"].is_object())
    }
}

/// Where `message` is the response to an elicitation, the answer to the call that asked.
pub fn answer_after(message: &Value) -> Option<String> {
    let id: u64 = message["id"]
        .as_str()?
        .strip_prefix(QUESTION_PREFIX)?
        .parse()
        .ok()?;
    let result = json!({"content": [], "structuredContent": message});
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string())
}

fn progress(script: &Value, params: &Value) -> Vec<String> {
    let reports = script["progress"].as_array().into_iter().flatten();
    let notification = |report: &Value| {
        let mut report = report.clone();
        report["progressToken"] = params["_meta"].get("progressToken")?.clone();
        Some(
            json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": report})
                .to_string(),
        )
    };
    reports.filter_map(notification).collect()
}

fn usual_answer(script: &Value, method: &str, params: &Value) -> (&'static str, String) {
    let result = match method {
        "initialize" => {
            let mut greeting = json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {"listChanged": true}},
                "serverInfo": {"name": "peer", "version": "1"},
            });
            if let Some(instructions) = script.get("instructions") {
                greeting["instructions"] = instructions.clone();
            }
            greeting
        }
        "tools/list" => return ("result", page(script, &params["cursor"])),
        "tools/call" => json!({
            "content": [{"type": "text", "text": params.to_string()}],
            "structuredContent": params,
        }),
        _ => {
            let error = json!({"code": -32601, "message": "no such method"});
            return ("error", error.to_string());
        }
    };
    ("result", result.to_string())
}

fn page(script: &Value, cursor: &Value) -> String {
    let number: usize = cursor.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let tools = script["pages"].get(number).unwrap_or(&script["tools"]);
    let tools: Vec<_> = tools.as_array().into_iter().flatten().map(raw).collect();
    let next = script["pages"].get(number + 1);
    let next = next.map(|_| format!(r#","nextCursor":"{}""#, number + 1));
    let (tools, next) = (tools.join(","), next.unwrap_or_default());
    format!(r#"{{"tools":[{tools}]{next}}}"#)
}

fn raw(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), str::to_owned)
}

/// One line with no end, until the reader hangs up.
pub fn flood(mut out: impl Write) -> io::Result<()> {
    loop {
        out.write_all(&[b'a'; 1 << 16])?;
    }
}
