//! The fix list: a row for each thing to fix, in the order of [`Rank`].

use serde_json::{Value, json};

use super::example::further_names;
use super::reason;
use crate::checks::Check;
use crate::classify::Rank;
use crate::marks::owners::OWNER;
use crate::snapshot::{OWNERSHIPS, Snapshot};
use crate::software::{DETAILS, LAST_SEEN, OPEN_SERVICE, SOFTWARE};
use crate::wit::{Result, Selection, Stage, Term, Window, history, saved};
use crate::{date, derived};

/// A site behind a balancer has any number of addresses. A row shows this many.
const MAX_ADDRESSES: usize = 3;

/// Wildcard DNS can gather any number of products in one row. It shows this many.
const MAX_PRODUCTS: usize = 5;

/// The names of one service may have several owners. A row shows this many.
const MAX_OWNERS: usize = 3;

/// The last is there only where the inventory has owners.
const COLUMNS: [&str; 12] = [
    "id",
    "asset",
    "check",
    "severity",
    "reason",
    "software",
    "ownership",
    "last_seen",
    "ip",
    "names",
    "first_seen",
    OWNER,
];

pub fn columns(snapshot: &Snapshot) -> impl Iterator<Item = &'static str> {
    let has_owners = snapshot.owners().are_known();
    COLUMNS
        .into_iter()
        .filter(move |column| has_owners || *column != OWNER)
}

/// One thing to fix: a check, and the service or site that meets it.
pub struct Fix<'a> {
    pub check: &'a Check,
    /// A name, a wildcard or an address, with a port.
    pub asset: String,
    /// Some further names of the service, and some of its addresses.
    pub names: Vec<String>,
    pub addresses: Vec<String>,
    pub rank: Rank,
    /// The evidence, in English and in Chinese.
    pub reason: [String; 2],
    pub software: String,
    pub ownership: &'static str,
    pub last_seen: String,
    /// There is no day if the finding has come about since the last collect, as when a certificate ends.
    pub first_seen: Option<String>,
    pub owner: String,
}

impl Fix<'_> {
    /// It holds nothing that FOFA's next visit changes, so it is the same next week.
    pub fn id(&self) -> String {
        format!("{}/{}", self.check.id, self.asset)
    }

    /// The cells of [`columns`].
    pub fn cells(&self, snapshot: &Snapshot) -> Vec<Value> {
        let [reason, _] = &self.reason;
        let mut cells = vec![
            json!(self.id()),
            json!(self.asset),
            json!(self.check.id),
            json!(self.rank.severity.name()),
            json!(reason),
            json!(self.software),
            json!(self.ownership),
            json!(self.last_seen),
            json!(self.addresses.join(", ")),
            json!(self.names.join(", ")),
            json!(self.first_seen),
        ];
        cells.extend(snapshot.owners().are_known().then(|| json!(self.owner)));
        cells
    }
}

/// What the rows of one finding hold.
pub struct Evidence<'a> {
    fields: &'a [String],
    values: &'a [Vec<String>],
}

impl<'a> Evidence<'a> {
    /// The field's distinct values. There are none if the snapshot lacks it.
    pub fn of(&self, field: &str) -> &'a [String] {
        let place = self.fields.iter().position(|known| known == field);
        place
            .and_then(|at| self.values.get(at))
            .map_or(&[], Vec::as_slice)
    }
}

/// The things to fix on the assets that pass `within`, of one check or of all.
pub fn list<'a>(
    snapshot: &'a Snapshot,
    within: &[Term],
    check: Option<&str>,
    window: Window,
) -> Result<Vec<Fix<'a>>> {
    read(snapshot, within, |selection| {
        saved::findings(selection, check, window)
    })
}

/// Those of the findings, each a check and a subject, that are there to fix.
pub fn look_up<'a, 'k>(
    snapshot: &'a Snapshot,
    keys: impl Iterator<Item = &'k (String, String)>,
) -> Result<Vec<Fix<'a>>> {
    read(snapshot, &[], |selection| {
        let found =
            keys.filter_map(|(check, subject)| saved::get_finding(selection, check, subject));
        found.collect()
    })
}

fn read<'a>(
    snapshot: &'a Snapshot,
    within: &[Term],
    ask: impl FnOnce(&Selection) -> Vec<saved::Finding>,
) -> Result<Vec<Fix<'a>>> {
    derived::add(snapshot, Stage::Addresses);
    let fields = fields_to_read(snapshot)?;
    let findings = ask(&snapshot.select(within.to_vec(), fields.clone()));
    let keys = Vec::from_iter(
        findings
            .iter()
            .map(|it| (it.check.clone(), it.subject.clone())),
    );
    let first_seen = history::first_seen(&snapshot.inventory, &keys);
    let mut fixes = Vec::new();
    for (found, first_seen) in findings.into_iter().zip(first_seen) {
        let Some(check) = snapshot.rules.check(&found.check) else {
            continue;
        };
        let evidence = Evidence {
            fields: &fields,
            values: &found.values,
        };
        let rank = Rank::of_number(found.rank);
        let first = |field, most| Vec::from_iter(evidence.of(field).iter().take(most).cloned());
        let is_claimed = |claim: &&str| evidence.of("ownership").iter().any(|it| it == claim);
        let mut software = reason::concerned_software(check, &evidence, snapshot);
        if software.is_empty() {
            software = first(SOFTWARE, MAX_PRODUCTS);
        }
        fixes.push(Fix {
            check,
            names: further_names(&found.subject, evidence.of("name")),
            addresses: first("ip", MAX_ADDRESSES),
            rank,
            reason: reason::of(check, rank, &evidence, snapshot)?,
            software: software.join(", "),
            ownership: OWNERSHIPS.into_iter().find(is_claimed).unwrap_or_default(),
            last_seen: evidence.of(LAST_SEEN).concat(),
            first_seen: first_seen.map(date::day),
            owner: first(OWNER, MAX_OWNERS).join(", "),
            asset: found.subject,
        });
    }
    Ok(fixes)
}

/// The fields that a row or its reason may show.
fn fields_to_read(snapshot: &Snapshot) -> Result<Vec<String>> {
    let mut fields = Vec::from(["ip", "ownership", "protocol", "title"].map(String::from));
    for check in snapshot.rules.checks.iter().filter(|c| c.rule.is_none()) {
        fields.extend(check.needs(snapshot)?.required);
    }
    fields.retain(|field| snapshot.has(field) && reason::can_quote(field));
    let always = ["name", "port", SOFTWARE, DETAILS, OPEN_SERVICE, LAST_SEEN];
    fields.extend(always.map(String::from));
    fields.extend(snapshot.owners().are_known().then(|| OWNER.to_owned()));
    fields.sort();
    fields.dedup();
    Ok(fields)
}
