//! The searches that follow from the recipe alone: its queries, its targets, and their certificates.

use fofa_dsl::{Condition, Operator, names};
use serde::{Deserialize, Serialize};

use super::harvest::Row;
use super::{CANDIDATES_TARGET, Collect, QUERY_TARGET, addresses, is_exhausted, related};
use crate::batch;
use crate::recipe::{self, Follow};
use crate::snapshot::Evidence;
use crate::target::Target;
use crate::wit::{Action, Need, Page, Search};

/// The leads of this kind are the targets that have an asset.
pub const HIT: &str = "hit";

/// What the host leaves of a cell that a guard masks.
const GUARD_MASK: &str = "[redacted:guard]";

const CERTIFICATE_FIELDS: [&str; 2] = ["cert.subject.cn", "cert.domain"];

/// The way through the list of targets.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// The last target that has been searched for.
    last: Option<String>,
    /// The targets of the search in hand.
    asked: Vec<String>,
}

impl Progress {
    pub(super) fn ask_for_targets(&mut self, collect: &Collect) -> Option<Action> {
        let rest = || collect.targets.after(self.last.as_deref());
        let (query, count) = recipe::target_query(rest(), collect.memory.allowed.room);
        self.asked = rest()
            .take(count)
            .map(|target| target.to_string())
            .collect();
        (count > 0).then(|| Action::Search(collect.search(query)))
    }

    pub(super) fn take_targets(&mut self, collect: &mut Collect, page: &Page) {
        for row in Row::all(page) {
            let is_excluded = collect.excludes(row);
            let matching = collect.targets.matching(row.get("host"), row.get("ip"));
            let Some(target) = matching.first().map(ToString::to_string) else {
                keep_if_masked(collect, row);
                continue;
            };
            for target in matching.iter().filter(|_| !is_excluded) {
                collect.harvest.add_lead(HIT, target, "");
            }
            let route = format!("target {target}");
            confirm(collect, row, Evidence::Target, target, route);
        }
        if !page.has_more {
            collect.memory.targets_searched += self.asked.len();
        }
        self.end_page(collect, page, "target");
    }

    pub(super) fn ask_for_certificates(&mut self, collect: &mut Collect) -> Option<Action> {
        let allowed = &collect.memory.allowed;
        if !CERTIFICATE_FIELDS.iter().all(|field| allowed.has(field)) {
            collect.skip(Follow::Certificate, "the policy bars its fields");
            return None;
        }
        if allowed.is_scoped && self.last.is_none() {
            collect.skip(Follow::Certificate, "in part, outside the operator's scope");
        }
        let names = || {
            let rest = collect.targets.after(self.last.as_deref());
            rest.take_while(|target| target.domain().is_some())
        };
        let half = collect.memory.allowed.room / 2;
        let named = batch::leading(names().map(named_in_certificate), half);
        let asked: Vec<_> = names().take(named.len()).collect();
        self.asked = asked.iter().map(Target::to_string).collect();
        // The rows of these names have been fetched, and would be paid for twice.
        let known = asked.iter().filter_map(Target::negation);
        let search = Search {
            need: Need::UnlessAbovePlan,
            ..collect.search(batch::query(named, known))
        };
        (!asked.is_empty()).then(|| collect.search_to_follow(Follow::Certificate, search))?
    }

    pub(super) fn take_certificates(&mut self, collect: &mut Collect, page: &Page) {
        for row in Row::all(page) {
            let cells = CERTIFICATE_FIELDS.iter().map(|field| row.get(field));
            let mut named = cells.flat_map(|cell| cell.split(','));
            let ours =
                named.find_map(|name| collect.targets.over_name(name.trim()).into_iter().next());
            let is_excluded = collect.targets.excludes_row(row.get("cert.subject.cn"), "");
            if let Some(target) = ours.filter(|_| !is_excluded) {
                let route = format!("certificate {target}");
                collect.keep(row, Evidence::Certificate, target.to_string(), route);
            }
        }
        self.end_page(collect, page, "certificate");
    }

    fn end_page(&mut self, collect: &mut Collect, page: &Page, step: &str) {
        if is_exhausted(page) {
            let asked = self.asked.iter();
            collect
                .harvest
                .cover(asked.map(|target| format!("{step} {target}")));
        }
        if !page.has_more {
            self.last = self.asked.pop();
        }
    }
}

/// Saves a row that FOFA matched, and whose target a guard's mask hides. Passing over it would make
/// the snapshot look complete without it.
fn keep_if_masked(collect: &mut Collect, row: Row) {
    if [row.get("host"), row.get("ip")].contains(&GUARD_MASK) {
        let route = "masked".to_owned();
        collect.keep(row, Evidence::Target, GUARD_MASK.to_owned(), route);
    }
}

fn named_in_certificate(target: Target) -> Condition {
    let name = target.domain().unwrap_or_default();
    let key = if names::is_root(name) {
        "cert.domain"
    } else {
        "cert.subject.cn"
    };
    Condition::new(key, Operator::Contains, name)
}

pub(super) fn take_query(collect: &mut Collect, page: &Page) {
    let route = format!(
        "query {}",
        collect.recipe.query.as_deref().unwrap_or_default()
    );
    for row in Row::all(page) {
        addresses::note_name(collect, row);
        confirm(
            collect,
            row,
            Evidence::Query,
            QUERY_TARGET.to_owned(),
            route.clone(),
        );
    }
    if is_exhausted(page) {
        collect.harvest.cover([route]);
    }
}

/// A guess may be a stranger's site, so nothing is followed from it.
pub(super) fn take_candidates(collect: &mut Collect, page: &Page) {
    let query = collect.recipe.candidates.as_deref().unwrap_or_default();
    let route = format!("candidates {query}");
    for row in Row::all(page) {
        collect.keep(
            row,
            Evidence::CandidateQuery,
            CANDIDATES_TARGET.to_owned(),
            route.clone(),
        );
    }
    if is_exhausted(page) {
        collect.harvest.cover([route]);
    }
}

fn confirm(collect: &mut Collect, row: Row, evidence: Evidence, target: String, route: String) {
    if collect.excludes(row) {
        return addresses::note_excluded(collect, row);
    }
    addresses::note(collect, row, &target);
    related::note(collect, row, &target);
    collect.harvest.keep(row, evidence, target, route);
}
