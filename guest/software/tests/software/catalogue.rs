//! The built-in data.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fofa_software::{Catalogue, Kind, Product, Recogniser};

use crate::{built_in, products, row};

/// The products as their files have them, with their examples.
fn written() -> Vec<Product> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/catalogue")).unwrap();
    let texts = folder.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    texts.flat_map(|text| products(&text)).collect()
}

#[test]
fn every_product_keeps_the_rules_for_an_operators_own() {
    let written = written();
    assert!(written.len() >= 150);
    assert_eq!(written.len(), built_in().products().len());
    for product in written {
        assert_eq!(
            Catalogue::validate(std::slice::from_ref(&product)),
            Ok(()),
            "{}",
            product.name
        );
    }
}

#[test]
fn every_product_has_an_example_that_shows_it_and_only_bare_servers_besides() {
    let catalogue = built_in();
    let mut recogniser = Recogniser::new(&catalogue);
    for product in written() {
        let examples = serde_json::to_value(&product).unwrap()["examples"].take();
        let examples: BTreeMap<String, Vec<String>> = serde_json::from_value(examples).unwrap();
        assert!(
            examples.values().flatten().next().is_some(),
            "{}",
            product.name
        );
        for (field, texts) in &examples {
            for text in texts {
                let mut found = recogniser.recognise(&row(field, text));
                found.retain(|found| {
                    found.product.kind != Kind::Server || found.product.name == product.name
                });
                let names: Vec<_> = found.iter().map(|found| &found.product.name).collect();
                assert_eq!(names, [&product.name], "{text}");
            }
        }
    }
}

#[test]
fn no_two_products_share_a_name_or_an_alias() {
    let mut seen = BTreeSet::new();
    for name in built_in().products().iter().flat_map(Product::names) {
        assert!(seen.insert(name.to_lowercase()), "{name}");
    }
}

#[test]
fn a_product_is_found_by_its_name_an_alias_or_a_part() {
    let catalogue = built_in();
    let named = |name| catalogue.named(name).map(|product| product.name.as_str());
    assert_eq!(named("NGINX"), Some("nginx"));
    assert_eq!(named("pulse secure"), Some("Ivanti Connect Secure"));
    assert_eq!(named("泛微"), Some("Weaver e-cology"));
    assert_eq!(named("ivanti"), None);
    assert!(catalogue.search("IVANTI").len() >= 3);
    assert_eq!(catalogue.search("宝塔")[0].name, "BT Panel");
    assert!(catalogue.search("no such product").is_empty());
}
