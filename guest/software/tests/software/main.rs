//! The crate's tests, through its public interface.

#![cfg(test)]

mod catalogue;
mod facts;
mod mentions;
mod no_login;
mod own_products;
mod recognising;
mod versions;

use fofa_software::{Catalogue, Product, Recogniser, Texts};
use serde::Deserialize;

fn built_in() -> Catalogue {
    Catalogue::new(Vec::new()).unwrap()
}

/// The products of a TOML file of `[[products]]`.
fn products(toml: &str) -> Vec<Product> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        products: Vec<Product>,
    }
    toml::from_str::<File>(toml).unwrap().products
}

/// A row with one text.
fn row<'a>(field: &str, text: &'a str) -> Texts<'a> {
    let mut texts = Texts::default();
    match field {
        "title" => texts.title = text,
        "server" => texts.server = text,
        "header" => texts.header = text,
        "banner" => texts.banner = text,
        "product" => texts.product = text,
        "certificate" => texts.certificate = text,
        other => panic!("{other} is not a field"),
    }
    texts
}

/// What a row shows, such as `Jenkins, nginx 1.14.0`.
fn shown(recogniser: &mut Recogniser, texts: &Texts) -> String {
    let mut names = Vec::new();
    for found in recogniser.recognise(texts) {
        names.push(
            format!("{} {}", found.product.name, found.version)
                .trim()
                .to_owned(),
        );
    }
    names.join(", ")
}
