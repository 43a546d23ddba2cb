//! What each check has found in a snapshot, and which checks cannot vouch for all of it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::example::Example;
use crate::checks::{Check, Needs, Rule, Severity};
use crate::classify::{Doubt, Rank, accepted_check};
use crate::derived;
use crate::gap::Gap;
use crate::snapshot::{IDENTIFYING, Snapshot};
use crate::wit::{Result, Stage, Term, Window, saved};

/// A number of findings. Each counts a service once, whatever number of names it has.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub ours: u64,
    pub candidates: u64,
}

/// A check that found something.
pub struct Finding<'a> {
    pub check: &'a Check,
    /// That of the gravest thing that it found.
    pub severity: Severity,
    pub by_severity: BTreeMap<Severity, Tally>,
    /// The number, ours or not, that only their port gives away.
    pub by_port: u64,
    /// They are of candidates only if there is nothing else.
    pub examples: Vec<Example>,
}

impl Finding<'_> {
    pub fn count(&self) -> u64 {
        self.by_severity.values().map(|tally| tally.ours).sum()
    }

    pub fn candidates(&self) -> u64 {
        let tallies = self.by_severity.values();
        tallies.map(|tally| tally.candidates).sum()
    }

    /// What a reader should know before acting on the finding, in English and in Chinese.
    pub fn notes(&self) -> Vec<[String; 2]> {
        let count = self.by_port;
        let by_port = (count > 0).then(|| {
            [
                format!("{count} rest(s) on the port alone: FOFA did not recognise the service."),
                format!("其中 {count} 个仅依据端口判断，FOFA 未识别出其服务。"),
            ]
        });
        let has_wildcard = self.examples.iter().any(|e| e.authority.starts_with('*'));
        let wildcard = has_wildcard.then(|| {
            [
                "A name with * is wildcard DNS, and counts once.".to_owned(),
                "带 * 的名称为泛解析，仅计一次。".to_owned(),
            ]
        });
        let lesser = self
            .by_severity
            .range(..self.severity)
            .map(|(severity, tally)| {
                let count = tally.ours + tally.candidates;
                [
                    format!("The severity is {} for {count} of these.", severity.name()),
                    format!("其中 {count} 个的等级为{}。", severity.chinese_name()),
                ]
            });
        by_port.into_iter().chain(wildcard).chain(lesser).collect()
    }
}

pub struct NotChecked<'a> {
    pub check: &'a Check,
    pub gap: Gap,
}

#[derive(Default)]
pub struct Audit<'a> {
    /// The gravest come first.
    pub findings: Vec<Finding<'a>>,
    pub not_checked: Vec<NotChecked<'a>>,
    /// The checks that ran in full, and found nothing.
    pub clean: Vec<&'a Check>,
    /// The findings that people have accepted. They are in no other count.
    pub accepted: u64,
}

impl Audit<'_> {
    /// The snapshot's summary, with all that marks have set aside.
    pub fn summary(&self, snapshot: &Snapshot) -> Value {
        let mut summary = snapshot.summary();
        let not_ours = snapshot.contents.not_ours;
        if not_ours + self.accepted > 0 {
            summary["set_aside"] = json!({"not_ours": not_ours, "accepted": self.accepted});
        }
        summary["assets"] = snapshot.contents.assets.into();
        summary
    }

    /// A service counts once for each check that finds it.
    pub fn count_at(&self, severity: Severity) -> u64 {
        self.at(severity).map(|tally| tally.ours).sum()
    }

    pub fn candidates_at(&self, severity: Severity) -> u64 {
        self.at(severity).map(|tally| tally.candidates).sum()
    }

    fn at(&self, severity: Severity) -> impl Iterator<Item = &Tally> {
        let findings = self.findings.iter();
        findings.filter_map(move |finding| finding.by_severity.get(&severity))
    }
}

/// Counts the findings of at least the severity `least` on the assets that pass `within`.
pub fn audit<'a>(
    snapshot: &'a Snapshot,
    within: &[Term],
    least: Severity,
    examples: u32,
) -> Result<Audit<'a>> {
    derived::add(snapshot, Stage::Addresses);
    let counts = saved::count_findings(&snapshot.select(within.to_vec(), Vec::new()));
    let (mut general_gap, service_gap) = Gap::of(snapshot);
    if !within.is_empty() && snapshot.count(within.to_vec()) == 0 {
        general_gap = Some(Gap::NoAssets);
    }

    let mut audit = Audit::default();
    for check in snapshot.rules.checks.iter().filter(|c| c.severity >= least) {
        let needs = check.needs(snapshot)?;
        // Few of FOFA's plans have this rule's field, and the other checks do not depend on it.
        if matches!(check.rule, Some(Rule::InvalidCertificate)) && needs.missing(snapshot).is_some()
        {
            continue;
        }
        let own_counts = Vec::from_iter(counts.iter().filter(|count| count.check == check.id));
        let accepted_id = accepted_check(&check.id);
        let accepted = counts.iter().filter(|count| count.check == accepted_id);
        let accepted: u64 = accepted.map(|it| it.count).sum();
        audit.accepted += accepted;
        let has_found = !own_counts.is_empty() || accepted > 0;
        let gap = gap_in_fields(&needs, snapshot, has_found)
            .or(service_gap.clone().filter(|_| check.needs_addresses()))
            .or(general_gap.clone())
            .or_else(|| (!has_found).then(|| Gap::of_empty_fields(snapshot, check, &needs))?);
        if !has_found && gap.is_none() {
            audit.clean.push(check);
        }
        audit
            .not_checked
            .extend(gap.map(|gap| NotChecked { check, gap }));
        if let Some(mut finding) = add_up(check, &own_counts, least) {
            finding.examples = examples_of(&finding, snapshot, within, examples);
            audit.findings.push(finding);
        }
    }
    audit
        .findings
        .sort_by_key(|finding| Reverse(finding.severity));
    Ok(audit)
}

fn gap_in_fields(needs: &Needs, snapshot: &Snapshot, has_found: bool) -> Option<Gap> {
    // A finding that rests on the port, for want of a protocol, says so itself.
    let is_told = has_found && !needs.reads_software;
    let unread = needs
        .read
        .iter()
        .find(|field| !snapshot.has(field) && !is_told);
    let is_needed =
        |masked: &&String| IDENTIFYING.contains(&masked.as_str()) || needs.read.contains(masked);
    let masked = snapshot.contents.masked_fields.iter().find(is_needed);
    (unread.cloned().map(Gap::MissingField)).or(masked.cloned().map(Gap::MaskedField))
}

fn add_up<'a>(
    check: &'a Check,
    counts: &[&saved::FindingCount],
    least: Severity,
) -> Option<Finding<'a>> {
    let mut by_severity = BTreeMap::<_, Tally>::new();
    let mut by_port = 0;
    for counted in counts {
        let rank = Rank::of_number(counted.rank);
        if rank.severity < least {
            continue;
        }
        let tally = by_severity.entry(rank.severity).or_default();
        if rank.is_candidate {
            tally.candidates += counted.count;
        } else {
            tally.ours += counted.count;
        }
        if rank.doubt == Doubt::PortAlone {
            by_port += counted.count;
        }
    }
    Some(Finding {
        check,
        severity: *by_severity.keys().next_back()?,
        by_severity,
        by_port,
        examples: Vec::new(),
    })
}

fn examples_of(finding: &Finding, snapshot: &Snapshot, within: &[Term], most: u32) -> Vec<Example> {
    if most == 0 {
        return Vec::new();
    }
    let selection = snapshot.select(within.to_vec(), vec!["name".into(), "port".into()]);
    let mut first = saved::findings(&selection, Some(&finding.check.id), Window::first(most));
    let rank = |found: &saved::Finding| Rank::of_number(found.rank);
    first.retain(|found| finding.by_severity.contains_key(&rank(found).severity));
    if first.iter().any(|found| !rank(found).is_candidate) {
        first.retain(|found| !rank(found).is_candidate);
    }
    let example = |found: &saved::Finding| match &found.values[..] {
        [names, ports] => Some(Example::of(&found.subject, names, ports)),
        _ => None,
    };
    first.iter().filter_map(example).collect()
}
