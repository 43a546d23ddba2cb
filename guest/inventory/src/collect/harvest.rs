//! What one step takes from a page, for the host to save.

use std::collections::{BTreeMap, BTreeSet};

use crate::snapshot::Evidence;
use crate::wit::planning::Lead;
use crate::wit::{Action, Kept, Label, Move, Page};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    page: &'a Page,
    index: usize,
}

impl<'a> Row<'a> {
    pub fn all(page: &'a Page) -> impl Iterator<Item = Self> {
        (0..page.rows.len()).map(move |index| Self { page, index })
    }

    /// The cell is empty where the page lacks the field.
    pub fn get(self, field: &str) -> &'a str {
        let column = self.page.columns.iter().position(|name| name == field);
        let cell = column.and_then(|column| self.page.rows[self.index].get(column));
        cell.map_or("", String::as_str)
    }
}

#[derive(Default)]
pub struct Harvest {
    /// The rows by their evidence, target and route.
    kept: BTreeMap<(Evidence, String, String), Vec<u32>>,
    leads: BTreeSet<(&'static str, String, String)>,
    covered_routes: Vec<String>,
    covered_addresses: Vec<String>,
}

impl Harvest {
    pub fn keep(&mut self, row: Row, evidence: Evidence, target: String, route: String) {
        let rows = self.kept.entry((evidence, target, route)).or_default();
        rows.push(row.index as u32);
    }

    pub fn add_lead(&mut self, kind: &'static str, value: impl ToString, note: impl ToString) {
        self.leads
            .insert((kind, value.to_string(), note.to_string()));
    }

    pub fn cover(&mut self, routes: impl IntoIterator<Item = String>) {
        self.covered_routes.extend(routes);
    }

    pub fn cover_addresses(&mut self, addresses: impl IntoIterator<Item = String>) {
        self.covered_addresses.extend(addresses);
    }

    /// `exclusions` is their hash. Under other exclusions a search is another route, so that what
    /// only one snapshot left out is neither new nor gone.
    pub fn into_move(self, state: String, action: Action, exclusions: Option<u64>) -> Move {
        let qualified = |route: String| match exclusions {
            Some(hash) => format!("{route} without {hash:x}"),
            None => route,
        };
        let routes = self.covered_routes.into_iter().map(qualified);
        let kept = self
            .kept
            .into_iter()
            .map(|((evidence, target, route), rows)| Kept {
                label: Label {
                    ownership: evidence.ownership(),
                    evidence: evidence.text().to_owned(),
                    is_by_address: evidence.is_by_address(),
                    target,
                    route: qualified(route),
                },
                rows,
            });
        let leads = self.leads.into_iter().map(|(kind, value, note)| Lead {
            kind: kind.to_owned(),
            value,
            note,
        });
        Move {
            state,
            kept: kept.collect(),
            leads: leads.collect(),
            covered: routes.chain(self.covered_addresses).collect(),
            action,
        }
    }
}
