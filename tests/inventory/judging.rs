//! The checks, on rows as awkward as FOFA's real ones.

use super::*;

/// A home in which `acme` has been imported from these lines of `host,ip,port,protocol,title`.
fn imported(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Home {
    let lines: Vec<_> = lines.into_iter().map(|l| l.as_ref().to_owned()).collect();
    imported_file(&format!(
        "host,ip,port,protocol,title\n{}\n",
        lines.join("\n")
    ))
}

fn imported_file(content: &str) -> Home {
    let home = Home::new(&Fofa::with_assets(0)).file("cwd/a.csv", content);
    run(&home, &["import", "acme", "a.csv"]);
    home
}

/// The row of `findings` for a check, or null.
fn finding(home: &Home, check: &str) -> Value {
    let result = run(home, &["findings", "acme"]);
    let mut rows = result["data"].as_array().unwrap().iter();
    rows.find(|row| row["check"] == check)
        .cloned()
        .unwrap_or_default()
}

fn listed(home: &Home, condition: &str, field: &str) -> Vec<String> {
    let mut cells = column(
        &run(home, &["query", "acme", condition, "-f", field]),
        field,
    );
    cells.sort();
    cells
}

fn sorted(texts: &[&str]) -> Vec<String> {
    let mut texts: Vec<_> = texts.iter().map(ToString::to_string).collect();
    texts.sort();
    texts
}

#[test]
fn a_web_site_on_a_risky_port_is_no_finding() {
    let home = imported([
        "a.example.com:3389,192.0.2.1,3389,https,",
        "a.example.com:3306,192.0.2.1,3306,HTTP,",
        "a.example.com:445,192.0.2.1,445,https,Shop",
        "a.example.com:102,192.0.2.1,102,https,",
        "a.example.com:9200,192.0.2.1,9200,http,Shop",
        "a.example.com:6443,192.0.2.1,6443,https,404 Not Found",
        "https://a.example.com:5432,192.0.2.1,5432,,",
        "a.example.com:1433,192.0.2.1,1433,unknown,Shop",
        // Another row of the same port says what it is.
        "192.0.2.2:6379,192.0.2.2,6379,tls,",
        "b.example.com:6379,192.0.2.2,6379,https,",
        "192.0.2.3:3389,192.0.2.3,3389,smtp,",
    ]);
    assert_eq!(run(&home, &["findings", "acme"])["data"], json!([]));
    Text::of(&run(&home, &["findings", "acme"])["summary"]["clean"])
        .mentions("database")
        .mentions("remote-desktop")
        .mentions("container-api")
        .mentions("industrial");
}

#[test]
fn the_port_decides_where_nothing_else_does_and_the_finding_says_so() {
    let home = imported([
        "192.0.2.1:6379,192.0.2.1,6379,tls,",
        "192.0.2.1:3306,192.0.2.1,3306,unknown,",
        "192.0.2.1:9200,192.0.2.1,9200,http,",
        "192.0.2.1:13306,192.0.2.1,13306,mysql,",
        "192.0.2.1:2222,192.0.2.1,2222,ssh,",
    ]);
    let databases = finding(&home, "database");
    assert_eq!(databases["count"], 4);
    Text::of(&databases["note"]).mentions("3 rest(s) on the port");
    assert_includes(&finding(&home, "ssh"), json!({"count": 1, "note": ""}));
    home.run(&["inventory", "report", "acme"])
        .exits(0)
        .stdout
        .mentions("on the port alone");

    let home = imported_file("host,ip,port\n192.0.2.1:6379,192.0.2.1,6379\n");
    Text::of(&finding(&home, "database")["note"]).mentions("on the port");
    let summary = &run(&home, &["findings", "acme", "--severity", "high"])["summary"];
    Text::of(&summary["not_checked"])
        .omits("database")
        .mentions("remote-desktop");
}

#[test]
fn a_protocol_is_what_precedes_its_bracket_in_any_case() {
    let checks = [
        ("container-api", "kubernetes(https) nacos(http)"),
        ("database", "clickHouse(http) memcache"),
        ("remote-desktop", "telnets IPMI"),
        ("file-service", "ftp tftp rsync nfs"),
        (
            "internal-service",
            "snmp ldap dcerpc netbios prometheus(http)",
        ),
    ];
    let protocols = checks
        .iter()
        .flat_map(|(_, protocols)| protocols.split(' '));
    let home = imported(
        (1..)
            .zip(protocols)
            .map(|(n, p)| format!(",192.0.2.{n},443,{p},")),
    );
    for (check, protocols) in checks {
        let condition = finding(&home, check)["where"].as_str().unwrap().to_owned();
        let expected: Vec<_> = protocols.split(' ').collect();
        assert_eq!(listed(&home, &condition, "protocol"), sorted(&expected));
    }
    assert_eq!(
        listed(&home, r#"protocol="kubernetes""#, "ip"),
        ["192.0.2.1"]
    );
    assert_eq!(
        listed(&home, r#"protocol=="ClickHouse""#, "ip"),
        ["192.0.2.3"]
    );
    assert_eq!(listed(&home, r#"protocol="ftp""#, "protocol"), ["ftp"]);
}

#[test]
fn titles_are_matched_by_words_and_whole_names() {
    let checks: [(&str, &[&str]); 5] = [
        (
            "admin-console",
            &[
                "Example Control Panel",
                "Webmin",
                "宝塔Linux面板",
                "Dashboard [Jenkins]",
                "Dashboard",
                "Example Admin Dashboard",
                "Kubernetes Dashboard",
                "Grafana",
                "db / localhost | phpMyAdmin 5.2.1",
                "示例后台管理系统",
                "Example - Admin Portal",
                "招聘管理后台",
                "Blog Admin",
                "Jobs [Jenkins]",
                "Admin &#8211; Example",
                "Grafana-监控",
                "Webmin 1.990 on host.example.com (Ubuntu)",
            ],
        ),
        (
            "login-page",
            &["VPN Login", "Sign in to your account", "统一身份登录"],
        ),
        ("directory-listing", &["Index of /backup"]),
        (
            "default-page",
            &[
                "Welcome to nginx!",
                "Apache Tomcat/9.0.1",
                "Apache2 Default Page",
            ],
        ),
        (
            "dangling-name",
            &[
                "Fastly error: unknown domain a.example.com",
                "Site not found · GitHub Pages",
            ],
        ),
    ];
    let harmless = [
        "Badminton club",
        "示例酒店管理有限公司",
        "How we use Grafana",
        "Grafana - Example Blog",
        "Scaling Jenkins at Example",
        "Games console",
        "Harbor - Seafood Restaurant",
        "Administration - City of Example",
        "Contact the administrator",
        "School of Business Administration",
        "Design innovation",
        "Bloging",
        "Latest page",
        "Index of economic freedom",
        "Ten ways in which we built a better dashboard",
        "COVID-19 Dashboard",
        "Air quality dashboard - City of Example",
        "Apache Tomcat hosting plans",
    ];
    let titles = checks
        .iter()
        .flat_map(|(_, titles)| *titles)
        .chain(&harmless);
    let home = imported(
        (1..)
            .zip(titles)
            .map(|(n, t)| format!("h{n}.example.com,192.0.2.{n},80,http,{t}")),
    );
    for (check, titles) in checks {
        assert_eq!(
            listed(&home, &format!("check={check}"), "title"),
            sorted(titles)
        );
    }
}

#[test]
fn an_address_that_answers_on_every_port_is_one_note() {
    let ports = (3300..3354).chain([23, 445, 2375, 5984, 6379, 9200]);
    let lines = ports.map(|port| format!(",192.0.2.1,{port},http,"));
    let more = [",192.0.2.1,1433,tls,", ",192.0.2.1,22,ssh,"].map(String::from);
    let home = imported(lines.chain(more));
    assert_eq!(
        column(&run(&home, &["findings", "acme"]), "check"),
        ["ssh", "every-port"]
    );
    assert_includes(
        &finding(&home, "every-port"),
        json!({"count": 1, "examples": ["192.0.2.1:*"]}),
    );
}

#[test]
fn a_service_counts_once_with_its_names() {
    let home = imported([
        "a.example.com:22,192.0.2.1,22,ssh,",
        "b.example.com:22,192.0.2.1,22,ssh,",
        "192.0.2.1:22,192.0.2.1,22,ssh,",
        // One site, by its name on two addresses and by each address; and another site beside it.
        "https://a.example.com,192.0.2.1,443,https,Login",
        "https://a.example.com,192.0.2.2,443,https,Login",
        "https://192.0.2.1,192.0.2.1,443,https,Login",
        "https://192.0.2.2,192.0.2.2,443,https,Login",
        "https://b.example.com,192.0.2.1,443,https,VPN Login",
    ]);
    let names = json!({"192.0.2.1:22": ["a.example.com", "b.example.com"]});
    assert_includes(
        &finding(&home, "ssh"),
        json!({"count": 1, "examples": ["192.0.2.1:22"], "names": names}),
    );
    assert_includes(
        &finding(&home, "login-page"),
        json!({"count": 2, "examples": ["a.example.com:443", "b.example.com:443"]}),
    );
    let shown = home.run(&["inventory", "findings", "acme"]).exits(0).stdout;
    shown.mentions("192.0.2.1:22 (a.example.com, b.example.com)");
}

#[test]
fn a_part_of_a_products_name_finds_it() {
    let home = imported_file(
        "ip,port,product\n192.0.2.1,443,\"nginx,Ivanti-Connect-Secure\"\n192.0.2.2,443,nginx-plus\n",
    );
    for condition in [
        r#"product="Ivanti""#,
        r#"app="ivanti connect""#,
        r#"product=="nginx""#,
    ] {
        assert_eq!(listed(&home, condition, "ip"), ["192.0.2.1"]);
    }
}

#[test]
fn a_certificate_is_invalid_only_where_there_is_one() {
    let home = imported_file(
        "ip,port,protocol,cert.is_valid\n192.0.2.1,443,https,false\n192.0.2.1,80,http,false\n192.0.2.2,443,https,true\n",
    );
    assert_eq!(
        finding(&home, "invalid-certificate")["examples"],
        json!(["192.0.2.1:443"])
    );
}

#[test]
fn a_candidates_finding_fails_the_run_too() {
    let (_world, home) = collected(vec![
        site("www.example.com", "192.0.2.1"),
        site("www.example.net", "192.0.2.1"),
        service("192.0.2.1", 6379, "redis"),
    ]);
    assert_includes(
        &finding(&home, "database"),
        json!({"count": 0, "candidates": 1, "examples": ["192.0.2.1:6379"]}),
    );
    home.run(&["inventory", "findings", "acme", "--fail-on", "high"])
        .exits(1);
    home.run(&["inventory", "report", "acme"])
        .exits(0)
        .stdout
        .omits("found nothing");
}

#[test]
fn a_report_of_nothing_or_of_a_part_is_no_all_clear() {
    let mut assets = small_world();
    assets[0] = with_sound_tls(assets[0].clone());
    assets[3] = assets[3].clone().with("banner", "-NOAUTH");
    let (_world, home) = collected(assets);
    let report = |more: &[&str]| {
        home.run(&[&["inventory", "report", "acme"], more].concat())
            .exits(0)
            .stdout
    };
    report(&[]).omits("at least");
    report(&["--where", "port=1"])
        .mentions("nothing was checked")
        .omits("not found");
    home.run(&["inventory", "collect", "acme", "--limit", "1"]);
    report(&[]).mentions("at least 0").omits("found nothing");
}

#[test]
fn a_field_that_no_collect_can_save_is_not_advised() {
    let (_world, home) = collected(small_world());
    let exit = home.run(&["inventory", "query", "acme", "-f", "all"]);
    exit.exits(1)
        .stderr
        .mentions("not the name of a saved field")
        .omits("collect again");
}

#[test]
fn derived_fields_that_were_cut_are_made_again() {
    let (_world, home) = collected(small_world());
    let pattern = std::fs::read_dir(home.path("data/inventories")).unwrap();
    let folder = pattern
        .map(|entry| entry.unwrap().path())
        .find(|path| path.is_dir())
        .unwrap();
    let mut files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let derived = files
        .find(|path| path.to_string_lossy().ends_with(".by_address.view"))
        .unwrap();
    let bytes = std::fs::read(&derived).unwrap();
    for length in [bytes.len() - 100, 0] {
        std::fs::write(&derived, &bytes[..length]).unwrap();
        assert_eq!(finding(&home, "database")["count"], 1);
    }
}

#[test]
fn a_server_header_or_a_redirect_says_that_a_port_has_an_ordinary_site() {
    let home = imported_file(
        "ip,port,protocol,server,status_code\n192.0.2.1,9200,http,nginx,200\n192.0.2.2,6443,https,,302\n192.0.2.3,2375,http,Docker/24,404\n",
    );
    assert_eq!(
        column(&run(&home, &["findings", "acme"]), "examples"),
        [r#"["192.0.2.3:2375"]"#]
    );
}

#[test]
fn a_real_site_stands_out_on_an_address_that_answers_on_every_port() {
    let lines = (3300..3400).map(|port| format!(",192.0.2.1,{port},unknown,"));
    let home = imported(lines.chain([",192.0.2.1,8080,http,Jenkins".to_owned()]));
    assert_eq!(
        column(&run(&home, &["findings", "acme"]), "check"),
        ["known-exploited", "admin-console", "every-port"]
    );
    assert_eq!(
        finding(&home, "admin-console")["examples"],
        json!(["192.0.2.1:8080"])
    );
}

#[test]
fn an_import_keeps_sites_apart_and_notices_a_cut_or_a_mistyped_year() {
    let home = imported_file(
        "域名,IP,端口,Service,更新时间\na.example.com,192.0.2.1,443/tcp,https,2021-01-01\nb.example.com,192.0.2.1,443,https,2099-01-01\n",
    );
    assert_eq!(
        listed(&home, "protocol=https", "host"),
        ["a.example.com", "b.example.com"]
    );
    Text::of(&run(&home, &["query", "acme"])["summary"]["collected_at"]).mentions("2021-01-01");

    home.replace(
        "cwd/a.csv",
        "host,port,title\na.example.com,443,Home\nb.example.com,44",
    );
    home.run(&["inventory", "import", "acme", "a.csv"])
        .exits(1)
        .stderr
        .mentions("middle of line 3");
}
