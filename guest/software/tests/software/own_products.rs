//! Products that an operator adds.

use fofa_software::{Catalogue, Product, Recogniser};

use crate::{built_in, products, row, shown};

fn product(name: &str, keys: &str) -> Vec<Product> {
    products(&format!(
        "[[products]]\nname = \"{name}\"\nkind = \"console\"\n{keys}"
    ))
}

#[test]
fn the_example_in_the_docs_is_recognised() {
    let page = include_str!("../../../../docs/software.md");
    let example = page
        .split("```toml")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let own = products(&example.replace("plans.inventory.settings.", ""));
    assert_eq!(Catalogue::validate(&own), Ok(()));
    let catalogue = Catalogue::new(own).unwrap();
    let found = shown(
        &mut Recogniser::new(&catalogue),
        &row("title", "Acme Portal 4.2 - Sign in"),
    );
    assert_eq!(found, "Acme Portal 4.2");
}

#[test]
fn an_own_product_replaces_the_built_in_one_of_its_name() {
    let catalogue = Catalogue::new(product("GRAFANA", "title = ['^Charts$']")).unwrap();
    assert_eq!(catalogue.products().len(), built_in().products().len());
    let mut recogniser = Recogniser::new(&catalogue);
    assert_eq!(shown(&mut recogniser, &row("title", "Charts")), "GRAFANA");
    assert_eq!(shown(&mut recogniser, &row("title", "Grafana")), "");
}

#[test]
fn any_valid_pattern_gets_past_the_prefilter() {
    for (pattern, title, expected) in [
        (r"^q\d$", "Q7", "Own"),
        (r"^(zebra|z)$", "z", "Own"),
        (r"^zebras?$", "zebra", "Own"),
        (r"^(striped )*zebra{0}$", "zebr", "Own"),
        (r"(?x) ^ z e b r a $", "zebra", "Own"),
        (r"^\x7aebra", "zebra", "Own"),
        (r"^[]|z]ebra\b{end}", "zebra", "Own"),
        (r"^zebra (?<version>.+)", "zebra 1.2-b<script>", "Own 1.2-b"),
    ] {
        let own = product("Own", &format!("title = ['{pattern}']"));
        assert_eq!(Catalogue::validate(&own), Ok(()), "{pattern}");
        let catalogue = Catalogue::new(own).unwrap();
        assert_eq!(
            shown(&mut Recogniser::new(&catalogue), &row("title", title)),
            expected,
            "{pattern}"
        );
    }
}

#[test]
fn a_bad_product_is_refused_with_its_place() {
    let long = format!("title = ['{}']", "a".repeat(501));
    let many = format!("server = [{}]", "'a',".repeat(21));
    for (name, keys, key, item) in [
        ("A, B", "", "name", None),
        ("A=B", "", "name", None),
        ("A\\nB", "", "name", None),
        ("", "", "name", None),
        ("first", "", "name", None),
        ("Own", "aliases = ['a', 'b;c']", "aliases", Some(1)),
        ("Own", "title = ['ok', '(open']", "title", Some(1)),
        ("Own", "banner = ['a*']", "banner", Some(0)),
        ("Own", "header = ['(a{100}){100}']", "header", Some(0)),
        ("Own", "except = ['[']", "except", Some(0)),
        ("Own", &long, "title", Some(0)),
        ("Own", &many, "server", None),
        ("Own", "kev = ['Acme']", "kev", Some(0)),
        (
            "Own",
            "support_ends = { '1' = 'soon' }",
            "support_ends",
            None,
        ),
        (
            "Own",
            "title = ['^a$']\nexamples.title = ['b']",
            "examples",
            None,
        ),
    ] {
        let own = [product("First", ""), product(name, keys)].concat();
        let bad = Catalogue::validate(&own).unwrap_err();
        assert_eq!(
            (bad.index, bad.key, bad.item),
            (Some(1), key, item),
            "{name} {keys}"
        );
    }
}

#[test]
fn too_many_products_are_refused() {
    let own = (0..201).flat_map(|number| product(&format!("Own {number}"), ""));
    let bad = Catalogue::new(own.collect()).unwrap_err();
    assert_eq!((bad.index, bad.key), (None, "products"));
}

#[test]
fn a_misspelt_key_is_refused() {
    let error = toml::from_str::<Product>("name = 'Own'\nkind = 'vpn'\ntitel = ['a']").unwrap_err();
    assert!(error.to_string().contains("unknown field `titel`"));
}
