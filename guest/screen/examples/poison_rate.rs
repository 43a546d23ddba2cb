//! Counts the tools of a saved `tools/list` result that have a finding of medium or above.
//!
//! `cargo run -p fofa-screen --features poison --example poison_rate -- FILE [--alone] [--list]`
//!
//! `--alone` screens each tool as if its server had no other. `--list` prints the findings.

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::time::Instant;
use std::{env, fs};

use fofa_screen::poison::{self, Severity};
use serde_json::Value;

const PLACES: [&str; 7] = [
    "name",
    "title",
    "description",
    "inputSchema",
    "outputSchema",
    "annotations",
    "_meta",
];

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args()
        .nth(1)
        .ok_or("give the path of a tools/list result")?;
    let has_flag = |flag: &str| env::args().any(|argument| argument == flag);
    let listing: Value = serde_json::from_str(&fs::read_to_string(path)?)?;
    let tools = listing["tools"]
        .as_array()
        .ok_or("the file has no `tools` array")?;
    let names: Vec<&str> = tools
        .iter()
        .map(|tool| tool["name"].as_str().unwrap_or_default())
        .collect();
    let own_tools = match has_flag("--alone") {
        true => HashSet::new(),
        false => names.iter().copied().collect(),
    };

    let (mut flagged, mut by_rule, start) = (0, BTreeMap::new(), Instant::now());
    for (index, (tool, name)) in tools.iter().zip(&names).enumerate() {
        let mut texts = Vec::new();
        for place in PLACES {
            collect(place, &tool[place], &mut texts);
        }
        let mut findings = poison::screen(name, &texts, &own_tools);
        findings.retain(|finding| finding.severity >= Severity::Medium);
        flagged += usize::from(!findings.is_empty());
        for finding in findings {
            *by_rule.entry(finding.rule).or_insert(0) += 1;
            if has_flag("--list") {
                println!("{index} {name:?} {} {}", finding.rule, finding.detail);
            }
        }
    }
    println!(
        "{flagged} of {} tools flagged in {:.1?}: {by_rule:?}",
        tools.len(),
        start.elapsed()
    );
    Ok(())
}

fn collect<'a>(place: &'a str, value: &'a Value, texts: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::String(text) => texts.push((place, text)),
        Value::Array(items) => items.iter().for_each(|item| collect(place, item, texts)),
        Value::Object(members) => {
            for (key, member) in members {
                texts.push((place, key));
                collect(place, member, texts);
            }
        }
        _ => {}
    }
}
