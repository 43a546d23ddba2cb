//! Runs queries through the parser and the key checks, and prints those refused or warned of.
//!
//! `cargo run -p fofa-policy --example check_queries < queries.jsonl`, with a JSON string a line.

use std::error::Error;
use std::io::{self, Write};

use fofa_policy::wit::{Call, Limits, Refusal, Step};
use serde_json::json;

const LIMITS: Limits = Limits {
    default_page_size: 1,
    max_page_size: 1,
    max_query_length: u32::MAX,
    max_result_bytes: None,
};

fn main() -> Result<(), Box<dyn Error>> {
    let mut out = io::stdout().lock();
    let (mut read, mut refused, mut warned) = (0, 0, 0);
    for query in serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter::<String>() {
        let query = query?;
        read += 1;
        match warnings(&query) {
            Ok(warnings) if warnings.is_empty() => {}
            Ok(warnings) => {
                warned += 1;
                writeln!(out, "warned: {}\n  {query:?}", warnings.join(" "))?;
            }
            Err(refusal) => {
                refused += 1;
                writeln!(out, "refused: {}", refusal.message)?;
            }
        }
    }
    Ok(writeln!(
        out,
        "{read} queries: {refused} refused, {warned} passed with a warning"
    )?)
}

/// The warnings that a search for `query` would carry.
fn warnings(query: &str) -> Result<Vec<String>, Refusal> {
    let arguments = json!({"query": query, "confirm": true}).to_string();
    let call = Call {
        tool: "fofa_search".to_owned(),
        arguments,
        settings: "{}".to_owned(),
    };
    Ok(match fofa_policy::prepare(&call, &LIMITS)? {
        Step::Fetch(sent) => {
            fofa_policy::shape(&call, &LIMITS, &sent, r#"{"results":[]}"#)?.warnings
        }
        Step::Answer(shaped) => shaped.warnings,
    })
}
