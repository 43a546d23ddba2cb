//! What gives an inventory of example.com something to show: a shared address, services that
//! should not be there, and a few changes on each day after the demo's first.

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::assets::{Asset, Content, DAY, Dice, Machine, NOW, YEAR};
use super::catalog::{self, DOMAINS, Service};

/// An inventory that paged through these would be seen to waste rows.
const TENANTS: u32 = 600;

/// Of the nameless sites, every so many shows a web server's default page.
const DEFAULT_PAGE_STEP: usize = 20;

/// A site that FOFA saw longer ago than this has been seen again, some whole months later.
const REVISIT_DAYS: u64 = 85;
const REVISIT_STEP: u64 = 30 * DAY;

pub fn tell(assets: &mut Vec<Asset>, days: u16) {
    // As in FOFA, many titles are empty: on port 80, a site only sends its visitors on.
    for asset in assets.iter_mut() {
        if asset.port == 80 && asset.name.is_some() {
            asset.content = Content::Site(&catalog::REDIRECT_SITE);
        }
    }
    let mut machines = our_machines(assets);
    let is_bare = |machine: &Machine| {
        let mut on_it = assets.iter().filter(|asset| asset.machine.ip == machine.ip);
        on_it.all(|asset| asset.site().is_some())
    };
    if let Some(index) = machines.iter().position(is_bare) {
        assets.extend(tenants(machines.remove(index)));
    }
    let planted = machines.iter().zip(&catalog::PLANTED_SERVICES);
    assets.extend(planted.map(|(machine, service)| offer(*machine, service, NOW - DAY)));
    let nameless = assets
        .iter_mut()
        .filter(|a| a.name.is_none() && a.site().is_some());
    for asset in nameless.step_by(DEFAULT_PAGE_STEP) {
        asset.content = Content::Site(&catalog::WELCOME_SITE);
    }

    let mut dice = Dice::default();
    for day in 1..=days {
        let pair = [*dice.pick(&machines), *dice.pick(&machines)];
        change(assets, day, pair, &mut dice);
    }
}

/// FOFA comes back to a name that is in use within three months, so its address stays linked.
pub fn revisit_sites(assets: &mut [Asset], days: u16) {
    let present = NOW + u64::from(days) * DAY;
    for asset in assets.iter_mut().filter(|asset| asset.name.is_some()) {
        if asset.seen > NOW - YEAR && asset.seen < present - REVISIT_DAYS * DAY {
            let overdue = present - REVISIT_DAYS * DAY - asset.seen;
            asset.seen += overdue.div_ceil(REVISIT_STEP) * REVISIT_STEP;
        }
    }
}

/// The machines on which a name of the first domain was seen in the past year.
fn our_machines(assets: &[Asset]) -> Vec<Machine> {
    let ours = assets.iter().filter(|asset| {
        asset.name.is_some() && asset.machine.domain == DOMAINS[0] && asset.seen > NOW - YEAR
    });
    let by_address: BTreeMap<IpAddr, _> = ours.map(|a| (a.machine.ip, a.machine)).collect();
    by_address.into_values().collect()
}

fn tenants(machine: Machine) -> impl Iterator<Item = Asset> {
    let domain = "hosting.test";
    (1..=TENANTS).map(move |number| Asset {
        machine: Machine { domain, ..machine },
        port: 80,
        protocol: "http",
        name: Some(format!("tenant{number}.{domain}")),
        content: Content::Site(&catalog::TENANT_SITE),
        seen: NOW - u64::from(number % 200) * DAY,
    })
}

fn offer(machine: Machine, service: &'static Service, seen: u64) -> Asset {
    Asset {
        machine,
        port: service.port,
        protocol: service.protocol,
        name: None,
        content: Content::Service(service),
        seen,
    }
}

/// Each day a site appears, and one other thing happens.
fn change(assets: &mut Vec<Asset>, day: u16, [here, there]: [Machine; 2], dice: &mut Dice) {
    let (seen, site) = (NOW + u64::from(day) * DAY, dice.pick(&catalog::SITES));
    assets.push(Asset {
        machine: here,
        port: 443,
        protocol: "https",
        name: Some(format!("{}-test{day}.{}", site.label, here.domain)),
        content: Content::Site(site),
        seen,
    });
    let is_there = |asset: &Asset| asset.machine.ip == there.ip;
    let first_site = assets
        .iter_mut()
        .find(|asset| is_there(asset) && asset.name.is_some());
    match (day % 4, first_site) {
        (0, Some(asset)) => {
            (asset.content, asset.seen) = (Content::Site(&catalog::MAINTENANCE_SITE), seen)
        }
        (1, _) => {
            let (_, service) = dice.pick(&catalog::SERVICES);
            assets.retain(|asset| !is_there(asset) || asset.port != service.port);
            assets.push(offer(there, service, seen));
        }
        (2, Some(asset)) => (asset.machine, asset.seen) = (here, seen),
        _ => assets.retain(|asset| !is_there(asset)),
    }
}
