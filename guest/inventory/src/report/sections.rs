//! A report's sections, with what matters most first.

use super::coverage;
use super::language::{Language, number};
use crate::changes::{self, Changes, Entry, Kind};
use crate::checks::Severity;
use crate::filter::{self, all_of};
use crate::findings::{Audit, Finding};
use crate::snapshot::Snapshot;
use crate::wit::Term;
use crate::wit::document::{Block, Card, Chart, Figure, Grid, Section, Tone};

/// A chart with more bars is a table.
const BARS: u32 = 7;

/// A reader skims this many changes. A workbook has them all.
const LISTED_CHANGES: usize = 50;

pub struct Facts<'a> {
    pub snapshot: &'a Snapshot,
    pub language: Language,
    /// The report's `where`, as text and as a filter.
    pub condition: Option<String>,
    pub within: &'a [Term],
    pub ownership: Vec<(String, u64)>,
    pub audit: Audit<'a>,
    /// The older snapshot's date, and the changes since.
    pub compared: Option<(String, Changes)>,
}

fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::High => Tone::High,
        Severity::Medium => Tone::Medium,
        Severity::Low => Tone::Low,
    }
}

fn examples(finding: &Finding) -> Vec<String> {
    finding.examples.iter().map(ToString::to_string).collect()
}

impl Facts<'_> {
    pub fn sections(&self) -> Vec<Section> {
        let section = |english, chinese, blocks| Section {
            heading: self.language.pick(english, chinese),
            blocks,
        };
        vec![
            section("Summary", "概要", self.summary()),
            section(
                "What is exposed",
                "暴露概况",
                vec![Block::Charts(self.charts())],
            ),
            section("Findings", "风险发现", self.findings()),
            section("Changes", "变化", self.changes()),
            section(
                "Coverage",
                "覆盖范围",
                vec![Block::Grid(coverage::grid(self))],
            ),
        ]
    }

    pub fn sheets(&self) -> Vec<(String, Grid)> {
        let language = self.language;
        let header = language.pick(
            "Severity,Finding,Assets,Candidates,Examples,Advice,Where,Note",
            "等级,发现,资产数,待确认,示例,建议,条件,备注",
        );
        let rows = self.audit.findings.iter().map(|finding| {
            let check = finding.check;
            vec![
                language.severity(finding.severity),
                language.title(check),
                finding.count().to_string(),
                finding.candidates().to_string(),
                examples(finding).join(", "),
                language.advice(check),
                check.condition(self.snapshot.now),
                self.notes(finding).collect::<Vec<_>>().join(" "),
            ]
        });
        let findings = Grid {
            header: header.split(',').map(String::from).collect(),
            rows: rows.collect(),
        };
        // A workbook has no summary, so its coverage says what that would.
        let mut coverage = coverage::grid(self);
        let notes = [coverage::comparison(self)]
            .into_iter()
            .chain(coverage::gaps(self));
        coverage
            .rows
            .extend(notes.map(|note| vec![language.pick("Note", "注意"), note]));
        vec![
            (language.pick("Findings", "风险发现"), findings),
            (
                language.pick("Changes", "变化"),
                self.change_grid(usize::MAX),
            ),
            (language.pick("Coverage", "覆盖范围"), coverage),
        ]
    }

    /// The assets that are confirmed or linked.
    fn ours(&self) -> u64 {
        let ours = self
            .ownership
            .iter()
            .filter(|(kind, _)| kind != "candidate");
        ours.map(|(_, count)| count).sum()
    }

    fn summary(&self) -> Vec<Block> {
        let language = self.language;
        // Where something may have been missed, a count is only a floor.
        let figure = |label, count: u64, is_floor: bool, tone| {
            let value = number(count);
            Figure {
                label,
                value: if is_floor {
                    language.pick(format!("at least {value}"), format!("至少 {value}"))
                } else {
                    value
                },
                tone: if count == 0 { Tone::Neutral } else { tone },
            }
        };
        let is_partial = !self.snapshot.record.is_complete;
        let assets = language.pick("Assets", "资产");
        let mut figures = vec![figure(assets, self.ours(), is_partial, Tone::Neutral)];
        figures.extend(Severity::ALL.map(|severity| {
            let name = language.severity(severity);
            let label = language.pick(format!("{name} findings"), format!("{name}风险"));
            let is_floor = self
                .audit
                .not_checked
                .iter()
                .any(|unchecked| unchecked.check.severity == severity);
            figure(
                label,
                self.audit.count_at(severity),
                is_floor,
                tone(severity),
            )
        }));
        if let Some((_, changes)) = &self.compared {
            for (label, kind, maybe) in [
                (language.pick("New", "新增"), Kind::New, Kind::MaybeNew),
                (language.pick("Gone", "消失"), Kind::Gone, Kind::MaybeGone),
            ] {
                let is_floor = is_partial || changes.counts.ours(maybe) > 0;
                figures.push(figure(
                    label,
                    changes.counts.ours(kind),
                    is_floor,
                    Tone::Neutral,
                ));
            }
        }
        let mut blocks = vec![Block::Lead(self.headline()), Block::Figures(figures)];
        blocks.extend(coverage::gaps(self).into_iter().map(Block::Notice));
        blocks
    }

    fn headline(&self) -> String {
        let (language, assets) = (self.language, self.language.assets(self.ours()));
        let found = || {
            self.audit
                .findings
                .iter()
                .filter(|finding| finding.count() > 0)
        };
        let gravest = found().map(|finding| finding.severity).max();
        let first = found().filter(|finding| Some(finding.severity) == gravest);
        let first = language.list(first.map(|finding| {
            let (title, count) = (language.title(finding.check), number(finding.count()));
            language.pick(format!("{title} ({count})"), format!("{title}（{count}）"))
        }));
        match gravest {
            Some(_) => language.pick(
                format!("FOFA sees {assets} on the internet. Look first at: {first}."),
                format!("FOFA 在互联网上发现了 {assets}。建议优先处理：{first}。"),
            ),
            None if !self.audit.findings.is_empty() => language.pick(
                format!("FOFA sees {assets} on the internet. There are findings on assets that may be others': see whether they are yours."),
                format!("FOFA 在互联网上发现了 {assets}。归属待确认的资产上存在风险，请核实其归属。"),
            ),
            None if self.ownership.is_empty() => language.pick(
                "There is no asset in this report, so nothing was checked.",
                "本报告中没有资产，因此未作任何检查。",
            ),
            None if self.audit.clean.is_empty() => language.pick(
                format!("FOFA sees {assets} on the internet. No check could be run in full."),
                format!("FOFA 在互联网上发现了 {assets}。所有检查均未能完整执行。"),
            ),
            None => language.pick(
                format!("FOFA sees {assets} on the internet. The checks that ran found nothing."),
                format!("FOFA 在互联网上发现了 {assets}。已执行的检查未发现问题。"),
            ),
        }
    }

    fn charts(&self) -> Vec<Chart> {
        let charts = [
            ("protocol", "By protocol", "按协议"),
            ("port", "By port", "按端口"),
            ("country", "By country or region", "按国家或地区"),
            ("org", "By network", "按网络运营方"),
        ];
        let ours = all_of([filter::not(filter::candidates()), self.within.to_vec()]);
        let charts = charts
            .into_iter()
            .filter(|(field, ..)| self.snapshot.has(field));
        let charts = charts.map(|(field, english, chinese)| {
            let mut bars = self.snapshot.counts_by(field, &ours, BARS);
            for (label, _) in bars.iter_mut().filter(|(label, _)| label.is_empty()) {
                *label = self.language.pick("unknown", "未知");
            }
            Chart {
                title: self.language.pick(english, chinese),
                bars,
            }
        });
        charts.filter(|chart| !chart.bars.is_empty()).collect()
    }

    fn findings(&self) -> Vec<Block> {
        let language = self.language;
        let mut blocks = vec![Block::Paragraph(language.pick(
            "A finding says that something is exposed, not that it is vulnerable.",
            "以下发现仅说明资产对外暴露，并不代表其存在漏洞。",
        ))];
        blocks.extend(
            self.audit
                .findings
                .iter()
                .map(|finding| Block::Card(self.card(finding))),
        );
        if !self.audit.clean.is_empty() {
            let clean = language.list(self.audit.clean.iter().map(|check| language.title(check)));
            blocks.push(Block::Paragraph(language.pick(
                format!("Checked in these assets, and not found: {clean}."),
                format!("已在上述资产中检查但未发现：{clean}。"),
            )));
        }
        blocks
    }

    fn notes(&self, finding: &Finding) -> impl Iterator<Item = String> {
        let notes = finding.notes().into_iter();
        notes.map(|[english, chinese]| self.language.pick(english, chinese))
    }

    fn card(&self, finding: &Finding) -> Card {
        let (language, check) = (self.language, finding.check);
        let more = finding
            .count()
            .saturating_sub(finding.examples.len() as u64);
        let (rest, candidates) = (number(more), number(finding.candidates()));
        let footnotes = [
            (more > 0)
                .then(|| language.pick(format!("And {rest} more."), format!("另有 {rest} 个。"))),
            (finding.candidates() > 0).then(|| {
                language.pick(
                    format!("Not counted: {candidates} that may be others'."),
                    format!("未计入 {candidates} 个归属待确认的资产。"),
                )
            }),
        ];
        Card {
            tone: tone(finding.severity),
            badge: language.severity(finding.severity),
            title: language.title(check),
            amount: language.assets(finding.count()),
            text: language.advice(check),
            examples: examples(finding),
            footnote: footnotes
                .into_iter()
                .flatten()
                .chain(self.notes(finding))
                .collect::<Vec<_>>()
                .join(" "),
        }
    }

    fn changes(&self) -> Vec<Block> {
        let mut blocks = vec![Block::Paragraph(coverage::comparison(self))];
        let grid = self.change_grid(LISTED_CHANGES);
        let total = self
            .compared
            .as_ref()
            .map_or(0, |(_, changes)| changes.total);
        blocks.extend((total > 0).then_some(Block::Grid(grid)));
        if total > LISTED_CHANGES as u64 {
            blocks.push(Block::Paragraph(self.language.pick(
                format!("These are the first {LISTED_CHANGES}, the riskiest first. The report as XLSX lists more."),
                format!("此处仅列出前 {LISTED_CHANGES} 条，更多内容见 XLSX 格式的报告。"),
            )));
        }
        blocks
    }

    fn change_grid(&self, most: usize) -> Grid {
        let listed = self
            .compared
            .iter()
            .flat_map(|(_, changes)| &changes.entries);
        let rows = listed.take(most).map(Entry::row).map(|row| {
            let named = changes::COLUMNS.into_iter().zip(row);
            let translate = |(column, cell): (&str, String)| match column {
                "change" | "ownership" | "severity" => self.language.term(&cell),
                _ => cell,
            };
            named.map(translate).collect()
        });
        Grid {
            header: changes::COLUMNS
                .map(|column| self.language.term(column))
                .into(),
            rows: rows.collect(),
        }
    }
}
