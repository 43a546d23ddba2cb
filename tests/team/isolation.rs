//! What one client or topic has, no other can reach; and no secret gets out.

use std::path::Path;

use super::*;

#[test]
fn a_paging_token_and_the_cache_are_one_clients() {
    let fofa = Fofa::with_assets(300);
    let home = Home::new(&fofa).file(CONFIG, TOPICS);
    let team = Team::start(&home);
    let [a, b, _] = three_clients(&home, &team);
    let token = a.search(json!({})).ok()["pagination"]["next_token"].clone();
    let next = json!({"query": QUERY, "next_token": token, "cursor_page": 2});
    b.call("fofa_search_next", next.clone())
        .fails("pagination_error");
    a.in_session().call("fofa_search_next", next).ok();
    assert_eq!(a.search(json!({})).ok()["cached"], true);
    assert_eq!(b.search(json!({})).ok()["cached"], Value::Null);
    assert_eq!(
        b.call("fofa_health", json!({})).ok()["budget"]["requests_used"],
        1
    );
}

#[test]
fn a_client_keeps_its_last_tokens_and_replies_whatever_another_does() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa)
        .file(CONFIG, TOPICS)
        .env("FOFA_CACHE_TTL_SEC", "3600");
    let team = Team::start(&home);
    let [a, b, _] = three_clients(&home, &team);
    let query = |n: usize| format!(r#"{QUERY} && title="{n}""#);
    let search = |client: &Client, n| client.search(json!({"query": query(n), "size": 1}));
    let token = |client, n| search(client, n).ok()["pagination"]["next_token"].clone();
    let go_on = |client: &Client, n, token: &Value| {
        let next = json!({"query": query(n), "next_token": token, "cursor_page": 2});
        client.call("fofa_search_next", next)
    };

    let idle = token(&b, 0);
    // Most of these come from the cache, and so stay within the budget.
    let tokens: Vec<_> = (0..129).map(|n| token(&a, n.min(16))).collect();
    go_on(&a, 0, &tokens[0])
        .fails("pagination_error")
        .mentions("your last 128");
    assert_eq!(search(&b, 0).ok()["cached"], true);
    go_on(&b, 0, &idle).ok();
    go_on(&a, 1, &tokens[1]).ok();
    // That page is the eighteenth reply, so the first two have gone.
    assert_eq!(search(&a, 2).ok()["cached"], true);
    assert_eq!(search(&a, 1).ok()["cached"], Value::Null);
}

#[test]
fn notes_and_inventories_are_one_topics_and_files_one_clients() {
    let home = Home::new(&Fofa::with_assets(0))
        .flags(&["--demo"])
        .file(CONFIG, format!("[plans.memory]\nexpose = true\n{TOPICS}"));
    home.run(&[
        "--topic",
        "web",
        "call",
        "memory",
        "store",
        r#"{"content": "kestrel is private"}"#,
    ])
    .exits(0);
    let team = Team::start(&home);
    let [a, b, c] = three_clients(&home, &team);
    a.call("memory_store", json!({"content": "kestrel is shared"}))
        .ok();
    a.call(
        "inventory_collect",
        json!({"name": "acme", "targets": "vpn.example.com"}),
    )
    .ok();
    let report = a
        .call(
            "inventory_report",
            json!({"name": "acme", "file": "报告.md"}),
        )
        .ok();
    let download = format!(
        "GET {}",
        report["url"]
            .as_str()
            .unwrap()
            .split_once(&team.address)
            .unwrap()
            .1
    );
    assert_eq!(report["path"], "报告.md");

    let notes_of = |client: &Client| {
        Text::of(
            &client
                .call("memory_search", json!({"query": "kestrel"}))
                .ok()["data"],
        )
    };
    notes_of(&b).mentions("shared").omits("private");
    b.call("inventory_query", json!({"name": "acme"})).ok();
    b.http(&download).send().is(404);
    let file = a.http(&download).send().is(200);
    file.head.mentions("attachment").mentions("sandbox");
    file.body.mentions("# What acme exposes");

    notes_of(&c).omits("shared").omits("private");
    c.call("inventory_query", json!({"name": "acme"}))
        .fails("not_found");
    assert_eq!(c.call("inventory_query", json!({})).ok()["data"], json!([]));
    c.http(&download).send().is(404);
    let folder = download.rsplit_once('/').unwrap().0;
    for name in [
        "../../../clients.sqlite3",
        "..%2F..%2F..%2Fclients.sqlite3",
        "%2e%2e",
        "",
    ] {
        a.http(&format!("{folder}/{name}")).send().is(404);
    }
    home.run(&["--team", "--topic", "web", "inventory", "list"])
        .exits(0)
        .stdout
        .mentions("acme");
    home.run(&["--topic", "web", "inventory", "list"])
        .exits(0)
        .stdout
        .omits("acme");

    home.replace(CONFIG, "[topics.red]");
    a.http(&download).send().is(404);
    b.search(json!({})).fails("policy_denied");
}

#[test]
fn a_client_is_told_no_path_of_the_server_and_nothing_of_anothers_calls() {
    let fofa = Fofa::start(|request| {
        match request.path.starts_with("/search") && request.query().contains("kestrel") {
            true => Reply::error(&format!("[45022] {}", request.query())),
            false => Reply::json(assets(request, 3)),
        }
    });
    let config = format!("policy.path = 'ours.wasm'\n{TOPICS}");
    let home = Home::new(&fofa)
        .file("ours.wasm", bytes_of(BUILT_IN_POLICY))
        .file(CONFIG, &config);
    let team = Team::start(&home);
    let [a, _, c] = three_clients(&home, &team);
    let export = json!({"query": QUERY, "file": "a.csv"});
    let mut said = vec![c.call("fofa_export", export.clone()).ok().to_string()];
    said.push(
        c.call("fofa_export", export)
            .fails("storage_error")
            .mentions("a.csv")
            .0
            .clone(),
    );

    a.search(json!({"query": r#"title="kestrel""#}))
        .fails("quota_exceeded")
        .mentions("kestrel");
    said.push(c.search(json!({})).fails("quota_exceeded").0);
    home.replace(CONFIG, config.replace("ours", "missing"));
    let health = c.call("fofa_health", json!({})).ok();
    assert_includes(&health, json!({"client": "c", "topic": "red"}));
    said.push(health.to_string());
    Text(said.concat())
        .omits("fofa home")
        .omits("kestrel")
        .omits("web");
}

fn all_bytes_below(folder: &Path) -> Vec<u8> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                all_bytes_below(&path)
            } else {
                std::fs::read(path).unwrap()
            }
        })
        .collect()
}

#[test]
fn neither_the_key_nor_a_token_is_in_any_reply_log_or_file() {
    let config = "audit = { keep_content = true, log = true }\nbudget.daily.rows = 999\n[plans.memory]\nexpose = true";
    let fofa = Fofa::start(|request| {
        Reply::rows(json!([[format!("{KEY} {}", request.params.len()), "a"]]))
    });
    let home = Home::new(&fofa)
        .file(CONFIG, config)
        .env("FOFA_LOG_LEVEL", "TRACE")
        .env("FOFA_REQUESTS_PER_SEC", 100);
    let [token, others] = ["a", "b"].map(|name| add(&home, name, "--admin"));
    let mut team = Team::start(&home);
    let client = team.client(&token).in_session();
    let mut said = vec![
        client
            .search(json!({"fields": "title,server"}))
            .ok()
            .to_string(),
    ];
    for secret in [&token, &others, KEY] {
        for (tool, arguments) in [
            (
                "fofa_search",
                json!({"query": format!("title=\"{secret}\"")}),
            ),
            ("fofa_search", json!({"query": QUERY, "task_id": secret})),
            ("memory_store", json!({"content": secret})),
        ] {
            said.push(client.call(tool, arguments).fails("policy_denied").0);
        }
        said.push(client.begin(secret, json!({})).finish().body.0);
        said.push(client.request(secret, json!({})).send().body.0);
        for line in [
            format!("GET /files/{secret}"),
            format!("GET /admin/audit?client={secret}"),
            format!("GET /admin?find={secret}"),
        ] {
            said.push(client.http(&line).send().body.0);
        }
        said.push(home.run(&["clients", "revoke", secret]).stderr.0);
    }
    assert_eq!(fofa.count(), 1);
    team.process.signal("TERM");
    let log = team.process.finish().exits(0).stderr;
    let logged: Vec<Value> = log
        .0
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|record| record["client"] == "a")
        .collect();
    assert_eq!(logged, records(&home, &["--client", "a"]));

    said.extend([
        log.0,
        String::from_utf8_lossy(&all_bytes_below(&home.path(""))).into_owned(),
    ]);
    let said = said.concat();
    assert_no_key(&said);
    assert!(!said.contains(&token[9..]) && !said.contains(&others[9..]));
}

#[test]
fn where_there_are_topics_a_token_of_none_calls_nothing() {
    let fofa = Fofa::with_assets(1);
    let home = Home::new(&fofa).file(CONFIG, TOPICS);
    let (team, admin) = (Team::start(&home), add(&home, "root", "--admin"));
    team.client(&admin)
        .search(json!({}))
        .fails("policy_denied")
        .mentions("no topic");
    assert_eq!(fofa.count(), 0);

    let home = home.env("FOFA_TOPIC", "web");
    team.client(&add(&home, "web-1", "")).search(json!({})).ok();
    assert_eq!(records(&home, &["--client", "web-1"])[0]["topic"], "web");
}

#[test]
fn a_token_can_be_revoked_while_the_config_has_a_typo() {
    let home = Home::new(&Fofa::with_assets(1)).file(CONFIG, TOPICS);
    let (team, token) = (Team::start(&home), add(&home, "web-1", "--topic web"));
    home.replace(CONFIG, format!("{TOPICS}x = "));
    home.run(&["clients", "revoke", "web-1"])
        .exits(0)
        .stderr
        .mentions("line 3");
    team.request("POST /mcp").bearer(&token).send().is(401);
}
