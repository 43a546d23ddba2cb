//! `fofa_host`: one address or name, and FOFA's profile of it.

use std::net::{IpAddr, Ipv6Addr};

use fofa_arguments::Arguments;
use fofa_dsl::{excerpt, names};
use serde_json::{Map, Value, json};

use crate::denied::Denied;
use crate::output::Output;
use crate::reply;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::wit::{HostLookup, Refusal, Shaped};

/// The keys of a profile that hold what a scan found. FOFA can give the rest for any address.
const FINDINGS: &[&str] = &["port", "ports", "protocol", "product", "domain", "domains"];

pub(crate) fn request(arguments: &Arguments, settings: &Settings) -> Result<HostLookup, Refusal> {
    if settings.requirement.is_some() {
        return Err(Refusal::denied(
            "A host lookup cannot be held to the operator's `require`. Search with ip= or host=.",
        ));
    }
    let host = arguments.required_text("host")?;
    let target = target(host.trim()).ok_or_else(|| {
        Refusal::argument(format!(
            "`{}` is not an IP address or a host name. Give one, such as 192.0.2.10 or \
             www.example.com, with no scheme, port or path. For a network, search with ip=.",
            excerpt(&host)
        ))
    })?;
    if let Some(scope) = &settings.scope {
        // Only FOFA's reply can tell whether a name points into one of the networks.
        let may_be_inside = match target.parse::<IpAddr>() {
            Ok(_) => scope.has_address(&target),
            Err(_) => scope.has_host(&target) || scope.has_networks(),
        };
        if !may_be_inside {
            return Err(outside(scope, &target));
        }
    }
    Ok(HostLookup {
        target,
        detail: arguments.flag("detail")?,
    })
}

pub(crate) fn shape(
    sent: &HostLookup,
    reply: &str,
    settings: &Settings,
    mut output: Output,
) -> Result<Shaped, Refusal> {
    let mut profile = reply::object(reply)?;
    let warning = (!has_findings(&profile)).then(|| {
        format!(
            "Nothing is known of `{}`: FOFA has indexed no port or name for it. That does not \
             show that it has none.",
            sent.target
        )
    });
    if let Some(scope) = &settings.scope {
        output.out_of_scope = confine(&mut profile, scope, &sent.target)?;
    }
    let mut profile = Value::Object(profile);
    remove_denied(&mut profile, &settings.denied);
    let profile = output.clean_value(profile);
    let data = output.fit_value(profile);
    Ok(output.finish(
        data,
        json!({"host": sent.target, "detail": sent.detail}),
        warning.into_iter().collect(),
    ))
}

fn has_findings(profile: &Map<String, Value>) -> bool {
    let mut values = FINDINGS.iter().filter_map(|&key| profile.get(key));
    values.any(|value| match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        other => other != "",
    })
}

/// Removes the names of strangers who share the host's address, and counts them.
fn confine(
    profile: &mut Map<String, Value>,
    scope: &Scope,
    target: &str,
) -> Result<usize, Refusal> {
    let address = profile
        .get("ip")
        .and_then(Value::as_str)
        .unwrap_or_default();
    if scope.has_address(target) || scope.has_address(address) {
        return Ok(0);
    }
    if !scope.has_host(target) {
        return Err(outside(scope, target));
    }
    let is_inside = |name: &Value| name.as_str().is_some_and(|name| scope.has_host(name));
    let mut dropped = 0;
    profile.retain(|key, value| match (key.as_str(), value) {
        ("domain" | "domains" | "host", Value::Array(names)) => {
            dropped += names.extract_if(.., |name| !is_inside(name)).count();
            true
        }
        ("domain" | "domains" | "host", name) if !name.is_null() && !is_inside(name) => {
            dropped += 1;
            false
        }
        _ => true,
    });
    Ok(dropped)
}

fn outside(scope: &Scope, target: &str) -> Refusal {
    Refusal::denied(format!(
        "`{target}` is outside the operator's scope. Look up a host within {}.",
        scope.outline()
    ))
}

fn remove_denied(value: &mut Value, denied: &Denied) {
    match value {
        Value::Object(members) => members.retain(|key, value| {
            remove_denied(value, denied);
            !denied.covers(key)
        }),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| remove_denied(item, denied)),
        _ => {}
    }
}

/// The usual spelling of `host`, if it is an address or a name.
fn target(host: &str) -> Option<String> {
    if let Some(bracketed) = host.strip_prefix('[') {
        return Some(
            bracketed
                .strip_suffix(']')?
                .parse::<Ipv6Addr>()
                .ok()?
                .to_string(),
        );
    }
    if let Ok(address) = host.parse::<IpAddr>() {
        return Some(address.to_string());
    }
    names::parse(host)
}
