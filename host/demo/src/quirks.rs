//! What makes real rows hard to judge, one case to a machine. All belong to example.com, and stand
//! in 203.0.113.240/28.

use std::net::IpAddr;

use super::assets::{Asset, Content, DAY, Machine, NOW};
use super::catalog::{self, DOMAINS, NETWORKS, PLATFORMS, Service, Site};
use super::digest::hex_digest;

// The last byte of each machine's address.
const FIRST: u8 = 240;
const ODD_PORTS: u8 = 240;
const BASTION: u8 = 241;
const DESKTOP: u8 = 242;
const CLUSTER: u8 = 243;
const FIREWALL: u8 = 244;
const WILDCARD: u8 = 245;
const CHECKOUT: u8 = 246;
const DANGLING: u8 = 247;
const CDN_EDGES: [[u8; 2]; 3] = [[248, 249], [250, 251], [252, 253]];

/// What the one certificate of all the wildcard's names is made out to.
pub const WILDCARD_SUBJECT: &str = "*.preview.example.com";
const WILDCARD_NAMES: u64 = 120;
const STRANGERS_PER_EDGE: u8 = 3;

/// The site whose certificate is about to expire, and the day on which it gets a new one.
pub const RENEWED_NAME: &str = "pay.example.com";
pub const RENEWAL_DAY: u16 = 5;

/// Long enough ago that these rows do not fill a search's first page.
const SEEN: u64 = NOW - 60 * DAY;

/// Removes the ordinary assets from the addresses that are used here.
pub fn make_room(assets: &mut Vec<Asset>) {
    let block = address(FIRST)..=address(u8::MAX);
    assets.retain(|asset| !block.contains(&asset.machine.ip));
}

pub fn on_day(day: u16) -> Vec<Asset> {
    let mut assets = sites_on_odd_ports();
    assets.extend(services_with_and_without_names());
    assets.extend(cluster());
    assets.extend(firewall());
    assets.extend(wildcard(day));
    assets.extend(cdn(day));
    assets.push(checkout(day));
    assets.push(https(edge(DANGLING), "campaign", &catalog::DANGLING_SITE));
    assets
}

/// Ordinary web sites on the ports of SMB, MySQL and RDP.
fn sites_on_odd_ports() -> Vec<Asset> {
    let on_port = |port| Asset {
        port,
        ..https(machine(ODD_PORTS), "club", &catalog::CLUB_SITE)
    };
    [445, 3306, 3389].map(on_port).into()
}

/// One SSH server under two names and none, and a remote desktop under a name and none.
fn services_with_and_without_names() -> Vec<Asset> {
    let [linux, .., windows] = &PLATFORMS;
    let bastion = machine(BASTION);
    let desktop = Machine {
        platform: windows,
        ..machine(DESKTOP)
    };
    vec![
        service(bastion, Some("bastion"), &linux.remote),
        service(bastion, Some("jump"), &linux.remote),
        service(bastion, None, &linux.remote),
        service(desktop, Some("desktop"), &windows.remote),
        service(desktop, None, &windows.remote),
    ]
}

/// Protocols with a bracket, and ports on which FOFA recognised nothing.
fn cluster() -> Vec<Asset> {
    let machine = machine(CLUSTER);
    let named = catalog::CLUSTER_SERVICES.iter();
    let named = named.map(|found| service(machine, Some("cluster"), found));
    let nameless = catalog::UNRECOGNISED_SERVICES.iter();
    let nameless = nameless.map(|found| service(machine, None, found));
    named.chain(nameless).collect()
}

/// An address that answers HTTP on whatever port is tried.
fn firewall() -> Vec<Asset> {
    let machine = machine(FIREWALL);
    let risky_ports = [23, 445, 1521, 2375, 3306, 3389, 5900, 6379, 9200, 27017];
    let ports = risky_ports.into_iter().chain(10001..=10050);
    let mut assets: Vec<_> = ports.map(|port| blank_page(machine, port)).collect();
    assets.push(https(machine, "gateway", &catalog::BLANK_SITE));
    assets
}

/// Every name below preview.example.com resolves, and FOFA has tried other ones each day.
fn wildcard(day: u16) -> impl Iterator<Item = Asset> {
    (1..=WILDCARD_NAMES).map(move |number| {
        let label = format!("{}.preview", hex_digest::<5>(&format!("{day}/{number}")));
        Asset {
            seen: SEEN + u64::from(day) * DAY - number * DAY,
            ..https(machine(WILDCARD), &label, &catalog::PREVIEW_SITE)
        }
    })
}

/// Our name is on another pair of a CDN's addresses each day. Each has strangers' sites, and the
/// CDN's own ports.
fn cdn(day: u16) -> Vec<Asset> {
    let todays_pair = CDN_EDGES[usize::from(day) % CDN_EDGES.len()];
    let ours = todays_pair.map(|last_byte| https(edge(last_byte), "media", &catalog::CACHED_SITE));
    let mut assets = Vec::from(ours);
    for &last_byte in CDN_EDGES.as_flattened() {
        let shared = Machine {
            domain: "customers.test",
            ..edge(last_byte)
        };
        assets.extend([80, 2082, 2086].map(|port| blank_page(shared, port)));
        assets.push(service(shared, None, &shared.platform.remote));
        assets.extend((1..=STRANGERS_PER_EDGE).map(|number| {
            let label = format!("site{last_byte}-{number}");
            https(shared, &label, &catalog::TENANT_SITE)
        }));
    }
    assets
}

/// The site of [`RENEWED_NAME`], which FOFA sees again once it has its new certificate.
fn checkout(day: u16) -> Asset {
    let mut asset = https(machine(CHECKOUT), "pay", &catalog::CHECKOUT_SITE);
    if day >= RENEWAL_DAY {
        asset.seen = NOW + u64::from(RENEWAL_DAY) * DAY;
    }
    asset
}

fn address(last_byte: u8) -> IpAddr {
    IpAddr::from([203, 0, 113, last_byte])
}

fn machine(last_byte: u8) -> Machine {
    Machine {
        ip: address(last_byte),
        network: &NETWORKS[11],
        platform: &PLATFORMS[0],
        domain: DOMAINS[0],
    }
}

fn edge(last_byte: u8) -> Machine {
    Machine {
        network: &catalog::CDN,
        ..machine(last_byte)
    }
}

pub fn https(machine: Machine, label: &str, site: &'static Site) -> Asset {
    Asset {
        machine,
        port: 443,
        protocol: "https",
        name: Some(format!("{label}.{}", machine.domain)),
        content: Content::Site(site),
        seen: SEEN,
    }
}

fn blank_page(machine: Machine, port: u16) -> Asset {
    Asset {
        machine,
        port,
        protocol: "http",
        name: None,
        content: Content::Site(&catalog::BLANK_SITE),
        seen: SEEN,
    }
}

pub fn service(machine: Machine, label: Option<&str>, service: &'static Service) -> Asset {
    Asset {
        machine,
        port: service.port,
        protocol: service.protocol,
        name: label.map(|label| format!("{label}.{}", machine.domain)),
        content: Content::Service(service),
        seen: SEEN,
    }
}
