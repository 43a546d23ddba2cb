//! The `memory_` methods.

use std::collections::BTreeMap;

use fofa_plan::{Arguments, Collection, Refusal, Result, Stored};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cleaning::{Cleaned, clean};
use crate::extraction::Subjects;
use crate::ranking::{self, Query};
use crate::{MAX_CATEGORY_CHARS, MAX_LISTED, MAX_NOTE_CHARS, subjects};

pub const NOTES: Collection<Note> = Collection::new("note");
const DEFAULT_CATEGORY: &str = "general";

#[derive(Serialize, Deserialize)]
pub struct Note {
    category: String,
    content: String,
    /// The note's subjects are stored, so that forgetting undoes what storing counted even if the
    /// rules have changed.
    pub subjects: Subjects,
}

impl Note {
    fn searched_text(&self) -> String {
        match self.category.as_str() {
            // Nobody wrote this word, so it finds nothing.
            DEFAULT_CATEGORY => self.content.clone(),
            category => format!("{}\n{category}", self.content),
        }
    }
}

/// An empty document for each note of the category, under the note's id.
fn members(category: &str) -> Collection<()> {
    Collection::within("category", category)
}

fn cleaned(arguments: &Arguments, name: &str, max_chars: usize) -> Result<Cleaned> {
    let cleaned = clean(arguments.text(name));
    if cleaned.text.chars().count() > max_chars {
        return Err(Refusal::argument(format!(
            "`{name}` is over {max_chars} characters once its secrets are marked and its hidden \
             characters spelled out. Shorten it."
        )));
    }
    Ok(cleaned)
}

fn category(arguments: &Arguments) -> Result<Cleaned> {
    let mut category = cleaned(arguments, "category", MAX_CATEGORY_CHARS)?;
    category.text = category.text.to_lowercase();
    Ok(category)
}

pub fn store(arguments: &Arguments) -> Result<Value> {
    let content = cleaned(arguments, "content", MAX_NOTE_CHARS)?;
    let mut category = category(arguments)?;
    if category.text.is_empty() {
        category.text = DEFAULT_CATEGORY.to_owned();
    }
    let note = Note {
        category: category.text,
        subjects: Subjects::of(&content.bare),
        content: content.text,
    };
    let text = note.searched_text();
    let Stored {
        id,
        body: note,
        created_at,
    } = NOTES.add(note, &text)?;
    members(&note.category).put(&id, &(), "")?;
    subjects::recount(&note.subjects, 1)?;
    Ok(json!({
        "id": id,
        "category": note.category,
        "subjects": note.subjects,
        "secrets_redacted": content.secrets + category.secrets,
        "hidden_escaped": content.hidden + category.hidden,
        "created_at": created_at,
    }))
}

pub fn forget(arguments: &Arguments) -> Result<Value> {
    let Stored { id, body: note, .. } = NOTES.require(arguments.text("id"))?;
    NOTES.remove(&id)?;
    members(&note.category).remove(&id)?;
    subjects::recount(&note.subjects, -1)?;
    Ok(json!({"id": id, "forgotten": true}))
}

pub fn recall(arguments: &Arguments) -> Result<Value> {
    let (offset, limit) = (arguments.count("offset"), arguments.count("limit"));
    let (notes, total) = match (arguments.text("id"), category(arguments)?.text.as_str()) {
        ("", "") => (NOTES.find("", offset, limit)?, NOTES.count()?),
        ("", category) => {
            let members = members(category);
            let latest = members.find("", offset, limit)?;
            let notes = latest.iter().map(|member| NOTES.require(&member.id));
            (notes.collect::<Result<_>>()?, members.count()?)
        }
        (id, _) => return Ok(json!({"notes": [NOTES.require(id)?], "total": 1})),
    };
    let notes = notes.iter().map(|note| listed(note, &[]));
    Ok(json!({"notes": Value::from_iter(notes), "total": total}))
}

pub fn search(arguments: &Arguments) -> Result<Value> {
    let query = Query::read(arguments.text("query"))?;
    let limit = arguments.count("limit");
    // One more than is shown tells whether there are more.
    let full = NOTES.find(&query.words.join(" "), 0, limit + 1)?;
    let is_one_term = query.words.len() == 1 && query.terms == query.words;
    let partial = match full.len() > limit as usize || is_one_term {
        true => Vec::new(),
        false => partial_matches(&query, &full)?,
    };
    let found = [(&full, "all"), (&partial, "some")];
    let notes = found
        .iter()
        .flat_map(|&(notes, words)| notes.iter().map(move |note| (note, words)));
    let notes = notes.take(limit as usize).map(|(note, words)| {
        let mut listed = listed(note, &query.terms);
        listed["match"] = words.into();
        listed
    });
    let has_more = full.len() + partial.len() > limit as usize;
    Ok(json!({"notes": Value::from_iter(notes), "has_more": has_more}))
}

/// Finds the best few notes for each term, and ranks them together. The work grows with the query,
/// not the store.
fn partial_matches(query: &Query, full: &[Stored<Note>]) -> Result<Vec<Stored<Note>>> {
    let (mut candidates, mut counts) = (BTreeMap::new(), Vec::new());
    for term in &query.terms {
        let found = NOTES.find(term, 0, MAX_LISTED + 1)?;
        counts.push(found.len());
        candidates.extend(found.into_iter().map(|note| (note.id.clone(), note)));
    }
    for note in full {
        candidates.remove(&note.id);
    }
    let score = |note: Stored<Note>| (query.score(&note.body.searched_text(), &counts), note);
    let mut scored: Vec<_> = candidates.into_values().map(score).collect();
    scored.sort_by(|a, b| {
        b.0.total_cmp(&a.0)
            .then_with(|| b.1.created_at.cmp(&a.1.created_at))
    });
    Ok(scored.into_iter().map(|(_, note)| note).collect())
}

/// A note as a list shows it: if it is long, only the part that has `terms`.
pub fn listed(note: &Stored<Note>, terms: &[String]) -> Value {
    let excerpt = ranking::excerpt(&note.body.content, terms);
    json!({
        "id": note.id,
        "category": note.body.category,
        "content": excerpt.as_ref().unwrap_or(&note.body.content),
        "clipped": excerpt.is_some(),
        "created_at": note.created_at,
    })
}
