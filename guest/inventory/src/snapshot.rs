//! One saved snapshot, and what every answer must say about its gaps.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use fofa_dsl::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::filter::{self, Vocabulary};
use crate::marks::owners::{ON_RECORD, Owners};
use crate::recipe::{self, Follow, Recipe};
use crate::request::Request;
use crate::rules::Rules;
use crate::wit::{Ownership, Refusal, RefusalKind, Result, Selection, Stage, Term, Window};
use crate::wit::{planning, saved, stored};
use crate::{date, derived};

/// A refusal names this many of the inventories that there are.
const MAX_NAMED_INVENTORIES: usize = 10;

/// Every answer warns of a snapshot that is this old. `--max-age` has the same default.
const OLD_AFTER_DAYS: u64 = 30;

/// Why an asset is in an inventory. The text holds nothing from a row, so it stays true and
/// harmless whatever the policy later bars.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Evidence {
    Target,
    Query,
    Address,
    Certificate,
    SharedAddress,
    StaleAddress,
    FormerAddress,
    Icp,
    Icon,
    CandidateQuery,
}

impl Evidence {
    pub const ALL: [Self; 10] = [
        Self::Target,
        Self::Query,
        Self::Address,
        Self::Certificate,
        Self::SharedAddress,
        Self::StaleAddress,
        Self::FormerAddress,
        Self::Icp,
        Self::Icon,
        Self::CandidateQuery,
    ];

    pub fn chinese_text(self) -> &'static str {
        match self {
            Self::Target => "与目标匹配",
            Self::Query => "与查询语句匹配",
            Self::Address => "所在地址上只有我方域名",
            Self::Certificate => "其证书包含目标域名",
            Self::SharedAddress => "所在地址也被其他组织的域名使用",
            Self::StaleAddress => "我方域名已超过 90 天未在该地址出现",
            Self::FormerAddress => "我方域名已不再指向该地址",
            Self::Icp => "与我方站点的 ICP 备案号相同",
            Self::Icon => "与我方站点的图标相同",
            Self::CandidateQuery => "与候选查询语句匹配",
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::Target => "matches the target",
            Self::Query => "matches the query",
            Self::Address => "on an address with only our names",
            Self::Certificate => "its certificate names the target",
            Self::SharedAddress => "on an address that others' names use too",
            Self::StaleAddress => "on an address where our names were last seen over 90 days ago",
            Self::FormerAddress => "on an address that our names have left",
            Self::Icp => "shares an ICP number with our sites",
            Self::Icon => "shares an icon with our sites",
            Self::CandidateQuery => "matches the candidate query",
        }
    }

    pub fn ownership(self) -> Ownership {
        match self {
            Self::Target | Self::Query => Ownership::Confirmed,
            Self::Address | Self::Certificate => Ownership::Linked,
            _ => Ownership::Candidate,
        }
    }

    pub fn is_by_address(self) -> bool {
        matches!(
            self,
            Self::Address | Self::SharedAddress | Self::StaleAddress | Self::FormerAddress
        )
    }
}

#[derive(Serialize, Deserialize)]
pub struct Skipped {
    pub step: Follow,
    pub reason: String,
}

/// Snapshots keep this, so a later version must still read it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub recipe: Recipe,
    pub skipped: Vec<Skipped>,
    pub targets_without_assets: Vec<String>,
    /// Some addresses were not followed, so services on them are missing.
    pub lacks_services: bool,
    pub shared_addresses: u64,
    pub is_scoped: bool,
}

pub struct Snapshot {
    pub inventory: String,
    pub record: saved::Snapshot,
    pub contents: saved::Contents,
    pub notes: Notes,
    pub status: saved::Status,
    pub now: u64,
    /// The time as of which certificates and versions have ended. It is `now`, but for the earlier
    /// snapshot of a comparison.
    pub judged_at: u64,
    pub rules: Rc<Rules>,
    /// The last stage of derived fields that the host has added.
    pub derived: Cell<Option<Stage>>,
    owners: OnceCell<Owners>,
}

/// From the strongest claim to the weakest.
pub const OWNERSHIPS: [&str; 3] = ["confirmed", "linked", "candidate"];

/// These tell assets apart, and lead from a name to its services.
pub const IDENTIFYING: [&str; 3] = ["host", "ip", "port"];

impl Snapshot {
    /// Refuses if the newest snapshot is damaged, since an older one would pass for it.
    pub fn latest(inventory: &str, request: &Request) -> Result<Self> {
        let newest_readable = saved::snapshots(inventory)
            .first()
            .map(|record| record.number);
        if let Some(file) = saved::get_status(inventory).damaged_newest(newest_readable) {
            return Err(Refusal::new(RefusalKind::Storage, file.refusal()));
        }
        Self::numbered(inventory, u32::MAX, request)
    }

    /// The newest snapshot whose number is at most `number`.
    pub fn numbered(inventory: &str, number: u32, request: &Request) -> Result<Self> {
        let mut records = saved::snapshots(inventory).into_iter();
        let record = records.find(|record| record.number <= number);
        Self::open(
            inventory,
            record.ok_or_else(|| unknown(inventory))?,
            &request.rules,
            request.context.now,
        )
    }

    pub fn open(
        inventory: &str,
        record: saved::Snapshot,
        rules: &Rc<Rules>,
        now: u64,
    ) -> Result<Self> {
        let (notes, contents) = (
            saved::notes(inventory, record.number),
            saved::open(inventory, record.number),
        );
        let mut notes: Notes = notes
            .as_deref()
            .map(stored)
            .transpose()?
            .unwrap_or_default();
        // These never passed the policy as rows do, so a later one cannot be asked about them.
        if contents.has_other_scope {
            (notes.recipe.targets, notes.recipe.query) = Default::default();
            notes.recipe.candidates = None;
            notes.targets_without_assets.clear();
        }
        Ok(Self {
            inventory: inventory.to_owned(),
            contents,
            notes,
            status: saved::get_status(inventory),
            judged_at: now.max(record.taken_at),
            record,
            now,
            rules: rules.clone(),
            derived: Cell::new(None),
            owners: OnceCell::new(),
        })
    }

    /// Whether the snapshot's findings have been worked out.
    pub fn is_judged(&self) -> bool {
        self.derived.get() == Some(Stage::Addresses)
    }

    pub fn owners(&self) -> &Owners {
        self.owners.get_or_init(|| Owners::of(self))
    }

    /// It is the same for snapshots that were searched for alike.
    pub fn search(&self) -> String {
        let Notes {
            recipe, skipped, ..
        } = &self.notes;
        let skipped = Vec::from_iter(skipped.iter().map(|it| it.step));
        let origin = (self.record.is_imported, &self.record.scope_hash);
        json!([origin, recipe.targets, recipe.query, recipe.follow, skipped]).to_string()
    }

    pub fn vocabulary(&self) -> Vocabulary<'_> {
        Vocabulary {
            now: self.now,
            catalogue: &self.rules.catalogue,
            checks: &self.rules.checks,
            saved_fields: &self.contents.fields,
        }
    }

    /// Whether a caller may name the field: it is saved, or is worked out from those that are.
    pub fn offers(&self, field: &str) -> bool {
        match field {
            ON_RECORD => self.owners().has_records(),
            _ => self.has(field) || derived::COLUMNS.contains(&field),
        }
    }

    /// Whether the field is saved.
    pub fn has(&self, field: &str) -> bool {
        self.contents.fields.iter().any(|saved| saved == field)
    }

    /// Refuses a field that is not there, since an empty answer would pass for "none".
    pub fn require(&self, field: &str) -> Result<()> {
        if self.offers(field) {
            return Ok(());
        }
        if field == ON_RECORD {
            let message = "`on_record` needs a list to compare with. A person can give one with \
                           `fofa-mcp inventory mark NAME --from FILE`.";
            return Err(Refusal::new(RefusalKind::InvalidField, message));
        }
        if self.contents.barred_fields.iter().any(|f| f == field) {
            let message = format!("The policy now bars `{}`.", excerpt(field));
            return Err(Refusal::new(RefusalKind::Denied, message));
        }
        let message = format!(
            "`{}` {}. This snapshot has: {}, {}.",
            excerpt(field),
            self.why_missing(field),
            self.contents.fields.join(", "),
            derived::COLUMNS.join(", ")
        );
        Err(Refusal::new(RefusalKind::InvalidField, message))
    }

    /// Advises a collect only if the policy would let that save the field.
    fn why_missing(&self, field: &str) -> &'static str {
        let search = recipe::search(r#"ip="192.0.2.1""#.to_owned(), &[field.to_owned()], true);
        match planning::check(&search) {
            Err(refusal) if refusal.kind == RefusalKind::Denied => {
                "was not saved, and the policy would not let it be collected"
            }
            Ok(prepared) if prepared.columns != [field] => "is not the name of a saved field",
            Err(_) => "is not one of FOFA's fields",
            Ok(_) if self.record.is_imported => "was not in the imported file",
            Ok(_) => "was not collected. To save it, collect again with `fields` set to it",
        }
    }

    /// `asked`, or else those of `defaults` that there are.
    pub fn fields(&self, asked: Vec<String>, defaults: &[&str]) -> Result<Vec<String>> {
        asked.iter().try_for_each(|field| self.require(field))?;
        let defaults = defaults.iter().filter(|field| self.offers(field));
        Ok(match asked.is_empty() {
            true => defaults.map(|&field| field.to_owned()).collect(),
            false => asked,
        })
    }

    /// Has the host add the derived fields that the selection names.
    pub fn select(&self, filter: Vec<Term>, fields: Vec<String>) -> Selection {
        let named = filter::fields(&filter).chain(fields.iter().map(String::as_str));
        for stage in named.filter_map(derived::stage_of) {
            derived::add(self, stage);
        }
        Selection {
            inventory: self.inventory.clone(),
            snapshot: self.record.number,
            filter,
            fields,
        }
    }

    /// The number of assets that pass the filter.
    pub fn count(&self, filter: Vec<Term>) -> u64 {
        saved::rows(&self.select(filter, Vec::new()), Window::first(0)).total
    }

    /// The commonest values of a field, with their numbers of assets.
    pub fn counts_by(&self, field: &str, filter: &[Term], most: u32) -> Vec<(String, u64)> {
        let selection = self.select(filter.to_vec(), vec![field.to_owned()]);
        let grouping = saved::groups(&selection, Window::first(most));
        let groups = grouping.into_iter().flat_map(|grouping| grouping.groups);
        groups
            .map(|group| (group.values.concat(), group.assets))
            .collect()
    }

    pub fn age_days(&self) -> u64 {
        date::days_since(self.record.taken_at, self.now)
    }

    pub fn is_old(&self) -> bool {
        self.age_days() >= OLD_AFTER_DAYS
    }

    /// The keys that every summary starts with.
    pub fn summary(&self) -> Value {
        let mut summary = json!({
            "name": self.inventory,
            "collected_at": self.record.data_time().map(date::timestamp),
            "age_days": self.record.data_time().map(|_| self.age_days()),
            "complete": self.record.is_complete,
        });
        if let Some(time) = self.record.import_time() {
            summary["imported_at"] = date::timestamp(time).into();
        }
        if let Some(failed) = &self.status.failed_collect {
            summary["failed_collect"] = failed.summary();
        }
        if self.contents.dropped_rows > 0 {
            summary["dropped_by_guards"] = self.contents.dropped_rows.into();
        }
        if self.contents.not_ours > 0 {
            summary["set_aside"] = json!({"not_ours": self.contents.not_ours});
        }
        if self.is_judged() {
            summary["facts"] = self.rules.fact_dates();
        }
        summary
    }

    /// What an answer from this snapshot may be missing.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(failed) = &self.status.failed_collect {
            let time = date::timestamp(failed.began_at);
            warnings.push(format!(
                "The last collect, at {time}, failed {}.",
                failed.cause()
            ));
        }
        if self.is_old() || self.status.failed_collect.is_some() {
            warnings.push(format!(
                "This snapshot is from {}, {} day(s) ago, and shows nothing that has changed since.",
                date::day(self.record.taken_at),
                self.age_days()
            ));
        }
        if !self.record.is_complete && self.record.is_imported {
            let warning = "This snapshot is from an export that had not finished, so assets are \
                           missing. Resume the export, and import it again.";
            warnings.push(warning.to_owned());
        } else if !self.record.is_complete {
            let mut warning = "This snapshot is incomplete, so assets may be missing.".to_owned();
            warning.extend(
                self.contents
                    .incomplete_because
                    .iter()
                    .map(|why| format!(" {why}")),
            );
            warnings.push(warning);
        }
        if let count @ 1.. = self.contents.dropped_rows {
            warnings.push(format!(
                "A guard dropped {count} row(s) before they could be saved. They were not checked, \
                 and assets count as new or gone only while it drops the very same rows."
            ));
        }
        warnings.extend(
            self.status
                .damaged_files
                .iter()
                .map(saved::DamagedFile::warning),
        );
        for Skipped { step, reason } in &self.notes.skipped {
            warnings.push(format!(
                "Following by {} was skipped: {reason}.",
                step.name()
            ));
        }
        if self.notes.lacks_services {
            let warning = "Not every address was followed, so services that carry no name, such \
                           as RDP and databases, are missing.";
            warnings.push(warning.to_owned());
        }
        for field in &self.contents.masked_fields {
            let effect = match IDENTIFYING.contains(&field.as_str()) {
                true => "assets are merged or missing",
                false => "no condition on it finds those assets",
            };
            warnings.push(format!("A guard masks cells of `{field}`, so {effect}."));
        }
        if self.contents.barred_assets > 0 {
            let count = self.contents.barred_assets;
            warnings.push(format!(
                "The policy now bars {count} saved asset(s), which are left out. A new collect \
                 finds all that it allows."
            ));
        }
        warnings
    }
}

impl saved::Snapshot {
    /// The time of the data, unless it came from a file that gave none.
    pub fn data_time(&self) -> Option<u64> {
        (!self.is_imported || self.imported_at.is_some()).then_some(self.taken_at)
    }

    /// The time of the import, unless the snapshot was collected.
    pub fn import_time(&self) -> Option<u64> {
        self.is_imported
            .then(|| self.imported_at.unwrap_or(self.taken_at))
    }
}

fn unknown(inventory: &str) -> Refusal {
    let mut known = saved::inventories();
    known.truncate(MAX_NAMED_INVENTORIES);
    let others = match known.is_empty() {
        true => String::new(),
        false => format!(" There are: {}.", known.join(", ")),
    };
    let name = excerpt(inventory);
    let message = format!("No inventory `{name}` has been saved. Collect it first.{others}");
    Refusal::new(RefusalKind::NotFound, message)
}
