//! What gives the fix list of example.com something to show: gateways, old versions, open data, and a
//! blog that only mentions them. The machines stand in 192.0.2.22 to 192.0.2.27.

use std::net::IpAddr;

use super::assets::{Asset, Machine};
use super::catalog::{
    DOMAINS, NETWORKS, PLATFORMS, Platform, Service, Site, daemon, platform, service, site, ssh,
};
use super::quirks;

// The last byte of each machine's address.
const BASTION: u8 = 22;
const IVANTI: u8 = 23;
const NETSCALER: u8 = 24;
const SESSIONS: u8 = 25;
const INTRANET: u8 = 26;
const LOGS: u8 = 27;

/// On this day the open Redis gets a password.
const LOCKING_DAY: u16 = 4;

/// On this day somebody puts Elasticsearch and Kibana on the internet.
const OPENING_DAY: u16 = 6;

static APPLIANCE: Platform = platform("", "", daemon("", "", ""), ssh("", ""));

#[rustfmt::skip]
static OLD_SERVER: Platform =
    platform("Linux", "nginx/1.14.0", daemon("nginx", "1.14.0", "Web Server"), ssh("7.4", "SSH-2.0-OpenSSH_7.4"));

#[rustfmt::skip]
static SITES: [(u8, &Platform, Site); 6] = [
    (IVANTI,    &APPLIANCE,    site("remote",      "Ivanti Connect Secure 22.7R2.4",           "200 OK", None, "Set-Cookie: DSSIGNIN=url_default; path=/dana-na/\r\n")),
    (NETSCALER, &APPLIANCE,    site("citrix",      "Citrix Gateway",                           "200 OK", None, "")),
    (SESSIONS,  &PLATFORMS[2], site("sessions",    "Example Accounts",                         "200 OK", None, "")),
    (INTRANET,  &OLD_SERVER,   site("intranet",    "Example Intranet",                         "200 OK", None, "X-Powered-By: PHP/5.6.40\r\n")),
    (LOGS,      &PLATFORMS[2], site("engineering", "How we patched Ivanti, Citrix and Jenkins", "200 OK", None, "")),
    (BASTION,   &PLATFORMS[2], site("access",      "Example Access Requests",                  "200 OK", None, "")),
];

static KIBANA: Site = site("logs", "Kibana", "200 OK", None, "kbn-name: logs\r\n");

#[rustfmt::skip]
static OPEN_REDIS: Service = service(6379, "redis", daemon("Redis", "7.2.4", "Database"),
    "# Server\r\nredis_version:7.2.4\r\nredis_mode:standalone\r\n# Keyspace\r\ndb0:keys=48211");

#[rustfmt::skip]
static LOCKED_REDIS: Service = service(6379, "redis", daemon("Redis", "7.2.4", "Database"), "-NOAUTH Authentication required.");

#[rustfmt::skip]
static OPEN_ELASTICSEARCH: Service = service(9200, "elastic", daemon("Elasticsearch", "7.10.2", "Database"),
    r#"{"cluster_name":"example-logs","version":{"number":"7.10.2"},"tagline":"You Know, for Search"}"#);

/// Removes the ordinary assets from the addresses that are used here.
pub fn make_room(assets: &mut Vec<Asset>) {
    let block = address(BASTION)..=address(LOGS);
    assets.retain(|asset| !block.contains(&asset.machine.ip));
}

pub fn on_day(day: u16) -> Vec<Asset> {
    let linux = &PLATFORMS[2];
    let sites = SITES.iter();
    let sites =
        sites.map(|(at, platform, site)| quirks::https(machine(*at, platform), site.label, site));
    let mut assets = Vec::from_iter(sites);
    let redis = if day < LOCKING_DAY {
        &OPEN_REDIS
    } else {
        &LOCKED_REDIS
    };
    assets.push(quirks::service(machine(SESSIONS, linux), None, redis));
    assets.push(quirks::service(
        machine(BASTION, linux),
        None,
        &linux.remote,
    ));
    if day >= OPENING_DAY {
        assets.push(quirks::https(machine(LOGS, linux), KIBANA.label, &KIBANA));
        assets.push(quirks::service(
            machine(LOGS, linux),
            None,
            &OPEN_ELASTICSEARCH,
        ));
    }
    assets
}

fn address(last_byte: u8) -> IpAddr {
    IpAddr::from([192, 0, 2, last_byte])
}

fn machine(last_byte: u8, platform: &'static Platform) -> Machine {
    Machine {
        ip: address(last_byte),
        network: &NETWORKS[0],
        platform,
        domain: DOMAINS[0],
    }
}
