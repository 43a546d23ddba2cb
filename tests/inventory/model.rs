//! Random runs of collects, failures, empty days, kills and prunings, against a plain model.

use proptest::prelude::*;

use super::stored::*;
use super::*;

/// FOFA's index holds this many sites, and perhaps a database on their address.
#[derive(Clone, Copy, Debug)]
struct Index {
    sites: usize,
    has_database: bool,
}

impl Index {
    fn assets(self) -> Vec<Asset> {
        let database = self
            .has_database
            .then(|| service("192.0.2.1", 6379, "redis"));
        sites(self.sites).into_iter().chain(database).collect()
    }

    fn count(self) -> usize {
        self.sites + usize::from(self.has_database)
    }

    fn gone_since(self, earlier: Self) -> usize {
        earlier.sites.saturating_sub(self.sites)
            + usize::from(earlier.has_database && !self.has_database)
    }
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Collect(Index),
    FailAtOnce,
    FailAfterAPage,
    StopAtLimit,
    Kill,
}

/// An event, the days that pass before it, and `keep_snapshots` at the time.
fn steps() -> impl Strategy<Value = Vec<(Event, u64, usize)>> {
    let index = (
        prop_oneof![Just(3), 18..24_usize],
        prop::bool::weighted(0.3),
    );
    let event = prop_oneof![
        4 => index.prop_map(|(sites, has_database)| Event::Collect(Index { sites, has_database })),
        3 => Just(Event::Collect(Index { sites: 0, has_database: false })),
        1 => Just(Event::FailAtOnce),
        1 => Just(Event::FailAfterAPage),
        1 => Just(Event::StopAtLimit),
        1 => Just(Event::Kill),
    ];
    prop::collection::vec(
        (event, prop_oneof![Just(0), Just(1), Just(9)], 2..5_usize),
        10,
    )
}

struct Model {
    day: u64,
    newest: u32,
    /// The number of the last complete snapshot, and what it saw.
    complete: (u32, Index),
    /// The number of the last complete snapshot that has assets.
    full: u32,
    /// The day and size of the latest loss since the last complete snapshot.
    loss: Option<(u64, usize)>,
}

impl Model {
    /// Whether a collect that ran to its end is believed.
    fn believes(&self, index: Index) -> bool {
        let before = self.complete.1.count();
        let now = index.count();
        let agrees =
            |&(day, size): &(u64, usize)| day < self.day && size.max(now) <= 2 * size.min(now);
        before < 10 || 2 * now >= before || self.loss.iter().any(agrees)
    }
}

#[test]
fn no_run_of_events_gives_a_false_all_clear_or_loses_the_last_complete_snapshot() {
    let outcome = seeded(5).run(&steps(), |steps| {
        let first = Index {
            sites: 20,
            has_database: false,
        };
        let (world, home) = collected(first.assets());
        let mut model = Model {
            day: 0,
            newest: 1,
            complete: (1, first),
            full: 1,
            loss: None,
        };
        for (event, days, kept) in steps {
            // The model knows no drafts, so each collect begins anew.
            for name in names_in(&home, ACME)
                .iter()
                .filter(|name| name.starts_with("draft"))
            {
                std::fs::remove_file(file(&home, name)).unwrap();
            }
            pass_time(&home, days * DAY);
            model.day += days;
            home.replace(
                CONFIG,
                format!("[plans.inventory]\nkeep_snapshots = {kept}"),
            );
            world.set(first.assets());
            let collect =
                |limit| home.run(&["inventory", "collect", "acme", "--json", "--limit", limit]);
            let mut is_clear = false;
            match event {
                Event::Collect(index) if model.believes(index) => {
                    world.set(index.assets());
                    let result = collect("1000").exits(0).stdout.json();
                    prop_assert_eq!(
                        &result["summary"]["changes"]["gone"],
                        &json!(index.gone_since(model.complete.1))
                    );
                    model.newest += 1;
                    model.complete = (model.newest, index);
                    model.loss = None;
                    if index.count() > 0 {
                        model.full = model.newest;
                    }
                    is_clear = index.count() > 0 && !index.has_database;
                }
                Event::Collect(_) | Event::FailAfterAPage | Event::StopAtLimit => {
                    let mut limit = "1000";
                    match event {
                        Event::Collect(index) => {
                            world.set(index.assets());
                            model.loss = Some((model.day, index.count()));
                        }
                        Event::FailAfterAPage => world.fail_after(1, Reply::bad_key()),
                        _ => limit = "5",
                    }
                    let result = collect(limit).exits(1).stdout.json();
                    prop_assert_eq!(&result["summary"]["changes"]["gone"], &json!(0));
                    model.newest += 1;
                }
                Event::FailAtOnce => {
                    world.fail_after(0, Reply::bad_key());
                    collect("1000").exits(1);
                }
                Event::Kill => hanging_collect(&world, &home).kill(),
            }
            world.recover();
            home.run(&["inventory", "findings", "acme", "--fail-on", "high"])
                .exits(i32::from(!is_clear));
            let saved = snapshots(&home);
            for needed in [model.newest, model.complete.0, model.full] {
                prop_assert!(saved.contains(&needed), "{} is not in {:?}", needed, saved);
            }
            prop_assert!(saved.len() <= 4 + 4, "{:?}", saved);
        }
        Ok(())
    });
    outcome.unwrap();
}
