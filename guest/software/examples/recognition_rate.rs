//! Prints how well the catalogue names labelled texts, then each miss.
//!
//! `cargo run -p fofa-software --example recognition_rate -- FILE.jsonl`
//!
//! Each line has `field`, `protocol`, `text`, `product` (a word of its name) and `version`.

use std::collections::BTreeMap;
use std::error::Error;
use std::{env, fs};

use fofa_software::{Catalogue, Recogniser, Texts};
use serde::Deserialize;

#[derive(Deserialize)]
struct Sample {
    field: String,
    protocol: String,
    text: String,
    product: String,
    version: Option<String>,
}

impl Sample {
    fn texts(&self) -> Texts<'_> {
        let text_of = |field| {
            if self.field == field {
                self.text.as_str()
            } else {
                ""
            }
        };
        Texts {
            title: text_of("title"),
            server: text_of("server"),
            header: text_of("header"),
            banner: text_of("banner"),
            product: text_of("product"),
            certificate: text_of("certificate"),
            protocol: &self.protocol,
        }
    }
}

/// Whether each sample came out right, by product.
type Outcomes = BTreeMap<String, Vec<bool>>;

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args()
        .nth(1)
        .ok_or("usage: recognition_rate FILE.jsonl")?;
    let catalogue = Catalogue::new(Vec::new())?;
    let mut recogniser = Recogniser::new(&catalogue);
    let mut names = Outcomes::new();
    let mut versions = Outcomes::new();
    let mut misses = Vec::new();
    for line in fs::read_to_string(path)?.lines() {
        let sample: Sample = serde_json::from_str(line)?;
        let word = sample.product.to_lowercase();
        let sightings = recogniser.recognise(&sample.texts());
        let found = sightings
            .iter()
            .find(|found| found.product.name.to_lowercase().contains(&word));
        names.entry(word.clone()).or_default().push(found.is_some());
        let Some(found) = found else {
            let others: Vec<_> = sightings.iter().map(|other| &other.product.name).collect();
            misses.push(format!("not named, but {others:?}: {line}"));
            continue;
        };
        if let Some(version) = sample.version.filter(|version| !version.is_empty()) {
            let is_right = major_and_minor(&found.version) == major_and_minor(&version);
            versions.entry(word).or_default().push(is_right);
            if !is_right {
                misses.push(format!("version {:?}: {line}", found.version));
            }
        }
    }
    print_rate("Named rightly", &names);
    print_rate("Right major and minor version", &versions);
    for miss in misses {
        println!("{miss}");
    }
    Ok(())
}

fn major_and_minor(version: &str) -> Vec<&str> {
    let numbers = version.split(|letter: char| !letter.is_ascii_digit());
    numbers
        .filter(|number| !number.is_empty())
        .take(2)
        .collect()
}

fn print_rate(label: &str, outcomes: &Outcomes) {
    let right = |results: &Vec<bool>| results.iter().filter(|is_right| **is_right).count();
    let share = |results: &Vec<bool>| right(results) as f64 / results.len() as f64;
    println!(
        "{label}: {:.1}% (mean over {} products), {} of {} texts",
        100.0 * outcomes.values().map(share).sum::<f64>() / outcomes.len() as f64,
        outcomes.len(),
        outcomes.values().map(right).sum::<usize>(),
        outcomes.values().map(Vec::len).sum::<usize>(),
    );
}
