//! `fofa-mcp feeds`, and what findings make of them. Every feed here is made up.

use super::*;

fn kev(day: &str, cve: &str) -> Value {
    let entry = json!({
        "cveID": cve, "vendorProject": "Citrix", "product": "NetScaler ADC", "dateAdded": "2026-11-30",
        "knownRansomwareCampaignUse": "Unknown", "notes": "",
    });
    json!({"dateReleased": format!("{day}T10:00:00.1Z"), "count": 1, "vulnerabilities": [entry]})
}

fn end_of_life() -> Value {
    let cycle = json!({"name": "1.99", "isEol": true, "eolFrom": "2026-11-01", "isLts": false});
    let page = json!({"name": "nginx", "releases": [cycle]});
    json!({"generated_at": "2026-12-02T00:00:00+00:00", "total": 1, "result": [page]})
}

fn estate() -> (World, Home) {
    collected(vec![
        site("vpn.example.com", "192.0.2.1").with("title", "NetScaler AAA"),
        site("www.example.com", "192.0.2.2").with("server", "nginx/1.99.0"),
    ])
}

fn fixes(home: &Home) -> Value {
    run(home, &["findings", "acme", "--top", "9"])
}

fn assert_judged_by_our_feeds(list: &Value) {
    assert_eq!(
        list["summary"]["facts"],
        json!({"kev": "2026-12-01", "endoflife": "2026-12-02"})
    );
    Text::of(&list["data"])
        .mentions("1 exploited flaw in it, CVE-2026-99999")
        .mentions("Support for 1.99 ended on 2026-11-01");
}

fn point_at(home: &Home, publisher: &Fofa, kev: &str, end_of_life: &str) {
    let base = publisher.base();
    let urls = json!({"feeds": {"kev": format!("{base}/{kev}"), "endoflife": format!("{base}/{end_of_life}")}});
    home.replace(CONFIG, toml::to_string(&urls).unwrap());
}

fn publisher() -> Fofa {
    Fofa::start(|request| match request.path.as_str() {
        "/kev" => Reply::json(kev("2026-12-01", "CVE-2026-99999")),
        "/eol" => Reply::json(end_of_life()),
        _ => Reply::json(json!({"message": "Sign in to the guest network"})),
    })
}

#[test]
fn an_update_reaches_a_running_server_and_a_bad_download_keeps_the_old_facts() {
    let (_world, home) = estate();
    let publisher = publisher();
    let mut server = home.serve();
    let mut ask = || {
        server
            .call("inventory_findings", json!({"name": "acme", "top": 9}))
            .ok()
    };
    Text::of(&ask())
        .omits("CVE-2026-99999")
        .omits("end-of-life/");
    home.run(&["feeds", "list"])
        .exits(0)
        .stdout
        .mentions("built-in")
        .omits("stored");

    point_at(&home, &publisher, "portal", "eol");
    let half = home.run(&["feeds", "update"]).exits(1);
    half.stderr
        .mentions("`kev` was not updated")
        .mentions("neither");
    half.stdout.mentions("2026-12-02");
    point_at(&home, &publisher, "kev", "kev");
    home.run(&["feeds", "update"])
        .exits(1)
        .stderr
        .mentions("the other feed");
    assert_judged_by_our_feeds(&ask());

    point_at(&home, &publisher, "kev", "eol");
    let listed = home
        .run(&["feeds", "update", "--json"])
        .exits(0)
        .stdout
        .json();
    assert_includes(
        &listed["feeds"][0],
        json!({"feed": "kev", "date": "2026-12-01", "source": "stored"}),
    );
    assert!(
        publisher
            .requests()
            .iter()
            .all(|request| request.param("key").is_empty())
    );
}

#[test]
fn a_file_that_is_cut_empty_foreign_older_or_too_large_is_refused_with_its_cause() {
    let (_world, home) = estate();
    let import = |content: &[u8]| {
        home.replace("cwd/feed.json", content);
        home.run(&["feeds", "import", "feed.json"])
    };
    let good = kev("2026-12-01", "CVE-2026-99999");
    // As Windows PowerShell saves a download.
    let utf16 = format!("\u{feff}{good}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    import(&utf16).exits(0);
    import(end_of_life().to_string().as_bytes()).exits(0);
    let changed = |change: Value| merged(kev("2026-12-05", "CVE-2026-1"), change).to_string();
    for (content, cause) in [
        (good.to_string()[..90].to_owned(), "cut short"),
        (changed(json!({"count": 1700})), "1 of its 1700"),
        (
            changed(json!({"count": 0, "vulnerabilities": []})),
            "no entries",
        ),
        (changed(json!({"dateReleased": "yesterday"})), "for a date"),
        (
            changed(json!({"vulnerabilities": [{"id": 1}]})),
            "not CISA's KEV",
        ),
        (
            kev("2026-11-01", "CVE-2026-1").to_string(),
            "the stored one of 2026-12-01",
        ),
        (String::new(), "empty"),
        ("<html>".to_owned(), "neither"),
        (" ".repeat(33 << 20), "32 MiB"),
    ] {
        import(content.as_bytes())
            .exits(1)
            .stderr
            .mentions("feed.json")
            .mentions(cause);
    }
    assert_judged_by_our_feeds(&fixes(&home));
}

#[test]
fn stored_feeds_of_format_1_are_read_and_a_damaged_one_is_named() {
    let (_world, home) = estate();
    let home = home
        .file(
            "data/feeds/kev.json",
            include_str!("../../fixtures/feeds-v1/kev.json"),
        )
        .file(
            "data/feeds/endoflife.json",
            include_str!("../../fixtures/feeds-v1/endoflife.json"),
        );
    assert_judged_by_our_feeds(&fixes(&home));
    home.replace("data/feeds/kev.json", "{");
    let list = fixes(&home);
    warnings(&list).mentions("`kev` was passed over");
    Text::of(&list["data"])
        .mentions("known-exploited")
        .omits("CVE-2026-99999");
    home.run(&["feeds", "list"])
        .exits(1)
        .stderr
        .mentions("damaged");
}

#[test]
fn a_feeds_text_stays_text() {
    let (_world, home) = estate();
    let home = home.file(
        "cwd/kev.json",
        kev("2026-12-01", "<img src=x>\u{1b}[2J\n[a](b)").to_string(),
    );
    home.run(&["feeds", "import", "kev.json"]).exits(0);
    let printed = |args: &[&str]| home.run(&[&["inventory"], args].concat()).exits(0).stdout;
    printed(&["findings", "acme", "--top", "1"])
        .mentions("<img")
        .omits("\u{1b}")
        .omits("\n[a]");
    printed(&["report", "acme", "--format", "html"])
        .mentions("&lt;img")
        .omits("<img");
    printed(&["report", "acme"])
        .mentions(r"\<img")
        .omits("[a](b)");
}

#[test]
fn a_fault_in_an_operators_product_or_check_is_named_with_its_line() {
    let product = "[[plans.inventory.settings.products]]\nname = 'A'\nkind = 'vpn'\n";
    let check = "[[plans.inventory.settings.checks]]\nid = 'a'\nseverity = 'low'\ntitle = 'A'\n";
    for (config, line, cause) in [
        (
            format!("# Ours\n{product}title = [\n  '^A$',\n  '^(A',\n]"),
            7,
            "pattern",
        ),
        (
            format!("{product}title = ['^A$']\n\n{product}titel = ['^B$']"),
            6,
            "titel",
        ),
        (format!("{check}where = 'port=\"x\"'"), 5, "one port"),
    ] {
        let home = Home::new(&Fofa::with_assets(0)).file(CONFIG, config);
        let refused = home.run(&["inventory", "list"]).exits(2);
        refused
            .stderr
            .mentions(&format!("fofa-mcp.toml, line {line}"))
            .mentions(cause);
    }
}
