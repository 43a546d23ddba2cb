//! `inventory_mark`, and a CMDB's list. Whatever is wrong with a mark is refused before it is saved.

use fofa_arguments::ArgumentError;
use fofa_dsl::excerpt;
use fofa_screen::hidden;
use serde_json::json;

use super::ACCEPTED;
use super::owners::OWNER;
use super::records::Records;
use crate::classify::CHECK;
use crate::date::{self, DAY};
use crate::derived;
use crate::filter::{self, Filter};
use crate::listing::{Listing, cells};
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::target::List;
use crate::wit::marks::{self, Acceptance, Effect};
use crate::wit::{Comparison, Marking, Refusal, RefusalKind, Result, Window, saved};

/// A warning names this many targets.
const MAX_NAMED_TARGETS: usize = 5;

/// A reason is a sentence or a ticket's number.
const MAX_REASON_CHARS: usize = 500;

/// An owner fits a table's cell.
pub const MAX_OWNER_CHARS: usize = 100;

/// The answer shows this many of the assets, so that a `where` which is too wide is noticed.
const SHOWN_ASSETS: u32 = 10;

const SHOWN_FIELDS: &[&str] = &["host", "ip", "port", "protocol", "title", "ownership"];

/// This many of the accepted findings are looked at for assets that the mark leaves out.
const EXAMINED_FINDINGS: u32 = 20;

pub fn make(request: &Request) -> Result<Marking> {
    let effect = effect(request)?;
    let reason = line(request, "reason", MAX_REASON_CHARS)?;
    let condition = request.arguments.required_text("where")?;
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let mut filter = filter::of_request(request, &snapshot)?;
    let mut warnings = snapshot.warnings();
    warnings.extend(filter::warnings(&filter, &snapshot));
    if matches!(effect, Effect::Owner(_)) && filter::fields(&filter).any(derived::is_from_logbook) {
        return Err(Refusal::argument(
            "A rule about an owner cannot rest on owner, on_record, accepted or first_seen.",
        ));
    }
    if snapshot.count(filter.clone()) == 0 {
        let message = format!(
            "`{}` matches no asset, so nothing was marked.",
            excerpt(&condition)
        );
        return Err(Refusal::new(RefusalKind::NotFound, message));
    }
    if let Effect::Accept(Acceptance { check, .. }) = &effect {
        if reason.is_none() {
            return Err(Refusal::argument(
                "Give a `reason` for accepting a finding.",
            ));
        }
        // What is accepted already may be accepted again, until a later day.
        let has = |field| filter::test(field, Comparison::HasItem, check);
        filter = filter::all_of([filter, filter::any_of([has(CHECK), has(ACCEPTED)])]);
        warnings.extend(left_on_the_list(&snapshot, &filter, check));
    }
    let fields = snapshot.fields(Vec::new(), SHOWN_FIELDS)?;
    let assets = snapshot.select(filter, fields.clone());
    let table = saved::rows(&assets, Window::first(SHOWN_ASSETS));
    if let (Effect::Accept(Acceptance { check, .. }), 0) = (&effect, table.total) {
        let message =
            format!("No asset that matches has a finding of `{check}`, so nothing was marked.");
        return Err(Refusal::new(RefusalKind::NotFound, message));
    }
    let mut summary = json!({"name": snapshot.inventory, "assets": table.total});
    let [what, _] = super::describe(&effect);
    summary["result"] = format!("{what}, on {} asset(s)", table.total).into();
    let listing = Listing {
        columns: fields,
        rows: table.rows.into_iter().map(cells).collect(),
        summary,
        warnings,
    };
    Ok(Marking {
        effect,
        condition,
        reason: reason.unwrap_or_default(),
        assets,
        records: String::new(),
        answer: listing
            .fitted(request.context.max_result_bytes)
            .into_answer(),
    })
}

fn effect(request: &Request) -> Result<Effect> {
    let arguments = &request.arguments;
    let accepted = arguments.text("accept")?;
    if accepted.is_none() && arguments.get("until").is_some() {
        return Err(Refusal::argument("Only `accept` takes `until`."));
    }
    let acceptance = accepted.map(|check| acceptance(check.trim(), request));
    let effects = [
        arguments.flag("not_ours")?.then_some(Effect::NotOurs),
        arguments.flag("ours")?.then_some(Effect::Ours),
        acceptance.transpose()?.map(Effect::Accept),
        line(request, OWNER, MAX_OWNER_CHARS)?.map(Effect::Owner),
    ];
    let mut effects = effects.into_iter().flatten();
    match (effects.next(), effects.next()) {
        (Some(effect), None) => Ok(effect),
        _ => Err(Refusal::argument(
            "Give one of `not_ours`, `ours`, `accept` and `owner`.",
        )),
    }
}

fn acceptance(id: &str, request: &Request) -> Result<Acceptance> {
    let checks = &request.rules.checks;
    let Some(check) = checks
        .iter()
        .find(|check| check.id.eq_ignore_ascii_case(id))
    else {
        let known = Vec::from_iter(checks.iter().map(|check| &*check.id)).join(", ");
        return Err(Refusal::argument(format!(
            "There is no check `{}`. There are: {known}.",
            excerpt(id)
        )));
    };
    let text = request.arguments.text("until")?.unwrap_or_default();
    let time = date::parse(text.trim());
    let time = time.ok_or_else(|| ArgumentError::new("until", "a date such as 2027-03-31"))?;
    let until = time - time % DAY;
    let now = request.context.now;
    if until <= now {
        return Err(Refusal::argument(format!(
            "`until` is {}, and today is {}. Give a day in the future.",
            date::day(until),
            date::day(now)
        )));
    }
    Ok(Acceptance {
        check: check.id.clone(),
        until,
    })
}

/// A text argument that is to stand on one line of a table.
fn line(request: &Request, argument: &str, max_chars: usize) -> Result<Option<String>> {
    let text = request.arguments.text(argument)?;
    let text = text.map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
    let is_bad = |text: &String| {
        text.chars().count() > max_chars
            || text.contains(|c: char| c.is_control() || hidden::is_hidden(c))
    };
    if text.as_ref().is_some_and(is_bad) {
        let expected = format!("at most {max_chars} visible characters");
        return Err(ArgumentError::new(argument, expected).into());
    }
    Ok(text.filter(|text| !text.is_empty()))
}

/// A service has an asset for each of its names. Its finding stays unless all of them are accepted.
fn left_on_the_list(snapshot: &Snapshot, accepted: &Filter, check: &str) -> Option<String> {
    let names = || vec!["name".to_owned()];
    let within = snapshot.select(accepted.clone(), names());
    let everything = snapshot.select(Vec::new(), names());
    let mut found =
        saved::findings(&within, Some(check), Window::first(EXAMINED_FINDINGS)).into_iter();
    found.find_map(|part| {
        let whole = saved::get_finding(&everything, check, &part.subject)?;
        let mut all_names = whole.values.first()?.iter();
        let other = all_names.find(|name| !part.values.concat().contains(name))?;
        Some(format!(
            "{check}/{} stays on the fix list, since {other} leads to it too and does not match. \
             Mark it by its address and port to cover all of its names.",
            part.subject
        ))
    })
}

/// `mark NAME --from FILE`. The file's text is in `targets`.
pub fn take_records(request: &Request) -> Result<Marking> {
    let list = List::read_records(&request.arguments)?;
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let mut result = format!(
        "{} on record, {} with an owner",
        list.entries.len(),
        list.owners.len()
    );
    if marks::get_records(&snapshot.inventory).is_some() {
        result += ", in place of the earlier list";
    }
    let listing = Listing {
        columns: Vec::new(),
        rows: Vec::new(),
        summary: json!({
            "name": snapshot.inventory,
            "entries": list.entries.len(),
            "with_owner": list.owners.len(),
            "result": result,
        }),
        warnings: list
            .warnings
            .iter()
            .cloned()
            .chain(contested(&list))
            .collect(),
    };
    Ok(Marking {
        effect: Effect::Records,
        condition: request.arguments.text("file")?.unwrap_or_default(),
        reason: line(request, "reason", MAX_REASON_CHARS)?.unwrap_or_default(),
        assets: snapshot.select(Vec::new(), Vec::new()),
        records: json!(Records::of(&list)).to_string(),
        answer: listing.into_answer(),
    })
}

fn contested(list: &List) -> Option<String> {
    let named = Vec::from_iter(
        list.contested
            .iter()
            .take(MAX_NAMED_TARGETS)
            .map(String::as_str),
    );
    (!named.is_empty()).then(|| {
        format!(
            "{} target(s) have several owners in the list, and the first counts: {}.",
            list.contested.len(),
            named.join(", ")
        )
    })
}
