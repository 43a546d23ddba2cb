//! Topics: one check for every route, chosen at launch, and only ever narrowed.

use super::*;

/// `files` and `box`, both exposed, under these topics.
fn config(peer: &Peer, topics: Value) -> Value {
    let exposed = json!({"expose": true});
    let plans = merged(with_files(peer, exposed.clone()), with_box(exposed));
    merged(
        plans,
        json!({"topics": topics, "policy": {"reload": false}}),
    )
}

/// Which of four methods can be used. Every route must agree.
#[track_caller]
fn usable(server: &mut Server) -> Vec<&'static str> {
    let methods = [
        ("fofa", "fofa_search", "fofa_search"),
        ("box", "write", "write"),
        ("files", "read_file", "files__read_file"),
        ("files", "write_file", "files__write_file"),
    ];
    let is_usable = |&(plan, method, tool): &(&str, &str, &str)| {
        let params = json!({"query": QUERY});
        let named = format!("\"{method}\"");
        let routes = [
            server.relayed(tool, params.clone())["isError"] != true,
            server.plan(plan, method, params).is_ok(),
            server.tool_names().contains(&tool.to_owned()),
            server.call("discover_plans", json!({"plan": plan})).0["data"]
                .to_string()
                .contains(&named),
            server.discover("").to_string().contains(&named),
        ];
        assert_eq!(routes, [routes[0]; 5], "{plan}:{method}");
        routes[0]
    };
    methods
        .into_iter()
        .filter(is_usable)
        .map(|(_, method, _)| method)
        .collect()
}

#[test]
fn a_topic_narrows_every_route_alike_and_allows_what_it_leaves_unsaid() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&config(&peer, json!({})));
    for (topic, expected) in [
        (
            json!({}),
            &["fofa_search", "write", "read_file", "write_file"][..],
        ),
        (
            json!({"allow": ["fofa:*", "files:read_*"]}),
            &["fofa_search", "read_file"],
        ),
        (
            json!({"allow": ["fofa:search", "box"]}),
            &["fofa_search", "write"],
        ),
        (json!({"inbound": false}), &["fofa_search", "write"]),
        (
            json!({"outbound": false, "allow": ["*:write*"]}),
            &["write_file"],
        ),
        (json!({"allow": []}), &[]),
    ] {
        home.replace(CONFIG, toml_of(&config(&peer, json!({"default": topic}))));
        let mut server = home.serve();
        assert_eq!(usable(&mut server), expected, "{topic}");
        server.health();
    }
}

#[test]
fn a_hidden_tool_is_refused_without_listing_and_its_server_sees_nothing() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&config(
        &peer,
        json!({"default": {"allow": ["files:read_*"]}}),
    ));
    let seen = peer.messages();
    let mut server = home.serve();
    Text::of(&server.relayed("files__write_file", json!({}))).mentions("policy_denied");
    let asked = server.plan("files", "write_file", json!({"topic": "other"}));
    asked.fails("policy_denied").mentions("topic `default`");
    server
        .call("fofa_export", json!({"query": QUERY}))
        .fails("policy_denied");
    for command in [
        &["call", "files", "write_file"][..],
        &["search", QUERY],
        &["export", QUERY, "-o", "a.csv"],
    ] {
        home.run(command).exits(1).stderr.mentions("does not allow");
    }
    assert_eq!(peer.messages(), seen);
    assert_eq!(records(&home, &["--outcome", "denied"]).len(), 6);
}

#[test]
fn the_operator_chooses_the_topic_at_launch() {
    let topics = json!({"topics": {"boxed": {"allow": ["box"]}, "recon": {"allow": ["fofa"]}}});
    let home = home(&merged(with_box(json!({})), topics));
    assert_eq!(
        names(&home.serve().discover("")),
        ["fofa", "box", "inventory"]
    );
    let home = home.env("FOFA_TOPIC", "boxed");
    assert_eq!(names(&home.serve().discover("")), ["box"]);
    home.run(&["--topic", "recom"])
        .exits(2)
        .stderr
        .mentions("[topics.recom]");
    let home = home.flags(&["--topic", "recon"]);
    assert_eq!(names(&home.serve().discover("")), ["fofa"]);
}

#[test]
fn narrowing_holds_from_the_next_call_and_widening_needs_a_restart() {
    let peer = Peer::with_tools(file_tools());
    let allowing = |allow: Value| config(&peer, json!({"default": {"allow": allow}}));
    let home = pinned(&allowing(json!(["fofa", "files"])));
    let mut server = home.serve();
    assert_eq!(
        usable(&mut server),
        ["fofa_search", "read_file", "write_file"]
    );
    for edit in [
        toml_of(&allowing(json!(["box", "files:read_*"]))),
        "[broken".to_owned(),
        String::new(),
        toml_of(&config(&peer, json!({}))),
    ] {
        home.replace(CONFIG, &edit);
        assert_eq!(usable(&mut server), ["read_file"], "{edit}");
    }
    assert_eq!(usable(&mut home.serve()).len(), 4);
}

#[test]
fn deleting_the_chosen_topic_allows_nothing() {
    let home = home(&json!({"topics": {"recon": {}}})).env("FOFA_TOPIC", "recon");
    let mut server = home.serve();
    home.replace(CONFIG, toml_of(&json!({"topics": {"other": {}}})));
    server.search(json!({})).fails("policy_denied");
}

#[cfg(unix)]
#[test]
fn a_plan_or_server_that_is_turned_off_or_altered_stays_off_until_a_restart() {
    for (key, value) in [
        ("enabled", json!(false)),
        ("args", json!(["one folder less"])),
    ] {
        let peer = Peer::with_tools(file_tools());
        let before = config(&peer, json!({}));
        let home = pinned(&before);
        let mut server = home.serve();
        server.read_file().ok();
        let mut after = before.clone();
        after["servers"]["files"][key] = value;
        after["plans"]["box"]["enabled"] = false.into();
        for edit in [after, before] {
            home.replace(CONFIG, toml_of(&edit));
            assert_eq!(usable(&mut server), ["fofa_search"]);
        }
        peer.wait_for_end();
    }
}
