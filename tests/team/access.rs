//! Who comes in. `scripts/sdk/oidc.ts` tries the same routes with an OIDC provider's tokens.

use super::*;

#[test]
fn every_route_refuses_every_token_that_is_not_for_it() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file(CONFIG, TOPICS);
    let expired = add(&home, "expired", "--topic web --admin --expires 1ms");
    let revoked = add(&home, "revoked", "--topic web --admin");
    let [plain, other_topics] =
        ["web", "red"].map(|topic| add(&home, topic, &format!("--topic {topic}")));
    home.run(&["clients", "revoke", "revoked"]).exits(0);
    let team = Team::start(&home);
    let owner = team
        .client(&add(&home, "owner", "--topic web"))
        .in_session();
    let exported = owner.call("fofa_export", json!({"query": QUERY})).ok();
    let file = format!(
        "GET {}",
        exported["url"]
            .as_str()
            .unwrap()
            .split_once(&team.address)
            .unwrap()
            .1
    );
    let (requests, recorded) = (fofa.count(), records(&home, &["--plan", "fofa"]).len());

    let wrong = format!("fofa_mcp_{}", "0".repeat(64));
    let tokens = [
        None,
        Some(&wrong),
        Some(&KEY.to_owned()),
        Some(&expired),
        Some(&revoked),
        Some(&other_topics),
        Some(&plain),
    ]
    .map(|token| token.cloned());
    // The last two columns are another topic's client, and one of this topic that is no admin.
    for (route, statuses) in [
        ("POST /mcp", [401, 401, 401, 401, 401, 404, 404]),
        ("GET /mcp", [401, 401, 401, 401, 401, 404, 404]),
        ("DELETE /mcp", [401, 401, 401, 401, 401, 404, 404]),
        (&file, [401, 401, 401, 401, 401, 404, 404]),
        (
            &file.replace("GET", "DELETE"),
            [401, 401, 401, 401, 401, 404, 404],
        ),
        ("POST /cli", [401, 401, 401, 401, 401, 400, 400]),
        ("GET /", [401, 401, 401, 401, 401, 200, 200]),
        ("GET /report?name=acme", [401, 401, 401, 401, 401, 404, 404]),
        ("GET /file?name=a.csv", [401, 401, 401, 401, 401, 404, 404]),
        ("POST /sign-in", [401, 401, 401, 401, 401, 303, 303]),
        ("POST /mark", [401, 401, 401, 401, 401, 403, 403]),
        ("POST /decide", [401, 401, 401, 401, 401, 403, 403]),
        ("POST /file", [401, 401, 401, 401, 401, 403, 403]),
        ("GET /metrics", [401, 401, 401, 401, 401, 403, 403]),
        ("GET /admin/audit", [401, 401, 401, 401, 401, 403, 403]),
        ("GET /admin", [401, 401, 401, 401, 401, 403, 403]),
        ("POST /admin/sign-in", [401, 401, 401, 401, 401, 403, 403]),
        ("POST /admin/add", [401, 401, 401, 401, 401, 403, 403]),
        ("POST /admin/revoke", [401, 401, 401, 401, 401, 403, 403]),
        ("POST /admin/sign-out", [401, 401, 401, 401, 401, 403, 403]),
        ("GET /healthz", [200; 7]),
        ("GET /readyz", [200; 7]),
        ("GET /.well-known/oauth-protected-resource", [404; 7]),
    ] {
        for (token, status) in tokens.iter().zip(statuses) {
            let mut request = team
                .request(route)
                .header("Mcp-Session-Id", owner.session.as_ref().unwrap());
            let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "fofa_search", "arguments": distinct(1)}});
            request = match route {
                "POST /mcp" => request.body("application/json", call.to_string()),
                "POST /cli" => request.body("application/json", "{}".into()),
                _ if route.starts_with("POST") => {
                    request.form(&[("token", token.as_deref().unwrap_or("")), ("name", "owner")])
                }
                _ => request,
            };
            let response = token
                .iter()
                .fold(request, |request, token| request.bearer(token))
                .send();
            assert_eq!(
                response.status, status,
                "{route} with {token:?}: {response:?}"
            );
            assert_eq!(
                status == 401,
                response.head.0.contains("www-authenticate: Bearer"),
                "{route}"
            );
        }
    }
    assert_eq!(
        (fofa.count(), records(&home, &["--plan", "fofa"]).len()),
        (requests, recorded)
    );
    owner.search(json!({})).ok();
    assert_eq!(
        team.request("GET /healthz").send().body.json(),
        json!({"ok": true})
    );
}

#[test]
fn an_expiry_ends_streams_and_lets_calls_finish_and_a_revocation_ends_both() {
    for is_revoked in [true, false] {
        let gate = Gate::default();
        let fofa = held_by(&gate);
        let home = Home::new(&fofa).env("FOFA_TIMEOUT_SEC", 60);
        let team = Team::start(&home);
        let client = team.client(&add(
            &home,
            "a",
            if is_revoked { "" } else { "--expires 8s" },
        ));
        let session = client.in_session();
        let listen = json!({"notifications": {"toolsListChanged": true}});
        let mut streams = [
            session.http("GET /mcp").begin(),
            client.request("subscriptions/listen", listen).begin(),
        ];
        streams
            .iter_mut()
            .for_each(|stream| assert_eq!(stream.status(), 200));
        let calls = [
            client.begin("fofa_search", distinct(0)),
            session.begin("fofa_search", distinct(1)),
        ];
        fofa.wait_for_requests(2);
        if is_revoked {
            home.run(&["clients", "revoke", "a"]).exits(0);
        }
        for stream in streams {
            stream.finish();
        }
        let reason = if is_revoked { "revoked" } else { "expired" };
        session
            .http("GET /mcp")
            .send()
            .is(401)
            .body
            .mentions(reason);
        gate.open();
        for call in calls {
            let outcome = call.finish().outcome();
            if is_revoked {
                outcome.fails("cancelled").mentions("revoked");
            } else {
                assert_eq!(outcome.ok()["summary"]["count"], 3);
            }
        }
    }
}

#[test]
fn a_name_that_gets_a_new_token_leaves_the_old_one_dead() {
    let home = Home::new(&Fofa::with_assets(3));
    let team = Team::start(&home);
    let old = team.client(&add(&home, "a", "")).in_session();
    home.run(&["clients", "add", "a"])
        .exits(2)
        .stderr
        .mentions("revoke it first");
    home.run(&["clients", "revoke", "a"]).exits(0);
    let mut new = team.client(&add(&home, "a", ""));
    new.search(json!({})).ok();
    old.http("GET /mcp").send().is(401);
    new.session = old.session;
    new.http("GET /mcp").send().is(404);
    home.run(&["clients", "remove", "a"]).exits(0);
    new.http("GET /mcp").send().is(401);
}

#[test]
fn a_client_that_could_not_work_or_would_escape_the_topics_is_not_made() {
    let home = Home::new(&Fofa::with_assets(0)).file(CONFIG, TOPICS);
    for (args, cause) in [
        (&["a"][..], "red, web"),
        (&["a", "--topic", "wbe"], "[topics.wbe]"),
        (&["a\nb", "--topic", "web"], "visible"),
        (&["oidc:a", "--topic", "web"], "oidc:"),
        (&["a", "--topic", "web", "--expires", "soon"], "90d"),
        (
            &["a", "--topic", "web", "--expires", "6m"],
            "minutes or months",
        ),
        (
            &["a", "--topic", "web", "--expires", "2020-01-01"],
            "has passed",
        ),
    ] {
        let exit = home.run(&[&["clients", "add"], args].concat()).exits(2);
        exit.stderr.mentions(cause);
        assert_eq!(exit.stdout.0, "");
    }
    home.run(&["clients", "revoke", "a"])
        .exits(1)
        .stderr
        .mentions("no client");
    assert_eq!(
        home.run(&["clients", "list", "--json"])
            .exits(0)
            .stdout
            .json(),
        json!([])
    );
}

#[test]
fn another_host_or_origin_is_refused_on_every_route() {
    let home =
        Home::new(&Fofa::with_assets(0)).file(CONFIG, "http.url = 'https://fofa.example.com'");
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", "--admin"));
    for route in [
        "GET /",
        "GET /admin",
        "POST /cli",
        "POST /mcp",
        "GET /files/a/b",
    ] {
        for (name, value) in [
            ("Host", "evil.example"),
            ("Host", "localhost.evil.example"),
            ("Host", "evil.example@localhost"),
            ("Origin", "https://evil.example"),
            ("Origin", "http://127.0.0.1:1"),
            ("Origin", "null"),
        ] {
            client.http(route).header(name, value).send().is(403);
        }
    }
    let proxied = client.http("GET /admin").header("Host", "fofa.example.com");
    proxied
        .header("Origin", "https://fofa.example.com")
        .send()
        .is(200);
    let exported = client.call("fofa_export", json!({"query": QUERY})).ok();
    assert!(
        exported["url"]
            .as_str()
            .unwrap()
            .starts_with("https://fofa.example.com/files/")
    );
}

#[test]
fn too_many_made_up_tokens_are_refused_quickly_and_lock_nobody_out() {
    let home = Home::new(&Fofa::with_assets(3));
    let (team, expired) = (Team::start(&home), add(&home, "old", "--expires 1ms"));
    let statuses: Vec<_> = (0..250)
        .map(|n| {
            team.request("GET /mcp")
                .bearer(&n.to_string())
                .send()
                .status
        })
        .collect();
    assert!(statuses[..100].iter().all(|&status| status == 401) && statuses.contains(&429));
    team.client(&add(&home, "a", "")).search(json!({})).ok();
    team.request("GET /mcp").bearer(&expired).send().is(401);
}
