//! What a collect is asked to do, where its inventory already has targets or a query.

use super::*;

const OTHER_QUERY: &str = r#"domain="example.org""#;

#[track_caller]
fn refused(world: &World, home: &Home, args: &[&str]) -> Text {
    let requests = world.fofa.count();
    let exit = home.run(&[&["inventory", "collect", "acme"], args].concat());
    assert_eq!(world.fofa.count(), requests);
    Text(exit.exits(1).stderr.0.clone())
}

#[track_caller]
fn assets(home: &Home, args: &[&str]) -> Value {
    run(home, &[&["collect", "acme"], args].concat())["summary"]["assets"].clone()
}

#[test]
fn a_target_is_dropped_only_on_request() {
    let (world, home) = collected(small_world());
    refused(&world, &home, &["example.org"])
        .mentions("example.com")
        .mentions("--add")
        .mentions("--replace");
    assert_eq!(assets(&home, &[]), 4);
    assert_eq!(assets(&home, &["example.org", "--add"]), 6);
    assert_eq!(
        assets(&home, &["example.org", "EXAMPLE.com", "!vpn.example.com"]),
        4
    );
    refused(&world, &home, &["example.org", "example.com"]).mentions("!vpn.example.com");

    let mut server = home.serve();
    let mut collect = |more| {
        let arguments = merged(json!({"name": "acme", "targets": ["example.org"]}), more);
        server.call("inventory_collect", arguments)
    };
    collect(json!({}))
        .fails("invalid_argument")
        .mentions("`replace`");
    collect(json!({"add": true, "replace": true})).fails("invalid_argument");
    assert_eq!(
        collect(json!({"replace": "true"})).ok()["summary"]["assets"],
        2
    );
}

#[test]
fn wider_targets_drop_nothing() {
    let world = World::start(small_world());
    let home = world.home();
    assets(&home, &["www.example.com", "198.51.100.0/24"]);
    assert_eq!(
        assets(
            &home,
            &["example.com", "198.51.100.0/25", "198.51.100.128/25"]
        ),
        6
    );
}

#[test]
fn what_is_not_given_stays() {
    let world = World::start(small_world());
    let home = world.home();
    let settings = ["--follow", "none", "--fields", "city", "--limit", "50"];
    assets(
        &home,
        &[&["vpn.example.com", "-q", OTHER_QUERY], &settings[..]].concat(),
    );
    assert_eq!(assets(&home, &["www.example.com", "--replace"]), 2);
    assert_eq!(world.fofa.last().param("size"), "49");
    run(&home, &["query", "acme", "--fields", "city"]);

    refused(&world, &home, &["-q", r#"title="VPN""#]).mentions(OTHER_QUERY);
    assert_eq!(assets(&home, &["-q", "domain = example.org"]), 2);
    assert_eq!(assets(&home, &["-q", r#"title="VPN""#, "--add"]), 3);
    refused(&world, &home, &["-q", "none"]).mentions("its query");
    assert_eq!(assets(&home, &["-q", "none", "--replace"]), 1);
}

#[test]
fn an_earlier_confirmation_is_no_consent_to_a_new_search() {
    let world = World::start(small_world());
    let home = world.home();
    assets(&home, &["-q", r#"title!="""#, "--confirm"]);
    assets(&home, &["example.org", "--add"]);
    refused(&world, &home, &["0.0.0.0/0", "--add"]).mentions("high risk");
}

#[test]
fn the_recipe_outlives_its_job_file_and_an_import() {
    let (world, home) = collected(small_world());
    home.replace("cwd/a.csv", "host,port\nwww.example.net,443\n");
    run(&home, &["import", "acme", "a.csv"]);
    for folder in std::fs::read_dir(home.path("data/inventories")).unwrap() {
        let folder = folder.unwrap().path();
        if folder.is_dir() {
            std::fs::remove_file(folder.join("job.json")).unwrap();
        }
    }
    refused(&world, &home, &["example.org"]).mentions("example.com");
    assert_eq!(assets(&home, &[]), 4);

    run(&home, &["remove", "acme"]);
    run(&home, &["import", "acme", "a.csv"]);
    refused(&world, &home, &[]).mentions("was imported");
    assert_eq!(assets(&home, &["example.org"]), 2);
}

#[test]
fn a_refusal_names_nothing_that_the_policy_now_bars() {
    let world = World::start(small_world());
    let home = world.home();
    assets(&home, &["example.com", "example.org", "-q", OTHER_QUERY]);
    home.replace(CONFIG, "policy.settings.scope.domains = ['example.com']");
    let other = ["vpn.example.com", "-q", "port=443"];
    refused(&world, &home, &other)
        .mentions("2 of its targets")
        .omits("example.org");
    assets(&home, &[]);
    refused(&world, &home, &other)
        .mentions("example.com")
        .omits("example.org");
}

#[test]
fn guesses_are_candidates_and_their_addresses_are_not_followed() {
    let phishing = vec![
        site("login.example.net", "203.0.113.1").with("title", "Home"),
        service("203.0.113.1", 6379, "redis"),
    ];
    let world = World::start([small_world(), phishing].concat());
    let home = world.home();
    let guess = r#"title="Home""#;
    let result = run(
        &home,
        &["collect", "acme", "example.com", "--candidates", guess],
    );
    let ownership = json!({"candidate": 1, "confirmed": 2, "linked": 2});
    assert_eq!(result["summary"]["ownership"], ownership);
    assert_eq!(
        run(&home, &["collect", "acme"])["summary"]["ownership"],
        ownership
    );
    let evidence = |name| {
        column(
            &run(
                &home,
                &["query", name, "host=example.net", "-f", "evidence"],
            ),
            "evidence",
        )
    };
    assert_eq!(evidence("acme"), ["matches the candidate query"]);
    run(&home, &["collect", "sure", "-q", guess]);
    assert_eq!(evidence("sure"), ["matches the query"]);

    run(&home, &["collect", "guesses", "--candidates", guess]);
    Text::of(&run(&home, &["findings", "guesses"])["summary"]["not_checked"]).mentions("database");
}
