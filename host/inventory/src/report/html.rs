//! A report as one page that works offline. Its content security policy admits only our own style
//! and script, by their digests, so even a slip in the escaping could neither run nor load anything.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use fofa_base::text;
use fofa_sandbox::inventory::document::{
    Block, Card, Chart, Figure, Grid, Link, Report, Tone, Trend,
};
use fofa_screen::hidden;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use super::{Assets, timeline};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// Gives the number of assets in the table.
pub fn write(out: &mut impl Write, report: &Report, assets: &Assets, is_demo: bool) -> Result<u64> {
    // A browser hashes the text with the line ends of Unix, however the source was checked out.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace("\r\n", "\n"));
    let [style_digest, script_digest] =
        [&style, &script].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style_digest}'; script-src 'sha256-{script_digest}'; \
         base-uri 'none'; form-action 'none'"
    );
    // The rows are streamed, so the elements around them are opened and closed apart.
    let opening = html! {
        (DOCTYPE)
        html lang=(report.language);
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(policy);
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (report.title) }
            style { (PreEscaped(style)) }
        }
        body;
        (content(report, &assets.selection.fields, is_demo))
        script type="application/json" id="rows";
        "["
    };
    // maud escapes markup. Hidden characters are spelt out here, in all of the text at once.
    out.write_all(hidden::escape(&opening.into_string()).as_bytes())?;
    let mut separator = "";
    let count = assets.each(|row| {
        // With no `<` in it, nothing can end the element.
        let row = text::escape_json(&json!(row).to_string(), |c| c == '<');
        out.write_all(format!("{separator}\n{row}").as_bytes())?;
        separator = ",";
        Ok(())
    })?;
    write!(
        out,
        "]</script>\n<script>{script}</script>\n</body>\n</html>\n"
    )?;
    Ok(count)
}

/// All that the page shows before its script fills the table of assets.
fn content(report: &Report, columns: &[String], is_demo: bool) -> Markup {
    html! {
        header {
            h1 { (report.title) }
            p { (report.subtitle) }
            @if is_demo { p.demo { (super::demo_notice(report)) } }
            nav {
                @for (n, section) in report.sections.iter().enumerate() {
                    a href={ "#s" (n) } { (section.heading) }
                }
                a href="#assets" { (report.table_words.heading) }
            }
        }
        main {
            @for (n, section) in report.sections.iter().enumerate() {
                section id={ "s" (n) } {
                    h2 { (section.heading) }
                    @for content in &section.blocks { (block(content)) "\n" }
                }
            }
            (asset_table(report, columns))
        }
    }
}

/// The table's headings and controls. The script finds the fields and the translations in attributes.
fn asset_table(report: &Report, fields: &[String]) -> Markup {
    let words = &report.table_words;
    let shown = || fields.iter().zip(&words.headings);
    let translations = words.translations.iter();
    let translations = Vec::from_iter(translations.map(|it| [&it.field, &it.value, &it.shown]));
    html! {
        section id="assets" data-fields=(json!(fields)) data-translations=(json!(translations)) {
            h2 { (words.heading) }
            p.note.help { (words.help) }
            div.controls {
                select aria-label=(words.any_column) {
                    option value="" { (words.any_column) }
                    @for (field, heading) in shown() { option value=(field) { (heading) } }
                }
                input type="search" placeholder=(words.filter) aria-label=(words.filter);
                output data-template=(words.position) {}
                button type="button" id="previous" { (words.previous) }
                button type="button" id="next" { (words.next) }
            }
            div.scroll {
                table {
                    thead { tr {
                        @for (_, heading) in shown() { th scope="col" { button type="button" { (heading) } } }
                    } }
                    tbody {}
                }
            }
        }
    }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Lead((trend, text)) => { p.lead.(trend_class(*trend)) { (text) } }
            Block::Paragraph(text) => { p.note { (text) } }
            Block::Notice(text) => { p.notice { (text) } }
            Block::Figures(figures) => {
                dl.figures {
                    @for figure in figures {
                        div class=(class(figure.tone)) {
                            dt { (link(&figure.label)) }
                            dd { (value(figure)) }
                            dd { (difference(figure)) }
                        }
                    }
                }
            }
            Block::FigureTable((header, figures)) => { (figure_table(header, figures)) }
            Block::Charts(charts) => { div.charts { @for content in charts { (chart(content)) } } }
            Block::Timelines(lines) => {
                div.timelines { @for line in lines { figure class=(class(line.tone)) { (timeline::draw(line)) } } }
            }
            Block::Cards(cards) => { ol.cards { @for content in cards { li { (card(content)) } "\n" } } }
            Block::Grid(content) => { (grid(content)) }
        }
    }
}

/// The filter goes into the fragment, so a link can lead only to the page's own table.
fn link(link: &Link) -> Markup {
    let filter: String = form_urlencoded::byte_serialize(link.filter.as_bytes()).collect();
    html! {
        @if filter.is_empty() { (link.text) } @else { a href={ "#filter=" (filter) } { (link.text) } }
    }
}

fn value(figure: &Figure) -> Markup {
    html! {
        @if !figure.qualifier.is_empty() { small { (figure.qualifier) } " " }
        b.value { (figure.value) }
        @if !figure.aside.is_empty() { " " small.aside { (figure.aside) } }
    }
}

fn difference(figure: &Figure) -> Markup {
    html! {
        @if !figure.difference.is_empty() { b.difference.(trend_class(figure.trend)) { (figure.difference) } " " }
        @if !figure.difference_note.is_empty() { small { (figure.difference_note) } }
    }
}

fn figure_table(header: &[String], figures: &[Figure]) -> Markup {
    html! {
        div.scroll {
            table.checks {
                thead { tr { @for name in header { th scope="col" { (name) } } } }
                tbody {
                    @for figure in figures {
                        tr class=(class(figure.tone)) {
                            td { span.badge { (figure.badge) } }
                            td { (link(&figure.label)) @if !figure.note.is_empty() { small { (figure.note) } } }
                            td { (value(figure)) }
                            td { (difference(figure)) }
                        }
                        "\n"
                    }
                }
            }
        }
    }
}

fn chart(chart: &Chart) -> Markup {
    let longest = chart.bars.iter().map(|(_, count)| *count).fold(1, Ord::max);
    html! {
        figure {
            figcaption { (chart.title) }
            div.bars {
                @for (label, count) in &chart.bars {
                    @let width = format!("{:.1}%", *count as f64 * 100.0 / longest as f64);
                    span.label { (label) }
                    svg aria-hidden="true" { rect width=(width) height="100%" rx="3" {} }
                    b { (count) }
                }
            }
            @if !chart.footnote.is_empty() { small { (chart.footnote) } }
        }
    }
}

fn card(card: &Card) -> Markup {
    html! {
        article class=(class(card.tone)) {
            h3 {
                span.badge { (card.badge) }
                span.title { (card.title) }
                span.amount { (card.amount) }
            }
            @if !card.evidence.is_empty() { p.evidence { (card.evidence) } }
            ul {
                @for item in &card.items {
                    li {
                        code { (link(&item.asset)) }
                        @if !item.flag.is_empty() { " " span.flag { (item.flag) } }
                        @for address in &item.addresses { " " code.address { (link(address)) } }
                        @if !item.text.is_empty() { " " small { (item.text) } }
                    }
                }
            }
            footer { p.advice { (card.advice) } (link(&card.all)) }
        }
    }
}

fn grid(grid: &Grid) -> Markup {
    html! {
        div.scroll {
            table.grid {
                thead { tr { @for name in &grid.header { th scope="col" { (name) } } } }
                tbody { @for row in &grid.rows { tr { @for cell in row { td { (cell) } } } "\n" } }
            }
        }
    }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Neutral => "neutral",
        Tone::Low => "low",
        Tone::Medium => "medium",
        Tone::High => "high",
    }
}

fn trend_class(trend: Trend) -> &'static str {
    match trend {
        Trend::Neutral => "steady",
        Trend::Better => "better",
        Trend::Worse => "worse",
    }
}
