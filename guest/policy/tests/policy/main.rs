//! The policy's behaviour, through the four functions that the component exports.
#![cfg(test)]

mod builder;
mod export;
mod others;
mod requests;
mod rows;
mod rules;
mod warnings;

use fofa_policy::wit::{Call, Limits, Refusal, RefusalKind, Request, Search, Step};
use serde_json::{Value, json};

const LIMITS: Limits = Limits {
    default_page_size: 100,
    max_page_size: 3000,
    max_query_length: 4096,
    max_result_bytes: Some(u32::MAX),
};
const QUERY: &str = r#"domain="example.com""#;

fn call(tool: &str, arguments: &Value) -> Call {
    Call {
        tool: tool.to_owned(),
        arguments: arguments.to_string(),
        settings: "{}".to_owned(),
    }
}

fn prepare(tool: &str, arguments: &Value) -> Result<Request, Refusal> {
    match fofa_policy::prepare(&call(tool, arguments), &LIMITS)? {
        Step::Fetch(request) => Ok(request),
        Step::Answer(_) => panic!("answered without FOFA"),
    }
}

fn search(tool: &str, arguments: Value) -> Search {
    let Request::Search(search) = prepare(tool, &arguments).unwrap() else {
        panic!("not a search")
    };
    search
}

#[track_caller]
fn assert_refused(tool: &str, arguments: Value, kind: RefusalKind, words: &str) {
    let refusal = prepare(tool, &arguments).expect_err(&arguments.to_string());
    assert!(
        refusal.kind == kind && refusal.message.contains(words),
        "{arguments}: {refusal:?}"
    );
}

/// The result of a call that FOFA answers with `reply`, put together as the host does.
fn result(tool: &str, arguments: Value, reply: Value) -> Result<Value, Refusal> {
    let sent = prepare(tool, &arguments)?;
    let shaped = fofa_policy::shape(&call(tool, &arguments), &LIMITS, &sent, &reply.to_string())?;
    let parse = |json: &str| serde_json::from_str::<Value>(json).unwrap();
    let mut result = parse(&shaped.details);
    result["data"] = parse(&shaped.data);
    result["summary"] = parse(&shaped.summary);
    result["columns"] = json!(shaped.columns);
    result["warnings"] = json!(shaped.warnings);
    Ok(result)
}
