//! A report as Markdown, without the table of assets.

use std::collections::BTreeMap;

use fofa_sandbox::inventory::document::{Block, Card, Figure, Grid, Report, Timeline};
use fofa_screen::hidden;

/// Each of these starts emphasis, code, a link, a tag, an entity, a cell, a formula or a mention.
const SPECIAL: &str = r"\`*_[]<>&|~#$@";

pub fn render(report: &Report, is_demo: bool) -> String {
    let mut parts = vec![
        format!("# {}", escape(&report.title)),
        escape(&report.subtitle),
    ];
    parts.extend(is_demo.then(|| format!("> {}", super::demo_notice(report))));
    for section in &report.sections {
        parts.push(format!("## {}", escape(&section.heading)));
        parts.extend(section.blocks.iter().map(block));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

fn block(block: &Block) -> String {
    match block {
        Block::Lead((_, text)) => format!("**{}**", escape(text)),
        Block::Paragraph(text) => escape(text),
        Block::Notice(text) => format!("> {}", escape(text)),
        Block::Figures(figures) => table(&Grid {
            header: figures.iter().map(|it| it.label.text.clone()).collect(),
            rows: [value, difference]
                .map(|cell| Vec::from_iter(figures.iter().map(cell)))
                .into_iter()
                .filter(|row| row.iter().any(|cell| !cell.is_empty()))
                .collect(),
        }),
        Block::FigureTable((header, figures)) => {
            let row = |it: &Figure| {
                let label = with_aside(&it.label.text, &it.note);
                vec![it.badge.clone(), label, value(it), difference(it)]
            };
            table(&Grid {
                header: header.clone(),
                rows: figures.iter().map(row).collect(),
            })
        }
        Block::Charts(charts) => {
            let lines = charts.iter().map(|chart| {
                let bars = chart
                    .bars
                    .iter()
                    .map(|(label, count)| format!("{} ({count})", escape(label)));
                let bars = Vec::from_iter(bars).join(", ");
                let line = format!(
                    "- {}: {bars}. {}",
                    escape(&chart.title),
                    escape(&chart.footnote)
                );
                line.trim_end().to_owned()
            });
            lines.collect::<Vec<_>>().join("\n")
        }
        Block::Timelines(lines) => table(&by_date(lines)),
        Block::Cards(cards) => Vec::from_iter((1..).zip(cards).map(card)).join("\n\n"),
        Block::Grid(grid) => table(grid),
    }
}

/// A row for each date, the newest first, and a column for each line.
fn by_date(lines: &[Timeline]) -> Grid {
    let mut rows = BTreeMap::new();
    for (column, line) in (1..).zip(lines) {
        for reading in &line.readings {
            let row = rows
                .entry(reading.at)
                .or_insert_with(|| vec![String::new(); lines.len() + 1]);
            row[0].clone_from(&reading.label);
            row[column] = reading.count.to_string();
        }
    }
    let titles = lines.iter().map(|line| line.title.clone());
    Grid {
        header: [String::new()].into_iter().chain(titles).collect(),
        rows: rows.into_values().rev().collect(),
    }
}

fn value(figure: &Figure) -> String {
    with_aside(
        format!("{} {}", figure.qualifier, figure.value).trim(),
        &figure.aside,
    )
}

fn difference(figure: &Figure) -> String {
    with_aside(&figure.difference, &figure.difference_note)
}

fn with_aside(text: &str, aside: &str) -> String {
    if text.is_empty() || aside.is_empty() {
        [text, aside].concat()
    } else {
        format!("{text} ({aside})")
    }
}

fn card((number, card): (u32, &Card)) -> String {
    let [badge, title, amount] = [&card.badge, &card.title, &card.amount].map(|text| escape(text));
    let items = card.items.iter().map(|item| {
        let addresses = item.addresses.iter().map(|address| &address.text);
        let parts = [&item.asset.text, &item.flag]
            .into_iter()
            .chain(addresses)
            .chain([&item.text]);
        let parts = parts
            .filter(|part| !part.is_empty())
            .map(|part| escape(part));
        format!("- {}", Vec::from_iter(parts).join(" · "))
    });
    let mut parts = vec![
        format!("### {number}. {badge}: {title} ({amount})"),
        escape(&card.evidence),
        Vec::from_iter(items).join("\n"),
        escape(&card.advice),
    ];
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn table(grid: &Grid) -> String {
    let line = |cells: &Vec<String>| {
        let cells: Vec<_> = cells.iter().map(|cell| escape(cell)).collect();
        format!("| {} |", cells.join(" | "))
    };
    let rule = format!("|{}", "---|".repeat(grid.header.len()));
    let lines = [line(&grid.header), rule]
        .into_iter()
        .chain(grid.rows.iter().map(line));
    lines.collect::<Vec<_>>().join("\n")
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in hidden::escape(text.trim()).char_indices() {
        if SPECIAL.contains(c) || (at == 0 && "-+=".contains(c)) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    // Some renderers make a link of whatever looks like an address.
    escaped.replace("://", r"\://").replace("www.", r"www\.")
}
