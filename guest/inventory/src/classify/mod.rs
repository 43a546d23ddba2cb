//! What each saved row is: the built-in checks that it meets, and the service that it belongs to.
//!
//! FOFA gives one service several rows, and a row alone says little, so the rows of an address are
//! judged together. The host keeps the result as three derived fields, which filters can name.

mod service;
mod title;
pub mod wildcard;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

pub use service::ServiceRule;
pub use title::TitleRule;

use crate::checks::{self, Check, Rule};
use crate::filter::{self, Filter};
use crate::snapshot::{Evidence, Snapshot};
use crate::wit::{Comparison, Result, saved};
use service::{Endpoint, Speech};
use title::Title;

/// The ids of the checks that a row meets, and the tags below, between commas.
pub const TAGS: &str = "@tags";

/// What a finding counts once, such as `192.0.2.1:22`. It is empty for a site, which is its asset.
pub const SERVICE: &str = "@service";

/// A pattern for assets that come and go as one: `*.example.com:443` or `192.0.2.1:*`. After a space
/// follows what they expose, so that a wildcard which gains a finding is another wildcard.
pub const WILDCARD: &str = "@wildcard";

/// The tag of a row whose service is known only by its port.
pub const BY_PORT: &str = "by-port";

/// The tag of a row on an address that others' names use too.
pub const SHARED: &str = "shared-address";

const INPUTS: [&str; 11] = [
    "name",
    "ip",
    "port",
    "protocol",
    "title",
    "host",
    "server",
    "status_code",
    "evidence",
    "cert.is_valid",
    "cert.subject.cn",
];

/// Real servers speak HTTP, or something unknown, on a handful of ports, and the largest CDN on 13.
const EVERY_PORT_THRESHOLD: usize = 20;

/// A site may have a port each for HTTP and HTTPS, and one more.
const MAX_PORTS_OF_A_SITE: usize = 3;

/// An address that answers on every port still has real sites on these.
const SITE_PORTS: [u16; 2] = [80, 443];

/// Lets filters and selections of the snapshot name the derived fields.
pub fn add_to(snapshot: &Snapshot) {
    saved::add_derived(
        &snapshot.inventory,
        snapshot.record.number,
        &INPUTS.map(String::from),
        &[TAGS, SERVICE, WILDCARD].map(String::from),
    );
}

pub fn tagged(tag: &str) -> Filter {
    filter::test(TAGS, Comparison::HasItem, tag)
}

pub fn authority(name: &str, port: impl std::fmt::Display) -> String {
    if name.contains(':') {
        format!("[{name}]:{port}")
    } else {
        format!("{name}:{port}")
    }
}

pub fn is_address(name: &str) -> bool {
    name.parse::<IpAddr>().is_ok()
}

/// A saved row, and what has been concluded of it.
struct Row<'a> {
    name: &'a str,
    is_named: bool,
    /// The address, or the name where there is none.
    machine: &'a str,
    port: u16,
    speech: Speech,
    title: &'a str,
    server: &'a str,
    is_redirect: bool,
    is_shared: bool,
    has_invalid_certificate: bool,
    tags: Vec<&'a str>,
    service: String,
    wildcard: String,
}

impl<'a> Row<'a> {
    fn read(cells: &'a [String]) -> Self {
        let cell = |field: &str| {
            let place = INPUTS.iter().position(|input| *input == field);
            place.and_then(|at| cells.get(at)).map_or("", |c| c.trim())
        };
        let name = cell("name");
        let title = cell("title");
        let has_answered_http = !title.is_empty()
            || !cell("server").is_empty()
            || cell("status_code").len() == 3
            || cell("host").starts_with("http://")
            || cell("host").starts_with("https://");
        // FOFA also says `false` of a row that has no certificate.
        let has_certificate =
            !cell("cert.subject.cn").is_empty() || cell("protocol").eq_ignore_ascii_case("https");
        Self {
            name,
            is_named: !is_address(name),
            machine: if cell("ip").is_empty() {
                name
            } else {
                cell("ip")
            },
            port: cell("port").parse().unwrap_or(0),
            speech: Speech::of(cell("protocol"), has_answered_http),
            title,
            server: cell("server"),
            is_redirect: cell("status_code").starts_with('3'),
            is_shared: cell("evidence") == Evidence::SharedAddress.text(),
            has_invalid_certificate: has_certificate
                && cell("cert.is_valid").eq_ignore_ascii_case("false"),
            tags: Vec::new(),
            service: String::new(),
            wildcard: String::new(),
        }
    }

    /// The checks that the row meets.
    fn exposure(&self) -> String {
        let checks = self.tags.iter().filter(|tag| **tag != SHARED);
        checks.copied().collect::<Vec<_>>().join(" ")
    }

    fn into_cells(self) -> Vec<String> {
        let cells = [self.tags.join(","), self.service, self.wildcard];
        if cells.iter().all(String::is_empty) {
            Vec::new()
        } else {
            cells.into()
        }
    }
}

/// The derived cells of rows that hold whole addresses.
pub fn derive(saved_rows: &[Vec<String>]) -> Result<Vec<Vec<String>>> {
    let checks = checks::built_in()?;
    let mut rows: Vec<_> = saved_rows.iter().map(|cells| Row::read(cells)).collect();
    let mut by_port: Vec<_> = rows.iter_mut().collect();
    by_port.sort_by_key(|row| (row.machine, row.port));
    for machine in by_port.chunk_by_mut(|a, b| a.machine == b.machine) {
        classify_machine(machine, &checks);
    }
    Ok(rows.into_iter().map(Row::into_cells).collect())
}

fn classify_machine<'a>(rows: &mut [&mut Row<'a>], checks: &'a [Check]) {
    let is_vague = |row: &Row| !matches!(row.speech, Speech::Service(_));
    let mut ports_by_title = BTreeMap::<_, BTreeSet<_>>::new();
    for row in rows.iter().filter(|row| is_vague(row)) {
        ports_by_title
            .entry(row.title)
            .or_default()
            .insert(row.port);
    }
    let ports: BTreeSet<_> = ports_by_title.values().flatten().collect();
    let answers_every_port = ports.len() >= EVERY_PORT_THRESHOLD;
    // A page that only a few ports have is a real site.
    ports_by_title.retain(|title, ports| title.is_empty() || ports.len() > MAX_PORTS_OF_A_SITE);
    let is_shared = rows.iter().any(|row| row.is_shared);
    for rows in rows.chunk_by_mut(|a, b| a.port == b.port) {
        let endpoint = Endpoint::of(rows, !answers_every_port);
        for row in rows.iter_mut() {
            row.tags.extend(is_shared.then_some(SHARED));
            let is_echo = answers_every_port
                && !SITE_PORTS.contains(&row.port)
                && is_vague(row)
                && ports_by_title.contains_key(row.title);
            apply_checks(row, &endpoint, is_echo, checks);
        }
        name_sites(rows);
    }
}

/// `is_echo` is set where the row shows only that its address answers on every port.
fn apply_checks<'a>(row: &mut Row<'a>, endpoint: &Endpoint, is_echo: bool, checks: &'a [Check]) {
    let title = Title::read(row.title);
    let mut is_site = row.speech == Speech::Web;
    for check in checks {
        let is_met = match &check.rule {
            Some(Rule::Service(rule)) => {
                let is_by_port = rule.is_guessed(endpoint);
                row.tags.extend(is_by_port.then_some(BY_PORT));
                let is_met = is_by_port || rule.is_spoken(&row.speech, endpoint);
                is_site &= !is_met;
                is_met
            }
            Some(Rule::Title(rule)) => rule.matches(&title),
            Some(Rule::Dangling(rule)) => row.is_named && rule.matches(&title),
            Some(Rule::InvalidCertificate) => row.has_invalid_certificate,
            Some(Rule::EveryPort) => is_echo,
            None => false,
        };
        row.tags.extend(is_met.then_some(check.id.as_str()));
    }
    if is_echo {
        row.service = authority(row.machine, "*");
        row.wildcard = format!("{} {}", row.service, row.exposure());
    } else if !is_site && (endpoint.is_service() || row.speech == Speech::Web) {
        row.service = authority(row.machine, row.port);
    }
}

/// Finds which rows of one port show the same page: the names of a wildcard, and the bare address
/// beside a name.
fn name_sites(rows: &mut [&mut Row]) {
    let mut by_title = BTreeMap::<_, Vec<_>>::new();
    for row in rows.iter_mut().filter(|row| row.wildcard.is_empty()) {
        let page = wildcard::page_of(row.title, row.name);
        by_title
            .entry((page, row.service.clone()))
            .or_default()
            .push(row);
    }
    for ((title, service), mut rows) in by_title {
        let names = rows.iter().filter(|row| row.is_named).map(|row| row.name);
        let patterns = wildcard::patterns(names, !title.is_empty());
        let mut first_site = None;
        for row in rows.iter_mut().filter(|row| row.is_named) {
            let pattern = patterns.get(row.name);
            if let Some(pattern) = pattern {
                let site = authority(pattern, row.port);
                row.wildcard = format!("{site} {} {service}", row.exposure());
                if service.is_empty() {
                    row.service = site;
                }
            }
            let name = pattern.map_or(row.name, String::as_str);
            first_site.get_or_insert_with(|| authority(name, row.port));
        }
        for row in rows.iter_mut().filter(|row| !row.is_named) {
            if let (Some(site), true) = (&first_site, row.service.is_empty()) {
                row.service.clone_from(site);
            }
        }
    }
}
