//! How the targets and queries of a call change those that an inventory has. Nothing is dropped
//! unless the caller asks for that, since a scheduled collect would then watch the wrong thing.

use std::collections::BTreeSet;

use fofa_arguments::Arguments;
use fofa_dsl::{Expr, excerpt};
use ipnet::IpNet;

use super::Recipe;
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::target::{self, Entry, List, Target, Targets};
use crate::wit::{Refusal, Result, saved};

/// The value of an argument that asks for nothing, where leaving it out would keep what there is.
pub const NONE: &str = "none";

/// A refusal names this many of the targets that would be dropped.
const MAX_NAMED_TARGETS: usize = 10;

/// More targets than an inventory can have.
const ALL_TARGETS: u32 = 20_000;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// What is given takes the place of what there is, provided that this drops nothing.
    Extend,
    Add,
    Replace,
}

/// What a call gives. Each part that it does not give stays as it is.
pub struct Amendment {
    mode: Mode,
    entries: Option<BTreeSet<Entry>>,
    query: Option<String>,
    candidates: Option<String>,
}

/// The targets of a call. There are none if it gives only the word `none`.
pub fn given_targets(arguments: &Arguments) -> Result<Option<List>> {
    if arguments.list("targets")? == [NONE] {
        return Ok(Some(List::default()));
    }
    let list = List::read(arguments)?;
    if !list.entries.is_empty() {
        return Ok(Some(list));
    }
    // A file of only comments must not pass for "the same again".
    if !arguments.list("targets")?.is_empty() {
        return Err(Refusal::argument("`targets` has no target in it."));
    }
    Ok(None)
}

impl Amendment {
    pub fn read(arguments: &Arguments) -> Result<Self> {
        let mode = match (arguments.flag("add")?, arguments.flag("replace")?) {
            (true, true) => return Err(Refusal::argument("Give `add` or `replace`, not both.")),
            (true, false) => Mode::Add,
            (false, true) => Mode::Replace,
            (false, false) => Mode::Extend,
        };
        Ok(Self {
            mode,
            entries: given_targets(arguments)?.map(|list| list.entries),
            query: arguments.text("query")?,
            candidates: arguments.text("candidates")?,
        })
    }

    pub fn replaces(&self) -> bool {
        self.mode == Mode::Replace
    }

    pub fn apply(&self, last: &Recipe, inventory: &str, request: &Request) -> Result<Recipe> {
        let mut entries = self.entries.clone().unwrap_or_default();
        if self.mode == Mode::Add || self.entries.is_none() {
            entries.extend(last.entries());
        }
        target::check_count(entries.len())?;
        let recipe = Recipe {
            targets: entries.iter().map(Entry::to_string).collect(),
            query: self.amended(last.query.as_deref(), self.query.as_deref()),
            candidates: self.amended(last.candidates.as_deref(), self.candidates.as_deref()),
            ..last.clone()
        };
        if self.mode == Mode::Extend {
            let dropped = last.beyond(&recipe);
            if !dropped.targets.is_empty() || dropped.queries().next().is_some() {
                return Err(refusal(&dropped, inventory, request)?);
            }
        }
        Ok(recipe)
    }

    fn amended(&self, last: Option<&str>, given: Option<&str>) -> Option<String> {
        let is_none = given.is_some_and(|given| given.trim() == NONE);
        match (last, given) {
            (_, Some(_)) if is_none && self.mode != Mode::Add => None,
            (_, Some(_)) if is_none => last.map(String::from),
            (Some(last), Some(given)) if self.mode == Mode::Add => Some(either(last, given)),
            _ => given.or(last).map(String::from),
        }
    }
}

impl Recipe {
    /// The targets, exclusions and queries of this recipe that `other` does not stand for.
    pub(super) fn beyond(&self, other: &Self) -> Self {
        let covering = Targets::new(&with_joined_blocks(other.entries()));
        let entries = self.entries().into_iter();
        let entries = entries.filter(|entry| !covering.covers(entry));
        // Making a guess the query loses none of its assets.
        let is_kept = |query: &str, others: &[&Option<String>]| {
            let mut others = others.iter().copied().flatten();
            others.any(|other| includes(other, query))
        };
        Self {
            targets: entries.map(|entry| entry.to_string()).collect(),
            query: self
                .query
                .clone()
                .filter(|query| !is_kept(query, &[&other.query])),
            candidates: (self.candidates.clone())
                .filter(|query| !is_kept(query, &[&other.candidates, &other.query])),
            ..Self::default()
        }
    }
}

/// Adds the blocks that neighbouring ones make up, so that two halves cover their whole.
fn with_joined_blocks(mut entries: BTreeSet<Entry>) -> BTreeSet<Entry> {
    for is_exclusion in [false, true] {
        let blocks = entries.iter().filter_map(|entry| match entry.target {
            Target::Network(block) if entry.is_exclusion == is_exclusion => Some(block),
            _ => None,
        });
        let joined = IpNet::aggregate(&blocks.collect())
            .into_iter()
            .map(Target::Network);
        entries.extend(joined.map(|target| Entry {
            is_exclusion,
            target,
        }));
    }
    entries
}

/// The query for all that either of two finds.
fn either(last: &str, given: &str) -> String {
    // A mistake is left for the policy to explain, in the caller's own text.
    if fofa_dsl::parse(given).is_err() || includes(given, last) {
        return given.to_owned();
    }
    if includes(last, given) {
        return last.to_owned();
    }
    let terms = alternatives(last).into_iter().chain(alternatives(given));
    Vec::from_iter(terms.map(|term| format!("({term})"))).join(" || ")
}

/// Whether `query` has every alternative of `other`, and so finds all that it does.
fn includes(query: &str, other: &str) -> bool {
    alternatives(query).is_superset(&alternatives(other))
}

/// The parts of `query` that `||` joins, each in its usual spelling.
fn alternatives(query: &str) -> BTreeSet<String> {
    let Ok(tree) = fofa_dsl::parse(query) else {
        return [query.to_owned()].into();
    };
    let mut found = BTreeSet::new();
    let mut pending = vec![tree];
    while let Some(node) = pending.pop() {
        match node {
            Expr::Or(terms) => pending.extend(terms),
            Expr::Group(inner) => pending.push(*inner),
            term => found.extend([term.to_string()]),
        }
    }
    found
}

fn refusal(dropped: &Recipe, inventory: &str, request: &Request) -> Result<Refusal> {
    let shown = shown_texts(inventory, request)?;
    let mut parts = Vec::new();
    if !dropped.targets.is_empty() {
        let named = dropped
            .targets
            .iter()
            .filter(|target| shown.contains(*target));
        let mut named: Vec<_> = named.take(MAX_NAMED_TARGETS).cloned().collect();
        let count = dropped.targets.len();
        if !named.is_empty() && named.len() < count {
            named.push(format!("and {} more", count - named.len()));
        }
        parts.push(match &named[..] {
            [] => format!("{count} of its targets"),
            _ => format!("{count} of its targets ({})", named.join(", ")),
        });
    }
    for (kind, query) in [
        ("query", &dropped.query),
        ("candidate query", &dropped.candidates),
    ] {
        parts.extend(query.iter().map(|query| {
            if shown.contains(query) {
                format!("its {kind} `{}`", excerpt(query))
            } else {
                format!("its {kind}")
            }
        }));
    }
    Ok(Refusal::argument(format!(
        "The inventory `{}` exists, and this collect would drop {}. Give `add` (--add) to collect \
         both the old and the new, or `replace` (--replace) to drop the old. Nothing was changed.",
        excerpt(inventory),
        parts.join(" and ")
    )))
}

/// The targets and queries that the policy in force lets the caller see. A scope may have come
/// after a target was given, so under one, only the targets of visible assets are shown.
fn shown_texts(inventory: &str, request: &Request) -> Result<BTreeSet<String>> {
    let mut snapshots = saved::snapshots(inventory).into_iter();
    let Some(record) = snapshots.find(|record| !record.is_imported) else {
        return Ok(BTreeSet::new());
    };
    let snapshot = Snapshot::open(inventory, record, &request.rules, request.context.now)?;
    let recipe = &snapshot.notes.recipe;
    Ok(
        if snapshot.contents.has_other_scope || !snapshot.has("target") {
            BTreeSet::new()
        } else if snapshot.notes.is_scoped {
            let counts = snapshot.counts_by("target", &[], ALL_TARGETS);
            counts.into_iter().map(|(target, _)| target).collect()
        } else {
            recipe
                .targets
                .iter()
                .chain(recipe.queries())
                .cloned()
                .collect()
        },
    )
}
