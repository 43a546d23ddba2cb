use super::*;

const WEB_EXPORT: &str = "\u{feff}host,ip,port,protocol,title,domain,country,city,link,org\r\n\
    https://www.example.com,192.0.2.1,443,https,\"Home, \"\"sweet\"\"\",example.com,US,Dallas,https://www.example.com,Example\r\n\
    192.0.2.1:3389,192.0.2.1,3389,rdp,,,US,Dallas,,Example\r\n";

fn keyless() -> Home {
    Home::new(&Fofa::with_assets(0)).unset("FOFA_KEY")
}

#[test]
fn fofas_web_export_is_imported_with_no_key_however_it_was_saved() {
    let utf16 = WEB_EXPORT
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let semicolons = "sep=;\n\n PORT ;Title;Host;IP;Protocol;备注\n443;\"Home, \"\"sweet\"\"\";https://www.example.com;192.0.2.1;https;x\n\
                      ;;;;;\n3389;;192.0.2.1:3389;192.0.2.1;rdp;\n";
    for (index, content) in [WEB_EXPORT.into(), utf16, Vec::from(semicolons)]
        .into_iter()
        .enumerate()
    {
        let home = keyless().file("cwd/a.csv", content);
        let result = run(&home, &["import", "acme", "a.csv"]);
        assert_eq!(warnings(&result).0.contains("备注"), index == 2);
        let rows = run(&home, &["query", "acme", "-f", "url,title"]);
        assert_eq!(
            rows["data"],
            json!([{"url": "192.0.2.1:3389", "title": ""}, {"url": "https://www.example.com", "title": "Home, \"sweet\""}])
        );
        let findings = run(&home, &["findings", "acme"]);
        assert_eq!(column(&findings, "check"), ["remote-desktop"]);
        Text::of(&findings["summary"]["not_checked"]).mentions("expired-certificate");
    }
}

#[test]
fn our_own_exports_and_reports_come_back_as_they_were() {
    let mut assets = small_world();
    assets.push(site("www.example.com", "192.0.2.7").with("title", "Home"));
    assets.push(site("calc.example.com", "192.0.2.7").with("title", "=1+1;-2\nnext line"));
    assets.push(site("www.example.net", "192.0.2.2"));
    let (_world, home) = collected(assets);
    let saved = run(&home, &["query", "acme"])["data"].clone();
    Text::of(&saved)
        .mentions("192.0.2.1, 192.0.2.7")
        .mentions("candidate");
    for file in ["a.csv", "a.jsonl"] {
        run(&home, &["report", "acme", "-o", file]);
        assert_eq!(
            run(&home, &["import", "copy", file])["warnings"],
            Value::Null
        );
        assert_eq!(run(&home, &["query", "copy"])["data"], saved);
        assert_eq!(
            run(&home, &["query", "copy", r#"ip="192.0.2.7""#])["summary"]["total"],
            2
        );
    }
    assert_includes(
        &run(&home, &["changes", "copy"])["summary"],
        json!({"total": 0}),
    );

    home.run(&["export", QUERY, "-o", "b.csv"]).exits(0);
    assert_eq!(
        run(&home, &["import", "copy", "b.csv"])["summary"]["assets"],
        3
    );
    assert_includes(
        &run(&home, &["changes", "copy"])["summary"],
        json!({"gone": 1, "candidates": {"gone": 1}}),
    );
}

#[test]
fn imported_rows_pass_the_policy() {
    let config = "[policy.settings]\nscope.domains = ['example.com']\ndenied_fields = ['city']\nredact_patterns = ['sweet']";
    let home = keyless().file("cwd/a.csv", WEB_EXPORT).file(CONFIG, config);
    warnings(&run(&home, &["import", "acme", "a.csv"]))
        .mentions("left out 1")
        .mentions("city");
    home.replace(CONFIG, "[policy.settings]");
    let all = home
        .run(&["inventory", "report", "acme", "--format", "csv"])
        .exits(0)
        .stdout;
    all.mentions("Home")
        .omits("sweet")
        .omits("Dallas")
        .omits("3389");
}

#[test]
fn a_bad_file_is_refused_by_its_line_and_saves_nothing() {
    for (name, content, cause) in [
        (
            "a.csv",
            &b"ip,port\n192.0.2.1,80\n\n192.0.2.2,http\n"[..],
            "line 4",
        ),
        (
            "a.csv",
            b"ip,port,title\r\n192.0.2.1,80,a\r\n192.0.2.2,80,a,b\r\n",
            "line 3",
        ),
        (
            "a.csv",
            b"ip,port,title\n192.0.2.1,80,\"open\n192.0.2.2,80,b\n",
            "line 2",
        ),
        ("a.csv", b"192.0.2.1,80\n", "name the columns"),
        ("a.csv", b"ip,port\n", "no rows"),
        ("a.csv", b"ip,port,IP\n", "twice"),
        (
            "a.csv",
            b"ip,port,title\n192.0.2.1,80,\xb5\xc7\xc2\xbc\n",
            "UTF-8",
        ),
        (
            "a.jsonl",
            b"{\"ip\":\"192.0.2.1\",\"port\":80}\n{\"ip\":\n",
            "line 2",
        ),
        ("a.xlsx", b"PK", "as CSV"),
    ] {
        let home = keyless().file(&format!("cwd/{name}"), content);
        home.run(&["inventory", "import", "acme", name])
            .exits(1)
            .stderr
            .mentions(cause);
        assert_eq!(run(&home, &["list"])["data"], json!([]));
    }
}
