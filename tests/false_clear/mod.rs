//! Answers that are wrong or empty, and would look right without a word from the server.

mod keywords;
mod notes;
mod queries;
mod results;

use crate::support::*;

/// The warnings of a result, a line each and with no JSON escapes.
fn warnings(result: &Value) -> Text {
    let warnings = result["warnings"].as_array().into_iter().flatten();
    let lines: Vec<_> = warnings.filter_map(Value::as_str).collect();
    Text(lines.join("\n"))
}

/// The warnings of a confirmed search for `query`.
#[track_caller]
fn warnings_for(server: &mut Server, query: &str) -> Text {
    let arguments = json!({"query": query, "size": 1, "confirm": true});
    warnings(&server.search(arguments).ok())
}

#[track_caller]
fn assert_no_warnings(server: &mut Server, queries: &[&str]) {
    for query in queries {
        assert_eq!(warnings_for(server, query).0, "", "{query}");
    }
}

fn home(fofa: &Fofa) -> Home {
    Home::new(fofa).env("FOFA_MAX_REQUESTS_PER_SESSION", 1000)
}
