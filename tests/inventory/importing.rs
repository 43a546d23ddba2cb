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
    for file in ["a.csv", "a.jsonl", "a.xlsx"] {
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
        ("a.xlsx", b"PK\x03\x04", "damaged workbook"),
        (
            "a.json",
            b"[{\"ip\":\"192.0.2.1\",\"port\":80},",
            "cut short",
        ),
        ("a.csv", b"ip,title\n192.0.2.1,a\n", "line 2 has no port"),
        (
            "a.csv",
            b"host\na.example.com:99999\n",
            "`99999` for a port",
        ),
        ("a.csv", b"ip,port\n192.0.2.1,8.000\n", "`8.000` for a port"),
        ("a.csv", b"host\na.example.com\nTotal: 1 row\n", "line 3"),
        (
            "a.csv",
            b"ip,port,lastupdatetime\n192.0.2.1,80,03/04/2021\n",
            "the day or the month",
        ),
        (
            "a.csv",
            b"ip,port,lastupdatetime\n192.0.2.1,80,2021-02-30\n",
            "`2021-02-30` for a date",
        ),
    ] {
        let home = keyless().file(&format!("cwd/{name}"), content);
        home.run(&["inventory", "import", "acme", name])
            .exits(1)
            .stderr
            .mentions(name)
            .mentions(cause);
        assert!(!home.path("data/inventories").exists(), "{cause}");
        assert_eq!(run(&home, &["list"])["data"], json!([]));
    }
}

/// Writes a workbook into the working folder. Each sheet is its name, and CSV with no quotes.
fn write_workbook(home: &Home, name: &str, sheets: &[(&str, &str)]) {
    let mut file = std::fs::File::create(home.path("cwd").join(name)).unwrap();
    let mut workbook = fofa_table::Workbook::new(&mut file);
    for (name, text) in sheets {
        let cells = |line: &str| line.split(',').map(String::from).collect::<Vec<_>>();
        let mut rows = text.lines().map(cells);
        let first = rows.next().unwrap();
        let sheet = workbook.sheet(name, &first, |add| rows.try_for_each(|row| add(&row)));
        sheet.unwrap();
    }
    workbook.finish().unwrap();
}

/// Imports `content` into a new inventory, and gives the result and each asset's `fields`.
fn imported(content: impl AsRef<[u8]>, fields: &str) -> (Value, Vec<String>) {
    let home = keyless().file("cwd/a.csv", content);
    let result = run(&home, &["import", "acme", "a.csv"]);
    (result, assets(&home, "acme", fields))
}

/// Each asset's `fields`, with `|` between them.
fn assets(home: &Home, name: &str, fields: &str) -> Vec<String> {
    let result = run(home, &["query", name, "-f", fields]);
    let line = |row: &Value| {
        let cells = fields.split(',').map(|field| row[field].as_str().unwrap());
        cells.collect::<Vec<_>>().join("|")
    };
    result["data"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn refusal(home: &Home, args: &[&str]) -> Text {
    home.run(&[&["inventory"], args].concat()).exits(1).stderr
}

const OF_A_CLIENT: &str = "Host,网页标题,域名,ip,端口,协议\n\
    https://www.example.com,首页,example.com,192.0.2.1,443,https\n";

#[test]
fn the_files_of_fofas_clients_are_read_by_their_chinese_headings() {
    let home = keyless().file("cwd/a.csv", OF_A_CLIENT);
    let sheets = [
        ("urls", "URL\nhttps://www.example.com"),
        ("查询结果", OF_A_CLIENT),
    ];
    write_workbook(&home, "a.xlsx", &sheets);
    for file in ["a.csv", "a.xlsx"] {
        let result = run(&home, &["import", file, file]);
        assert_eq!(warnings(&result).0.contains("urls"), file == "a.xlsx");
        assert_eq!(
            assets(&home, file, "title,domain,port,protocol"),
            ["首页|example.com|443|https"]
        );
    }
}

#[test]
fn of_two_like_sheets_the_user_chooses_one() {
    let home = keyless();
    let sheets = [
        ("May", "ip,port\n192.0.2.1,80"),
        ("June", "ip,port\n192.0.2.2,80"),
    ];
    write_workbook(&home, "a.xlsx", &sheets);
    refusal(&home, &["import", "acme", "a.xlsx"])
        .mentions("`May`, `June`")
        .mentions("--sheet");
    run(&home, &["import", "acme", "a.xlsx", "--sheet", "june"]);
    assert_eq!(assets(&home, "acme", "ip"), ["192.0.2.2"]);
}

#[test]
fn a_table_is_read_however_it_is_laid_out() {
    for (content, warning) in [
        (
            "[\n  {\"ip\": \"192.0.2.1\", \"port\": 443.0, \"title\": \"a, b\"}\n]",
            "null",
        ),
        (
            "Assets\nDomain,example.com\n\nip,port,title\n192.0.2.1,443,\"a, b\"",
            "2 row(s) above",
        ),
        (
            "ip,port,title,city\n192.0.2.1,443,\"a, b\"\n",
            "line 2, have fewer cells",
        ),
        ("ip, port, title\r192.0.2.1, 443.0, \"a, b\"\r", "null"),
        (
            "```\nIP Address|Port|Title\n192.0.2.1|443|a, b\n```",
            "null",
        ),
    ] {
        let (result, rows) = imported(content, "ip,port,title");
        assert_eq!(rows, ["192.0.2.1|443|a, b"], "{content}");
        warnings(&result).mentions(warning);
    }
}

#[test]
fn the_port_may_stand_in_the_host_or_the_url() {
    for heading in ["host", "URL"] {
        let content = format!(
            "{heading}\na.example.com:22\nhttps://b.example.com/x:1\nc.example.com\n\
             http://[2001:db8::1]:8080\n"
        );
        let (result, ports) = imported(content, "port");
        assert_eq!(ports, ["8080", "22", "443", "80"]);
        warnings(&result).mentions("line 4").mentions("port 80");
    }
}

#[test]
fn a_protocol_is_read_as_people_type_it() {
    let content = "ip,port,protocol\n192.0.2.1,1,ｒｄｐ\n192.0.2.1,2,rdp.\n";
    assert_eq!(imported(content, "protocol").1, ["rdp", "rdp"]);
}

#[test]
fn dates_are_saved_as_fofa_writes_them() {
    let dates = [
        ("2027/3/4 10:00", "2027-03-04 10:00:00"),
        ("2027年3月4日", "2027-03-04 00:00:00"),
        ("2027-03-04T10:00:00.5Z", "2027-03-04 10:00:00"),
        ("04.03.2027", "2027-03-04 00:00:00"),
        ("4 Mar 2027", "2027-03-04 00:00:00"),
        ("March 4, 2027 1:05 PM", "2027-03-04 13:05:00"),
        ("46450.5", "2027-03-04 12:00:00"),
        ("-", ""),
    ];
    // The last date shows the order of the one before.
    let month_first = [
        ("3/4/2027", "2027-03-04 00:00:00"),
        ("3/14/2027", "2027-03-14 00:00:00"),
    ];
    let day_first = [
        ("3/4/2027", "2027-04-03 00:00:00"),
        ("14/3/2027", "2027-03-14 00:00:00"),
    ];
    for dates in [&dates[..], &month_first, &day_first] {
        let rows = (1..)
            .zip(dates)
            .map(|(port, (date, _))| format!("192.0.2.1;{port};{date}\n"));
        let content = "ip;port;cert.not_after\n".to_owned() + &rows.collect::<String>();
        let saved: Vec<_> = dates.iter().map(|(_, saved)| *saved).collect();
        assert_eq!(imported(content, "cert.not_after").1, saved);
    }
}

#[test]
fn another_encoding_is_read_only_if_it_is_named() {
    let home = keyless().file("cwd/a.csv", encoding_rs::GBK.encode(OF_A_CLIENT).0);
    refusal(&home, &["import", "acme", "a.csv"])
        .mentions("line 1")
        .mentions("--encoding gbk");
    run(&home, &["import", "acme", "a.csv", "--encoding", "gbk"]);
    assert_eq!(assets(&home, "acme", "title"), ["首页"]);
}

#[test]
fn a_file_of_more_than_64_mib_is_read() {
    let note = "x".repeat(1 << 20);
    let rows = (1..=65).map(|port| format!("192.0.2.1,{port},{note}\n"));
    let content = "ip,port,note\n".to_owned() + &rows.collect::<String>();
    assert_eq!(imported(content, "port").1.len(), 65);
}

#[test]
fn columns_with_older_names_are_kept_under_todays_and_checked() {
    let content = "host,port,as_organization,certs_subject_cn,certs_valid,tls_version,as_number,\
                   province,certs_expired\n\
                   https://a.example.com,443,Example,a.example.com,TRUE,TLS 1.0,64500.0,Texas,false";
    let home = keyless().file("cwd/a.csv", content);
    assert_eq!(
        run(&home, &["import", "acme", "a.csv"])["warnings"],
        Value::Null
    );
    let fields = "org,cert.subject.cn,cert.is_valid,tls.version,asn,region,cert.is_expired";
    assert_eq!(
        assets(&home, "acme", fields),
        ["Example|a.example.com|true|TLS 1.0|64500|Texas|false"]
    );
    assert_eq!(
        column(&run(&home, &["findings", "acme"]), "check"),
        ["old-tls"]
    );
}

#[test]
fn a_field_collected_under_an_older_name_outlasts_a_change_of_policy() {
    let world = World::start(vec![site("a.example.com", "192.0.2.1").with("asn", 64500)]);
    let home = world.home();
    run(
        &home,
        &["collect", "acme", "example.com", "-f", "as_number"],
    );
    let home = home.file(CONFIG, "[policy.settings]\ndenied_fields = ['city']");
    assert_eq!(assets(&home, "acme", "as_number"), ["64500"]);
}

#[test]
fn an_export_that_has_not_finished_makes_an_incomplete_snapshot() {
    let home = Home::new(&Fofa::with_assets(30));
    home.run(&["export", QUERY, "-o", "all.csv"]).exits(0);
    home.run(&["export", QUERY, "-o", "part.csv", "--limit", "10"]);
    run(&home, &["import", "acme", "all.csv"]);
    let result = run(&home, &["import", "acme", "part.csv"]);
    assert_eq!(result["summary"]["complete"], false);
    warnings(&result).mentions("part.csv.resume");
    assert_includes(
        &run(&home, &["changes", "acme"])["summary"],
        json!({"complete": false, "gone": 0, "maybe_gone": 20}),
    );
}

const OF_2021: &str = "ip,port,lastupdatetime\n\
    192.0.2.1,80,2021-05-06 07:00:00\n192.0.2.2,80,2021-01-01 00:00:00\n";

#[test]
fn the_day_of_an_import_does_not_pass_for_that_of_its_data() {
    let home = keyless()
        .file("cwd/old.csv", OF_2021)
        .file("cwd/a.csv", WEB_EXPORT);
    for (name, args, time, subtitle) in [
        (
            "a",
            &["old.csv"][..],
            json!("2021-05-06T07:00:00Z"),
            "data of 2021-05-06",
        ),
        (
            "b",
            &["old.csv", "--taken", "2021-06-01"],
            json!("2021-06-01T00:00:00Z"),
            "data of 2021-06-01",
        ),
        ("c", &["a.csv"], Value::Null, "date of its data is unknown"),
    ] {
        let result = run(&home, &[&["import", name], args].concat());
        let imported_at = result["summary"]["imported_at"].as_str().unwrap();
        let expected = json!({"collected_at": time, "imported_at": imported_at});
        assert_includes(&result["summary"], expected.clone());
        assert_includes(&run(&home, &["findings", name])["summary"], expected);
        let report = home.run(&["inventory", "report", name]).exits(0).stdout;
        Text(report.0.replace('\\', ""))
            .mentions(subtitle)
            .mentions(&format!("imported on {}", &imported_at[..10]))
            .mentions("Date of the data")
            .omits("From FOFA's index on");
    }
    for taken in ["last week", "2999-01-01"] {
        refusal(&home, &["import", "d", "a.csv", "--taken", taken]).mentions("--taken");
    }
}

#[test]
fn older_data_never_becomes_the_newest_snapshot() {
    let (_world, home) = collected(small_world());
    let home = home.file("cwd/old.csv", OF_2021);
    let before = assets(&home, "acme", "host");
    refusal(&home, &["import", "acme", "old.csv"]).mentions("2021-05-06");
    assert_eq!(assets(&home, "acme", "host"), before);
}

#[test]
fn a_report_that_lists_several_values_in_a_cell_is_no_change() {
    let first = site("www.example.com", "192.0.2.1")
        .with("country", "US")
        .with("status_code", 200)
        .with("server", "nginx")
        .with("org", "Example, Inc.")
        .with("title", "Home, sweet")
        .with("cert.not_after", "2098-01-01 00:00:00");
    let second = site("www.example.com", "192.0.2.2")
        .with("country", "JP")
        .with("status_code", 301)
        .with("server", "Apache")
        .with("org", "Other")
        .with("title", " Moved ")
        .with("cert.not_after", "2099-01-01 00:00:00");
    for file in ["a.csv", "a.jsonl", "a.xlsx"] {
        let (_world, home) = collected(vec![first.clone(), second.clone()]);
        run(&home, &["report", "acme", "-o", file, "--lang", "zh"]);
        run(&home, &["import", "acme", file]);
        let changes = run(&home, &["changes", "acme"]);
        assert_eq!(changes["data"], json!([]), "{file}");
        let condition = r#"country="US" && status_code="301" && server=="nginx""#;
        for part in condition.split(" && ") {
            assert_eq!(
                run(&home, &["query", "acme", part])["summary"]["total"],
                1,
                "{part}"
            );
        }
    }
}

#[test]
fn an_import_of_which_the_policy_keeps_nothing_leaves_nothing() {
    let config = "[policy.settings]\nscope.domains = ['example.org']";
    let home = keyless().file("cwd/a.csv", WEB_EXPORT).file(CONFIG, config);
    refusal(&home, &["import", "acme", "a.csv"]).mentions("all of its rows");
    let entries = std::fs::read_dir(home.path("data/inventories")).unwrap();
    assert!(!entries.flatten().any(|entry| entry.path().is_dir()));
}

#[test]
fn targets_come_from_a_workbook_or_in_a_named_encoding() {
    let world = World::start(small_world());
    let list = encoding_rs::GBK.encode("域名\nexample.com\n").0;
    let home = world.home().file("cwd/a.txt", list);
    write_workbook(
        &home,
        "a.xlsx",
        &[("Sheet1", "Domain name,Owner\nexample.com,web")],
    );
    home.run(&["inventory", "collect", "acme", "--targets", "a.txt"])
        .exits(2)
        .stderr
        .mentions("a.txt")
        .mentions("--encoding gbk");
    for (name, file) in [
        ("a", &["a.xlsx"][..]),
        ("b", &["a.txt", "--encoding", "gbk"]),
    ] {
        let result = run(&home, &[&["collect", name, "--targets"], file].concat());
        assert_eq!(result["summary"]["assets"], 4);
        let export = [&["export", "-o", "-", "--format", "csv", "--targets"], file].concat();
        home.run(&export)
            .exits(0)
            .stdout
            .mentions("vpn.example.com");
    }
}

#[test]
fn a_bad_target_is_named_by_its_file_and_line_unless_it_was_typed() {
    let world = World::start(small_world());
    let home = world.home().file("cwd/a.txt", "example.com\n");
    write_workbook(
        &home,
        "a.xlsx",
        &[("Sheet1", "Domain\n\nexample.com\n\n192.0.2.300")],
    );
    refusal(&home, &["collect", "acme", "--targets", "a.xlsx"]).mentions("Line 5 of a.xlsx");
    refusal(
        &home,
        &["collect", "acme", "192.0.2.300", "--targets", "a.txt"],
    )
    .mentions("192.0.2.300")
    .omits("a.txt")
    .omits("Line ");
    assert_eq!(world.searches(), 0);
}
