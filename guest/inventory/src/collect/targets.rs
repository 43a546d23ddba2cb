//! The searches that follow from the recipe alone: its query, its targets, and their certificates.

use fofa_dsl::{Condition, Operator, names};
use serde::{Deserialize, Serialize};

use super::harvest::Row;
use super::{Collect, QUERY_TARGET, addresses, is_exhausted, related};
use crate::batch;
use crate::recipe::{self, Follow};
use crate::snapshot::Evidence;
use crate::target::Target;
use crate::wit::{Action, Page, Search};

/// The leads of this kind are the targets that have an asset.
pub const HIT: &str = "hit";

const CERTIFICATE_FIELDS: [&str; 2] = ["cert.subject.cn", "cert.domain"];

/// The way through the list of targets.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    done: usize,
    /// The targets of the search in hand.
    asked: usize,
}

impl Progress {
    pub(super) fn ask_for_targets(&mut self, collect: &Collect) -> Option<Action> {
        let rest = collect.targets.iter().skip(self.done);
        let (query, count) = recipe::target_query(rest, collect.memory.allowed.room);
        self.asked = count;
        (count > 0).then(|| Action::Search(collect.search(query)))
    }

    pub(super) fn take_targets(&mut self, collect: &mut Collect, page: &Page) {
        for row in Row::all(page) {
            let matching = collect.targets.matching(row.get("host"), row.get("ip"));
            let Some(target) = matching.first().map(ToString::to_string) else {
                continue;
            };
            for target in matching {
                collect.harvest.add_lead(HIT, target, "");
            }
            let route = format!("target {target}");
            confirm(collect, row, Evidence::Target, target, route);
        }
        self.end_page(collect, page, "target");
        collect.memory.targets_searched = self.done;
    }

    pub(super) fn ask_for_certificates(&mut self, collect: &mut Collect) -> Option<Action> {
        let allowed = &collect.memory.allowed;
        if !CERTIFICATE_FIELDS.iter().all(|field| allowed.has(field)) {
            collect.skip(Follow::Certificate, "the policy bars its fields");
            return None;
        }
        if allowed.is_scoped && self.done == 0 {
            collect.skip(Follow::Certificate, "in part, outside the operator's scope");
        }
        // The rows of these names have been fetched, and would be paid for twice.
        let rest = || collect.targets.names().skip(self.done);
        let half = collect.memory.allowed.room / 2;
        let named = batch::leading(rest().map(named_in_certificate), half);
        self.asked = named.len();
        let known = rest()
            .take(self.asked)
            .map(|name| name.condition(Operator::Excludes));
        let search = Search {
            is_optional: true,
            ..collect.search(batch::query(named, known))
        };
        (self.asked > 0).then(|| collect.search_to_follow(Follow::Certificate, search))?
    }

    pub(super) fn take_certificates(&mut self, collect: &mut Collect, page: &Page) {
        for row in Row::all(page) {
            let cells = CERTIFICATE_FIELDS.iter().map(|field| row.get(field));
            let mut named = cells.flat_map(|cell| cell.split(','));
            let ours =
                named.find_map(|name| collect.targets.over_name(name.trim()).first().copied());
            if let Some(target) = ours.map(Target::to_string) {
                let route = format!("certificate {target}");
                collect
                    .harvest
                    .keep(row, Evidence::Certificate, target, route);
            }
        }
        self.end_page(collect, page, "certificate");
    }

    fn end_page(&mut self, collect: &mut Collect, page: &Page, step: &str) {
        if is_exhausted(page) {
            let asked = collect.targets.iter().skip(self.done).take(self.asked);
            collect
                .harvest
                .cover(asked.map(|target| format!("{step} {target}")));
        }
        if !page.has_more {
            self.done += self.asked;
        }
    }
}

fn named_in_certificate(target: &Target) -> Condition {
    let name = target.to_string();
    let key = match names::is_root(&name) {
        true => "cert.domain",
        false => "cert.subject.cn",
    };
    Condition::new(key, Operator::Contains, &name)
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

fn confirm(collect: &mut Collect, row: Row, evidence: Evidence, target: String, route: String) {
    addresses::note(collect, row, &target);
    related::note(collect, row, &target);
    collect.harvest.keep(row, evidence, target, route);
}
