//! Whether things are better or worse than in the earlier snapshot.

use std::collections::{BTreeMap, BTreeSet};

use crate::changes::{self, Changes, Wanted};
use crate::checks::{Check, Severity};
use crate::classify::Rank;
use crate::date;
use crate::findings::{self, Audit};
use crate::language::{Language, number};
use crate::request::MAX_UNCLIPPED_SIZE;
use crate::snapshot::Snapshot;
use crate::wit::document::Trend;
use crate::wit::{Result, Term, Window, saved};

/// Of a check with more findings than this, only the difference in number is given.
const MAX_MATCHED_FINDINGS: u32 = 2000;

/// How far a difference between two snapshots' findings says something about the organisation.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    Alike,
    /// They looked for different things, so a difference may come from that alone.
    OtherSearch,
    /// One of them lacks assets, so no difference is given.
    Incomplete,
}

/// How our findings of one kind differ from the earlier snapshot's.
#[derive(Clone, Copy, Default)]
pub struct Difference {
    pub net: i64,
    /// The number that the earlier snapshot lacks, where all have been matched.
    pub new: Option<u64>,
}

impl Difference {
    fn plus(self, other: Self) -> Self {
        Self {
            net: self.net + other.net,
            new: self.new.zip(other.new).map(|(own, other)| own + other),
        }
    }

    /// Such as "+3", with a true minus sign.
    pub fn text(self, language: Language) -> String {
        let size = number(self.net.unsigned_abs());
        match self.net {
            0 => language.pick("no change", "持平"),
            1.. => format!("+{size}"),
            _ => format!("−{size}"),
        }
    }

    /// Such as "4 new, 1 gone", where the net difference alone would hide either.
    pub fn detail(self, language: Language) -> String {
        let new = self.new.unwrap_or(0);
        let gone = new.saturating_add_signed(-self.net);
        if new == 0 || gone == 0 {
            return String::new();
        }
        let [new, gone] = [new, gone].map(number);
        language.pick(
            format!("{new} new, {gone} gone"),
            format!("新增 {new}，消失 {gone}"),
        )
    }
}

pub struct Comparison {
    /// The earlier snapshot's date.
    pub day: String,
    pub likeness: Likeness,
    pub changes: Changes,
    /// The assets that were confirmed or linked.
    pub earlier_assets: u64,
    /// By check and severity. A check that read other fields then has no entry.
    differences: BTreeMap<(String, Severity), Difference>,
    /// The checks and subjects of the findings that are new.
    new_findings: BTreeSet<(String, String)>,
}

impl Comparison {
    pub fn of(newer: &Snapshot, audit: &Audit, older: &Snapshot, within: &[Term]) -> Result<Self> {
        let wanted = Wanted::first(MAX_UNCLIPPED_SIZE as usize);
        let mut comparison = Self {
            day: date::day(older.record.taken_at),
            likeness: likeness(newer, older),
            changes: changes::compare(newer, older, within, wanted)?,
            earlier_assets: older.count(super::ours(within)),
            differences: BTreeMap::new(),
            new_findings: BTreeSet::new(),
        };
        if comparison.likeness == Likeness::Incomplete {
            return Ok(comparison);
        }
        let earlier = findings::audit(older, within, Severity::Low, 0)?;
        for check in &newer.rules.checks {
            let is_read_alike = |field: &String| newer.has(field) == older.has(field);
            if check.needs(newer)?.read.iter().all(is_read_alike) {
                let lists = [newer, older].map(|snapshot| subjects(snapshot, within, check));
                comparison.add(check, [audit, &earlier], lists);
            }
        }
        Ok(comparison)
    }

    fn add(&mut self, check: &Check, audits: [&Audit; 2], [now, before]: [Option<Subjects>; 2]) {
        let new = now.zip(before).map(|(now, before)| &now - &before);
        for severity in check.severities() {
            let [now, before] = audits.map(|audit| {
                let found = audit
                    .findings
                    .iter()
                    .find(|found| found.check.id == check.id);
                let tally = found.and_then(|found| found.by_severity.get(&severity));
                tally.map_or(0, |tally| tally.ours.cast_signed())
            });
            let count = |new: &Subjects| new.iter().filter(|it| it.0 == severity).count() as u64;
            let difference = Difference {
                net: now - before,
                new: new.as_ref().map(count),
            };
            self.differences
                .insert((check.id.clone(), severity), difference);
        }
        let new = new.into_iter().flatten();
        self.new_findings
            .extend(new.map(|(_, subject)| (check.id.clone(), subject)));
    }

    pub fn is_new(&self, check: &Check, subject: &str) -> bool {
        self.new_findings
            .contains(&(check.id.clone(), subject.to_owned()))
    }

    pub fn of_check(&self, check: &Check) -> Option<Difference> {
        self.sum(|id, _| id == check.id)
    }

    /// The sum over the checks that can be compared.
    pub fn at(&self, severity: Severity) -> Option<Difference> {
        self.sum(|_, own| own == severity)
    }

    fn sum(&self, is_wanted: impl Fn(&str, Severity) -> bool) -> Option<Difference> {
        let wanted = self
            .differences
            .iter()
            .filter(|((id, severity), _)| is_wanted(id, *severity));
        wanted
            .map(|(_, difference)| *difference)
            .reduce(Difference::plus)
    }

    pub fn trend(&self, difference: Difference) -> Trend {
        match difference.net {
            _ if self.likeness != Likeness::Alike => Trend::Neutral,
            0 => Trend::Neutral,
            1.. => Trend::Worse,
            _ => Trend::Better,
        }
    }

    /// The gravest severity whose findings differ decides.
    pub fn verdict(&self, language: Language) -> (Trend, String) {
        let day = &self.day;
        let unjudged = |english: &str, chinese: &str| {
            let text = language.pick(
                format!("It cannot be said whether things are better than on {day}: {english}."),
                format!("无法判断较 {day} 是否好转：{chinese}。"),
            );
            (Trend::Neutral, text)
        };
        match self.likeness {
            Likeness::Alike => {}
            Likeness::OtherSearch => {
                return unjudged("the targets or the policy have changed", "目标或策略已变更");
            }
            Likeness::Incomplete => return unjudged("a snapshot is incomplete", "有快照不完整"),
        }
        let mut differing = Severity::ALL
            .into_iter()
            .filter_map(|severity| Some((severity, self.at(severity)?)));
        let Some((severity, difference)) =
            differing.find(|(_, it)| it.net != 0 || it.new > Some(0))
        else {
            let text = language.pick(
                format!("The same as on {day}: the number of findings has not changed."),
                format!("与 {day} 相比，风险数量没有变化。"),
            );
            return (Trend::Neutral, text);
        };
        (
            self.trend(difference),
            self.sentence(severity, difference, language),
        )
    }

    fn sentence(&self, severity: Severity, difference: Difference, language: Language) -> String {
        let day = &self.day;
        let size = number(difference.net.unsigned_abs());
        let plural = if difference.net.abs() == 1 { "" } else { "s" };
        let (name, name_in_chinese) = (severity.name(), severity.chinese_name());
        let (english, chinese) = match difference.net {
            0 => (
                format!("No better and no worse than on {day}: as many {name} findings"),
                format!("与 {day} 持平：{name_in_chinese}风险数量不变"),
            ),
            1.. => (
                format!("Worse than on {day}: {size} more {name} finding{plural}"),
                format!("较 {day} 变差：{name_in_chinese}风险增加 {size} 项"),
            ),
            _ => (
                format!("Better than on {day}: {size} fewer {name} finding{plural}"),
                format!("较 {day} 好转：{name_in_chinese}风险减少 {size} 项"),
            ),
        };
        match difference.detail(language).as_str() {
            "" => language.pick(format!("{english}."), format!("{chinese}。")),
            detail => language.pick(
                format!("{english} ({detail})."),
                format!("{chinese}（{detail}）。"),
            ),
        }
    }
}

/// Our findings of one check, each as its severity and its subject.
type Subjects = BTreeSet<(Severity, String)>;

fn subjects(snapshot: &Snapshot, within: &[Term], check: &Check) -> Option<Subjects> {
    let selection = snapshot.select(within.to_vec(), Vec::new());
    let found = saved::findings(
        &selection,
        Some(&check.id),
        Window::first(MAX_MATCHED_FINDINGS + 1),
    );
    let is_whole = found.len() <= MAX_MATCHED_FINDINGS as usize;
    let ours = found.into_iter().filter_map(|found| {
        let rank = Rank::of_number(found.rank);
        (!rank.is_candidate).then_some((rank.severity, found.subject))
    });
    is_whole.then(|| ours.collect())
}

fn likeness(newer: &Snapshot, older: &Snapshot) -> Likeness {
    if !newer.record.is_complete || !older.record.is_complete {
        Likeness::Incomplete
    } else if newer.search() == older.search() {
        Likeness::Alike
    } else {
        Likeness::OtherSearch
    }
}
