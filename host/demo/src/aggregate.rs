//! `/search/stats` and `/host/{host}`, which sum assets up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use serde_json::{Value, json};

use super::assets::{self, Asset};
use super::catalog::Product;
use super::endpoints::{MAX_SIZE, Params};
use super::fields;
use super::rejection::Rejection;

const STATS_FIELDS: [&str; 12] = [
    "protocol",
    "domain",
    "port",
    "title",
    "os",
    "server",
    "country",
    "asn",
    "org",
    "asset_type",
    "fid",
    "icp",
];

/// The fields whose distinct values FOFA counts when asked. It counts addresses unasked.
const DISTINCT_FIELDS: [&str; 5] = ["server", "icp", "domain", "title", "fid"];

/// FOFA's default number of buckets, which is also the fewest that it accepts.
const MIN_BUCKETS: usize = 5;

pub fn stats(params: &Params) -> Result<Value, Rejection> {
    let size = params.size(MIN_BUCKETS, MIN_BUCKETS, MAX_SIZE)?;
    let (_, matches) = params.run_query()?;
    let addresses: BTreeSet<_> = matches.iter().map(|asset| asset.machine.ip).collect();
    let mut distinct = json!({"ip": addresses.len()});
    // FOFA sends this key even when countries were not asked for.
    let mut aggs = json!({"countries": []});
    for field in params.fields("title") {
        let read = fields::reader(field).filter(|_| STATS_FIELDS.contains(&field));
        let read = read.ok_or(Rejection::StatsField)?;
        if field == "country" {
            aggs["countries"] = countries(&matches, size);
            continue;
        }
        let groups = largest_groups(&matches, read);
        if DISTINCT_FIELDS.contains(&field) {
            distinct[field] = groups.len().into();
        }
        aggs[field] = groups.iter().take(size).map(bucket).collect();
    }
    Ok(json!({
        "error": false, "consumed_fpoint": 0, "required_fpoints": 0,
        "size": matches.len(), "distinct": distinct, "aggs": aggs,
        "lastupdatetime": matches.first().map(|asset| asset.updated()).unwrap_or_default(),
    }))
}

type Group<'a> = (String, Vec<&'a Asset>);

/// Largest first, and by name among equals. Assets without a value are in no group.
fn largest_groups<'a>(assets: &[&'a Asset], read: fields::Reader) -> Vec<Group<'a>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for asset in assets {
        by_name.entry(read(asset)).or_default().push(*asset);
    }
    by_name.remove("");
    let mut groups = Vec::from_iter(by_name);
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    groups
}

fn bucket((name, members): &Group) -> Value {
    json!({"name": name, "count": members.len()})
}

fn countries(assets: &[&Asset], size: usize) -> Value {
    let country = |group: &Group| {
        let (_, members) = group;
        let regions = largest_groups(members, |asset| asset.machine.network.region.into());
        let mut country = bucket(group);
        country["name_code"] = json!(members.first().map(|asset| asset.machine.network.country));
        country["regions"] = regions.iter().map(bucket).collect();
        country
    };
    let groups = largest_groups(assets, |asset| asset.machine.network.country_name.into());
    groups.iter().take(size).map(country).collect()
}

pub fn host(target: &str, params: &Params) -> Result<Value, Rejection> {
    let detail = params.parsed("detail", false)?;
    let address = target.parse::<IpAddr>().ok();
    let is_target = |asset: &&Asset| {
        Some(asset.machine.ip) == address
            || asset
                .name
                .as_ref()
                .is_some_and(|name| name.eq_ignore_ascii_case(target))
    };
    let mut reply =
        json!({"error": false, "host": target, "consumed_fpoint": 0, "required_fpoints": 0});
    let Some(found) = assets::all().iter().find(is_target) else {
        return Ok(reply);
    };
    let (ip, network) = (found.machine.ip, found.machine.network);
    let assets: Vec<_> = assets::all()
        .iter()
        .filter(|asset| asset.machine.ip == ip)
        .collect();
    let products = || assets.iter().flat_map(|asset| asset.products());

    reply["ip"] = json!(ip);
    reply["asn"] = json!(network.asn);
    reply["org"] = json!(network.org);
    reply["country_name"] = json!(network.country_name);
    reply["country_code"] = json!(network.country);
    reply["domain"] = unique(assets.iter().filter_map(|asset| asset.name.as_deref()));
    if detail {
        reply["ports"] = ports(&assets);
    } else {
        reply["port"] = unique(assets.iter().map(|asset| asset.port));
        reply["protocol"] = unique(assets.iter().map(|asset| asset.protocol));
        reply["category"] = unique(products().map(|product| product.category));
        reply["product"] = unique(products().map(|product| product.name));
    }
    reply["update_time"] = json!(assets.first().map(|asset| asset.updated()));
    Ok(reply)
}

fn unique<T: Ord + Into<Value>>(values: impl Iterator<Item = T>) -> Value {
    values.collect::<BTreeSet<_>>().into_iter().collect()
}

/// One entry a port, from the newest asset on it.
fn ports(newest_first: &[&Asset]) -> Value {
    let by_port: BTreeMap<_, _> = newest_first
        .iter()
        .rev()
        .map(|asset| (asset.port, asset))
        .collect();
    // 2 marks software, and FOFA does spell the key `sort_hard_code`.
    let product = |product: &Product| json!({"product": product.name, "category": product.category, "level": product.level, "sort_hard_code": 2});
    let entry = |asset: &&Asset| {
        json!({
            "port": asset.port, "protocol": asset.protocol, "update_time": asset.updated(),
            "products": asset.products().map(product).collect::<Value>(),
        })
    };
    by_port.into_values().map(entry).collect()
}
