//! The interface `offline` of `wit/plugin.wit`: the policy's word on rows that FOFA did not just
//! send, and on a search before it is sent.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::fields::{self, SEARCH};
use crate::output::Output;
use crate::query::{keys, requirement};
use crate::settings::Settings;
use crate::subscription::Subscription;
use crate::tools::rows::{Format, Table};
use crate::wit::{self, Call, FieldAccess, Refusal, RefusalKind, Request};

/// These settings neither bar nor alter anything.
const NEUTRAL_SETTINGS: [&str; 2] = ["default_fields", "extra_fields"];

/// The id is the settings alone, so an upgrade of the policy leaves snapshots comparable. They store
/// its digest, so its form must stay as it is.
pub fn describe_scope(settings: &str) -> Result<wit::Scope, Refusal> {
    let mut settings: Map<_, _> = serde_json::from_str(settings).unwrap_or_default();
    settings.retain(|key, _| !NEUTRAL_SETTINGS.contains(&key.as_str()));
    let requirement = settings.get(requirement::SETTING).and_then(Value::as_str);
    Ok(wit::Scope {
        requirement: requirement.map(str::to_owned),
        id: Value::from(settings).to_string(),
    })
}

pub fn check_fields(settings: &str, names: &[String]) -> Result<Vec<FieldAccess>, Refusal> {
    let settings = Settings::read(settings)?;
    let access = |name| match SEARCH.select(std::slice::from_ref(name), &settings) {
        Ok(found) if fields::as_asked(&found) == [name] => {
            FieldAccess::Allowed(fields::to_send(&found, settings.scope.as_ref()))
        }
        Err(refusal) if refusal.kind == RefusalKind::Denied => FieldAccess::Denied,
        _ => FieldAccess::Unknown,
    };
    Ok(names.iter().map(access).collect())
}

pub fn filter_rows(
    settings: &str,
    saved: &wit::Table,
    names: &[String],
) -> Result<Vec<Vec<String>>, Refusal> {
    let settings = Settings::read(settings)?;
    let scope = settings.scope.as_ref();
    let columns = SEARCH.select(names, &settings)?;
    let read = fields::to_send(&columns, scope);
    // A saved column may have an older name, and one that is missing has empty cells.
    let place = |name: &String| {
        let named = saved.columns.iter().position(|column| column == name);
        named.or_else(|| {
            (saved.columns.iter()).position(|column| fields::todays_name(column) == name)
        })
    };
    let places: Vec<_> = read.iter().map(place).collect();
    let cells = saved.rows.iter().flat_map(|row| {
        let cell = |place: &Option<usize>| place.and_then(|at| row.get(at));
        places
            .iter()
            .map(move |place| Cow::from(cell(place).map_or("", String::as_str)))
    });
    let mut output = Output::new(&settings, None)?;
    Ok(Table::read(cells.collect(), &read, &columns, scope, &mut output)?.into_rows())
}

pub fn redact_target(settings: &str, target: &str) -> Result<String, Refusal> {
    let mut output = Output::new(&Settings::read(settings)?, None)?;
    Ok(output.clean(target.into()).into_owned())
}

pub fn filter_addresses(
    settings: &str,
    mut addresses: Vec<String>,
) -> Result<Vec<String>, Refusal> {
    if let Some(scope) = Settings::read(settings)?.scope {
        addresses.retain(|address| scope.has_address(address));
    }
    Ok(addresses)
}

pub fn search_columns(call: &Call) -> Result<Vec<String>, Refusal> {
    let (_, arguments, settings) = crate::read(call)?;
    let fields = SEARCH.select(&arguments.list("fields")?, &settings)?;
    let columns = Format::read(&arguments, &fields)?.columns(&fields);
    Ok(columns
        .iter()
        .map(|column| column.asked.to_owned())
        .collect())
}

pub fn vip_levels(sent: &Request) -> Option<Vec<i64>> {
    let plan = match sent {
        Request::Search(search) => {
            let for_fields = search.fields.iter().map(|name| SEARCH.plan(name));
            let tree = fofa_dsl::parse(&search.query).ok();
            let for_query = tree.iter().flat_map(keys::needs).map(|(_, plan)| plan);
            // What our tables lack may need any plan.
            let plans = for_fields.chain(for_query);
            plans
                .map(|plan| plan.unwrap_or(Subscription::Enterprise))
                .max()?
        }
        Request::Stats(_) => Subscription::Professional,
        Request::Lookup(_) => Subscription::Personal,
        Request::Account => Subscription::Free,
    };
    (plan > Subscription::Free).then(|| plan.vip_levels())
}
