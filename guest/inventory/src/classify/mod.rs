//! What each saved row is: the checks that it meets, and the service that it belongs to.
//!
//! FOFA gives one service several rows, and a row alone says little, so the rows of an address are
//! judged together. The host keeps the result as findings, and as fields that filters can name.

mod doubt;
mod product;
mod rank;
mod service;
mod title;
pub mod wildcard;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use fofa_software::Facts;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use doubt::{Doubt, MIN_SCATTERED_NETWORKS, zone_of};
pub use product::{Concern, Ground, ProductRule, concerns};
pub use rank::{Rank, accepted_check};
pub use service::{ServiceRule, Speech};
pub use title::TitleRule;

use crate::checks::{Check, Rule, Severity};
use crate::filter::{self, Filter};
use crate::rules::Rules;
use crate::snapshot::{Evidence, Snapshot};
use crate::wit::saved::{Derivation, Merging};
use crate::wit::{Comparison, DerivedRow, Result, SavedRow, Stage, stored};
use crate::{date, derived, marks, software};
use rank::Found;
use service::Endpoint;
use title::Title;

/// The ids of the checks that the asset meets.
pub const CHECK: &str = "check";

/// The severity of the asset's gravest finding.
pub const SEVERITY: &str = "severity";

/// [`SHARED`], and the [`finding_tag`] of each of the asset's findings, between commas.
pub const TAGS: &str = "@tags";

/// A pattern for assets that come and go as one: `*.example.com:443` or `192.0.2.1:*`. After a space
/// follows what they expose, so that a wildcard which gains a finding is another wildcard.
pub const WILDCARD: &str = "@wildcard";

pub const OUTPUTS: [&str; 4] = [CHECK, SEVERITY, TAGS, WILDCARD];

/// The tag of a row on an address that others' names use too.
pub const SHARED: &str = "shared-address";

pub const INPUTS: [&str; 16] = [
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
    "ownership",
    marks::ACCEPTED,
    software::ZONE,
    software::DETAILS,
    software::OPEN_SERVICE,
];

/// Real servers speak HTTP, or something unknown, on a handful of ports, and the largest CDN on 13.
pub const EVERY_PORT_THRESHOLD: usize = 20;

/// A site may have a port each for HTTP and HTTPS, and one more.
const MAX_PORTS_OF_A_SITE: usize = 3;

/// An address that answers on every port still has real sites on these.
const SITE_PORTS: [u16; 2] = [80, 443];

/// All that a snapshot's findings depend on, besides its rows.
#[derive(Serialize, Deserialize)]
struct Basis {
    settings: String,
    facts: Facts,
    today: String,
    /// For each probe, the place of the check whose `where` it is.
    probed_checks: Vec<usize>,
    scattered_zones: BTreeSet<String>,
}

pub fn derivation(snapshot: &Snapshot) -> Derivation {
    let rules = &snapshot.rules;
    let probe = |(place, check): (usize, &Check)| {
        let can_run =
            check.rule.is_none() && check.needs(snapshot).ok()?.missing(snapshot).is_none();
        can_run.then(|| Some((place, check.filter(snapshot).ok()?)))?
    };
    let (probed_checks, probes) = rules.checks.iter().enumerate().filter_map(probe).unzip();
    let basis = Basis {
        settings: rules.settings.clone(),
        facts: rules.facts().clone(),
        today: date::day(snapshot.judged_at),
        probed_checks,
        scattered_zones: doubt::scattered_zones(snapshot),
    };
    let gravest = Merging::FirstOf(Severity::ALL.map(|it| it.name().to_owned()).into());
    Derivation {
        stage: Stage::Addresses,
        rules: json!(basis).to_string(),
        inputs: INPUTS.map(String::from).into(),
        probes,
        outputs: derived::outputs(
            OUTPUTS,
            [Merging::Items, gravest, Merging::Items, Merging::Cells],
        ),
    }
}

pub fn tagged(tag: &str) -> Filter {
    filter::test(TAGS, Comparison::HasItem, tag)
}

/// The tag of an asset that has a finding of this check and severity.
pub fn finding_tag(check: &Check, severity: Severity) -> String {
    format!("{}={}", check.id, severity.name())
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
    is_candidate: bool,
    is_in_scattered_zone: bool,
    needs_no_login: bool,
    /// What is of concern in the asset's software, the gravest first.
    concerns: &'a [Concern<'a>],
    /// The places of the checks whose `where` the row passes.
    passed_checks: Vec<usize>,
    found: Vec<Found<'a>>,
    /// The ids of the checks that a person has accepted on the asset, and what those have found.
    accepted_checks: &'a str,
    accepted: Vec<Found<'a>>,
    /// What a finding counts once, such as `192.0.2.1:22`. It is empty for a site, which is its asset.
    service: String,
    wildcard: String,
}

impl<'a> Row<'a> {
    fn read(row: &'a SavedRow, judge: &'a Judge) -> Self {
        let [
            name,
            ip,
            port,
            protocol,
            title,
            host,
            server,
            status_code,
            evidence,
            is_certificate_valid,
            certificate_name,
            ownership,
            accepted_checks,
            zone,
            software,
            open_service,
        ] = derived::inputs::<{ INPUTS.len() }>(row);
        let has_answered_http = !title.is_empty()
            || !server.is_empty()
            || status_code.len() == 3
            || host.starts_with("http://")
            || host.starts_with("https://");
        // FOFA also says `false` of a row that has no certificate.
        let has_certificate =
            !certificate_name.is_empty() || protocol.eq_ignore_ascii_case("https");
        let passed = row.passed.iter();
        let passed = passed.filter_map(|&probe| judge.basis.probed_checks.get(probe as usize));
        Self {
            name,
            is_named: !is_address(name),
            machine: if ip.is_empty() { name } else { ip },
            port: port.parse().unwrap_or(0),
            speech: Speech::of(protocol, has_answered_http),
            title,
            server,
            is_redirect: status_code.starts_with('3'),
            is_shared: evidence == Evidence::SharedAddress.text(),
            has_invalid_certificate: has_certificate
                && is_certificate_valid.eq_ignore_ascii_case("false"),
            is_candidate: ownership == "candidate",
            is_in_scattered_zone: judge.basis.scattered_zones.contains(zone),
            needs_no_login: !open_service.is_empty(),
            concerns: judge.concerns.get(software).map_or(&[], Vec::as_slice),
            passed_checks: passed.copied().collect(),
            found: Vec::new(),
            accepted_checks,
            accepted: Vec::new(),
            service: String::new(),
            wildcard: String::new(),
        }
    }

    /// The checks that the row has met so far.
    fn exposure(&self) -> String {
        Vec::from_iter(self.found.iter().map(|found| &*found.check.id)).join(" ")
    }

    /// What a finding on this row is about, unless its check knows better.
    fn subject(&self) -> String {
        if self.service.is_empty() {
            authority(self.name, self.port)
        } else {
            self.service.clone()
        }
    }
}

/// What all rows of a batch are judged by.
struct Judge<'a> {
    basis: &'a Basis,
    /// For each distinct cell of software, so that it is looked up once.
    concerns: BTreeMap<&'a str, Vec<Concern<'a>>>,
}

/// The derived cells and the findings of rows that hold whole addresses.
pub fn derive(basis: &str, saved_rows: &[SavedRow]) -> Result<Vec<DerivedRow>> {
    let basis: Basis = stored(basis)?;
    let rules = Rules::read(&basis.settings)?;
    let mut judge = Judge {
        basis: &basis,
        concerns: BTreeMap::new(),
    };
    for row in saved_rows {
        let [.., cell, _] = derived::inputs::<{ INPUTS.len() }>(row);
        let look_up = || {
            concerns(
                cell.split(','),
                &rules.catalogue,
                &basis.facts,
                &basis.today,
            )
        };
        judge.concerns.entry(cell).or_insert_with(look_up);
    }
    let mut rows = Vec::from_iter(saved_rows.iter().map(|row| Row::read(row, &judge)));
    let mut by_port: Vec<_> = rows.iter_mut().collect();
    by_port.sort_by_key(|row| (row.machine, row.port, row.name));
    for machine in by_port.chunk_by_mut(|a, b| a.machine == b.machine) {
        classify_machine(machine, &rules.checks);
        doubt::mark(machine);
        rank::settle(machine);
    }
    Ok(rows.into_iter().map(rank::into_derived).collect())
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
            row.is_shared = is_shared;
            let is_echo = answers_every_port
                && !SITE_PORTS.contains(&row.port)
                && is_vague(row)
                && ports_by_title.contains_key(row.title);
            apply_checks(row, &endpoint, is_echo, checks);
        }
        // A wildcard is known by the findings so far. The rest come and go with dates and feeds.
        name_sites(rows);
        product::apply_checks(rows, checks);
        for row in rows.iter_mut() {
            apply_conditions(row, checks);
        }
    }
}

/// `is_echo` is set where the row shows only that its address answers on every port.
fn apply_checks<'a>(row: &mut Row<'a>, endpoint: &Endpoint, is_echo: bool, checks: &'a [Check]) {
    let title = Title::read(row.title);
    let mut is_site = row.speech == Speech::Web;
    for (place, check) in checks.iter().enumerate() {
        let mut is_by_port = false;
        let is_met = match &check.rule {
            Some(Rule::Service(rule)) => {
                is_by_port = rule.is_guessed(endpoint);
                let is_met = is_by_port || rule.is_spoken(&row.speech, endpoint);
                is_site &= !is_met;
                is_met
            }
            Some(Rule::NoLogin) => {
                is_site &= !row.needs_no_login;
                row.needs_no_login
            }
            Some(Rule::Title(rule)) => rule.matches(&title),
            Some(Rule::Dangling(rule)) => row.is_named && rule.matches(&title),
            Some(Rule::InvalidCertificate) => row.has_invalid_certificate,
            Some(Rule::EveryPort) => is_echo,
            Some(Rule::Product(_)) | None => false,
        };
        if is_met {
            let mut found = Found::new(place, check);
            if is_by_port {
                found.rank.doubt = Doubt::PortAlone;
            }
            row.found.push(found);
        }
    }
    if is_echo {
        row.service = authority(row.machine, "*");
        row.wildcard = format!("{} {}", row.service, row.exposure());
    } else if !is_site && (endpoint.is_service() || row.speech == Speech::Web) {
        row.service = authority(row.machine, row.port);
    }
}

/// Adds the findings of the checks whose `where` the host has tried.
fn apply_conditions<'a>(row: &mut Row<'a>, checks: &'a [Check]) {
    let passed = row.passed_checks.iter();
    let found = passed.filter_map(|&place| Some(Found::new(place, checks.get(place)?)));
    row.found.extend(found);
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
