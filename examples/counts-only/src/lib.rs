//! A policy that lets only aggregate counts out. It never asks FOFA for a row.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use bindings::fofa::plugin::fofa::{Rejection, Request, Stats};
use bindings::fofa::plugin::types::{Call, Manifest, Refusal, RefusalKind, Tool};
use bindings::{Guest, Limits, Shaped, Step};

#[allow(clippy::too_many_arguments, reason = "generated code")]
mod bindings {
    use super::CountsOnly;

    wit_bindgen::generate!({ path: "../../wit", world: "policy" });
    export!(CountsOnly);
}

/// The fields that may be counted. FOFA also counts by `domain`, `title` and others, whose values
/// would name assets.
const GROUPINGS: [&str; 4] = ["country", "port", "protocol", "os"];

/// The fewest groups that FOFA can be asked for.
const MIN_STATS_SIZE: u32 = 5;

/// The operator's `[policy.settings]`. A misspelt key is an error, not a rule silently lost.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    max_groups: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_groups: 10 }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    query: String,
    by: String,
}

/// The part of FOFA's reply that may leave. What is not named here is never read.
#[derive(Deserialize)]
struct Reply {
    aggs: Option<HashMap<String, Option<Vec<Group>>>>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    count: u64,
}

struct CountsOnly;

impl Guest for CountsOnly {
    fn describe(settings: String, _: Limits) -> Result<Manifest, Refusal> {
        let Settings { max_groups } = read_settings(&settings)?;
        let schema = json!({
            "type": "object",
            "properties": {
                "query": {
                    "type": "string",
                    "description": "A query in FOFA's syntax.",
                    "examples": [r#"domain="example.com""#],
                },
                "by": {"type": "string", "description": "What to group by.", "enum": GROUPINGS},
            },
            "required": ["query", "by"],
        });
        Ok(Manifest {
            name: env!("CARGO_PKG_NAME").into(),
            version: env!("CARGO_PKG_VERSION").into(),
            category: "search".into(),
            description: env!("CARGO_PKG_DESCRIPTION").into(),
            instructions: "This server counts internet-facing assets. It cannot list them.".into(),
            tools: vec![Tool {
                name: "count_assets".into(),
                description: format!(
                    "Count the assets that match a query, in all and in the {max_groups} largest \
                     groups."
                ),
                input_schema: schema.to_string(),
                read_only: true,
                resumes: false,
            }],
            references: vec![],
        })
    }

    fn prepare(call: Call, _: Limits) -> Result<Step, Refusal> {
        let Settings { max_groups } = read_settings(&call.settings)?;
        // The schema only advises the caller: it is here that the rules hold.
        let Arguments { query, by } = read_arguments(&call.arguments)?;
        if !GROUPINGS.contains(&by.as_str()) {
            return Err(Refusal {
                kind: RefusalKind::Denied,
                message: format!("`by` must be one of: {}.", GROUPINGS.join(", ")),
            });
        }
        Ok(Step::Fetch(Request::Stats(Stats {
            query,
            fields: vec![by],
            size: MIN_STATS_SIZE.max(max_groups.into()),
        })))
    }

    fn shape(call: Call, _: Limits, _: Request, reply: String) -> Result<Shaped, Refusal> {
        // This is a fresh instance, which remembers nothing of `prepare`.
        let Settings { max_groups } = read_settings(&call.settings)?;
        let Arguments { by, .. } = read_arguments(&call.arguments)?;
        // The parser's own error might quote the reply, so it is not passed on.
        let Reply { aggs } = serde_json::from_str(&reply).map_err(|_| Refusal {
            kind: RefusalKind::ResponseSchema,
            message: "FOFA's reply does not hold counts. Try again later.".into(),
        })?;
        let key = if by == "country" { "countries" } else { &by };
        let groups = aggs.and_then(|mut aggs| aggs.remove(key)?);
        let rows: Value = groups
            .into_iter()
            .flatten()
            .take(max_groups.into())
            .map(|group| json!({"value": group.name, "count": group.count}))
            .collect();
        Ok(Shaped {
            data: rows.to_string(),
            columns: vec!["value".into(), "count".into()],
            // The host adds `total`.
            summary: json!({"by": by}).to_string(),
            details: "{}".into(),
            warnings: vec![],
        })
    }

    fn advise(_: Call, _: Request, _: Rejection) -> Option<String> {
        None
    }
}

fn read_settings(json: &str) -> Result<Settings, Refusal> {
    serde_json::from_str(json).map_err(|error| Refusal {
        kind: RefusalKind::Configuration,
        message: format!("The only setting is `max_groups`, up to 255: {error}."),
    })
}

fn read_arguments(json: &str) -> Result<Arguments, Refusal> {
    serde_json::from_str(json).map_err(|error| Refusal {
        kind: RefusalKind::InvalidArgument,
        message: format!("Give `query` and `by`, both as text: {error}."),
    })
}
