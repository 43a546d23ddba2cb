//! Conditions on `software`. An advisory may call a product by another name than the catalogue does,
//! so its aliases count too.
//!
//! Each filter has one test of [`Comparison::Contains`], with the product that was asked for. An empty
//! answer is explained from that.

use std::collections::BTreeSet;

use fofa_dsl::Operator;
use fofa_software::Catalogue;

use super::{Filter, all_of, any_of, not, test};
use crate::snapshot::Snapshot;
use crate::software::{self, PRODUCTS, SOFTWARE};
use crate::wit::{Comparison, Term};

/// Each takes a pass over the snapshot.
const MAX_EXPLAINED_PRODUCTS: usize = 5;

/// Parts `nginx 1.26`, `nginx/1.26` or `nginx v1.26` into the name and the version, if there is one.
pub fn split_version(text: &str) -> (&str, Option<&str>) {
    let split = text.trim().rsplit_once([' ', '/']);
    let split = split.map(|(name, last)| (name.trim(), last.trim_start_matches(['v', 'V'])));
    match split {
        Some((name, version)) if version.starts_with(|first: char| first.is_ascii_digit()) => {
            (name, Some(version))
        }
        _ => (text, None),
    }
}

/// `software=`, `software==` or `software*=`.
pub fn filter(catalogue: &Catalogue, operator: Operator, text: &str) -> Filter {
    match (operator, catalogue.named(text)) {
        (Operator::Wildcard, _) => item_like(text),
        (Operator::Equals, Some(product)) => all_of([mentions(&product.name), runs(&product.name)]),
        (Operator::Equals, None) => {
            all_of([mentions(text), test(SOFTWARE, Comparison::HasItem, text)])
        }
        _ => part(catalogue, text),
    }
}

fn part(catalogue: &Catalogue, text: &str) -> Filter {
    let lower = text.to_lowercase();
    let mut by_alias = catalogue.search(text);
    by_alias.retain(|product| !product.name.to_lowercase().contains(&lower));
    let mut filters = vec![mentions(text)];
    filters.extend(by_alias.iter().map(|product| runs(&product.name)));
    // `apache 2.4` is no part of `Apache HTTP Server 2.4.6`, but is what people write.
    if let (name, Some(version)) = split_version(text) {
        filters.extend(catalogue.search(name).iter().map(|product| {
            let pattern = format!("*{} {version}*", product.name);
            test(SOFTWARE, Comparison::Wildcard, &pattern)
        }));
    }
    any_of(filters)
}

/// `software.before=` or `software.after=`. An asset that shows no version is neither.
pub fn version(catalogue: &Catalogue, text: &str, is_before: bool) -> Result<Filter, &'static str> {
    let (name, Some(version)) = split_version(text) else {
        return Err("a product and a version, such as \"nginx 1.26\"");
    };
    let product = match (catalogue.named(name), &catalogue.search(name)[..]) {
        (Some(product), _) | (None, &[product]) => product,
        (None, []) => return Err("a product that the catalogue knows"),
        (None, _) => {
            return Err(
                "the product's whole name, since several have these words. Group by software to see the names",
            );
        }
    };
    let key = software::version_key(&product.name, version);
    let before = test(PRODUCTS, Comparison::HasItemBefore, &key);
    let compared = if is_before {
        before
    } else {
        all_of([has_version(&product.name), not(before)])
    };
    Ok(all_of([mentions(&product.name), compared]))
}

/// Names the assets that a comparison of versions cannot judge. Gateways seldom show a version.
pub fn warnings_of_unknown_versions(filter: &[Term], snapshot: &Snapshot) -> Vec<String> {
    let compared = filter.iter().filter_map(|term| match term {
        Term::Test(test) if test.comparison == Comparison::HasItemBefore => {
            test.value.split_once('=')
        }
        _ => None,
    });
    let products = BTreeSet::from_iter(compared.map(|(product, _)| product));
    let warning = |product| {
        let count = snapshot.count(all_of([runs(product), not(has_version(product))]));
        (count > 0).then(|| {
            format!(
                "{count} asset(s) run {product} and show no version, so they could not be compared. \
                 software=\"{product}\" lists them too."
            )
        })
    };
    products
        .into_iter()
        .take(MAX_EXPLAINED_PRODUCTS)
        .filter_map(warning)
        .collect()
}

fn has_version(product: &str) -> Filter {
    let patterns = ["", "*,"].map(|earlier| format!("{earlier}{product}=*"));
    any_of(patterns.map(|pattern| test(PRODUCTS, Comparison::Wildcard, &pattern)))
}

pub fn runs(product: &str) -> Filter {
    test(PRODUCTS, Comparison::HasItem, product)
}

fn mentions(text: &str) -> Filter {
    test(SOFTWARE, Comparison::Contains, text)
}

/// The pattern may match any of the cell's items.
fn item_like(pattern: &str) -> Filter {
    let places = [("", ""), ("*, ", ""), ("", ", *"), ("*, ", ", *")];
    any_of(places.map(|(before, after)| {
        test(
            SOFTWARE,
            Comparison::Wildcard,
            &format!("{before}{pattern}{after}"),
        )
    }))
}
