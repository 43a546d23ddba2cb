//! Finds the catalogue's products in the texts of a row.

use std::cell::OnceCell;
use std::collections::HashMap;

use regex_lite::Regex;

use crate::prefilter::Prefilter;
use crate::texts::Field;
use crate::{Catalogue, Product, Texts, pattern, version};

/// The most products given for a row. Only a honeypot shows more.
const MAX_SIGHTINGS: usize = 8;
/// How much of a title, header line or banner is read. A product names itself near the start.
const MAX_TEXT_BYTES: usize = 4096;
/// How many texts of a field are remembered, which bounds memory when all of them differ.
const MAX_REMEMBERED: usize = 4096;

/// Marks of the distributions that backport fixes, in lower case, and their names.
const DISTRIBUTIONS: [(&str, &str); 17] = [
    ("ubuntu", "Ubuntu"),
    ("raspbian", "Raspbian"),
    ("debian", "Debian"),
    ("+deb", "Debian"),
    ("~deb", "Debian"),
    ("centos", "CentOS"),
    ("red hat", "Red Hat"),
    ("red-hat", "Red Hat"),
    ("redhat", "Red Hat"),
    ("rocky linux", "Rocky Linux"),
    ("almalinux", "AlmaLinux"),
    ("oracle linux", "Oracle Linux"),
    ("amazon linux", "Amazon Linux"),
    ("(amazon)", "Amazon Linux"),
    ("fedora", "Fedora"),
    ("suse", "SUSE"),
    ("openeuler", "openEuler"),
];

/// A product that a row shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting<'c> {
    pub product: &'c Product,
    /// Empty if unknown. It is short, and has only letters, digits, `.`, `_` and `-`.
    pub version: String,
    /// The field of [`Texts`] that shows it.
    pub field: &'static str,
    /// The Linux distribution that the same text names.
    pub distribution: Option<&'static str>,
}

/// Recognises products. It remembers the texts that it has matched, so use one for many rows.
pub struct Recogniser<'c> {
    catalogue: &'c Catalogue,
    /// A matcher for each field, built when a row first has that field.
    matchers: [Option<Matcher<'c>>; Field::ALL.len()],
}

impl<'c> Recogniser<'c> {
    pub fn new(catalogue: &'c Catalogue) -> Self {
        Self {
            catalogue,
            matchers: Default::default(),
        }
    }

    /// Each product that the row shows, once, with its fullest version. They are in the order of
    /// [`Kind`](crate::Kind) and then of their names, so a VPN comes before its web server.
    pub fn recognise(&mut self, texts: &Texts) -> Vec<Sighting<'c>> {
        let mut sightings = Vec::new();
        texts.for_each_piece(&mut |piece| {
            let matcher = self.matchers[piece.matched_as as usize]
                .get_or_insert_with(|| Matcher::new(self.catalogue, piece.matched_as));
            let text = &piece.text[..piece.text.floor_char_boundary(MAX_TEXT_BYTES)];
            for mut sighting in matcher.find(text) {
                sighting.field = piece.found_in.name();
                merge(&mut sightings, sighting);
            }
        });
        sightings.sort_by_key(|sighting| (sighting.product.kind as u8, &sighting.product.name));
        sightings.truncate(MAX_SIGHTINGS);
        sightings
    }
}

/// Adds a sighting, or improves the one that there is of its product.
fn merge<'c>(sightings: &mut Vec<Sighting<'c>>, new: Sighting<'c>) {
    let fullness = |sighting: &Sighting| {
        let version = &sighting.version;
        (
            version.matches('.').count(),
            version.len(),
            sighting.distribution.is_some(),
        )
    };
    match sightings
        .iter_mut()
        .find(|old| old.product.name == new.product.name)
    {
        Some(old) if fullness(&new) > fullness(old) => *old = new,
        Some(_) => {}
        None => sightings.push(new),
    }
}

/// One pattern of a product. It is compiled when a text first needs it. One that does not
/// compile, which [`Catalogue::validate`] reports, matches nothing.
struct Rule<'c> {
    product: &'c Product,
    pattern: &'c str,
    regex: OnceCell<Option<Regex>>,
    exceptions: OnceCell<Vec<Regex>>,
}

impl<'c> Rule<'c> {
    fn new(product: &'c Product, pattern: &'c str) -> Self {
        Self {
            product,
            pattern,
            regex: OnceCell::new(),
            exceptions: OnceCell::new(),
        }
    }

    /// If the text matches, the version that it gives, which may be empty.
    fn version_in(&self, text: &str) -> Option<String> {
        let regex = self
            .regex
            .get_or_init(|| pattern::compile(self.pattern).ok());
        let captures = regex.as_ref()?.captures(text)?;
        let exceptions = self.exceptions.get_or_init(|| {
            let patterns = self.product.except.iter();
            patterns
                .filter_map(|except| pattern::compile(except).ok())
                .collect()
        });
        if exceptions.iter().any(|exception| exception.is_match(text)) {
            return None;
        }
        let captured = captures.name("version").map_or("", |found| found.as_str());
        Some(version::clean(captured))
    }
}

/// The patterns of one field.
struct Matcher<'c> {
    field: Field,
    rules: Vec<Rule<'c>>,
    prefilter: Prefilter,
    /// For FOFA's list only: the products by each of their names, without case or punctuation.
    by_name: HashMap<String, &'c Product>,
    remembered: HashMap<String, Vec<Sighting<'c>>>,
}

impl<'c> Matcher<'c> {
    fn new(catalogue: &'c Catalogue, field: Field) -> Self {
        let mut rules = Vec::new();
        let mut by_name = HashMap::new();
        for product in catalogue.products() {
            for pattern in product.patterns(field) {
                rules.push(Rule::new(product, pattern));
            }
            if field == Field::Product {
                by_name.extend(
                    product
                        .names()
                        .map(|name| (letters_and_digits(name), product)),
                );
            }
        }
        let prefilter = Prefilter::new(rules.iter().map(|rule| pattern::expand(rule.pattern)));
        Self {
            field,
            rules,
            prefilter,
            by_name,
            remembered: HashMap::new(),
        }
    }

    fn find(&mut self, text: &str) -> Vec<Sighting<'c>> {
        if let Some(sightings) = self.remembered.get(text) {
            return sightings.clone();
        }
        let candidates = self.prefilter.candidates(text);
        if candidates.is_empty() && self.field != Field::Product {
            return Vec::new();
        }
        let sightings = self.search(text, &candidates);
        if self.remembered.len() == MAX_REMEMBERED {
            self.remembered.clear();
        }
        self.remembered.insert(text.to_owned(), sightings.clone());
        sightings
    }

    fn search(&self, text: &str, candidates: &[usize]) -> Vec<Sighting<'c>> {
        let distribution = distribution(text);
        let field = self.field.name();
        let mut sightings = Vec::new();
        let mut add = |product, version| {
            merge(
                &mut sightings,
                Sighting {
                    product,
                    version,
                    field,
                    distribution,
                },
            );
        };
        for rule in candidates.iter().map(|&position| &self.rules[position]) {
            if let Some(version) = rule.version_in(text) {
                add(rule.product, version);
            }
        }
        if self.field == Field::Product
            && let Some(product) = self.by_name.get(&letters_and_digits(text))
        {
            add(product, String::new());
        }
        sightings
    }
}

/// A name as it is compared with FOFA's, which writes `APACHE-Tomcat` for `Apache Tomcat`.
fn letters_and_digits(name: &str) -> String {
    let mut name = name.to_ascii_lowercase();
    name.retain(char::is_alphanumeric);
    name
}

fn distribution(text: &str) -> Option<&'static str> {
    let text = text.to_ascii_lowercase();
    let found = DISTRIBUTIONS.iter().find(|(mark, _)| text.contains(mark));
    found.map(|(_, name)| *name)
}
