//! `fofa_host`: one address or name, and FOFA's profile of it.

use std::net::{IpAddr, Ipv6Addr};

use fofa_dsl::excerpt;
use serde_json::{Value, json};

use crate::arguments::Arguments;
use crate::reply;
use crate::wit::{HostLookup, Refusal, Shaped};

/// The limits of the DNS.
const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

pub(crate) fn request(arguments: &Arguments) -> Result<HostLookup, Refusal> {
    let host = arguments.required("host")?;
    let target = target(host.trim()).ok_or_else(|| {
        let mend = if host.is_ascii() {
            "Give one, such as 192.0.2.10 or www.example.com, with no scheme, port or path. For a network, search with ip=."
        } else {
            "Write an international name in its xn-- form."
        };
        Refusal::argument(format!("`{}` is not an IP address or a host name. {mend}", excerpt(&host)))
    })?;
    Ok(HostLookup {
        target,
        detail: arguments.flag("detail")?,
    })
}

pub(crate) fn shape(sent: &HostLookup, reply: &str) -> Result<Shaped, Refusal> {
    Ok(Shaped {
        summary: json!({"host": sent.target, "detail": sent.detail}).to_string(),
        ..Shaped::of(Value::Object(reply::object(reply)?).to_string())
    })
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
    let name = host.strip_suffix('.').unwrap_or(host);
    // A name cannot end in a number: `192.0.2.300` is a mistyped address.
    let ends_in_number = name.rsplit('.').next()?.bytes().all(|b| b.is_ascii_digit());
    (name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label) && !ends_in_number)
        .then(|| name.to_ascii_lowercase())
}

fn is_label(label: &str) -> bool {
    (1..=MAX_LABEL_BYTES).contains(&label.len())
        && label
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_'))
        && !label.starts_with('-')
        && !label.ends_with('-')
}
