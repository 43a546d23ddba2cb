use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use fofa_dsl::{Condition, Expr, Operator};
use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const TITLES: [&str; 8] = [
    "",
    "Admin",
    "admin login",
    "100%",
    "a_b",
    "axb",
    r#"it's "x" \ y"#,
    "登录",
];
const COUNTRIES: [&str; 3] = ["US", "CN", ""];

/// Names on several ports, some of them on two addresses with different titles.
fn varied_world() -> Vec<Asset> {
    let asset = |n: usize| {
        site(
            &format!("h{}.example.com", n % 37),
            &format!("192.0.2.{}", n * 7 % 256),
        )
        .with("port", [80, 8080, 443][n % 3])
        .with("title", TITLES[n * 5 % 8])
        .with("country", COUNTRIES[n / 2 % 3])
    };
    (0..150).map(asset).collect()
}

fn queries() -> impl Strategy<Value = Expr> {
    let plain = || {
        select(vec![
            Operator::Contains,
            Operator::Equals,
            Operator::Excludes,
        ])
    };
    let on = |key: &'static str, operator: BoxedStrategy<Operator>, values: &[&'static str]| {
        (operator, select(values.to_vec())).prop_map(move |(operator, value)| {
            Expr::Condition(Condition::new(key, operator, value))
        })
    };
    let condition = prop_oneof![
        on(
            "title",
            plain().boxed(),
            &[&TITLES[..], &["ADMIN", "%", "_", "'", "录"]].concat()
        ),
        on(
            "title",
            Just(Operator::Wildcard).boxed(),
            &["a?b", "*min*", "*%", "a_*", "?录"]
        ),
        on("port", plain().boxed(), &["80", "443", "22"]),
        on("country", plain().boxed(), &["us", "CN", "", "U"]),
        on(
            "ip",
            plain().boxed(),
            &["192.0.2.7", "192.0.2.0/26", "192.0.2.128/25"]
        ),
        on(
            "host",
            plain().boxed(),
            &["h1", "h1.example.com", "https://h2.example.com"]
        ),
    ];
    condition.prop_recursive(3, 12, 3, |inner| {
        let terms = || proptest::collection::vec(inner.clone(), 2..4);
        prop_oneof![terms().prop_map(Expr::And), terms().prop_map(Expr::Or)]
    })
}

#[test]
fn where_and_group_by_give_what_a_scan_of_the_rows_gives() {
    let assets = varied_world();
    let (_world, home) = collected(assets.clone());
    let server = RefCell::new(home.serve());
    let ask = |more| {
        server
            .borrow_mut()
            .call(
                "inventory_query",
                merged(json!({"name": "acme", "size": 200}), more),
            )
            .ok()
    };
    let groupings = select(vec![vec!["title"], vec!["country", "port"], vec!["ip"]]);
    let check = |(query, fields): (Expr, Vec<&str>)| {
        let identity = |asset: &Asset| (asset.get("host").to_owned(), asset.get("port").to_owned());
        let mut groups = BTreeMap::<Vec<String>, BTreeSet<_>>::new();
        for asset in assets.iter().filter(|asset| asset.matches(&query)) {
            let key = fields
                .iter()
                .map(|field| asset.get(field).to_owned())
                .collect();
            groups.entry(key).or_default().insert(identity(asset));
        }
        let expected: BTreeSet<_> = groups.values().flatten().cloned().collect();

        let listed = ask(json!({"where": query.to_string()}));
        let found: Vec<_> = column(&listed, "host")
            .into_iter()
            .zip(column(&listed, "port"))
            .collect();
        prop_assert_eq!(found.len(), expected.len());
        prop_assert_eq!(&BTreeSet::from_iter(found), &expected);

        let counted = ask(json!({"where": query.to_string(), "group_by": fields}));
        let group = |row: &Value| {
            let key = fields
                .iter()
                .map(|field| row[field].as_str().unwrap().to_owned());
            (
                key.collect::<Vec<_>>(),
                row["count"].as_u64().unwrap() as usize,
            )
        };
        let found: BTreeMap<_, _> = counted["data"]
            .as_array()
            .unwrap()
            .iter()
            .map(group)
            .collect();
        prop_assert_eq!(
            found,
            groups
                .into_iter()
                .map(|(key, assets)| (key, assets.len()))
                .collect()
        );
        prop_assert_eq!(&counted["summary"]["total"], expected.len());
        Ok(())
    };
    seeded(150).run(&(queries(), groupings), check).unwrap();
}

#[test]
fn pages_cover_every_asset_once_and_cost_no_request() {
    let (world, home) = collected(varied_world());
    let requests = world.fofa.count();
    let page = |number: u32| {
        run(
            &home,
            &["query", "acme", "-n", "50", "--page", &number.to_string()],
        )
    };
    let pages = [page(1), page(2), page(3)];
    assert_eq!(
        pages
            .each_ref()
            .map(|page| page["summary"]["has_more"] == true),
        [true, true, false]
    );
    let rows: BTreeSet<_> = pages
        .iter()
        .flat_map(|page| page["data"].as_array().unwrap())
        .map(Value::to_string)
        .collect();
    assert_eq!((rows.len(), world.fofa.count()), (111, requests));
}

#[test]
fn what_cannot_be_answered_is_an_error_and_never_an_empty_list() {
    let (_world, home) = collected(small_world());
    let mut server = home.serve();
    for (more, kind, advice) in [
        (
            json!({"where": r#"os="linux""#}),
            "invalid_field",
            "collect again with `fields`",
        ),
        (
            json!({"where": r#"cert.not_before.after="2026-01-01""#}),
            "invalid_field",
            "cert.not_before",
        ),
        (json!({"group_by": "os"}), "invalid_field", "`os`"),
        (json!({"fields": "os"}), "invalid_field", "`os`"),
        (
            json!({"where": r#"check="redis""#}),
            "invalid_query",
            "database",
        ),
        (json!({"where": r#"port="80,443""#}), "invalid_query", "||"),
        (
            json!({"where": r#"ip="192.0.2""#}),
            "invalid_query",
            "block",
        ),
        (
            json!({"where": r#"ownership="ours""#}),
            "invalid_query",
            "confirmed",
        ),
        (json!({"size": 201}), "invalid_argument", "`size`"),
        (json!({"name": "acne"}), "not_found", "acme"),
    ] {
        server
            .call("inventory_query", merged(json!({"name": "acme"}), more))
            .fails(kind)
            .mentions(advice);
    }
    let by_name = json!({"name": "acme", "where": r#"domain="example.com" && port="3389""#});
    warnings(&server.call("inventory_query", by_name).ok()).mentions("target=");
}

#[test]
fn long_cells_are_clipped_for_a_model_and_whole_on_the_command_line() {
    let title = "长".repeat(2000);
    let (_world, home) = collected(vec![site("example.com", "192.0.2.1").with("title", &title)]);
    let home = home.env("FOFA_MAX_RESULT_BYTES", 1024);
    let result = home
        .serve()
        .call("inventory_query", json!({"name": "acme"}))
        .ok();
    assert!(result["data"].to_string().len() <= 1024);
    warnings(&result).mentions("FOFA_MAX_RESULT_BYTES");
    assert_eq!(column(&run(&home, &["query", "acme"]), "title"), [title]);
}

#[test]
fn an_operator_adds_checks_and_one_that_lacks_its_field_is_not_checked() {
    let (_world, home) = collected(small_world());
    let check = |id: &str, condition: &str| json!({"id": id, "severity": "high", "title": id, "where": condition});
    let with_checks = |checks: Value| {
        let config = json!({"plans": {"inventory": {"settings": {"checks": checks}}}});
        home.replace(CONFIG, toml::to_string(&config).unwrap());
    };
    with_checks(json!([
        check("vpn", r#"title="vpn""#),
        check("windows", r#"os="Windows""#)
    ]));
    let result = run(&home, &["findings", "acme", "--severity", "high"]);
    assert_eq!(
        column(&result, "check"),
        ["database", "remote-desktop", "vpn"]
    );
    assert_includes(
        &result["data"][2],
        json!({"count": 1, "examples": ["vpn.example.com:443"]}),
    );
    assert_includes(
        result["summary"]["not_checked"]
            .as_array()
            .unwrap()
            .last()
            .unwrap(),
        json!({"check": "windows"}),
    );
    assert!(!home.path("data/audit.sqlite3").exists());

    with_checks(json!([check("broken", r#"title="vpn"#)]));
    home.run(&[]).exits(2).stderr.mentions("broken");
}

#[test]
fn fail_on_sets_the_exit_code_by_severity() {
    let vpn = site("vpn.example.com", "192.0.2.2").with("title", "VPN Login");
    let (_world, home) = collected(vec![with_sound_tls(vpn)]);
    for (severity, code) in [("low", 1), ("medium", 0), ("high", 0)] {
        home.run(&["inventory", "findings", "acme", "--fail-on", severity])
            .exits(code);
    }
}
