//! Exploited flaws and ends of support.

use fofa_software::{Catalogue, Exploit, Exploited, Facts, Release};

use crate::{built_in, products};

const TODAY: &str = "2026-06-01";

fn exploit(vendor: &str, product: &str, cve: &str, added: &str) -> Exploit {
    Exploit {
        vendor: vendor.to_owned(),
        product: product.to_owned(),
        cve: cve.to_owned(),
        added: added.to_owned(),
        is_ransomware: false,
    }
}

fn release(product: &str, cycle: &str, end: Option<&str>, has_ended: bool) -> Release {
    Release {
        product: product.to_owned(),
        cycle: cycle.to_owned(),
        end: end.map(str::to_owned),
        has_ended,
    }
}

fn with_own_product() -> Catalogue {
    let own = "[[products]]\nname = 'Own'\nkind = 'vpn'\nendoflife = 'own'\nkev = ['Acme: Gate*', 'CVE-2020-3']";
    Catalogue::new(products(own)).unwrap()
}

#[test]
fn the_built_in_facts_are_those_of_the_built_in_catalogue() {
    let facts = Facts::built_in();
    assert!(facts.exploits_as_of.as_str() >= "2026-08-07");
    assert!(facts.releases_as_of.as_str() >= "2026-08-22");
    let stored = serde_json::to_value(&facts).unwrap();
    for product in built_in().products() {
        let written = serde_json::to_value(product).unwrap();
        let has_kev = written["kev"] != serde_json::json!([]);
        assert_eq!(
            facts.exploited(product).is_some(),
            has_kev,
            "{}",
            product.name
        );
        let has_cycles = stored["cycles"].get(&product.name).is_some();
        assert_eq!(
            has_cycles,
            written.get("endoflife").is_some(),
            "{}",
            product.name
        );
    }
    assert_eq!(serde_json::from_value::<Facts>(stored).unwrap(), facts);
}

#[test]
fn a_products_flaws_are_counted_under_all_its_names() {
    let catalogue = with_own_product();
    let feed = [
        exploit("acme ", " Gateway", "CVE-2020-1", "2024-01-01"),
        Exploit {
            is_ransomware: true,
            ..exploit("Acme", "Gate and Door", "CVE-2020-2", "2022-01-01")
        },
        exploit("Acme", "Multiple Products", "CVE-2020-3", "2023-01-01"),
        exploit("Acme", "Desktop Client", "CVE-2020-4", "2025-01-01"),
        exploit("Other", "Gateway", "CVE-2020-5", "2025-01-01"),
    ];
    let facts = Facts::built_in().with_exploits(&catalogue, "2099-01-01", &feed);
    let expected = Exploited {
        count: 3,
        newest_cve: "CVE-2020-1".to_owned(),
        newest_added: "2024-01-01".to_owned(),
        is_ransomware: true,
    };
    assert_eq!(
        facts.exploited(catalogue.named("Own").unwrap()),
        Some(&expected)
    );
    assert_eq!(facts.exploits_as_of, "2099-01-01");
}

#[test]
fn an_older_feed_only_fills_in_and_a_newer_one_replaces() {
    let catalogue = with_own_product();
    let own = catalogue.named("Own").unwrap();
    let jenkins = catalogue.named("Jenkins").unwrap();
    let nginx = catalogue.named("nginx").unwrap();
    let exploits = [
        exploit("Acme", "Gate", "CVE-2020-1", "2020-01-01"),
        exploit("Jenkins", "Jenkins", "CVE-2020-2", "2020-01-01"),
    ];
    let releases = [
        release("own", "1", None, true),
        release("nginx", "1.14", None, false),
    ];
    let as_of = |day| {
        let facts = Facts::built_in().with_exploits(&catalogue, day, &exploits);
        facts.with_releases(&catalogue, day, &releases)
    };
    let built_in = Facts::built_in();

    let older = as_of("2020-01-01");
    assert_eq!(older.exploits_as_of, built_in.exploits_as_of);
    assert_eq!(older.releases_as_of, built_in.releases_as_of);
    assert_eq!(older.exploited(jenkins), built_in.exploited(jenkins));
    assert_eq!(older.exploited(own).unwrap().count, 1);
    assert!(older.ended(nginx, "1.14.0", TODAY).is_some());
    assert!(older.ended(own, "1.0", TODAY).is_some());

    let newer = as_of("2099-01-01");
    assert_eq!(newer.releases_as_of, "2099-01-01");
    assert_eq!(newer.exploited(jenkins).unwrap().count, 1);
    assert_eq!(newer.ended(nginx, "1.14.0", TODAY), None);
}

#[test]
fn a_version_is_placed_in_its_cycle_by_whole_numbers() {
    let catalogue = with_own_product();
    let releases = [
        release("own", "2.2", Some("2017-07-11"), true),
        release("own", "2.4", None, true),
        release("own", "2.6", None, false),
        release("own", "3", None, false),
        release("own", "3.1", Some(TODAY), false),
        release("own", "4", Some("2026-06-02"), true),
        release("own", "1-lts", None, false),
    ];
    let facts = Facts::default().with_releases(&catalogue, TODAY, &releases);
    for (version, expected) in [
        ("2.2.15", Some(("2.2", Some("2017-07-11")))),
        ("2.2k", Some(("2.2", Some("2017-07-11")))),
        ("2.4.1", Some(("2.4", None))),
        ("3.1.9", Some(("3.1", Some(TODAY)))),
        ("1.3.29", Some(("1.3", None))),
        ("2.3.1", Some(("2.3", None))),
        ("2.5", None),
        ("2.22", None),
        ("3.10", None),
        ("4.0", None),
        ("5", None),
        ("2", None),
        ("", None),
        ("beta", None),
    ] {
        let ended = facts.ended(catalogue.named("Own").unwrap(), version, TODAY);
        let ended = ended
            .as_ref()
            .map(|ended| (ended.cycle.as_str(), ended.day.as_deref()));
        assert_eq!(ended, expected, "{version}");
    }
}

#[test]
fn iis_has_dates_of_our_own_and_openssh_has_none() {
    let catalogue = built_in();
    let facts = Facts::built_in();
    let day = |name, version| {
        facts
            .ended(catalogue.named(name).unwrap(), version, TODAY)
            .map(|ended| ended.day)
    };
    assert_eq!(day("IIS", "7.5"), Some(Some("2020-01-14".to_owned())));
    assert_eq!(day("IIS", "10.0"), None);
    assert_eq!(day("OpenSSH", "4.3"), None);
}
