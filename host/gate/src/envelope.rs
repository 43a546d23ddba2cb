//! The frame that every result has, good or bad.

use serde_json::{Map, Value, json};

use crate::config::Config;
use crate::failure::{Failure, Kind};
use crate::guests::json::CheckedJson;

/// It rises when a result key changes its meaning.
pub const RESULT_SCHEMA_VERSION: u32 = 1;

/// A successful call's own keys.
pub struct Answer {
    pub body: Map<String, Value>,
    /// A policy's `data`, which stays text for as long as it can.
    pub data: Option<CheckedJson>,
    /// The keys of each row, where `data` is a list of rows.
    pub columns: Vec<String>,
}

impl Answer {
    pub fn from_object(object: Value) -> Self {
        let body = match object {
            Value::Object(body) => body,
            data => Map::from_iter([("data".to_owned(), data)]),
        };
        Self {
            body,
            data: None,
            columns: Vec::new(),
        }
    }
}

pub struct Envelope {
    /// Without a policy's `data`, until [`Self::parsed`].
    pub json: Value,
    data: Option<CheckedJson>,
    pub columns: Vec<String>,
    pub error: Option<Kind>,
    /// `data` is another server's result, to be passed on by itself.
    pub is_relayed: bool,
}

impl Envelope {
    /// The whole result, as compact JSON.
    pub fn text(&self) -> String {
        let json = self.json.to_string();
        match (&self.data, json.strip_suffix('}')) {
            (Some(data), Some(open)) => [open, r#","data":"#, data.as_str(), "}"].concat(),
            _ => json,
        }
    }

    /// With the whole result in `json`.
    pub fn parsed(mut self) -> Self {
        if let Some(data) = self.data.take() {
            self.json["data"] = data.parse();
        }
        self
    }

    /// The error's message, if there is one.
    pub fn message(&self) -> String {
        self.json["error"]["message"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    pub fn seal(
        request_id: &str,
        task_id: Option<&str>,
        result: Result<Answer, Failure>,
        config: &Config,
    ) -> Self {
        let error = result.as_ref().err().map(|failure| failure.kind);
        let answer = result.unwrap_or_else(|failure| error_body(failure, config));
        let mut json = Answer::from_object(json!({
            "ok": error.is_none(),
            "schema_version": RESULT_SCHEMA_VERSION,
            "request_id": request_id,
            "task_id": task_id,
        }))
        .body;
        if config.is_demo {
            json.insert("demo".into(), true.into());
        }
        json.extend(answer.body);
        Self {
            json: json.into(),
            data: answer.data,
            columns: answer.columns,
            error,
            is_relayed: false,
        }
    }
}

fn error_body(mut failure: Failure, config: &Config) -> Answer {
    failure.message = config.keys.remove_from(&failure.message).into_owned();
    Answer::from_object(json!({"error": {
        "type": failure.kind,
        "message": failure.shown_message(),
        "retryable": failure.kind.is_retryable(),
        "account": failure.account,
    }}))
}
