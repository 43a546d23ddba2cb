//! Makes up the assets: the same few thousand on every run.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, UNIX_EPOCH};

use super::catalog::{self, Network, Platform, Product, Service, Site};
use super::{products, quirks, story};

/// The demo's present, 2026-12-01 in Unix time. It is fixed so that results can be repeated.
pub const NOW: u64 = 1_796_083_200;
pub const DAY: u64 = 24 * 60 * 60;
/// How far back FOFA looks without `full=true`.
pub const YEAR: u64 = 365 * DAY;

const IPV4_BLOCKS: [[u8; 3]; 3] = [[192, 0, 2], [198, 51, 100], [203, 0, 113]];
const IPV6_MACHINES: u16 = 80;
/// Neighbouring addresses belong to one network, as they would in a routed block.
const MACHINES_PER_NETWORK: usize = 64;

#[derive(Clone, Copy)]
pub struct Machine {
    pub ip: IpAddr,
    pub network: &'static Network,
    pub platform: &'static Platform,
    pub domain: &'static str,
}

#[derive(Clone, Copy)]
pub enum Content {
    Site(&'static Site),
    Service(&'static Service),
}

/// One row of FOFA's index: what one port of one machine said when asked under one name.
pub struct Asset {
    pub machine: Machine,
    pub port: u16,
    pub protocol: &'static str,
    /// `None` when it was reached by its address.
    pub name: Option<String>,
    pub content: Content,
    /// When it was last seen, in Unix time.
    pub seen: u64,
}

impl Asset {
    pub fn site(&self) -> Option<&'static Site> {
        match self.content {
            Content::Site(site) => Some(site),
            Content::Service(_) => None,
        }
    }

    pub fn products(&self) -> impl Iterator<Item = &'static Product> + use<> {
        let (base, app) = match self.content {
            Content::Site(site) => (&self.machine.platform.web, site.app.as_ref()),
            Content::Service(service) => (&service.product, None),
        };
        let products = std::iter::once(base).chain(app);
        products.filter(|product| !product.name.is_empty())
    }

    pub fn has_certificate(&self) -> bool {
        matches!(self.protocol, "https" | "tls") || self.protocol.ends_with("(https)")
    }

    /// The name or address, with the port unless it goes without saying.
    pub fn authority(&self) -> String {
        match (&self.name, self.machine.ip, self.port) {
            (Some(name), _, 80 | 443) => name.clone(),
            (Some(name), _, port) => format!("{name}:{port}"),
            (None, IpAddr::V4(ip), 80 | 443) => ip.to_string(),
            (None, ip, port) => SocketAddr::new(ip, port).to_string(),
        }
    }

    pub fn updated(&self) -> String {
        timestamp(self.seen)
    }
}

/// Unix time as FOFA writes it: `2026-12-01 00:00:00`.
pub fn timestamp(seconds: u64) -> String {
    let rfc3339 = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds));
    rfc3339.to_string().replace('T', " ").replace('Z', "")
}

/// The days that have passed since [`NOW`]. A process has one world, so the first value set holds.
pub static DAYS_ON: OnceLock<u16> = OnceLock::new();

pub fn days_on() -> u16 {
    DAYS_ON.get().copied().unwrap_or(0)
}

/// Every asset, newest first.
pub fn all() -> &'static [Asset] {
    static ALL: LazyLock<Vec<Asset>> = LazyLock::new(generate);
    &ALL
}

/// Those seen in the past year.
pub fn recent() -> &'static [Asset] {
    &all()[..all().partition_point(|asset| asset.seen > NOW - YEAR)]
}

fn generate() -> Vec<Asset> {
    let ipv4 = IPV4_BLOCKS
        .into_iter()
        .flat_map(|[a, b, c]| (1..=254).map(move |d| IpAddr::from([a, b, c, d])));
    let ipv6 = (1..=IPV6_MACHINES).map(|n| Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, n).into());
    let networks = catalog::NETWORKS.iter().cycle();
    let networks = networks.flat_map(|network| std::iter::repeat_n(network, MACHINES_PER_NETWORK));
    let mut planted = catalog::PLANTED_SITES.iter();

    let mut generator = Generator::default();
    for (ip, network) in ipv4.chain(ipv6).zip(networks) {
        generator.add_machine(ip, network, planted.next());
    }
    quirks::make_room(&mut generator.assets);
    products::make_room(&mut generator.assets);
    story::tell(&mut generator.assets, days_on());
    generator.assets.extend(quirks::on_day(days_on()));
    generator.assets.extend(products::on_day(days_on()));
    story::revisit_sites(&mut generator.assets, days_on());
    generator
        .assets
        .sort_by_key(|asset| std::cmp::Reverse(asset.seen));
    generator.assets
}

#[derive(Default)]
struct Generator {
    assets: Vec<Asset>,
    dice: Dice,
    /// How often each label has been used under each domain.
    names: HashMap<(&'static str, &'static str), u32>,
}

impl Generator {
    fn add_machine(
        &mut self,
        ip: IpAddr,
        network: &'static Network,
        planted: Option<&'static Site>,
    ) {
        let dice = &mut self.dice;
        let platform = dice.pick(&catalog::PLATFORMS);
        let in_first_domain = planted.is_some() || dice.chance(25);
        let domain = if in_first_domain {
            catalog::DOMAINS[0]
        } else {
            *dice.pick(&catalog::DOMAINS)
        };
        let machine = Machine {
            ip,
            network,
            platform,
            domain,
        };
        let is_retired = planted.is_none() && dice.chance(12);
        let last_scan = if is_retired {
            NOW - YEAR - dice.below(700) as u64 * DAY
        } else {
            NOW
        };

        let mut offers = Vec::new();
        for _ in 0..dice.below(4) {
            let chinese = network.country == "CN" && dice.chance(60);
            let site = dice.pick(if chinese {
                &catalog::CHINESE_SITES[..]
            } else {
                &catalog::SITES
            });
            offers.push((
                site,
                *dice.pick(&[
                    &[80, 443][..],
                    &[80, 443],
                    &[443],
                    &[443],
                    &[80],
                    &[8080],
                    &[8443],
                ]),
            ));
        }
        offers.extend(planted.map(|site| (site, &[443][..])));
        if dice.chance(40) {
            offers.push((
                &catalog::DEFAULT_SITE,
                *dice.pick(&[&[80][..], &[443], &[8080]]),
            ));
        }
        for (site, ports) in offers {
            let name = self.name(site.label, domain);
            for &port in ports {
                let protocol = if matches!(port, 443 | 8443) {
                    "https"
                } else {
                    "http"
                };
                let (name, seen) = (name.clone(), self.dice.shortly_before(last_scan));
                self.assets.push(Asset {
                    machine,
                    port,
                    protocol,
                    name,
                    content: Content::Site(site),
                    seen,
                });
            }
        }

        let others = catalog::SERVICES
            .iter()
            .map(|(percent, service)| (*percent, service));
        for (percent, service) in others.chain([(60, &platform.remote)]) {
            if self.dice.chance(percent) {
                let Service { port, protocol, .. } = *service;
                let seen = self.dice.shortly_before(last_scan);
                self.assets.push(Asset {
                    machine,
                    port,
                    protocol,
                    name: None,
                    content: Content::Service(service),
                    seen,
                });
            }
        }
    }

    /// A name that no other machine has: `ci`, then `ci2`. The first `www` is the bare domain.
    fn name(&mut self, label: &'static str, domain: &'static str) -> Option<String> {
        let uses = self.names.entry((label, domain)).or_default();
        *uses += 1;
        match (label, *uses) {
            ("", _) => None,
            ("www", 1) => Some(domain.into()),
            ("www", 2) | (_, 1) => Some(format!("{label}.{domain}")),
            (_, n) => Some(format!("{label}{n}.{domain}")),
        }
    }
}

/// A linear congruential generator with Knuth's constants. Unlike a library's, its sequence cannot
/// change with an upgrade.
#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// A whole hour within the 200 days before `time`.
    fn shortly_before(&mut self, time: u64) -> u64 {
        time - self.below(200 * 24) as u64 * 60 * 60
    }
}
