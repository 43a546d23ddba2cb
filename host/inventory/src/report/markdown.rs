//! A report as Markdown, without the table of assets.

use fofa_sandbox::inventory::document::{Block, Grid, Report};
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
        Block::Lead(text) => format!("**{}**", escape(text)),
        Block::Paragraph(text) => escape(text),
        Block::Notice(text) => format!("> {}", escape(text)),
        Block::Figures(figures) => table(&Grid {
            header: figures.iter().map(|figure| figure.label.clone()).collect(),
            rows: vec![figures.iter().map(|figure| figure.value.clone()).collect()],
        }),
        Block::Charts(charts) => {
            let lines = charts.iter().map(|chart| {
                let bars = chart
                    .bars
                    .iter()
                    .map(|(label, count)| format!("{} ({count})", escape(label)));
                format!(
                    "- {}: {}",
                    escape(&chart.title),
                    bars.collect::<Vec<_>>().join(", ")
                )
            });
            lines.collect::<Vec<_>>().join("\n")
        }
        Block::Card(card) => {
            let [badge, title, amount] =
                [&card.badge, &card.title, &card.amount].map(|text| escape(text));
            let examples = card
                .examples
                .iter()
                .map(|example| format!("- {}", escape(example)));
            let parts = [
                format!("### {badge}: {title} ({amount})"),
                escape(&card.text),
                examples.collect::<Vec<_>>().join("\n"),
                escape(&card.footnote),
            ];
            parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("\n\n")
        }
        Block::Grid(grid) => table(grid),
    }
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
