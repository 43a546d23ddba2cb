//! What several pages show.

use fofa_base::text;
use fofa_quota::Spending;
use maud::{Markup, html};
use serde_json::Value;

use super::view::View;

/// A caller chooses some of a record's fields, and a longer one would bury the rest.
pub const MAX_CELL_CHARS: usize = 130;

/// A budget's meter changes colour at this many tenths.
const NEARLY_SPENT_TENTHS: u64 = 9;

pub fn cell(value: &Value) -> String {
    text::one_line(&text::cell(value), MAX_CELL_CHARS)
}

/// Each choice is a value and its words.
pub fn options<'a>(choices: impl IntoIterator<Item = (&'a str, &'a str)>, chosen: &str) -> Markup {
    html! { @for (value, words) in choices { option value=(value) selected[value == chosen] { (words) } } }
}

/// Values that stand for themselves, after a choice of none.
pub fn plain_options(blank: &str, values: &[impl AsRef<str>], chosen: &str) -> Markup {
    let values = values.iter().map(|value| (value.as_ref(), value.as_ref()));
    options([("", blank)].into_iter().chain(values), chosen)
}

/// On a phone each row becomes a card, in which a cell carries its heading.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [Markup; N]>,
) -> Markup {
    html! {
        table {
            thead { tr { @for heading in headings { th { (heading) } } } }
            tbody { @for row in rows {
                tr { @for (heading, content) in headings.into_iter().zip(row) {
                    td data-heading=(heading) { @if !content.0.is_empty() { div { (content) } } }
                } }
            } }
        }
    }
}

pub fn problem(message: Option<&str>) -> Markup {
    html! { @if let Some(message) = message { p.problem role="alert" { (message) } } }
}

pub fn amounts(view: &View, spending: &Spending) -> Markup {
    let chinese = |unit| match unit {
        "requests" => "请求",
        "rows" => "行数",
        "fpoints" => "F 点",
        _ => "保存行数",
    };
    html! {
        dl.amounts {
            @for (unit, used, limit) in spending.amounts() {
                dt { (view.pick(unit.name(), chinese(unit.key()))) }
                dd { (used) @if let Some(limit) = limit { (view.pick(" of ", " / ")) (limit) } }
                dd { @match limit {
                    None | Some(0) => {}
                    Some(limit) if used >= limit => span.badge.bad { (view.pick("used up", "已用完")) },
                    Some(limit) => meter value=(used) max=(limit) high=(limit * NEARLY_SPENT_TENTHS / 10) optimum="0" {},
                } }
            }
        }
    }
}
