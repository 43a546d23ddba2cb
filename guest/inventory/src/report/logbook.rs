//! What a report takes from the logbook: the counts over time, and what marks have set aside.

use super::Facts;
use super::table::tone;
use crate::checks::Severity;
use crate::history::{self, Day};
use crate::wit::document::{Block, Grid, Reading, Timeline, Tone};
use crate::wit::marks::{Effect, Mark, State};
use crate::{date, marks};

/// A line has room for this many dots. That is two years of weeks, or a quarter of days.
const MAX_DRAWN_DAYS: usize = 104;

/// A reader skims this many marks. A workbook has them all.
const LISTED_MARKS: usize = 50;

impl Facts<'_> {
    /// The history cannot be narrowed, so a report with a `where` has none.
    pub fn over_time(&self) -> Vec<Block> {
        if !self.within.is_empty() {
            return Vec::new();
        }
        let language = self.language;
        let mut days = history::days(&self.snapshot.inventory);
        days.retain(|day| day.point.is_complete);
        days.drain(..days.len().saturating_sub(MAX_DRAWN_DAYS));
        if days.len() < 2 {
            return Vec::new();
        }
        let line = |tone, title, count: &dyn Fn(&Day) -> Option<u64>| {
            let reading = |day: &Day| {
                Some(Reading {
                    at: day.point.taken_at,
                    label: day.date.clone(),
                    count: count(day)?,
                })
            };
            Timeline {
                tone,
                title,
                readings: days.iter().filter_map(reading).collect(),
            }
        };
        let of_findings = Severity::ALL.map(|severity| {
            let name = language.severity(severity);
            let title = language.pick(format!("{name} findings"), format!("{name}风险"));
            line(tone(severity), title, &|day| day.findings(severity))
        });
        let assets = line(Tone::Neutral, language.pick("Assets", "资产"), &|day| {
            Some(day.counts.assets)
        });
        let mut note = language.pick(
            "Each dot is a complete snapshot, as it was judged then and with today's marks. Assets that may be others' are left out.",
            "每个点为一次完整的快照，按当时的判断和现有的标记统计，不含归属待确认的资产。",
        );
        let changed = days.iter().skip(1).filter(|day| !day.point.is_alike);
        let changed = language.list(changed.map(|day| day.date.clone()));
        if !changed.is_empty() {
            note += &language.pick(
                format!(" The targets or the policy changed on {changed}."),
                format!("目标或策略曾于 {changed} 变更。"),
            );
        }
        let lines = of_findings.into_iter().chain([assets]);
        vec![Block::Timelines(lines.collect()), Block::Paragraph(note)]
    }

    /// One sentence, if marks have set anything aside.
    pub fn set_aside(&self) -> Option<String> {
        let (not_ours, accepted) = (self.snapshot.contents.not_ours, self.audit.accepted);
        let language = self.language;
        let parts = [
            (accepted > 0)
                .then(|| language.counted(accepted, "accepted finding", "项已接受的风险")),
            (not_ours > 0).then(|| {
                let assets = language.assets(not_ours);
                language.pick(
                    format!("{assets} marked as not ours"),
                    format!("{assets}已标记为非我方"),
                )
            }),
        ];
        let parts = language.list(parts.into_iter().flatten());
        (!parts.is_empty()).then(|| {
            language.pick(
                format!("Set aside, and in no count: {parts}."),
                format!("以下内容未计入任何统计：{parts}。"),
            )
        })
    }

    /// The marks that hide something, or would once they are confirmed. A report with a `where` may be
    /// for someone who is not to see the others' assets, so it has only the counts.
    pub fn hiding_marks(&self) -> Vec<Mark> {
        if !self.within.is_empty() {
            return Vec::new();
        }
        let mut all = crate::wit::marks::list_marks(&self.snapshot.inventory, None).marks;
        all.retain(|mark| {
            matches!(mark.effect, Effect::NotOurs | Effect::Accept(_))
                && matches!(mark.state, State::InForce | State::Proposed)
        });
        all
    }

    pub fn mark_blocks(&self) -> Vec<Block> {
        let marks = self.hiding_marks();
        if marks.is_empty() {
            return Vec::new();
        }
        let mut blocks = vec![Block::Grid(
            self.mark_grid(&marks[..marks.len().min(LISTED_MARKS)]),
        )];
        if marks.len() > LISTED_MARKS {
            blocks.push(Block::Paragraph(self.language.pick(
                format!(
                    "These are the newest {LISTED_MARKS} of {}. The report as XLSX lists all.",
                    marks.len()
                ),
                format!("此处仅列出最新的 {LISTED_MARKS} 条，全部内容见 XLSX 格式的报告。"),
            )));
        }
        blocks
    }

    pub fn mark_grid(&self, marks: &[Mark]) -> Grid {
        let language = self.language;
        let rows = marks.iter().map(|mark| {
            let mut what = language.of(marks::describe(&mark.effect));
            if mark.state == State::Proposed {
                what += &language.pick(
                    " (only proposed, so it has no effect)",
                    "（仅为提议，尚未生效）",
                );
            }
            let mut assets = marks::examples(mark);
            if let more @ 1.. = mark.assets.saturating_sub(assets.len() as u64) {
                assets.push(language.pick(format!("and {more} more"), format!("另有 {more} 个")));
            }
            vec![
                mark.id.to_string(),
                what,
                language.list(assets),
                mark.reason.clone().unwrap_or_default(),
                mark.confirmed.as_ref().unwrap_or(&mark.made).by.clone(),
                date::day(mark.made.at),
            ]
        });
        Grid {
            header: self.header(
                "Mark,Decision,Assets,Reason,By,On",
                "编号,标记,资产,原因,操作人,日期",
            ),
            rows: rows.collect(),
        }
    }
}
