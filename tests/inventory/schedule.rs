//! `[[watch]]`: a team's server runs the watch by itself.

use super::chat::Chat;
use super::*;

fn serve(home: &Home) -> Process {
    let server = home.spawn(&["serve", "--http", "127.0.0.1:0"]);
    server.wait_for_log("listening on");
    server
}

/// A team whose topic `web` has collected `acme`, and whose watch was due at midnight.
fn team(topic: &str) -> (World, Home, Chat) {
    let world = World::start(small_world());
    let chat = Chat::start("webhook");
    let home = chat.known_to(world.home()).file(CONFIG, "[topics.web]");
    home.run(&[
        "--team",
        "--topic",
        "web",
        "inventory",
        "collect",
        "acme",
        "example.com",
    ])
    .exits(0);
    let watch = "[[watch]]\ninventory = 'acme'\ntopic = 'web'\nat = '00:00'\n";
    home.replace(
        CONFIG,
        format!("[topics.web]\n{topic}\n{watch}{}", chat.section()),
    );
    (world, home, chat)
}

fn wait_for_record(home: &Home) -> Value {
    let path = home.path("data/watches.json");
    peer::poll_until("the record of the run", || path.exists());
    Text(std::fs::read_to_string(path).unwrap()).json()
}

#[test]
fn a_missed_run_is_made_once_at_the_next_start_and_is_in_the_audit() {
    let (world, home, chat) = team("");
    let missed = include_str!("../../fixtures/watches-v1/watches.json");
    home.replace("data/watches.json", missed);
    let first = serve(&home);
    first.wait_for_log("watch done");
    chat.text().mentions("now watching 4 assets");
    peer::poll_until("the record of the run", || {
        wait_for_record(&home) != Text(missed.into()).json()
    });
    first.kill();

    // A second watch shows when the next server has been past the first.
    let config = std::fs::read_to_string(home.path(CONFIG)).unwrap();
    home.replace(
        CONFIG,
        config + "[[watch]]\ninventory = 'absent'\ntopic = 'web'\nat = '00:00'",
    );
    let searches = world.searches();
    Text(serve(&home).wait_for_log("watch failed")).mentions("absent");
    assert_eq!((world.searches(), chat.requests()), (searches, 1));
    let audit = home.run(&["audit", "--json"]).exits(0).stdout.0;
    let watched = Vec::from_iter(
        audit
            .lines()
            .filter(|line| line.contains(r#""task_id":"watch""#)),
    );
    Text(watched.concat())
        .mentions("inventory_collect")
        .mentions("fofa_search_next")
        .mentions("inventory_watch")
        .mentions(r#""topic":"web""#);
}

#[test]
fn it_stays_within_the_topics_budget_and_says_that_it_stopped() {
    let (world, home, chat) = team("budget.daily.requests = 1");
    let searches = world.searches();
    let _server = serve(&home);
    wait_for_record(&home);
    assert!(world.searches() <= searches + 1);
    assert_eq!(chat.take()[0]["notices"][0]["event"], "collect_failed");
}

#[test]
fn a_bad_watch_is_refused_with_its_cause() {
    let home = Home::new(&Fofa::with_assets(0));
    for (keys, cause) in [
        ("at = '24:00'", "time of day"),
        ("at = '07:00'\ntopic = 'wbe'", "[topics.wbe]"),
    ] {
        home.replace(CONFIG, format!("[[watch]]\ninventory = 'acme'\n{keys}"));
        home.run(&["serve", "--http", "127.0.0.1:0"])
            .exits(2)
            .stderr
            .mentions(cause);
    }
}
