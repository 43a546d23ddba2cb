//! Judges a service by what it speaks. Its port decides only where FOFA recognised nothing, or where
//! the service itself speaks HTTP and no page says otherwise.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::Row;

/// FOFA gives one of these where it got an answer and recognised nothing in it.
const UNRECOGNISED: [&str; 7] = ["", "-", "unknown", "tls", "ssl", "tcp", "udp"];

#[derive(PartialEq)]
pub enum Speech {
    Unknown,
    /// HTTP, with no particular service recognised on top of it.
    Web,
    /// A protocol's name, in lower case.
    Service(String),
}

impl Speech {
    /// Reads a `protocol` cell, such as `ssh`, `HTTPS` or `clickHouse(http)`.
    pub fn of(protocol: &str, has_answered_http: bool) -> Self {
        let (name, transport) = protocol.split_once('(').unwrap_or((protocol, ""));
        let name = name.trim().to_ascii_lowercase();
        match name.as_str() {
            "http" | "https" | "http2" => Self::Web,
            name if !UNRECOGNISED.contains(&name) => Self::Service(name.to_owned()),
            _ if has_answered_http || transport.to_ascii_lowercase().contains("http") => Self::Web,
            _ => Self::Unknown,
        }
    }
}

/// What all the rows of one address and port show.
pub struct Endpoint {
    port: u16,
    protocols: BTreeSet<String>,
    is_web: bool,
    /// The pages' titles and the servers' names, in lower case.
    signatures: BTreeSet<String>,
    is_redirect: bool,
    is_port_telling: bool,
}

impl Endpoint {
    pub(super) fn of(rows: &[&mut Row], is_port_telling: bool) -> Self {
        let protocols = rows.iter().filter_map(|row| match &row.speech {
            Speech::Service(name) => Some(name.clone()),
            _ => None,
        });
        let signatures = rows.iter().flat_map(|row| [row.title, row.server]);
        let signatures = signatures.filter(|text| !text.is_empty());
        Self {
            port: rows.first().map_or(0, |row| row.port),
            protocols: protocols.collect(),
            is_web: rows.iter().any(|row| row.speech == Speech::Web),
            signatures: signatures.map(str::to_lowercase).collect(),
            is_redirect: rows.iter().any(|row| row.is_redirect),
            is_port_telling,
        }
    }

    /// Whether a row that is not plain HTTP belongs to a service here, and not to a site.
    pub fn is_service(&self) -> bool {
        !self.is_web || !self.protocols.is_empty()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServiceRule {
    protocols: Vec<String>,
    /// The usual ports of the services that do not speak HTTP.
    ports: Vec<u16>,
    /// The usual ports of those that do.
    #[serde(default)]
    http_ports: Vec<u16>,
    /// How the titles and `server` headers of those begin, in lower case. Any other is another site's.
    #[serde(default)]
    own_pages: Vec<String>,
}

impl ServiceRule {
    /// A row in which nothing was recognised is what another row of its port says.
    pub fn is_spoken(&self, speech: &Speech, endpoint: &Endpoint) -> bool {
        match speech {
            Speech::Service(name) => self.protocols.contains(name),
            Speech::Unknown => endpoint
                .protocols
                .iter()
                .any(|name| self.protocols.contains(name)),
            Speech::Web => false,
        }
    }

    pub fn is_guessed(&self, endpoint: &Endpoint) -> bool {
        if !endpoint.is_port_telling || !endpoint.protocols.is_empty() {
            return false;
        }
        if self.http_ports.contains(&endpoint.port) {
            let is_own = |text: &String| self.own_pages.iter().any(|own| text.starts_with(own));
            return !endpoint.is_redirect && endpoint.signatures.iter().all(is_own);
        }
        !endpoint.is_web && self.ports.contains(&endpoint.port)
    }
}
