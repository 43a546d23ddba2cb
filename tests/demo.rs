//! The demo is as awkward as real rows are.

use std::collections::BTreeSet;

use crate::support::*;

/// The distinct values of `field` among the matches on that day.
fn values(day: u16, query: &str, field: &str) -> BTreeSet<String> {
    let home = Home::new(&Fofa::with_assets(0))
        .unset("FOFA_KEY")
        .env("FOFA_DEMO_DAY", day)
        .flags(&["--demo"]);
    let args = ["export", query, "-o", "-", "--format", "txt", "-f", field];
    home.run(&args)
        .exits(0)
        .stdout
        .0
        .lines()
        .map(String::from)
        .collect()
}

#[test]
fn a_port_or_a_domain_says_little_of_what_runs_there() {
    let cases: [(&str, &str, &[&str]); 5] = [
        (
            r#"domain="example.com" && port="3389""#,
            "protocol",
            &["https", "rdp"],
        ),
        (
            r#"ip="203.0.113.241" && protocol="ssh""#,
            "host",
            &[
                "203.0.113.241:22",
                "bastion.example.com:22",
                "jump.example.com:22",
            ],
        ),
        (
            r#"ip="203.0.113.243""#,
            "protocol",
            &["kubernetes(https)", "prometheus(http)", "tls", "unknown"],
        ),
        (
            r#"host="cluster.example.com""#,
            "url",
            &[
                "http://cluster.example.com:9090",
                "https://cluster.example.com",
            ],
        ),
        (
            r#"title="Fastly error: unknown domain""#,
            "host",
            &["https://campaign.example.com"],
        ),
    ];
    for (query, field, wanted) in cases {
        assert_eq!(Vec::from_iter(values(0, query, field)), wanted, "{query}");
    }
    assert_eq!(
        values(0, r#"ip="203.0.113.244" && protocol="http""#, "port").len(),
        60
    );
    assert!(values(0, r#"domain="example.com" && title="""#, "url").len() > 150);
}

#[test]
fn a_week_brings_changes_that_are_no_news() {
    let wildcard = r#"host=".preview.example.com""#;
    assert_eq!(values(0, wildcard, "host").len(), 120);
    assert_eq!(values(0, wildcard, "ip").len(), 1);
    for (query, field) in [
        (wildcard, "host"),
        (r#"host="media.example.com""#, "ip"),
        (r#"host="pay.example.com""#, "cert.not_after"),
    ] {
        let before = values(0, query, field);
        let after = values(7, query, field);
        assert!(!before.is_empty() && before.len() == after.len(), "{query}");
        assert!(before.is_disjoint(&after), "{query}");
    }
    let on_the_cdn = values(0, r#"ip_filter(host="media.example.com")"#, "domain");
    assert_eq!(
        Vec::from_iter(on_the_cdn),
        ["customers.test", "example.com"]
    );
}
