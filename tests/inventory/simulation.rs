//! Ninety days of watching, against a plain model of what each destination must be told.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;

use super::chat::{Chat, Mood};
use super::stored::*;
use super::*;

const DAYS: usize = 90;
const HOSTS: usize = 8;

/// Each is one finding where a host has it. The last is a console on the host's name.
const PORTS: [u16; 3] = [3389, 21, 8443];

const WATCH: [&str; 3] = ["inventory", "watch", "acme"];

/// A host and a port, whatever the host's address is today.
type Finding = (usize, u16);

/// The organisation, and what FOFA would show of it.
struct Estate {
    random: TestRng,
    open: BTreeSet<Finding>,
    addresses: [usize; HOSTS],
    /// The host that each name and each address has ever belonged to.
    hosts: BTreeMap<String, usize>,
    next_address: usize,
    renewals: usize,
}

impl Estate {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.random_ratio(percent, 100)
    }

    fn change(&mut self) -> Vec<Asset> {
        while self.chance(35) {
            let finding = (
                self.random.random_range(0..HOSTS),
                PORTS[self.random.random_range(0..PORTS.len())],
            );
            if !self.open.remove(&finding) {
                self.open.insert(finding);
            }
        }
        let mut assets = Vec::new();
        self.renewals += usize::from(self.chance(30));
        let end = format!("{}-01-01 00:00:00", 2090 + self.renewals);
        for host in 0..HOSTS {
            if self.chance(15) {
                self.next_address += 1;
                self.addresses[host] = self.next_address;
            }
            let (name, ip) = (
                format!("h{host}.example.com"),
                world::address(self.addresses[host]),
            );
            self.hosts
                .extend([(name.clone(), host), (ip.clone(), host)]);
            assets.push(site(&name, &ip).with("cert.not_after", &end));
            let ports = self.open.iter().filter(|(owner, _)| *owner == host);
            assets.extend(ports.map(|&(_, port)| {
                match port {
                    3389 => service(&ip, port, "rdp"),
                    21 => service(&ip, port, "ftp"),
                    _ => site(&name, &ip)
                        .with("port", port)
                        .with("title", "Example Control Panel"),
                }
            }));
        }
        // Two wildcards with other names each day: one on an address, and one scattered over many.
        for n in 0..12 {
            let label: u32 = self.random.random_range(100_000..1_000_000);
            assets.push(
                site(&format!("{label}.apps.example.com"), &world::address(700))
                    .with("title", "Index of /"),
            );
            assets.push(
                site(
                    &format!("{label}.cdn.example.com"),
                    &world::address(710 + n),
                )
                .with("tls.version", "TLS 1.0"),
            );
        }
        assets
    }

    fn findings_in(&self, text: &str) -> BTreeSet<Finding> {
        let lines = text
            .lines()
            .filter(|line| line.starts_with("- ") && !line.contains("collect"));
        let finding = |line: &str| {
            let asset = line.rsplit(": ").next()?.split(", ").next()?;
            let (name, port) = asset.split_once(':')?;
            Some((*self.hosts.get(name)?, port.parse().ok()?))
        };
        lines
            .map(|line| finding(line).unwrap_or_else(|| panic!("this is no news: {line}")))
            .collect()
    }
}

/// A destination, and what the model says that it has not been told.
struct Destination {
    chat: Chat,
    findings: BTreeSet<Finding>,
    has_failure: bool,
}

impl Destination {
    fn is_due(&self) -> bool {
        self.has_failure || !self.findings.is_empty()
    }

    /// Checks that it got exactly what was due, and gives the number of findings.
    #[track_caller]
    fn check(&self, estate: &Estate, day: usize) -> usize {
        if !self.is_due() {
            assert_eq!(self.chat.take(), [] as [Value; 0], "day {day} was quiet");
            return 0;
        }
        let text = self.chat.text().0;
        assert_eq!(
            estate.findings_in(&text),
            self.findings,
            "day {day}: {text}"
        );
        assert_eq!(
            text.contains("unfinished collect"),
            self.has_failure,
            "day {day}: {text}"
        );
        self.findings.len()
    }
}

struct Simulation {
    world: World,
    home: Home,
    estate: Estate,
    /// They are told in this order.
    destinations: [Destination; 2],
    /// The findings of the last snapshot.
    collected: BTreeSet<Finding>,
    /// How often each thing has happened, to show that all have.
    tally: BTreeMap<&'static str, usize>,
}

impl Simulation {
    fn note(&mut self, what: &'static str, count: usize) {
        *self.tally.entry(what).or_default() += count;
    }

    fn note_collect(&mut self) {
        for destination in &mut self.destinations {
            destination
                .findings
                .extend(self.estate.open.difference(&self.collected));
        }
        self.collected = self.estate.open.clone();
    }

    fn live(&mut self, day: usize) {
        pass_time(&self.home, DAY);
        if self.estate.chance(15) {
            self.world.set(self.estate.change());
            run(&self.home, &["collect", "acme"]);
            self.note_collect();
            self.note("collects by others", 1);
        }
        self.world.set(self.estate.change());
        if self.estate.chance(5) {
            self.note("kills while collecting", 1);
            return hanging_collect(&self.world, &self.home).kill();
        }
        let has_failed = self.estate.chance(8);
        if has_failed {
            self.world.fail_after(0, Reply::server_fault());
            self.destinations
                .iter_mut()
                .for_each(|it| it.has_failure = true);
            self.note("failed collects", 1);
        } else {
            self.note_collect();
        }
        if self.destinations[0].is_due() && self.estate.chance(12) {
            self.kill_after_sending(day);
        } else {
            self.watch(day, has_failed);
        }
        self.world.recover();
    }

    /// The one case in which a destination is told twice.
    fn kill_after_sending(&mut self, day: usize) {
        let first = &self.destinations[0];
        first.chat.set(Mood::Hanging);
        let watch = self.home.spawn(&WATCH);
        first.chat.wait_for_message();
        watch.kill();
        first.check(&self.estate, day);
        self.note("kills after sending", 1);
    }

    fn watch(&mut self, day: usize, has_failed: bool) {
        let are_down = [(); 2].map(|()| self.estate.chance(20));
        let mut is_undelivered = false;
        for (destination, is_down) in self.destinations.iter().zip(are_down) {
            destination
                .chat
                .set(if is_down { Mood::Down } else { Mood::Up });
            is_undelivered |= is_down && destination.is_due();
        }
        self.note("undelivered", usize::from(is_undelivered));
        self.note(
            "quiet days",
            usize::from(!self.destinations.iter().any(Destination::is_due)),
        );
        self.home
            .run(&WATCH)
            .exits(i32::from(has_failed || is_undelivered));
        for place in (0..2).filter(|place| !are_down[*place]) {
            let told = self.destinations[place].check(&self.estate, day);
            self.destinations[place].findings.clear();
            self.destinations[place].has_failure = false;
            self.note("findings told", told);
        }
    }
}

#[test]
fn each_destination_is_told_each_new_finding_once_and_nothing_else() {
    let mut estate = Estate {
        random: seeded(1).new_rng(),
        open: BTreeSet::from([(0, 3389), (1, 21), (2, 8443)]),
        addresses: std::array::from_fn(|host| host),
        hosts: BTreeMap::new(),
        next_address: HOSTS,
        renewals: 0,
    };
    let (world, home) = collected(estate.change());
    let chats = ["dingtalk", "slack"].map(Chat::start);
    let home = chats.iter().fold(home, |home, chat| chat.known_to(home));
    let sections: String = chats.iter().map(Chat::section).collect();
    home.replace(CONFIG, sections + "[plans.inventory]\nkeep_snapshots = 3");
    home.run(&WATCH).exits(0);
    let destinations = chats.map(|chat| {
        chat.text().mentions("now watching");
        Destination {
            chat,
            findings: BTreeSet::new(),
            has_failure: false,
        }
    });
    let mut simulation = Simulation {
        collected: estate.open.clone(),
        world,
        home,
        estate,
        destinations,
        tally: BTreeMap::new(),
    };
    for day in 1..=DAYS {
        simulation.live(day);
    }
    let tally = &simulation.tally;
    assert!(
        tally.len() == 7 && tally.values().all(|count| *count > 0),
        "{tally:?}"
    );
    assert!(snapshots(&simulation.home).len() <= 3);
    let first_seen = run(
        &simulation.home,
        &[
            "query",
            "acme",
            r#"host="h0.example.com" && port=443"#,
            "-f",
            "first_seen",
        ],
    );
    assert_eq!(column(&first_seen, "first_seen"), [day(-(DAYS as i64))]);
}
