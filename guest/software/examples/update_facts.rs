//! Rewrites `facts.json` from the two feeds, and prints how much of KEV the catalogue covers.
//!
//! `cargo run -p fofa-software --example update_facts -- KEV.json ENDOFLIFE.json`

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::{env, fs};

use fofa_software::{Catalogue, Exploit, Facts, Feed, Kind};
use serde_json::Value;

const CREDITS: &str = "Derived from CISA's Known Exploited Vulnerabilities catalogue (CC0), and from \
    endoflife.date (MIT licence, copyright 2020 endoflife.date contributors). \
    Written by examples/update_facts.rs.";
/// How many of the uncovered products are printed.
const UNCOVERED_SHOWN: usize = 25;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [kev, endoflife] = arguments.as_slice() else {
        return Err("usage: update_facts KEV.json ENDOFLIFE.json".into());
    };
    let kev = Feed::parse(&fs::read_to_string(kev)?)?;
    let endoflife = Feed::parse(&fs::read_to_string(endoflife)?)?;
    let (Feed::Kev(exploits), Feed::EndOfLife(releases)) = (kev, endoflife) else {
        return Err("give KEV first, and endoflife.date's feed second".into());
    };
    let catalogue = Catalogue::new(Vec::new())?;
    let facts = Facts::default()
        .with_exploits(&catalogue, &exploits.as_of, &exploits.entries)
        .with_releases(&catalogue, &releases.as_of, &releases.entries);
    fs::write(
        concat!(env!("CARGO_MANIFEST_DIR"), "/facts.json"),
        render(&facts)?,
    )?;
    print_coverage(&catalogue, &exploits.entries);
    Ok(())
}

/// The facts as JSON with a line for each product, so that an update makes a readable diff.
fn render(facts: &Facts) -> Result<String> {
    let mut sections = vec![format!("\"credits\": {}", Value::from(CREDITS))];
    for (key, value) in serde_json::to_value(facts)?
        .as_object()
        .into_iter()
        .flatten()
    {
        let Some(products) = value.as_object() else {
            sections.push(format!("\"{key}\": {value}"));
            continue;
        };
        let line =
            |(name, facts): (&String, &Value)| format!("  {}: {facts}", Value::from(name.as_str()));
        let lines: Vec<_> = products.iter().map(line).collect();
        sections.push(format!("\"{key}\": {{\n{}\n}}", lines.join(",\n")));
    }
    Ok(format!("{{\n{}\n}}\n", sections.join(",\n")))
}

fn print_coverage(catalogue: &Catalogue, exploits: &[Exploit]) {
    let mut covered = BTreeSet::new();
    let mut beyond_servers = BTreeSet::new();
    for product in catalogue.products() {
        for exploit in product.exploits_among(exploits) {
            covered.insert(&exploit.cve);
            if product.kind != Kind::Server {
                beyond_servers.insert(&exploit.cve);
            }
        }
    }
    println!(
        "{} products cover {} of {} KEV entries ({} without bare servers).",
        catalogue.products().len(),
        covered.len(),
        exploits.len(),
        beyond_servers.len(),
    );
    let mut uncovered = BTreeMap::<_, usize>::new();
    for exploit in exploits
        .iter()
        .filter(|exploit| !covered.contains(&exploit.cve))
    {
        *uncovered
            .entry((exploit.vendor.trim(), exploit.product.trim()))
            .or_default() += 1;
    }
    let mut uncovered: Vec<_> = uncovered.into_iter().collect();
    uncovered.sort_by_key(|(_, count)| Reverse(*count));
    println!("Uncovered products with the most entries:");
    for ((vendor, product), count) in uncovered.into_iter().take(UNCOVERED_SHOWN) {
        println!("{count:5}  {vendor}: {product}");
    }
}
