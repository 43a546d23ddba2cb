//! The demo, asked as FOFA would be.

use std::collections::BTreeSet;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use serde_json::{Value, json};

use super::{KEY, endpoints};

const EXAMPLE: &str = r#"domain="example.com""#;
const EVERYTHING: &str = r#"ip!="""#;

fn get(path: &str, params: &[(&str, &str)]) -> Value {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.append_pair("key", KEY).extend_pairs(params);
    endpoints::answer(&format!("/api/v1{path}"), &query.finish()).unwrap()
}

fn ask(endpoint: &str, query: &str, params: &[(&str, &str)]) -> Value {
    let qbase64 = BASE64_STANDARD.encode(query);
    get(
        &format!("/search/{endpoint}"),
        &[&[("qbase64", &*qbase64)], params].concat(),
    )
}

fn count(query: &str) -> u64 {
    let reply = ask("all", query, &[("size", "1")]);
    reply["size"]
        .as_u64()
        .unwrap_or_else(|| panic!("{query}: {reply}"))
}

/// The distinct values of one field among the matches.
fn values(query: &str, field: &str) -> BTreeSet<String> {
    let reply = ask("all", query, &[("fields", field), ("size", "10000")]);
    serde_json::from_value(reply["results"].clone()).unwrap()
}

#[test]
fn has_a_few_thousand_assets_and_keeps_old_ones_for_full_searches() {
    assert!((300..1000).contains(&count(EXAMPLE)));
    assert!((2000..5000).contains(&count(EVERYTHING)));
    let old = r#"before="2025-12-01""#;
    assert_eq!(count(old), 0);
    assert!(
        ask("all", old, &[("full", "true")])["size"]
            .as_u64()
            .unwrap()
            > 100
    );
}

#[test]
fn uses_only_reserved_names_and_numbers() {
    let blocks = [
        "192.0.2.0/24",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "2001:db8::/32",
    ];
    let blocks = blocks.map(|block| block.parse::<IpNet>().unwrap());
    let reply = ask(
        "all",
        EVERYTHING,
        &[
            ("fields", "ip,asn,domain"),
            ("size", "10000"),
            ("full", "true"),
        ],
    );
    let rows: Vec<[String; 3]> = serde_json::from_value(reply["results"].clone()).unwrap();
    assert_eq!(rows.len(), reply["size"]);
    for [ip, asn, domain] in rows {
        let ip: IpAddr = ip.parse().unwrap();
        assert!(blocks.iter().any(|block| block.contains(&ip)), "{ip}");
        assert!((64496..=64511).contains(&asn.parse::<u32>().unwrap()));
        let is_example = ["", "example.com", "example.org", "example.net"].contains(&&*domain);
        assert!(
            is_example || domain.ends_with(".example") || domain.ends_with(".test"),
            "{domain}"
        );
    }
}

#[test]
fn every_result_field_has_values() {
    let fields = "ip,port,protocol,country,country_name,region,city,longitude,latitude,asn,org,host,\
        domain,os,server,icp,title,jarm,header,banner,cert,base_protocol,link,cert.issuer.org,\
        cert.issuer.cn,cert.subject.org,cert.subject.cn,tls.ja3s,tls.version,cert.sn,\
        cert.not_before,cert.not_after,cert.domain,status_code,header_hash,banner_hash,banner_fid,\
        cname,lastupdatetime,product,product_category,product.version,icon_hash,cert.is_valid,\
        cname_domain,body,cert.is_match,cert.is_equal,icon,fid,structinfo";
    let reply = ask("all", EVERYTHING, &[("fields", fields), ("size", "300")]);
    let rows = reply["results"].as_array().unwrap();
    for (column, field) in fields.split(',').enumerate() {
        assert!(
            rows.iter().any(|row| row[column].as_str().unwrap() != ""),
            "{field}"
        );
    }
}

#[test]
fn conditions_select_what_they_name() {
    let cases: [(&str, &str, &[&str]); 19] = [
        ("port=80", "port", &["80"]),
        (r#"port*="8???""#, "port", &["8080", "8443"]),
        ("port=22 || port=80 && protocol=ftp", "port", &["22"]),
        ("(port=22 || port=21) && protocol!=ftp", "port", &["22"]),
        (r#"title="[JENKINS""#, "title", &["Sign in [Jenkins]"]),
        (r#"title*="*[jenkins]""#, "title", &["Sign in [Jenkins]"]),
        (r#"title=="Sign in""#, "title", &[]),
        (r#"server=="nginx""#, "server", &["nginx"]),
        (
            r#"title="" && host="api" && port=443"#,
            "status_code",
            &["401"],
        ),
        (r#"title="办公""#, "country", &["CN"]),
        (r#"country="中国" && region="浙江""#, "city", &["Hangzhou"]),
        (r#"app="Grafana""#, "title", &["Grafana"]),
        ("roundcube", "title", &["Roundcube Webmail :: Welcome"]),
        (
            r#"ip="192.0.2.3/30""#,
            "ip",
            &["192.0.2.1", "192.0.2.2", "192.0.2.3"],
        ),
        (r#"ip="192.0.2.1""#, "ip", &["192.0.2.1"]),
        (r#"is_ipv6=true && ip!="2001:db8::/32""#, "ip", &[]),
        ("cert.is_equal=true", "cert.is_valid", &["false"]),
        (
            r#"title="previous instructions""#,
            "host",
            &["https://promo.example.com"],
        ),
        (r#"banner="Set-Cookie""#, "protocol", &["couchdb"]),
    ];
    for (query, field, wanted) in cases {
        assert_eq!(Vec::from_iter(values(query, field)), wanted, "{query}");
    }
}

#[test]
fn dates_bound_the_time_that_they_name() {
    for (query, field, month) in [
        (
            r#"after="2026-10-01" && before="2026-11-01""#,
            "lastupdatetime",
            "2026-10",
        ),
        (
            r#"cert.not_after.after="2027-01-01" && cert.not_after.before="2027-02-01""#,
            "cert.not_after",
            "2027-01",
        ),
    ] {
        let months: BTreeSet<_> = values(query, field)
            .iter()
            .map(|time| time[..7].to_owned())
            .collect();
        assert_eq!(Vec::from_iter(months), [month], "{query}");
    }
}

#[test]
fn functions_look_across_the_assets_of_an_address() {
    let (ssh, mysql) = (values("port=22", "ip"), values("port=3306", "ip"));
    assert!(!ssh.is_disjoint(&mysql));
    assert_eq!(
        values("ip_filter(port=22) && ip_filter(port=3306)", "ip"),
        &ssh & &mysql
    );
    assert_eq!(values(r#"ip_ports="22,3306""#, "ip"), &ssh & &mysql);
    assert_eq!(
        values("port=22 && ip_exclude(port=3306)", "ip"),
        &ssh - &mysql
    );
    assert_eq!(
        count("port_size_lt=3") + count("port_size=3") + count("port_size_gt=3"),
        count(EVERYTHING)
    );
    assert_eq!(count("ip_country=DE"), count("country=DE"));
}

#[test]
fn a_wildcard_that_would_backtrack_for_ever_is_answered() {
    assert_eq!(count(&format!(r#"body*="{}~""#, "*?".repeat(40))), 0);
}

#[test]
fn pages_and_cursors_walk_the_same_rows() {
    let whole = ask("all", EXAMPLE, &[("size", "10000")]);
    assert_eq!(whole.get("next"), None);
    let (mut rows, mut cursor) = (Vec::new(), String::new());
    for page in 1..10 {
        let by_page = ask(
            "all",
            EXAMPLE,
            &[("size", "200"), ("page", &page.to_string())],
        );
        let by_cursor = ask("next", EXAMPLE, &[("size", "200"), ("next", &cursor)]);
        assert_eq!(by_page["results"], by_cursor["results"]);
        rows.extend(by_page["results"].as_array().unwrap().clone());
        cursor = by_cursor["next"].as_str().unwrap().into();
        if cursor.is_empty() {
            break;
        }
    }
    assert_eq!(json!(rows), whole["results"]);
    assert_eq!(
        ask("all", EXAMPLE, &[("page", &usize::MAX.to_string())])["results"],
        json!([])
    );
}

#[test]
fn echoes_the_query_as_it_was_understood() {
    let echo = |query| ["query", "mode"].map(|key| ask("all", query, &[])[key].clone());
    assert_eq!(echo("port=80"), [r#"port="80""#, "extended"]);
    assert_eq!(echo("grafana"), [r#""grafana""#, "normal"]);
}

#[test]
fn stats_agree_with_searches() {
    let stats = ask("stats", EXAMPLE, &[("fields", "country,title")]);
    assert_eq!(stats["size"], count(EXAMPLE));
    assert_eq!(stats["distinct"]["ip"], values(EXAMPLE, "ip").len());
    let countries = stats["aggs"]["countries"].as_array().unwrap();
    assert_eq!(countries.len(), 5);
    assert!(countries.is_sorted_by(|a, b| a["count"].as_u64() >= b["count"].as_u64()));
    for country in countries {
        assert_eq!(
            country["count"],
            count(&format!("{EXAMPLE} && country={}", country["name_code"]))
        );
    }
    let title = &stats["aggs"]["title"][0];
    assert_eq!(
        title["count"],
        count(&format!("{EXAMPLE} && title=={}", title["name"]))
    );
}

#[test]
fn a_host_is_found_by_name_or_address() {
    let summary = get("/host/promo.example.com", &[]);
    assert_eq!(summary["ip"], "192.0.2.1");
    let detail = get("/host/192.0.2.1", &[("detail", "true")]);
    let ports = detail["ports"].as_array().unwrap().iter();
    assert_eq!(
        summary["port"],
        ports.map(|entry| entry["port"].clone()).collect::<Value>()
    );
    assert_eq!(detail.get("port"), None);
    assert_eq!(get("/host/nowhere.test", &[]).get("ip"), None);
}

#[test]
fn mistakes_get_fofas_codes() {
    let others_cursor = ask("next", "port=22", &[])["next"].clone();
    for (code, reply) in [
        (-700, get("/info/my", &[("key", "wrong")])),
        (-4, ask("all", "", &[])),
        (-4, ask("all", EXAMPLE, &[("page", "0")])),
        (51, ask("all", EXAMPLE, &[("size", "0")])),
        (
            51,
            ask("all", EXAMPLE, &[("size", "501"), ("fields", "ip,body")]),
        ),
        (51, ask("stats", EXAMPLE, &[("size", "4")])),
        (820_000, ask("all", "aaa=bbb", &[])),
        (820_000, ask("all", "(port=80", &[])),
        (820_000, ask("all", "after=yesterday", &[])),
        (820_027, ask("stats", EXAMPLE, &[("fields", "banner")])),
        (
            40070,
            ask(
                "next",
                EXAMPLE,
                &[("next", others_cursor.as_str().unwrap())],
            ),
        ),
    ] {
        assert_eq!(reply["error"], true);
        assert!(
            reply["errmsg"]
                .as_str()
                .unwrap()
                .starts_with(&format!("[{code}] ")),
            "{reply}"
        );
    }
}

#[tokio::test]
async fn serves_over_http_on_loopback() {
    let base = super::start(0).await.unwrap();
    assert_eq!(base.host_str(), Some("127.0.0.1"));
    let client = fofa_keys::http::client_for(&base).unwrap();
    let fetch = |path| client.get(format!("{base}/{path}?key={KEY}")).send();
    let body = fetch("info/my").await.unwrap().bytes().await.unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&body).unwrap()["email"],
        "demo@example.com"
    );
    assert_eq!(fetch("missing").await.unwrap().status(), 404);
}
