//! The list of products, and the rules that an operator's own must keep.

use std::fmt;

use crate::texts::Field;
use crate::{Product, Recogniser, Texts, pattern};

/// The files of `catalogue/`, as `build.rs` joined them.
const BUILT_IN: &str = include_str!(concat!(env!("OUT_DIR"), "/catalogue.json"));

/// The most products that an operator may add. Each is read again for every batch of rows.
const MAX_OWN_PRODUCTS: usize = 200;
/// The most entries in one list of a product, for the same reason.
const MAX_LIST_ITEMS: usize = 20;
/// The longest pattern. It bounds the time to compile one, and how deeply its groups nest.
const MAX_PATTERN_BYTES: usize = 500;
/// The longest name or alias, which has to fit in a table's cell.
const MAX_NAME_CHARS: usize = 60;

/// Why one of an operator's products is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadProduct {
    /// The product's position among the operator's own, from 0.
    pub index: Option<usize>,
    /// The product's key that is wrong, or `products` for the whole list.
    pub key: &'static str,
    /// The position in that key's list, from 0.
    pub item: Option<usize>,
    pub message: String,
}

impl fmt::Display for BadProduct {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for BadProduct {}

/// The products that can be recognised.
#[derive(Clone, Debug)]
pub struct Catalogue {
    products: Vec<Product>,
}

impl Catalogue {
    /// The built-in products and the operator's own, which replace those of the same name.
    ///
    /// It compiles no pattern: call [`Self::validate`] when the config is loaded.
    pub fn new(own: Vec<Product>) -> Result<Self, BadProduct> {
        check_form(&own)?;
        let mut products: Vec<Product> = serde_json::from_str(BUILT_IN)
            .map_err(|error| bad_list(format!("The built-in catalogue is damaged: {error}")))?;
        products.retain(|built_in| !own.iter().any(|own| is_same(&own.name, &built_in.name)));
        products.extend(own);
        Ok(Self { products })
    }

    /// Checks an operator's products in full: their form, their patterns and their examples.
    pub fn validate(own: &[Product]) -> Result<(), BadProduct> {
        check_form(own)?;
        for (index, product) in own.iter().enumerate() {
            check_patterns(index, product)?;
            check_examples(index, product)?;
        }
        Ok(())
    }

    pub fn products(&self) -> &[Product] {
        &self.products
    }

    /// The product with this whole name, or else this alias, in any case.
    pub fn named(&self, name: &str) -> Option<&Product> {
        let name = name.trim();
        let has_alias =
            |product: &&Product| product.aliases.iter().any(|alias| is_same(alias, name));
        let by_name = self
            .products
            .iter()
            .find(|product| is_same(&product.name, name));
        by_name.or_else(|| self.products.iter().find(has_alias))
    }

    /// The products with this text in a name or an alias, in any case.
    pub fn search(&self, part: &str) -> Vec<&Product> {
        let part = part.trim().to_lowercase();
        let has_part = |name: &str| name.to_lowercase().contains(&part);
        self.products
            .iter()
            .filter(|product| product.names().any(has_part))
            .collect()
    }

    /// The products of which `text` has a name or an alias, as whole words.
    pub fn mentioned_in(&self, text: &str) -> Vec<&Product> {
        let padded = |text: &str| format!(" {} ", text.to_lowercase());
        let text = padded(text);
        let is_mentioned = |name: &str| text.contains(&padded(name));
        let products = self.products.iter();
        products.filter(|it| it.names().any(is_mentioned)).collect()
    }
}

fn is_same(name: &str, other: &str) -> bool {
    let name = name.chars().flat_map(char::to_lowercase);
    name.eq(other.chars().flat_map(char::to_lowercase))
}

fn bad_list(message: String) -> BadProduct {
    BadProduct {
        index: None,
        key: "products",
        item: None,
        message,
    }
}

fn bad(
    index: usize,
    key: &'static str,
    item: Option<usize>,
    message: impl Into<String>,
) -> BadProduct {
    BadProduct {
        index: Some(index),
        key,
        item,
        message: message.into(),
    }
}

/// The checks that need no pattern to be compiled.
fn check_form(own: &[Product]) -> Result<(), BadProduct> {
    if own.len() > MAX_OWN_PRODUCTS {
        return Err(bad_list(format!(
            "At most {MAX_OWN_PRODUCTS} products can be added."
        )));
    }
    for (index, product) in own.iter().enumerate() {
        if let Some(message) = name_error(&product.name) {
            return Err(bad(index, "name", None, message));
        }
        if own[..index]
            .iter()
            .any(|earlier| is_same(&earlier.name, &product.name))
        {
            return Err(bad(
                index,
                "name",
                None,
                "An earlier product has the same name.",
            ));
        }
        check_list(index, "aliases", &product.aliases, name_error)?;
        check_list(index, "kev", &product.kev, kev_error)?;
        check_list(index, "except", &product.except, length_error)?;
        for field in Field::ALL {
            check_list(index, field.name(), product.patterns(field), length_error)?;
        }
        let is_valid =
            |(cycle, day): (&String, &String)| crate::facts::is_cycle(cycle) && is_day(day);
        if !product.support_ends.iter().all(is_valid) {
            let message = r#"Write each cycle and its last day like "2.4" = "2027-03-31"."#;
            return Err(bad(index, "support_ends", None, message));
        }
    }
    Ok(())
}

fn check_list(
    index: usize,
    key: &'static str,
    items: &[String],
    error: fn(&str) -> Option<String>,
) -> Result<(), BadProduct> {
    if items.len() > MAX_LIST_ITEMS {
        return Err(bad(
            index,
            key,
            None,
            format!("A list can have at most {MAX_LIST_ITEMS} entries."),
        ));
    }
    for (item, text) in items.iter().enumerate() {
        if let Some(message) = error(text) {
            return Err(bad(index, key, Some(item), message));
        }
    }
    Ok(())
}

fn name_error(name: &str) -> Option<String> {
    if !name.contains(char::is_alphanumeric) || name.trim() != name {
        Some("A name needs a letter or digit, and cannot start or end with a space.".to_owned())
    } else if name.contains(|letter: char| letter.is_control() || ",;=".contains(letter)) {
        Some("A name cannot contain a comma, a semicolon, `=` or a control character.".to_owned())
    } else if name.chars().count() > MAX_NAME_CHARS {
        Some(format!(
            "A name can have at most {MAX_NAME_CHARS} characters."
        ))
    } else {
        None
    }
}

fn kev_error(entry: &str) -> Option<String> {
    if entry.contains(':') || entry.starts_with("CVE-") {
        length_error(entry)
    } else {
        Some(r#"Write a KEV entry like "Vendor: Product" or "CVE-2024-3400"."#.to_owned())
    }
}

fn length_error(pattern: &str) -> Option<String> {
    let is_too_long = pattern.len() > MAX_PATTERN_BYTES;
    is_too_long.then(|| format!("A pattern can have at most {MAX_PATTERN_BYTES} bytes."))
}

fn is_day(day: &str) -> bool {
    let shape = day
        .bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    shape.eq(*b"0000-00-00")
}

fn check_patterns(index: usize, product: &Product) -> Result<(), BadProduct> {
    let lists = Field::ALL.map(|field| (field.name(), product.patterns(field)));
    for (key, patterns) in lists.into_iter().chain([("except", &product.except[..])]) {
        for (item, pattern) in patterns.iter().enumerate() {
            let message = match pattern::compile(pattern) {
                Err(error) => format!("The pattern is not a valid regular expression: {error}."),
                Ok(regex) if regex.is_match("") => {
                    "The pattern matches empty text. It must require some text of the product's."
                        .to_owned()
                }
                Ok(_) => continue,
            };
            return Err(bad(index, key, Some(item), message));
        }
    }
    Ok(())
}

fn check_examples(index: usize, product: &Product) -> Result<(), BadProduct> {
    let alone = Catalogue {
        products: vec![product.clone()],
    };
    let mut recogniser = Recogniser::new(&alone);
    for (&field, examples) in &product.examples {
        for (position, example) in examples.iter().enumerate() {
            if recogniser
                .recognise(&Texts::only(field, example))
                .is_empty()
            {
                let message = format!(
                    "No pattern matches example {} of `{}`.",
                    position + 1,
                    field.name()
                );
                return Err(bad(index, "examples", None, message));
            }
        }
    }
    Ok(())
}
