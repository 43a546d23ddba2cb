//! `fofa_check_query`: what a search would send, and every mistake in it. FOFA is not asked.

use fofa_arguments::Arguments;
use fofa_dsl::Mistake;
use serde::Serialize;
use serde_json::json;

use crate::fields::{self, Field};
use crate::query::check::Finding;
use crate::query::risk::Risk;
use crate::query::{Query, keys, review::Review};
use crate::settings::Settings;
use crate::subscription::Subscription;
use crate::wit::{Limits, Refusal, Shaped};

/// The most mistakes to list, since a longer list would not be read.
const MAX_LISTED: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warning,
}

#[derive(Serialize)]
struct Entry {
    severity: Severity,
    message: String,
    position: Option<usize>,
    caret: String,
}

impl Entry {
    fn placed(severity: Severity, mistake: &Mistake, query: &str) -> Self {
        Self {
            severity,
            message: mistake.to_string(),
            position: Some(mistake.position(query)),
            caret: mistake.caret(query).join("\n"),
        }
    }

    fn unplaced(refusal: Refusal) -> Self {
        Self {
            severity: Severity::Error,
            message: refusal.message,
            position: None,
            caret: String::new(),
        }
    }
}

pub(crate) fn answer(
    arguments: &Arguments,
    settings: &Settings,
    limits: &Limits,
) -> Result<Shaped, Refusal> {
    let (text, full) = (arguments.required_text("query")?, arguments.flag("full")?);
    let review = Review::of(&text, settings, limits);
    let mut entries = query_entries(&review, &text);
    // The verdict is the search tools' own, so the two cannot disagree.
    let query = match Query::read(text, settings, limits) {
        Ok(query) => Some(query),
        Err(refusal) => {
            if entries
                .iter()
                .all(|entry| entry.severity != Severity::Error)
            {
                entries.push(Entry::unplaced(refusal));
            }
            None
        }
    };
    let (fields, refusals) = each_field(&arguments.list("fields")?, settings);
    let query = query.filter(|_| refusals.is_empty());
    entries.extend(refusals.into_iter().map(Entry::unplaced));
    // Where the list is cut, warnings go first.
    entries.sort_by_key(|entry| entry.severity);
    let left_out = entries.len().saturating_sub(MAX_LISTED);
    entries.truncate(MAX_LISTED);
    entries.sort_by_key(|entry| entry.position.unwrap_or(usize::MAX));

    let mut keys = Vec::new();
    for key in review.tree.iter().flat_map(keys::needs) {
        fields::push_new(&mut keys, key);
    }
    let field_plan = |field: &Field| fields::SEARCH.plan(field.name);
    let plans = keys.iter().map(|&(_, plan)| plan);
    let plan = plans.chain(fields.iter().map(field_plan)).flatten().max();
    let need = |name: &str, plan: Option<Subscription>| {
        let (name, plan) = (fofa_dsl::excerpt(name), plan.map(Subscription::name));
        json!({"name": name, "plan": plan})
    };
    let field_need = |field: &Field| need(field.asked, field_plan(field));
    let data = json!({
        "valid": query.is_some(),
        "sent": query.as_ref().map(|query| &query.to_send),
        "mistakes": entries,
        "risk": query.as_ref().map(|query| Risk::judge(&query.tree, full).to_json()),
        "plan": plan.unwrap_or(Subscription::Free).name(),
        "keys": keys.iter().map(|&(name, plan)| need(name, plan)).collect::<Vec<_>>(),
        "fields": fields.iter().map(field_need).collect::<Vec<_>>(),
    });
    let more =
        (left_out > 0).then(|| "There are more mistakes. Fix these and check again.".to_owned());
    Ok(Shaped {
        data: data.to_string(),
        columns: Vec::new(),
        summary: "{}".to_owned(),
        details: "{}".to_owned(),
        warnings: more.into_iter().collect(),
    })
}

fn query_entries(review: &Review, query: &str) -> Vec<Entry> {
    let entry = |finding: &Finding| match finding {
        Finding::Error(mistake) => Entry::placed(Severity::Error, mistake, query),
        Finding::Warning(mistake) => Entry::placed(Severity::Warning, mistake, query),
    };
    review.findings.iter().map(entry).collect()
}

/// The fields that a search would accept, and its refusal of each of the others.
fn each_field<'a>(asked: &[String], settings: &'a Settings) -> (Vec<Field<'a>>, Vec<Refusal>) {
    if let Ok(fields) = fields::SEARCH.select(asked, settings) {
        return (fields, Vec::new());
    }
    let (mut fields, mut refusals) = (Vec::new(), Vec::new());
    for name in asked.chunks(1) {
        match fields::SEARCH.select(name, settings) {
            Ok(found) => found
                .into_iter()
                .for_each(|field| fields::push_new(&mut fields, field)),
            Err(refusal) => fields::push_new(&mut refusals, refusal),
        }
        if refusals.len() > MAX_LISTED {
            break;
        }
    }
    (fields, refusals)
}
