//! The order of the fix list, and a judged row as the host keeps it.

use std::collections::BTreeMap;

use super::{Doubt, Row, SHARED, finding_tag};
use crate::checks::{Check, Severity};
use crate::wit::{DerivedRow, RowFinding};

/// A finding's place in the fix list. Each part decides only where those above it are equal.
/// `docs/inventory.md` states the same rule.
#[derive(Clone, Copy)]
pub struct Rank {
    pub severity: Severity,
    pub is_candidate: bool,
    /// An earlier finding leads to the same work.
    pub is_repeat: bool,
    pub doubt: Doubt,
    /// It is a console's exploited flaws. The console may be patched, while an open database is open.
    pub is_console: bool,
    /// The check's place among all checks.
    pub check: u8,
    /// The order within one check, from 0.
    pub order: u8,
}

impl Rank {
    pub fn to_number(self) -> u32 {
        let gravity = Severity::ALL.iter().take_while(|it| **it != self.severity);
        let flags = u8::from(self.is_candidate) << 4
            | u8::from(self.is_repeat) << 3
            | (self.doubt as u8) << 1
            | u8::from(self.is_console);
        u32::from_be_bytes([gravity.count() as u8, flags, self.check, self.order])
    }

    pub fn of_number(number: u32) -> Self {
        let [gravity, flags, check, order] = number.to_be_bytes();
        let severity = Severity::ALL.get(usize::from(gravity));
        Self {
            severity: severity.copied().unwrap_or(Severity::Low),
            is_candidate: flags & 1 << 4 != 0,
            is_repeat: flags & 1 << 3 != 0,
            doubt: Doubt::ALL[usize::from(flags >> 1 & 0b11)],
            is_console: flags & 1 != 0,
            check,
            order,
        }
    }
}

/// A check that a row meets.
#[derive(Clone)]
pub(super) struct Found<'a> {
    pub check: &'a Check,
    pub rank: Rank,
    /// It is empty where the finding is about the row's own service or site.
    pub subject: String,
    /// The product that the finding is about, if any.
    pub product: &'a str,
    /// The row does not meet the check, but another row of its asset does.
    pub is_inherited: bool,
}

impl<'a> Found<'a> {
    pub fn new(place: usize, check: &'a Check) -> Self {
        Self {
            check,
            rank: Rank {
                severity: check.severity,
                is_candidate: false,
                is_repeat: false,
                doubt: Doubt::None,
                is_console: false,
                check: u8::try_from(place).unwrap_or(u8::MAX),
                order: 0,
            },
            subject: String::new(),
            product: "",
            is_inherited: false,
        }
    }
}

/// The name under which the host counts a check's accepted findings. No check's id has a comma.
pub fn accepted_check(id: &str) -> String {
    format!("accepted,{id}")
}

/// Marks the repeats among one address's findings, and tells each row of its asset's other findings.
/// The rows are sorted by port and name.
pub(super) fn settle(rows: &mut [&mut Row]) {
    for row in rows
        .iter_mut()
        .filter(|row| !row.accepted_checks.is_empty())
    {
        let checks = row.accepted_checks;
        let is_accepted = |found: &Found| checks.split(", ").any(|id| id == found.check.id);
        (row.accepted, row.found) = row.found.drain(..).partition(is_accepted);
    }
    let mut first_ports = BTreeMap::new();
    for asset in rows.chunk_by_mut(|a, b| (a.port, a.name) == (b.port, b.name)) {
        let mut all = Vec::from_iter(asset.iter().flat_map(|row| row.found.clone()));
        all.sort_by_key(|found| found.rank.to_number());
        all.dedup_by_key(|found| found.rank.to_number());
        let first_check = all.first().map(|found| found.rank.check);
        for row in asset {
            for found in &mut row.found {
                let key = (found.rank.check, found.product);
                let is_on_earlier_port = !found.product.is_empty()
                    && *first_ports.entry(key).or_insert(row.port) != row.port;
                found.rank.is_repeat = is_on_earlier_port || Some(found.rank.check) != first_check;
                found.rank.is_candidate = row.is_candidate;
            }
            for other in &all {
                let is_known = |own: &Found| {
                    (own.rank.check, own.rank.severity) == (other.rank.check, other.rank.severity)
                };
                if !row.found.iter().any(is_known) {
                    row.found.push(Found {
                        is_inherited: true,
                        ..other.clone()
                    });
                }
            }
        }
    }
}

pub(super) fn into_derived(mut row: Row) -> DerivedRow {
    row.found.sort_by_key(|found| found.rank.check);
    let mut checks = Vec::from_iter(row.found.iter().map(|found| &*found.check.id));
    checks.dedup();
    let severity = row.found.iter().map(|found| found.rank.severity).max();
    let tags = row.found.iter();
    let tags = tags.map(|found| finding_tag(found.check, found.rank.severity));
    let tags = Vec::from_iter(tags.chain(row.is_shared.then(|| SHARED.to_owned())));
    let own = row.found.iter().filter(|found| !found.is_inherited);
    let finding = |found: &Found| RowFinding {
        check: found.check.id.clone(),
        subject: if found.subject.is_empty() {
            row.subject()
        } else {
            found.subject.clone()
        },
        rank: found.rank.to_number(),
        severity: found.rank.severity as u8,
    };
    let accepted = row.accepted.iter().map(|found| RowFinding {
        check: accepted_check(&found.check.id),
        rank: u32::MAX,
        ..finding(found)
    });
    let findings = own.map(finding).chain(accepted);
    DerivedRow {
        findings: findings.collect(),
        cells: vec![
            checks.join(", "),
            severity.map_or("", Severity::name).to_owned(),
            tags.join(","),
            row.wildcard,
        ],
    }
}
