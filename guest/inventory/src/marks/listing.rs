//! `fofa-mcp inventory marks`: the marks, or the assets that one of them names.

use serde_json::{Value, json};

use crate::classify::authority;
use crate::date;
use crate::listing::Listing;
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::marks::{self, Acceptance, Effect, Mark, State};
use crate::wit::{Answer, Refusal, RefusalKind, Result};

const COLUMNS: [&str; 17] = [
    "id",
    "state",
    "mark",
    "effect",
    "check",
    "until",
    "owner",
    "where",
    "assets",
    "examples",
    "reason",
    "by",
    "at",
    "confirmed_by",
    "confirmed_at",
    "ended_by",
    "ended_at",
];

pub fn list(request: &Request) -> Result<Answer> {
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let window = request.window()?;
    let marks::MarkList { mut marks, barred } = marks::list_marks(&snapshot.inventory, None);
    let mut listing = Listing {
        columns: COLUMNS.map(String::from).into(),
        rows: Vec::new(),
        summary: json!({"name": snapshot.inventory}),
        warnings: Vec::new(),
    };
    let total = if let Some(id) = request.arguments.whole_number("id")? {
        let mark = marks.iter().find(|mark| u64::from(mark.id) == id);
        let mark = mark.ok_or_else(|| {
            Refusal::new(RefusalKind::NotFound, format!("There is no mark {id}."))
        })?;
        let assets = marks::marked_assets(&snapshot.inventory, mark.id, window).into_iter();
        listing.columns = ["host", "port"].map(String::from).into();
        listing.rows = assets
            .map(|(name, port)| vec![json!(name), json!(port.to_string())])
            .collect();
        mark.assets
    } else {
        if !request.arguments.flag("all")? {
            marks.retain(|mark| matches!(mark.state, State::Proposed | State::InForce));
        }
        if request.arguments.flag("proposed")? {
            marks.retain(|mark| mark.state == State::Proposed);
        }
        let page = marks.iter().skip(window.offset as usize);
        listing.rows = page.take(window.limit as usize).map(row).collect();
        listing.warnings.extend((barred > 0).then(|| {
            format!("{barred} mark(s) are left out, since the policy now bars their assets.")
        }));
        marks.len() as u64
    };
    listing.summary["total"] = total.into();
    Ok(listing.paged(window, total).into_answer())
}

/// The cells of [`COLUMNS`].
fn row(mark: &Mark) -> Vec<Value> {
    let [words, _] = describe(&mark.effect);
    let (effect, acceptance, owner) = match &mark.effect {
        Effect::NotOurs => ("not_ours", None, None),
        Effect::Ours => ("ours", None, None),
        Effect::Accept(acceptance) => ("accept", Some(acceptance), None),
        Effect::Owner(owner) => ("owner", None, Some(owner)),
        Effect::Records => ("records", None, None),
    };
    let mut cells = vec![
        json!(mark.id),
        json!(state_name(mark.state)),
        json!(words),
        json!(effect),
        json!(acceptance.map(|it| &it.check)),
        json!(acceptance.map(|it| date::day(it.until))),
        json!(owner),
        json!(mark.condition),
        json!((mark.assets > 0).then_some(mark.assets)),
        json!(examples(mark)),
        json!(mark.reason),
    ];
    for act in [
        Some(&mark.made),
        mark.confirmed.as_ref(),
        mark.ended.as_ref(),
    ] {
        cells.push(json!(act.map(|act| &act.by)));
        cells.push(json!(act.map(|act| date::timestamp(act.at))));
    }
    cells
}

pub fn examples(mark: &Mark) -> Vec<String> {
    let examples = mark.examples.iter();
    examples.map(|(name, port)| authority(name, port)).collect()
}

pub fn state_name(state: State) -> &'static str {
    match state {
        State::Proposed => "proposed",
        State::InForce => "in_force",
        State::Expired => "expired",
        State::Ended => "ended",
        State::Rejected => "rejected",
    }
}

/// What a mark does, in English and in Chinese.
pub fn describe(effect: &Effect) -> [String; 2] {
    match effect {
        Effect::NotOurs => ["not ours", "非我方资产"].map(String::from),
        Effect::Ours => ["ours", "我方资产"].map(String::from),
        Effect::Accept(Acceptance { check, until }) => {
            let day = date::day(*until);
            [
                format!("{check} accepted until {day}"),
                format!("接受 {check} 风险至 {day}"),
            ]
        }
        Effect::Owner(owner) => [format!("owner: {owner}"), format!("负责人：{owner}")],
        Effect::Records => ["list of records", "资产台账"].map(String::from),
    }
}
