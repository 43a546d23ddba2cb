//! A count over time, as a line. Its axis begins at zero, so a small change looks small.

use fofa_sandbox::inventory::document::{Reading, Timeline};
use maud::{Markup, html};

/// The drawing is this wide and high in its own units, and is stretched to its box.
const SIDE: f64 = 100.0;

pub fn draw(line: &Timeline) -> Markup {
    let (Some(first), Some(last)) = (line.readings.first(), line.readings.last()) else {
        return html! { figcaption { (line.title) } };
    };
    let span = last.at.saturating_sub(first.at).max(1) as f64;
    let peak = line.readings.iter().map(|it| it.count).fold(1, Ord::max) as f64;
    let place = |reading: &Reading| {
        let x = reading.at.saturating_sub(first.at) as f64 / span * SIDE;
        format!("{x:.1},{:.1}", SIDE - reading.count as f64 / peak * SIDE)
    };
    let points = Vec::from_iter(line.readings.iter().map(place)).join(" ");
    html! {
        figcaption { (line.title) }
        svg viewBox=(format!("0 0 {SIDE} {SIDE}")) preserveAspectRatio="none" aria-hidden="true" {
            polygon points=(format!("0,{SIDE} {points} {SIDE},{SIDE}")) {}
            polyline points=(points) {}
            @for reading in &line.readings {
                path d=(format!("M{} h0", place(reading))) { title { (reading.label) ": " (reading.count) } }
            }
        }
        div.ends {
            @for end in [first, last] { span { b { (end.count) } small { (end.label) } } }
        }
    }
}
