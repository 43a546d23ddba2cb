//! The `subject_` methods. Each kind is a collection: the id is the subject, the body its number of
//! notes.

use fofa_plan::{Arguments, Collection, Result, Stored};
use serde_json::{Map, Value, json};

use crate::cleaning::clean;
use crate::extraction::Subjects;
use crate::notes::{self, NOTES, Note};
use crate::ranking::Query;

fn counts(kind: &str) -> Collection<u64> {
    Collection::within("subject", kind)
}

/// Counts a note in, or out. A subject goes with its last note.
pub fn recount(subjects: &Subjects, change: i64) -> Result<()> {
    // Backwards, so that a list, which has the newest first, has them in the note's order.
    for (kind, subject) in subjects.iter().rev() {
        let counts = counts(kind);
        let before = counts.get(subject)?.map_or(0, |count| count.body);
        match before.saturating_add_signed(change) {
            0 => drop(counts.remove(subject)?),
            notes => counts.put(subject, &notes, subject)?,
        }
    }
    Ok(())
}

pub fn extract(arguments: &Arguments) -> Result<Value> {
    Ok(json!(Subjects::of(&clean(arguments.text("text")).bare)))
}

pub fn list(arguments: &Arguments) -> Result<Value> {
    let (mut result, mut totals) = (json!({}), Map::new());
    for kind in Subjects::KINDS {
        let counts = counts(kind);
        result[kind] =
            listed(&counts.find("", arguments.count("offset"), arguments.count("limit"))?);
        totals.insert(kind.to_owned(), counts.count()?.into());
    }
    result["totals"] = totals.into();
    Ok(result)
}

pub fn search(arguments: &Arguments) -> Result<Value> {
    let query = Query::read(arguments.text("query"))?;
    let (words, limit) = (query.words.join(" "), arguments.count("limit"));
    let named = Subjects::of(arguments.text("query"));
    let (mut result, mut matched) = (json!({}), Vec::new());
    for kind in Subjects::KINDS {
        let counts = counts(kind);
        // What the query names comes first, however many newer subjects contain it.
        let mut found = Vec::new();
        for (_, subject) in named.iter().filter(|&(of, _)| of == kind) {
            found.extend(counts.get(subject)?);
        }
        let mut others = counts.find(&words, 0, limit)?;
        others.retain(|other| found.iter().all(|exact| exact.id != other.id));
        found.extend(others);
        found.truncate(limit as usize);
        result[kind] = listed(&found);
        matched.extend(found.into_iter().map(|subject| subject.id));
    }
    // A note on a host need not have the scheme, port or path with which the query gives it.
    let searches = std::iter::once(&*words).chain(named.hosts().filter(|&host| host != words));
    let about = notes_about(&matched, searches, limit as usize)?;
    result["notes"] = about
        .iter()
        .map(|note| notes::listed(note, &query.terms))
        .collect();
    Ok(result)
}

/// Finds up to `limit` notes on any of `subjects`, by each of `searches` in turn.
fn notes_about<'a>(
    subjects: &[String],
    searches: impl Iterator<Item = &'a str>,
    limit: usize,
) -> Result<Vec<Stored<Note>>> {
    let mut about: Vec<Stored<Note>> = Vec::new();
    for words in searches {
        for note in NOTES.find(words, 0, Collection::<Note>::MAX_FOUND)? {
            let is_wanted = |(_, subject)| subjects.iter().any(|wanted| wanted == subject);
            if note.body.subjects.iter().any(is_wanted)
                && about.iter().all(|kept| kept.id != note.id)
            {
                about.push(note);
            }
            if about.len() >= limit {
                return Ok(about);
            }
        }
    }
    Ok(about)
}

fn listed(subjects: &[Stored<u64>]) -> Value {
    let entry = |subject: &Stored<u64>| json!({"subject": subject.id, "notes": subject.body});
    subjects.iter().map(entry).collect()
}
