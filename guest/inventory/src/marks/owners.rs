//! The columns `owner` and `on_record`, which standing rules and a CMDB's list fill in for every
//! snapshot. The newest rule that an asset meets gives its owner. Where it meets none, the list does.

use std::cell::Cell;
use std::collections::BTreeSet;

use fofa_dsl::{Condition, Operator};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::records::Records;
use crate::derived;
use crate::filter::{self, Filter};
use crate::listing::Listing;
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::saved::{self, Derivation, Merging};
use crate::wit::{Answer, DerivedRow, Refusal, Result, SavedRow, Stage, Window, marks, stored};

pub const OWNER: &str = "owner";

/// `true` if the list has the asset's name or one of its addresses, and else `false`.
pub const ON_RECORD: &str = "on_record";

pub const OUTPUTS: [&str; 2] = [OWNER, ON_RECORD];

const INPUTS: [&str; 3] = ["name", "port", "ip"];

/// A report is split into at most this many files.
const MAX_SPLIT_OWNERS: u32 = 1000;

/// A warning names this many of the rules that do not apply.
const MAX_NAMED_RULES: usize = 10;

/// The rules and the list that are in force, as they apply to one snapshot.
pub struct Owners {
    rules: Vec<(Filter, String)>,
    records: Option<String>,
    /// The ids of the rules that name a field which the snapshot lacks, or a check that is no more.
    unusable: Vec<u32>,
    /// So many of the first rules were made by people.
    by_people: usize,
    is_derived: Cell<bool>,
}

#[derive(Serialize, Deserialize)]
struct Basis {
    /// For each probe, the owner of what passes it.
    owners: Vec<String>,
    by_people: usize,
    records: Option<String>,
}

impl Owners {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut owners = Self {
            rules: Vec::new(),
            records: marks::get_records(&snapshot.inventory),
            unusable: Vec::new(),
            by_people: 0,
            is_derived: Cell::new(false),
        };
        let is_known = |field: &str| {
            !derived::is_from_logbook(field)
                && (snapshot.has(field) || derived::stage_of(field).is_some())
        };
        for rule in marks::owner_rules(&snapshot.inventory) {
            match snapshot.vocabulary().compile(&rule.condition) {
                Ok(filter) if filter::fields(&filter).all(is_known) => {
                    owners.by_people += usize::from(!rule.is_by_agent);
                    owners.rules.push((filter, rule.owner));
                }
                _ => owners.unusable.push(rule.id),
            }
        }
        owners
    }

    pub fn has_records(&self) -> bool {
        self.records.is_some()
    }

    pub fn are_known(&self) -> bool {
        self.has_records() || !self.rules.is_empty()
    }

    pub fn warning(&self) -> Option<String> {
        let ids = self.unusable.iter().take(MAX_NAMED_RULES);
        let ids = Vec::from_iter(ids.map(u32::to_string)).join(", ");
        (!ids.is_empty()).then(|| {
            format!(
                "{} rule(s) about owners were not applied, since they name a field or a check that \
                 this snapshot lacks: mark(s) {ids}.",
                self.unusable.len()
            )
        })
    }

    /// Gives nothing the second time. It adds the stages that the rules read.
    pub fn derivation(&self, snapshot: &Snapshot) -> Option<Derivation> {
        if self.is_derived.replace(true) {
            return None;
        }
        let (probes, owners): (Vec<_>, Vec<_>) = self.rules.iter().cloned().unzip();
        let read = probes.iter().flat_map(|probe| filter::fields(probe));
        for stage in read.filter_map(derived::stage_of) {
            derived::add(snapshot, stage);
        }
        let basis = Basis {
            owners,
            by_people: self.by_people,
            records: self.records.clone(),
        };
        Some(Derivation {
            stage: Stage::Owners,
            rules: json!(basis).to_string(),
            inputs: INPUTS.map(String::from).into(),
            probes,
            outputs: derived::outputs(OUTPUTS, [Merging::Cells, Merging::Cells]),
        })
    }
}

/// The derived cells of rows that hold whole assets. All rows of an asset get the same.
pub fn derive(basis: &str, rows: &[SavedRow]) -> Result<Vec<DerivedRow>> {
    let basis: Basis = stored(basis)?;
    let records: Option<Records> = basis.records.as_deref().map(stored).transpose()?;
    let mut derived = Vec::new();
    for asset in rows.chunk_by(|a, b| derived::inputs::<2>(a) == derived::inputs::<2>(b)) {
        let [name] = derived::inputs(&asset[0]);
        let addresses = Vec::from_iter(asset.iter().map(|row| derived::inputs::<3>(row)[2]));
        let covering = records.as_ref().map(|it| it.covering(name, &addresses));
        let first_rule = asset
            .iter()
            .flat_map(|row| &row.passed)
            .min()
            .map(|&place| place as usize);
        let by_rule = first_rule.and_then(|place| basis.owners.get(place));
        // An agent must not move a finding out of the report of the owner that a person has named.
        let is_by_person = first_rule.is_some_and(|place| place < basis.by_people);
        let by_list = covering
            .iter()
            .flatten()
            .copied()
            .find(|owner| !owner.is_empty());
        let row = DerivedRow {
            cells: vec![
                by_rule
                    .map(String::as_str)
                    .filter(|_| is_by_person || by_list.is_none())
                    .or(by_list)
                    .unwrap_or_default()
                    .to_owned(),
                covering.map_or_else(String::new, |owners| (!owners.is_empty()).to_string()),
            ],
            findings: Vec::new(),
        };
        derived.extend(std::iter::repeat_n(row, asset.len()));
    }
    Ok(derived)
}

/// For `report --split-by owner`: each owner of the assets that match, and a `where` for that owner's.
pub fn answer(request: &Request) -> Result<Answer> {
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    if !snapshot.owners().are_known() {
        return Err(Refusal::argument(
            "No asset has an owner. Give some with `mark NAME WHERE --owner TEXT`, or `mark NAME --from FILE`.",
        ));
    }
    let within = filter::of_request(request, &snapshot)?;
    let selection = snapshot.select(within, vec![OWNER.to_owned()]);
    let grouping = saved::groups(&selection, Window::first(MAX_SPLIT_OWNERS));
    let grouping = grouping.filter(|it| it.group_count <= MAX_SPLIT_OWNERS.into());
    let grouping = grouping.ok_or_else(|| {
        Refusal::argument(format!(
            "There are more than {MAX_SPLIT_OWNERS} owners. Narrow them with `where`."
        ))
    })?;
    if grouping.groups.is_empty() {
        return Err(Refusal::argument(
            "No asset matches, so there is no report to write.",
        ));
    }
    let narrowed = request.arguments.text("where")?;
    // A filter ignores the case of letters, so owners that differ only in that share a file.
    let mut seen = BTreeSet::new();
    let mut owners = Vec::from_iter(grouping.groups.iter().map(|group| group.values.concat()));
    owners.sort();
    owners.retain(|owner| seen.insert(owner.to_ascii_lowercase()));
    let rows = owners.into_iter().map(|owner| {
        let own = Condition::new(OWNER, Operator::Equals, &owner);
        let condition = match &narrowed {
            Some(text) => format!("({text}) && {own}"),
            None => own.to_string(),
        };
        let groups = grouping.groups.iter();
        let groups = groups.filter(|group| group.values.concat().eq_ignore_ascii_case(&owner));
        let assets: u64 = groups.map(|group| group.assets).sum();
        vec![json!(owner), json!(assets), json!(condition)]
    });
    let mut warnings = snapshot.warnings();
    warnings.extend(snapshot.owners().warning());
    let listing = Listing {
        columns: [OWNER, "assets", "where"].map(String::from).into(),
        rows: rows.collect(),
        summary: snapshot.summary(),
        warnings,
    };
    Ok(listing.into_answer())
}
