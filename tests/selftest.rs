//! `selftest`, against a FOFA that does all as assumed, and against ones that break one fact each.

use std::collections::BTreeMap;

use crate::support::*;

const FACTS: [&str; 10] = [
    "rows",
    "cursor-moves",
    "cursor-ends",
    "fields",
    "errors",
    "counts",
    "lookups",
    "contains",
    "equals",
    "allowance",
];

fn account(level: i64, rows: i64) -> Value {
    json!({
        "error": false, "email": "kestrel@example.com", "username": "kestrel", "vip_level": level,
        "remain_api_query": 9000, "remain_api_data": rows, "fofa_point": 73_519, "kestrel.example.org": KEY,
    })
}

fn search(request: &Request, broken: &str) -> Value {
    let (query, fields) = (request.query(), request.param("fields"));
    if query.contains("no-such-rule") {
        let code = if broken == "errors" { "" } else { "[811001] " };
        return json!({"error": true, "errmsg": format!("{code}kestrel, 198.51.100.9")});
    }
    if broken == "fields" && fields.contains("product") {
        return json!({"error": true, "errmsg": "[820001] no permission for product"});
    }
    let total = match () {
        _ if query.contains("example.net") => 0,
        _ if query.contains(r#"title=="Kestrel""#) => usize::from(broken == "equals"),
        _ if query.contains(r#"title="KESTREL""#) => usize::from(broken != "contains"),
        _ if query.contains("ip=") => 1,
        _ => 40,
    };
    let start = request
        .param("next")
        .parse()
        .ok()
        .filter(|_| broken != "cursor-moves")
        .unwrap_or(0);
    let size: usize = request.param("size").parse().unwrap();
    let is_endless = broken == "cursor-ends" && request.path == "/search/next";
    let end = if is_endless {
        start + size
    } else {
        total.min(start + size)
    };
    let cell = |n: usize, field: &str| match field {
        "ip" => json!(format!("198.51.100.{}", n + 1)),
        "port" if broken == "rows" && total > 1 => json!(443),
        "port" => json!("443"),
        "title" => json!("Kestrel portal, 登录!"),
        _ => json!(format!("kestrel-{n}.example.com")),
    };
    let rows = (start..end).map(|n| {
        fields
            .split(',')
            .map(|field| cell(n, field))
            .collect::<Value>()
    });
    let next = if end < total || is_endless {
        end.to_string()
    } else {
        String::new()
    };
    let charged = u8::from(broken == "allowance" && query.contains(r#"title=="Kestrel""#));
    json!({"error": false, "size": total, "next": next, "query": query, "results": rows.collect::<Value>(), "consumed_fpoint": charged})
}

fn fofa(broken: &'static str, account: Value) -> Fofa {
    Fofa::with_account(move |request| {
        Reply::json(match request.path.as_str() {
            "/info/my" => account.clone(),
            "/search/stats" if broken == "counts" => {
                json!({"error": false, "aggs": {"port": {"443": 1}}})
            }
            "/search/stats" => {
                json!({"error": false, "aggs": {"port": [{"name": "443", "count": 1}]}})
            }
            "/search/all" | "/search/next" => search(request, broken),
            _ if broken == "lookups" => json!({"error": false, "data": {"198.51.100.1": [443]}}),
            _ => json!({"error": false, "ip": "198.51.100.1", "port": [443], "org": "Kestrel Ltd"}),
        })
    })
}

/// The facts that have each verdict.
#[track_caller]
fn verdicts(home: &Home, code: i32) -> BTreeMap<String, Vec<String>> {
    let exit = home
        .run(&["selftest", "--record", "shapes.json"])
        .exits(code);
    exit.stderr
        .mentions("at most 20 requests")
        .mentions("no F-point");
    let mut verdicts = BTreeMap::<_, Vec<_>>::new();
    for line in exit.stdout.0.lines().filter(|line| !line.starts_with(' ')) {
        let (verdict, rest) = line.split_at(11);
        verdicts
            .entry(verdict.trim().to_owned())
            .or_default()
            .push(rest.split(' ').next().unwrap().to_owned());
    }
    verdicts
}

#[test]
fn every_fact_holds_on_the_demo_and_within_twenty_requests() {
    let sound = fofa("", account(12, 90_000));
    assert_eq!(verdicts(&Home::new(&sound), 0)["held"], FACTS);
    assert!(sound.count() <= 20);
    let sizes = sound
        .requests()
        .into_iter()
        .filter(|it| it.path != "/search/stats");
    assert!(
        sizes
            .filter_map(|it| it.param("size").parse::<u32>().ok())
            .sum::<u32>()
            <= 50
    );
    assert_eq!(
        verdicts(&Home::new(&sound).flags(&["--demo"]), 0)["held"],
        FACTS
    );
}

#[test]
fn a_fofa_that_breaks_one_fact_makes_that_line_differ() {
    for fact in FACTS {
        let home = Home::new(&fofa(fact, account(12, 90_000)));
        assert_eq!(verdicts(&home, 1)["differs"], [fact]);
    }
}

#[test]
fn a_cheap_plan_a_narrow_scope_or_no_allowance_is_not_tried_and_never_held() {
    let personal = fofa("", account(11, 90_000));
    assert_eq!(verdicts(&Home::new(&personal), 0)["not tried"], ["counts"]);
    assert!(
        personal
            .requests()
            .iter()
            .all(|it| it.path != "/search/stats" && !it.param("fields").contains("product"))
    );

    let scoped = Home::new(&fofa("", account(12, 90_000)))
        .file(CONFIG, "policy.settings.scope.domains = ['example.net']");
    assert_eq!(verdicts(&scoped, 0)["held"], ["errors"]);

    for spent in [
        account(12, 10),
        json!({"error": false, "vip_level": 0, "fofa_point": 500}),
    ] {
        let fofa = fofa("", spent);
        assert_eq!(verdicts(&Home::new(&fofa), 0)["not tried"], FACTS);
        assert!(
            fofa.requests()
                .iter()
                .all(|request| request.path == "/info/my")
        );
    }
    let refusing = Fofa::with_account(|_| Reply::bad_key());
    assert_eq!(verdicts(&Home::new(&refusing), 1)["not tried"], FACTS);
}

#[test]
fn the_record_has_the_shapes_and_no_key_account_name_or_address() {
    let home = Home::new(&fofa("lookups", account(12, 90_000)));
    verdicts(&home, 1);
    let record = Text(
        std::fs::read_to_string(home.path("cwd/shapes.json"))
            .unwrap()
            .to_lowercase(),
    );
    for planted in [KEY, "kestrel", "example", "198.51", "73519", "90000", "443"] {
        record.omits(planted);
    }
    let record = record.json();
    assert_eq!(record["facts"]["lookups"], "differs");
    assert_eq!(record["replies"][0]["shape"]["remain_api_data"], "number");
    assert!(
        record["replies"]
            .as_array()
            .unwrap()
            .iter()
            .any(|reply| reply["code"] == 811_001)
    );
}

/// A sound FOFA, except that `change` may replace or edit the reply to a search.
fn fofa_with(change: impl Fn(&Request, Value) -> Reply + Send + Sync + 'static) -> Fofa {
    Fofa::with_account(move |request| match request.path.as_str() {
        "/info/my" => Reply::json(account(12, 90_000)),
        "/search/all" | "/search/next" => change(request, search(request, "")),
        _ => Reply::raw("<html>Forbidden</html>").status(403),
    })
}

fn with_each_row(mut body: Value, change: impl Fn(&mut Vec<Value>)) -> Reply {
    let rows = body.get_mut("results").and_then(Value::as_array_mut);
    for row in rows.into_iter().flatten() {
        change(row.as_array_mut().unwrap());
    }
    Reply::json(body)
}

#[test]
fn trouble_stops_it_with_the_cause_and_no_backup_key_is_used() {
    for trouble in [
        Reply::too_fast(),
        Reply::no_points(),
        Reply::server_fault(),
        Reply::raw("{}").cut(),
    ] {
        let fofa = fofa_with(move |_, _| trouble.clone());
        let home = Home::new(&fofa).with_backup();
        assert_eq!(verdicts(&home, 1)["not tried"], FACTS);
        assert!(fofa.each("key").iter().all(|key| key == KEY));
        let searches = fofa
            .requests()
            .into_iter()
            .filter(|it| it.path != "/info/my");
        assert_eq!(searches.count(), 1);
    }
    Home::new(&fofa("", account(12, 90_000)))
        .run(&["selftest", r#"title="open"#])
        .exits(1)
        .stderr
        .mentions("stopped early")
        .mentions("quote");
}

#[test]
fn a_relays_wrapped_errors_hold_and_its_missing_endpoints_are_not_tried() {
    let relay = fofa_with(|_, mut body| {
        if let Some(message) = body["errmsg"].as_str() {
            body["errmsg"] = format!("[官方错误信息] {message}").into();
        }
        Reply::json(body)
    });
    assert_eq!(
        verdicts(&Home::new(&relay), 0)["not tried"],
        ["counts", "lookups"]
    );
}

#[test]
fn nothing_holds_without_evidence() {
    let reversed = fofa_with(|_, body| with_each_row(body, |row| row.reverse()));
    assert_eq!(verdicts(&Home::new(&reversed), 1)["differs"], ["rows"]);

    let blank = fofa_with(|request, body| {
        let is_blank = request.param("fields").contains("banner");
        with_each_row(body, |row| {
            if is_blank {
                row.fill(json!(""));
            }
        })
    });
    assert_eq!(verdicts(&Home::new(&blank), 1)["differs"], ["fields"]);

    let endless = fofa_with(|_, mut body| {
        if body["next"] == "" {
            body["next"] = "0".into();
        }
        Reply::json(body)
    });
    assert_eq!(
        verdicts(&Home::new(&endless), 0)["not tried"][0],
        "cursor-ends"
    );

    let barring = fofa_with(|_, _| Reply::error("[-403] 访问权限不足"));
    assert_eq!(verdicts(&Home::new(&barring), 0)["not tried"], FACTS);
}

#[test]
fn a_denied_field_costs_only_the_facts_that_need_it() {
    let home = Home::new(&fofa("", account(12, 90_000))).file(
        CONFIG,
        "policy.settings.denied_fields = ['title', 'banner']",
    );
    assert_eq!(verdicts(&home, 0)["not tried"], ["contains", "equals"]);
}
