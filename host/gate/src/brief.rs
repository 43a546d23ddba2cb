//! `FOFA_RESULT_STYLE=brief`: a result's text with only what a model needs in order to go on.

use fofa_base::json::members;
use serde_json::{Map, Value, json};

/// A model has no use for these.
const BOOKKEEPING: [&str; 3] = ["schema_version", "request_id", "task_id"];

/// In an answer from FOFA, these repeat the call or one another.
const REPEATED: [&str; 5] = [
    "format",
    "fields",
    "executed_query",
    "account",
    "collection",
];
const REPEATED_IN_SUMMARY: [&str; 6] = ["page", "page_size", "count", "query", "fields", "top_n"];

/// `was_given_query` says that the caller wrote the query, and so need not be told it.
pub(crate) fn text(whole: Value, columns: &[String], was_given_query: bool) -> String {
    let mut result = members(whole);
    result.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    // Only in `fofa_health` is the budget what was asked for. Elsewhere a refusal explains itself.
    if let Some(cost) = result.get("cost") {
        let is_free = cost["consumed_fpoint"] == 0;
        result.retain(|key, _| key != "budget" && !(key == "cost" && is_free));
    }
    if let Some(pagination) = result.shift_remove("pagination") {
        shorten_answer(&mut result, &pagination, was_given_query);
    }
    if let Some(rows) = result.get("data").and_then(|data| as_arrays(data, columns)) {
        result.shift_remove("data");
        if !rows.is_empty() {
            result.insert("columns".into(), columns.into());
        }
        result.insert("data".into(), rows.into());
    }
    Value::Object(result).to_string()
}

fn shorten_answer(result: &mut Map<String, Value>, pagination: &Value, was_given_query: bool) {
    let token = pagination["next_token"]
        .as_str()
        .filter(|token| !token.is_empty());
    result.retain(|key, value| match key.as_str() {
        "query" => token.is_some() && !was_given_query,
        "risk" => value["warnings"] != json!([]),
        key => !REPEATED.contains(&key),
    });
    if let Some(Value::Object(summary)) = result.get_mut("summary") {
        summary.retain(|key, _| !REPEATED_IN_SUMMARY.contains(&key.as_str()));
    }
    if token.is_some() {
        let next = json!({"page": pagination["page"], "next_token": token});
        result.insert("pagination".into(), next);
    }
}

/// Returns `None` where a row holds a value that `columns` does not name, which an array would lose.
fn as_arrays(data: &Value, columns: &[String]) -> Option<Vec<Value>> {
    let as_array = |row: &Value| match row {
        Value::Object(cells) if cells.keys().all(|key| columns.contains(key)) => {
            Some(columns.iter().map(|name| row[name].clone()).collect())
        }
        Value::Array(_) => Some(row.clone()),
        _ => None,
    };
    let rows = data.as_array().filter(|_| !columns.is_empty())?;
    rows.iter().map(as_array).collect()
}
