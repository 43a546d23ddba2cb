//! A report as one page that works offline. Its content security policy admits only our own style
//! and script, by their digests, so even a slip in the escaping could neither run nor load anything.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use fofa_base::text;
use fofa_sandbox::inventory::document::{Block, Card, Chart, Grid, Report, Tone};
use fofa_screen::hidden;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Assets;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// Gives the number of assets in the table.
pub fn write(out: &mut impl Write, report: &Report, assets: &Assets, is_demo: bool) -> Result<u64> {
    // A browser hashes the text with the line ends of Unix, however the source was checked out.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace("\r\n", "\n"));
    let [style_digest, script_digest] =
        [&style, &script].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    let words = &report.table_words;
    let [language, title, subtitle] =
        [&report.language, &report.title, &report.subtitle].map(|text| escape(text));
    let [heading, filter, previous, next, position] = [
        &words.heading,
        &words.filter,
        &words.previous,
        &words.next,
        &words.position,
    ]
    .map(|text| escape(text));
    let demo = if is_demo {
        tag("p", "demo", super::demo_notice(report))
    } else {
        String::new()
    };
    let numbered = || report.sections.iter().enumerate();
    let links = each(numbered(), |(n, section)| {
        format!(r##"<a href="#s{n}">{}</a>"##, escape(&section.heading))
    });
    let sections = each(numbered(), |(n, section)| {
        let blocks = each(&section.blocks, block);
        format!(
            "<section id=\"s{n}\"><h2>{}</h2>\n{blocks}</section>\n",
            escape(&section.heading)
        )
    });
    let columns = each(&assets.selection.fields, |field| {
        format!(
            r#"<th scope="col"><button type="button">{}</button></th>"#,
            escape(field)
        )
    });
    let opening = format!(
        r##"<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{style_digest}'; script-src 'sha256-{script_digest}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{title}</h1><p>{subtitle}</p>{demo}<nav>{links}<a href="#assets">{heading}</a></nav></header>
<main>
{sections}<section id="assets"><h2>{heading}</h2>
<div class="controls">
<input type="search" placeholder="{filter}" aria-label="{filter}">
<output data-template="{position}"></output>
<button type="button" id="previous">{previous}</button><button type="button" id="next">{next}</button>
</div>
<div class="scroll"><table><thead><tr>{columns}</tr></thead><tbody></tbody></table></div>
</section>
</main>
<script type="application/json" id="rows">["##
    );
    out.write_all(opening.as_bytes())?;
    let mut separator = "";
    let count = assets.each(|row| {
        // With no `<` in it, nothing can end the element.
        let row = text::escape_json(&json!(row).to_string(), |c| c == '<');
        Ok(out.write_all(format!("{}\n{row}", std::mem::replace(&mut separator, ",")).as_bytes())?)
    })?;
    write!(
        out,
        "]</script>\n<script>{script}</script>\n</body>\n</html>\n"
    )?;
    Ok(count)
}

fn block(block: &Block) -> String {
    let html = match block {
        Block::Lead(text) => tag("p", "lead", text),
        Block::Paragraph(text) => tag("p", "note", text),
        Block::Notice(text) => tag("p", "notice", text),
        Block::Figures(figures) => {
            let figures = each(figures, |figure| {
                let (label, value) = (escape(&figure.label), escape(&figure.value));
                format!(
                    r#"<div class="{}"><dt>{label}</dt><dd>{value}</dd></div>"#,
                    class(figure.tone)
                )
            });
            format!(r#"<dl class="figures">{figures}</dl>"#)
        }
        Block::Charts(charts) => format!(r#"<div class="charts">{}</div>"#, each(charts, chart)),
        Block::Card(content) => card(content),
        Block::Grid(content) => grid(content),
    };
    html + "\n"
}

fn chart(chart: &Chart) -> String {
    let longest = chart
        .bars
        .iter()
        .map(|(_, count)| *count)
        .max()
        .unwrap_or(0)
        .max(1);
    let bars = each(&chart.bars, |(label, count)| {
        let percent = *count as f64 * 100.0 / longest as f64;
        format!(
            r#"{}<svg aria-hidden="true"><rect width="{percent:.1}%" height="100%" rx="3"/></svg><b>{count}</b>"#,
            tag("span", "label", label)
        )
    });
    format!(
        r#"<figure><figcaption>{}</figcaption><div class="bars">{bars}</div></figure>"#,
        escape(&chart.title)
    )
}

fn card(card: &Card) -> String {
    format!(
        r#"<article class="{}"><h3>{}{}{}</h3>{}<ul>{}{}</ul></article>"#,
        class(card.tone),
        tag("span", "badge", &card.badge),
        tag("span", "title", &card.title),
        tag("span", "amount", &card.amount),
        tag("p", "advice", &card.text),
        each(&card.examples, |example| tag("li", "example", example)),
        tag("li", "footnote", &card.footnote),
    )
}

fn grid(grid: &Grid) -> String {
    let header = each(&grid.header, |name| {
        format!(r#"<th scope="col">{}</th>"#, escape(name))
    });
    let rows = each(&grid.rows, |row| {
        format!(
            "<tr>{}</tr>\n",
            each(row, |cell| format!("<td>{}</td>", escape(cell)))
        )
    });
    format!(
        r#"<div class="scroll"><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>"#
    )
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Neutral => "neutral",
        Tone::Low => "low",
        Tone::Medium => "medium",
        Tone::High => "high",
    }
}

fn each<T>(items: impl IntoIterator<Item = T>, render: impl FnMut(T) -> String) -> String {
    items.into_iter().map(render).collect()
}

fn tag(name: &'static str, class: &'static str, text: &str) -> String {
    format!(r#"<{name} class="{class}">{}</{name}>"#, escape(text))
}

/// Text for an element, or for an attribute in double quotes.
fn escape(text: &str) -> String {
    hidden::escape(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
