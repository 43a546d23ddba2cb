//! A report's sections, with what matters most first.

use super::table::{check_filter, tone};
use super::trend::{Difference, Likeness};
use super::{Facts, cards, coverage, ours};
use crate::changes;
use crate::checks::{Check, Severity};
use crate::findings::Tally;
use crate::language::number;
use crate::wit::document::{Block, Chart, Figure, Grid, Link, Section, Tone, Trend};
use crate::wit::{Result, Window, saved};

/// A chart with more bars is a table.
const BARS: u32 = 7;

/// A reader skims this many changes. A workbook has them all.
const LISTED_CHANGES: usize = 50;

impl Facts<'_> {
    pub fn sections(&self) -> Result<Vec<Section>> {
        let section = |english, chinese, blocks| Section {
            heading: self.language.pick(english, chinese),
            blocks,
        };
        let (cards, advised) = cards::cards(self)?;
        let mut first = vec![Block::Lead(self.verdict()), Block::Figures(self.totals())];
        first.extend(coverage::gaps(self).into_iter().map(Block::Notice));
        first.extend(self.set_aside().map(Block::Paragraph));
        first.push(match self.why_nothing_to_fix() {
            Some(text) => Block::Paragraph(text),
            None => Block::Cards(cards),
        });
        let mut sections = vec![
            section("What to fix first", "优先处理", first),
            section("Findings", "风险发现", self.findings(&advised)),
            section("Over time", "趋势", self.over_time()),
            section("Changes", "变化", self.changes()),
            section(
                "What is exposed",
                "暴露概况",
                vec![Block::Charts(self.charts())],
            ),
            section("Set aside", "已标记", self.mark_blocks()),
            section(
                "Coverage",
                "覆盖范围",
                vec![Block::Grid(coverage::grid(self))],
            ),
        ];
        sections.retain(|section| !section.blocks.is_empty());
        Ok(sections)
    }

    pub fn verdict(&self) -> (Trend, String) {
        let Some(compared) = &self.compared else {
            let assets = self.language.assets(self.our_assets());
            let text = self.language.pick(
                format!("FOFA sees {assets} on the internet. There is no earlier snapshot to compare with."),
                format!("FOFA 在互联网上发现了 {assets}。没有可供比较的更早快照。"),
            );
            return (Trend::Neutral, text);
        };
        compared.verdict(self.language)
    }

    /// The assets that are confirmed or linked.
    fn our_assets(&self) -> u64 {
        let ours = self
            .ownership
            .iter()
            .filter(|(kind, _)| kind != "candidate");
        ours.map(|(_, count)| count).sum()
    }

    /// Every count is of what is ours, and has this beside it.
    pub fn candidates_aside(&self, count: u64) -> String {
        match count {
            0 => String::new(),
            _ => format!("+{}", self.language.counted(count, "candidate", "个待确认")),
        }
    }

    /// Where something may have been missed, a count is only a floor.
    fn figure(
        &self,
        label: Link,
        tally: Tally,
        is_floor: bool,
        difference: Option<Difference>,
    ) -> Figure {
        let language = self.language;
        let compared = self.compared.as_ref().zip(difference);
        Figure {
            tone: Tone::Neutral,
            badge: String::new(),
            label,
            note: String::new(),
            qualifier: if is_floor {
                language.pick("at least", "至少")
            } else {
                String::new()
            },
            value: number(tally.ours),
            aside: self.candidates_aside(tally.candidates),
            difference: difference.map_or_else(String::new, |it| it.text(language)),
            trend: compared.map_or(Trend::Neutral, |(compared, it)| compared.trend(it)),
            difference_note: difference.map_or_else(String::new, |it| it.detail(language)),
        }
    }

    fn totals(&self) -> Vec<Figure> {
        let language = self.language;
        let of_severity = |severity: Severity| {
            let name = language.severity(severity);
            let label = Link {
                text: language.pick(format!("{name} findings"), format!("{name}风险")),
                filter: String::new(),
            };
            let tally = Tally {
                ours: self.audit.count_at(severity),
                candidates: self.audit.candidates_at(severity),
            };
            let mut unchecked = self.audit.not_checked.iter();
            let is_floor = unchecked.any(|it| it.check.severities().any(|own| own == severity));
            let difference = self.compared.as_ref().and_then(|it| it.at(severity));
            Figure {
                tone: if tally.ours > 0 {
                    tone(severity)
                } else {
                    Tone::Neutral
                },
                ..self.figure(label, tally, is_floor, difference)
            }
        };
        let all: u64 = self.ownership.iter().map(|(_, count)| count).sum();
        let assets = Tally {
            ours: self.our_assets(),
            candidates: all - self.our_assets(),
        };
        let compared = self
            .compared
            .iter()
            .find(|it| it.likeness != Likeness::Incomplete);
        let difference = compared.map(|it| Difference {
            net: assets.ours.cast_signed() - it.earlier_assets.cast_signed(),
            new: None,
        });
        let label = Link {
            text: language.pick("Assets", "资产"),
            filter: "ownership!=candidate".to_owned(),
        };
        let assets = Figure {
            trend: Trend::Neutral,
            ..self.figure(label, assets, !self.snapshot.record.is_complete, difference)
        };
        Severity::ALL
            .map(of_severity)
            .into_iter()
            .chain([assets])
            .collect()
    }

    fn why_nothing_to_fix(&self) -> Option<String> {
        let (english, chinese) = if !self.audit.findings.is_empty() {
            return None;
        } else if self.audit.accepted > 0 {
            (
                "All that the checks found has been accepted.",
                "检查发现的风险均已被接受。",
            )
        } else if self.ownership.is_empty() {
            (
                "There is no asset in this report, so nothing was checked.",
                "本报告中没有资产，因此未作任何检查。",
            )
        } else if self.audit.clean.is_empty() {
            ("No check could be run in full.", "所有检查均未能完整执行。")
        } else {
            (
                "The checks that ran found nothing.",
                "已执行的检查未发现问题。",
            )
        };
        Some(self.language.pick(english, chinese))
    }

    /// `advised` are the checks whose advice a card has given.
    fn findings(&self, advised: &[&str]) -> Vec<Block> {
        let language = self.language;
        let mut blocks = vec![Block::Paragraph(language.pick(
            "A finding is one check on one service, whatever number of names lead to it. It says what \
             is exposed. Whether a machine can be broken into, FOFA's index cannot show.",
            "一项风险指一个服务命中一项检查，无论有多少域名指向它。它只说明资产对外暴露，FOFA 的索引无法证明其可被入侵。",
        ))];
        let found = self.audit.findings.iter().map(|finding| finding.check);
        let has_ended = |check: &&Check| {
            let difference = self.compared.as_ref().and_then(|it| it.of_check(check));
            difference.is_some_and(|it| it.net < 0) && !found.clone().any(|own| own.id == check.id)
        };
        let ended = self.snapshot.rules.checks.iter().filter(has_ended);
        let rows = Vec::from_iter(
            found
                .clone()
                .chain(ended)
                .map(|check| self.check_row(check, advised)),
        );
        if !rows.is_empty() {
            let since = self.compared.as_ref().map_or_else(String::new, |it| {
                language.pick(format!("Since {}", it.day), format!("较 {}", it.day))
            });
            let names = [
                ("Severity", "等级"),
                ("Check", "检查项"),
                ("Findings", "数量"),
            ];
            let names = names.map(|(english, chinese)| language.pick(english, chinese));
            blocks.push(Block::FigureTable((
                names.into_iter().chain([since]).collect(),
                rows,
            )));
        }
        if !self.audit.clean.is_empty() {
            let clean = language.list(self.audit.clean.iter().map(|check| language.title(check)));
            blocks.push(Block::Paragraph(language.pick(
                format!("Checked in these assets, and not found: {clean}."),
                format!("已在上述资产中检查但未发现：{clean}。"),
            )));
        }
        blocks
    }

    fn check_row(&self, check: &Check, advised: &[&str]) -> Figure {
        let language = self.language;
        let finding = self
            .audit
            .findings
            .iter()
            .find(|it| it.check.id == check.id);
        let severity = finding.map_or(check.severity, |finding| finding.severity);
        let tally = finding.map_or_else(Tally::default, |finding| Tally {
            ours: finding.count(),
            candidates: finding.candidates(),
        });
        let label = Link {
            text: language.title(check),
            filter: finding.map_or_else(String::new, |_| check_filter(check)),
        };
        let is_floor = self
            .audit
            .not_checked
            .iter()
            .any(|it| it.check.id == check.id);
        let difference = self.compared.as_ref().and_then(|it| it.of_check(check));
        let needs_advice = finding.is_some() && !advised.contains(&&*check.id);
        let notes = finding.into_iter().flat_map(|finding| finding.notes());
        let advice = needs_advice.then(|| language.advice(check));
        let notes = Vec::from_iter(
            advice
                .into_iter()
                .chain(notes.map(|note| language.of(note))),
        );
        let mut row = Figure {
            tone: tone(severity),
            badge: language.severity(severity),
            note: notes.join(" "),
            ..self.figure(label, tally, is_floor, difference)
        };
        if self.compared.is_some() && difference.is_none() {
            row.difference_note = language.pick("not comparable", "无法比较");
        }
        row
    }

    fn charts(&self) -> Vec<Chart> {
        let charts = [
            ("software", "Assets by software", "资产所用软件"),
            ("protocol", "Assets by protocol", "资产所用协议"),
            ("port", "Assets by port", "资产所用端口"),
            (
                "country",
                "Assets by country or region",
                "资产所在国家或地区",
            ),
            ("org", "Assets by network", "资产所在网络"),
        ];
        let offered = charts
            .into_iter()
            .filter(|(field, ..)| self.snapshot.offers(field));
        let chart =
            |(field, english, chinese)| self.chart(field, self.language.pick(english, chinese));
        offered.filter_map(chart).collect()
    }

    fn chart(&self, field: &str, title: String) -> Option<Chart> {
        let language = self.language;
        let selection = self
            .snapshot
            .select(ours(self.within), vec![field.to_owned()]);
        let grouping = saved::groups(&selection, Window::first(BARS))?;
        let bars = Vec::from_iter(grouping.groups.into_iter().map(|group| {
            let label = match group.values.concat() {
                label if label.is_empty() => language.pick("unknown", "未知"),
                label => label,
            };
            (label, group.assets)
        }));
        let others = grouping.group_count.saturating_sub(BARS.into());
        let candidates = self.ownership.iter().find(|(kind, _)| kind == "candidate");
        let left_out = [
            (others > 0).then(|| language.counted(others, "rarer value", "个较少见的值")),
            candidates.map(|(_, count)| language.counted(*count, "candidate", "个待确认资产")),
        ];
        let left_out = language.list(left_out.into_iter().flatten());
        let footnote = match left_out.as_str() {
            "" => String::new(),
            _ => language.pick(
                format!("Left out: {left_out}."),
                format!("未包含：{left_out}。"),
            ),
        };
        (!bars.is_empty()).then_some(Chart {
            title,
            bars,
            footnote,
        })
    }

    fn changes(&self) -> Vec<Block> {
        let mut blocks = vec![Block::Paragraph(coverage::comparison(self))];
        let grid = self.change_grid(LISTED_CHANGES);
        let total = self
            .compared
            .as_ref()
            .map_or(0, |compared| compared.changes.total);
        blocks.extend((total > 0).then_some(Block::Grid(grid)));
        if total > LISTED_CHANGES as u64 {
            blocks.push(Block::Paragraph(self.language.pick(
                format!("These are the first {LISTED_CHANGES}, the riskiest first. The report as XLSX lists more."),
                format!("此处仅列出前 {LISTED_CHANGES} 条，更多内容见 XLSX 格式的报告。"),
            )));
        }
        blocks
    }

    pub fn change_grid(&self, most: usize) -> Grid {
        let entries = self.compared.iter().flat_map(|it| &it.changes.entries);
        Grid {
            header: changes::COLUMNS
                .map(|column| self.language.term(column))
                .into(),
            rows: entries
                .take(most)
                .map(|entry| entry.row(self.language))
                .collect(),
        }
    }
}
