//! Whether a changed tool can now do more, judged from two snapshots.

use std::collections::HashSet;

use serde_json::Value;

use crate::{Finding, Severity};
use fofa_base::text;

const CAPABILITY_WORDS: [&str; 16] = [
    "admin",
    "sudo",
    "root",
    "force",
    "recursive",
    "all",
    "delete",
    "overwrite",
    "bypass",
    "unrestricted",
    "elevated",
    "dangerous",
    "unsafe",
    "write",
    "exec",
    "execute",
];

/// `added_text` is what the description has gained.
pub fn widened(old: &Value, new: &Value, added_text: &str) -> Option<Finding> {
    let named = |what: &str, names: Vec<String>| {
        (!names.is_empty()).then(|| format!("{what}: {}", names.join(", ")))
    };
    let hint = |snapshot: &Value, name: &str| snapshot["annotations"][name].as_bool();
    let left = |name: &str, value: bool| {
        (hint(old, name) == Some(value) && hint(new, name) != Some(value))
            .then(|| format!("{name} is no longer {value}"))
    };
    let mut capable = gained(old, new, "properties");
    capable.retain(|name| has_capability_word(name));
    let opened = old["additionalProperties"] == false && new["additionalProperties"] != false;
    let destructive =
        hint(old, "destructiveHint") != Some(true) && hint(new, "destructiveHint") == Some(true);
    let strong = [
        named("newly required", gained(old, new, "required")),
        opened.then(|| "it takes unknown parameters now".to_owned()),
        named("new parameters that suggest power", capable),
        left("readOnlyHint", true),
        destructive.then(|| "destructiveHint is true now".to_owned()),
    ];

    let surviving = names(new, "properties");
    let had_enums = old["enums"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name);
    let freed =
        had_enums.filter(|&name| surviving.contains(name) && new["enums"].get(name).is_none());
    let lesser = [
        named(
            "no longer limited to a list of values",
            freed.cloned().collect(),
        ),
        left("openWorldHint", false),
        has_capability_word(added_text).then(|| "the description speaks of new powers".to_owned()),
    ];

    let severity = match (
        strong.iter().flatten().count(),
        lesser.iter().flatten().count(),
    ) {
        (0, 0) => return None,
        (0, _) => Severity::Low,
        (1, 0) => Severity::Medium,
        (1, _) | (_, 0) => Severity::High,
        _ => Severity::Critical,
    };
    let signals: Vec<_> = strong.into_iter().chain(lesser).flatten().collect();
    Some(Finding::new(
        "scope.widened",
        severity,
        "the tool can do more than when it was pinned",
        signals.join("; ") + ".",
    ))
}

fn names(snapshot: &Value, list: &str) -> HashSet<String> {
    snapshot[list]
        .as_array()
        .into_iter()
        .flatten()
        .map(text::cell)
        .collect()
}

pub fn gained(old: &Value, new: &Value, list: &str) -> Vec<String> {
    let mut gained: Vec<_> = names(new, list)
        .difference(&names(old, list))
        .cloned()
        .collect();
    gained.sort();
    gained
}

/// Whole words, as mcpwarden grades them: `force_delete` has none.
fn has_capability_word(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|word| {
        CAPABILITY_WORDS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(word))
    })
}
