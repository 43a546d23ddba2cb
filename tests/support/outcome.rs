//! A tool's result, and the assertions that tests make of results and messages.

use serde_json::Value;

const RETRYABLE: [&str; 3] = ["rate_limit", "network_error", "remote_api_error"];

/// The envelope that a tool answered with.
pub struct Outcome(pub Value);

impl Outcome {
    /// Checks what holds for every result.
    #[track_caller]
    pub fn of(response: &Value) -> Self {
        let result = &response["result"];
        let envelope = &result["structuredContent"];
        let blocks = result["content"].as_array().map(Vec::len);
        assert_eq!(blocks, Some(1), "not one content block: {response}");
        assert_eq!(result["content"][0]["type"], "text");
        assert_eq!(result["content"][0]["text"], envelope.to_string());
        assert_eq!(envelope["ok"], result["isError"] != true, "{response}");
        assert_eq!(envelope["schema_version"], 1, "{response}");
        Self(envelope.clone())
    }

    pub fn is_ok(&self) -> bool {
        self.0["ok"] == true
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.is_ok(), "the call failed: {}", self.0);
        self.0
    }

    /// Asserts the error's type, and returns its message.
    #[track_caller]
    pub fn fails(&self, kind: &str) -> Text {
        let Self(envelope) = self;
        let error = &envelope["error"];
        assert_eq!(error["type"], kind, "{envelope}");
        assert_eq!(error["retryable"], RETRYABLE.contains(&kind), "{envelope}");
        assert_eq!(envelope.get("data"), None, "{envelope}");
        Text(error["message"].as_str().unwrap().to_owned())
    }
}

/// A message or an output stream, judged by the facts in it and not by its wording.
#[derive(Debug)]
pub struct Text(pub String);

impl Text {
    /// A JSON value, such as a list of warnings, as text.
    pub fn of(value: &Value) -> Self {
        Self(value.to_string())
    }

    #[track_caller]
    pub fn mentions(&self, fact: &str) -> &Self {
        assert!(self.has(fact), "{fact:?} is missing from:\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn omits(&self, fact: &str) -> &Self {
        assert!(!self.has(fact), "{fact:?} shows in:\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_else(|_| panic!("not JSON:\n{}", self.0))
    }

    fn has(&self, fact: &str) -> bool {
        self.0.to_lowercase().contains(&fact.to_lowercase())
    }
}

/// As `assert_eq!`, but objects in `actual` may have further keys.
#[track_caller]
pub fn assert_includes(actual: &Value, expected: Value) {
    assert_eq!(narrowed(actual, &expected), expected, "in {actual}");
}

fn narrowed(actual: &Value, like: &Value) -> Value {
    match (actual, like) {
        (Value::Object(actual), Value::Object(like)) => like
            .iter()
            .filter_map(|(key, like)| Some((key.clone(), narrowed(actual.get(key)?, like))))
            .collect(),
        _ => actual.clone(),
    }
}
