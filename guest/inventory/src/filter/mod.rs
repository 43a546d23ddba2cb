//! Filters: the typed conditions that the host runs, and a request's `where` as one.

mod compile;
mod product;

use std::collections::BTreeSet;

pub use compile::Vocabulary;
pub use product::{runs, split_version};

use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::{Comparison, Refusal, RefusalKind, Result, Stage, Term, Test};
use crate::{classify, derived, software};

pub type Filter = Vec<Term>;

pub fn equals(field: &str, value: &str) -> Filter {
    test(field, Comparison::Equals, value)
}

pub fn not(mut filter: Filter) -> Filter {
    filter.push(Term::Not);
    filter
}

pub fn all_of<const N: usize>(filters: [Filter; N]) -> Filter {
    let count = filters.iter().filter(|filter| !filter.is_empty()).count();
    let mut terms = filters.concat();
    terms.extend((count > 1).then_some(Term::All(count as u32)));
    terms
}

/// There must be at least one filter, and none may be empty.
pub fn any_of(filters: impl IntoIterator<Item = Filter>) -> Filter {
    let filters = Vec::from_iter(filters);
    [filters.concat(), vec![Term::Any(filters.len() as u32)]].concat()
}

pub fn candidates() -> Filter {
    equals("ownership", "candidate")
}

pub fn fields(filter: &[Term]) -> impl Iterator<Item = &str> {
    filter.iter().filter_map(|term| match term {
        Term::Test(test) => Some(test.field.as_str()),
        _ => None,
    })
}

pub fn test(field: &str, comparison: Comparison, value: &str) -> Filter {
    vec![Term::Test(Test {
        field: field.to_owned(),
        comparison,
        value: value.to_owned(),
    })]
}

/// The request's `where`, over fields that the snapshot has. Without one, every row passes.
pub fn of_request(request: &Request, snapshot: &Snapshot) -> Result<Filter> {
    let Some(text) = request.arguments.text("where")? else {
        return Ok(Vec::new());
    };
    let filter = snapshot.vocabulary().compile(&text).map_err(|mistake| {
        Refusal::new(
            RefusalKind::InvalidQuery,
            format!("`where`: {}", mistake.render(&text)),
        )
    })?;
    for field in saved_fields(&filter, snapshot)? {
        snapshot.require(&field)?;
    }
    Ok(filter)
}

/// The fields, other than those that every snapshot can derive, without which a snapshot cannot answer the filter.
pub fn saved_fields(filter: &[Term], snapshot: &Snapshot) -> Result<Vec<String>> {
    let mut needed = Vec::new();
    for term in filter {
        let Term::Test(test) = term else { continue };
        if derived::stage_of(&test.field).is_none_or(|stage| stage == Stage::Owners) {
            needed.push(test.field.clone());
        } else if test.field == classify::CHECK
            && let Some(check) = snapshot.rules.check(&test.value)
        {
            needed.extend(check.needs(snapshot)?.required);
        }
    }
    Ok(needed)
}

/// Warns of a filter that finds nothing for a reason that its author may not see.
pub fn warnings(filter: &[Term], snapshot: &Snapshot) -> Vec<String> {
    let has = |names: [&str; 2]| fields(filter).any(|field| names.contains(&field));
    let by_name = (has(["domain", "host"]) && has(["port", "protocol"])).then(|| {
        let way = if snapshot.record.is_imported { "their addresses with ip=" } else { "target=" };
        format!(
            "This may miss services such as RDP and databases, since many carry no name. To find all \
             those on a domain's machines, use {way} in place of domain= or host=."
        )
    });
    let has_no_asset = |term: &&Term| {
        matches!(term, Term::Test(test) if test.field == "target")
            && snapshot.count(vec![(*term).clone()]) == 0
    };
    let unknown = filter.iter().find(has_no_asset).map(|_| {
        "A `target` in `where` is none that this snapshot's assets came from. Group by target to see \
         those that are."
            .to_owned()
    });
    let of_derived = derived_warnings(fields(filter), snapshot);
    by_name
        .into_iter()
        .chain(unknown)
        .chain(of_derived)
        .chain(product::warnings_of_unknown_versions(filter, snapshot))
        .collect()
}

/// Warns of derived fields that show less than they would with all that they are worked out from.
pub fn derived_warnings<'a>(
    fields: impl Iterator<Item = &'a str>,
    snapshot: &Snapshot,
) -> Vec<String> {
    let derived = fields.filter(|it| derived::stage_of(it).is_some());
    let (of_owners, fields): (BTreeSet<_>, BTreeSet<_>) =
        derived.partition(|it| derived::is_from_logbook(it));
    let mut warnings = Vec::new();
    if !of_owners.is_empty() {
        warnings.extend(snapshot.owners().warning());
    }
    if fields.contains(software::LAST_SEEN) && !snapshot.has("lastupdatetime") {
        warnings.push("This snapshot has no `lastupdatetime`, so `last_seen` is empty.".to_owned());
    }
    let mut lacking = Vec::from(software::TELLING_FIELDS);
    lacking.retain(|field| !snapshot.has(field));
    if !lacking.is_empty() && fields.iter().any(|field| *field != software::LAST_SEEN) {
        warnings.push(format!(
            "This snapshot lacks {}, so some software and findings may not show.",
            lacking.join(", ")
        ));
    }
    warnings
}
