//! `fofa-mcp policy check`: calls each of a policy's tools on the demo data, with sound arguments
//! and with careless ones.

use anyhow::Result;
use fofa_base::tool::HOST_ARGUMENTS;
use fofa_base::{Cause, ErrorKind, ToolDefinition, text};
use fofa_gate::Envelope;
use fofa_gate::config::Config;
use fofa_screen::poison::Severity;
use serde_json::{Map, Value, json};

use super::exit::Exit;
use super::launch::Local;
use super::output;

/// A verdict is a line or two.
const MAX_VERDICT_CHARS: usize = 400;

type Arguments = Map<String, Value>;

enum Verdict {
    Works,
    /// The policy is within its rights, as with a sample outside its scope.
    Refused(String),
    Problem(String),
}

pub async fn run(mut config: Config) -> Result<Exit> {
    config.settings.fofa.request_gap = None;
    let local = match Local::start_job(config, Some(fofa_quota::UNLIMITED)).await {
        Ok(local) => local,
        Err(error) => {
            print("problem", "loading", &format!("{error:#}"))?;
            return Ok(Exit::Failed);
        }
    };
    let policy = local.policy().await;
    let mut problems = 0;
    for (place, finding) in policy.description.findings() {
        let is_grave = finding.severity >= Severity::High;
        let detail = format!("{}: {}", finding.rule, finding.detail);
        print(if is_grave { "problem" } else { "warning" }, place, &detail)?;
        problems += usize::from(is_grave);
    }
    for tool in &policy.description.tools {
        let verdict = check_tool(&local, tool).await;
        match &verdict {
            Verdict::Works => print("ok", &tool.name, "")?,
            Verdict::Refused(why) => print("refused", &tool.name, why)?,
            Verdict::Problem(what) => print("problem", &tool.name, what)?,
        }
        problems += usize::from(matches!(verdict, Verdict::Problem(_)));
    }
    let tools = policy.description.tools.len();
    conclude(&format!("{tools} tool(s), {problems} problem(s)"), problems)
}

/// Prints the last line of a check, which fails on any problem.
pub fn conclude(totals: &str, problems: usize) -> Result<Exit> {
    output::line(totals).or_else(output::ignore_closed_pipe)?;
    Ok(if problems == 0 {
        Exit::Success
    } else {
        Exit::Failed
    })
}

pub fn print(label: &str, subject: &str, detail: &str) -> Result<()> {
    let line = format!(
        "{label:8} {subject}  {}",
        text::one_line(detail, MAX_VERDICT_CHARS)
    );
    // The exit code is the verdict, so it must not change when a reader such as `head` leaves.
    Ok(output::line(line.trim_end()).or_else(output::ignore_closed_pipe)?)
}

async fn check_tool(local: &Local, tool: &ToolDefinition) -> Verdict {
    let schema = &tool.listing["inputSchema"];
    let verdict = judge(&local.call(&tool.name, sound_arguments(schema)).await);
    if matches!(verdict, Verdict::Problem(_)) {
        return verdict;
    }
    let mistyped = properties(schema).map(|(name, _)| (name.clone(), json!({"odd": [null]})));
    for (what, arguments) in [("no", Map::new()), ("mistyped", mistyped.collect())] {
        let envelope = local.call(&tool.name, arguments).await;
        if envelope.error() == Some(ErrorKind::PolicyFault) {
            return Verdict::Problem(format!("with {what} arguments: {}", envelope.message()));
        }
    }
    verdict
}

fn judge(envelope: &Envelope) -> Verdict {
    let message = envelope.message();
    let Some(failure) = &envelope.failure else {
        return judge_columns(envelope);
    };
    let is_policys_refusal = match failure.kind {
        ErrorKind::PolicyDenied => failure.cause != Some(Cause::RequestPastLimits),
        // With an account, the refusal is FOFA's.
        ErrorKind::InvalidQuery | ErrorKind::InvalidField => failure.account.is_none(),
        _ => false,
    };
    match is_policys_refusal {
        true => Verdict::Refused(message),
        false => Verdict::Problem(message),
    }
}

/// Tables and exports find cells by `columns`.
fn judge_columns(envelope: &Envelope) -> Verdict {
    let rows = envelope.json["data"].as_array().into_iter().flatten();
    let mut keys = rows.filter_map(Value::as_object).flat_map(Map::keys);
    match keys.find(|key| !envelope.columns.contains(key)) {
        Some(key) => Verdict::Problem(format!("a row has `{key}`, which `columns` leaves out")),
        None => Verdict::Works,
    }
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let all = schema["properties"].as_object().into_iter().flatten();
    all.filter(|(name, _)| !HOST_ARGUMENTS.contains(&name.as_str()))
}

/// Every required argument, every one with an example, and a domain where one can be given.
fn sound_arguments(schema: &Value) -> Arguments {
    let required = schema["required"].as_array().into_iter().flatten();
    let required: Vec<_> = required.map(text::cell).collect();
    properties(schema)
        .filter(|(name, property)| {
            required.contains(name) || *name == "domain" || !property["examples"][0].is_null()
        })
        .map(|(name, property)| (name.clone(), sample(name, property)))
        .collect()
}

fn sample(name: &str, property: &Value) -> Value {
    let given = [
        &property["examples"][0],
        &property["default"],
        &property["enum"][0],
    ];
    if let Some(value) = given
        .into_iter()
        .find(|value| !value.is_null() && *value != "")
    {
        return value.clone();
    }
    match (property["type"].as_str().unwrap_or_default(), name) {
        ("integer" | "number", _) => property.get("minimum").cloned().unwrap_or(json!(1)),
        ("boolean", _) => json!(false),
        ("array", _) => json!([sample(name, &property["items"])]),
        ("object", _) => json!({}),
        (_, "query") => json!(r#"domain="example.com""#),
        (_, "host") => json!("www.example.com"),
        (_, "ip") => json!("192.0.2.10"),
        (_, "field" | "fields") => json!("port"),
        _ => json!("example.com"),
    }
}
