//! From our names' addresses to the services on them. A service's row may carry one of our names, a
//! stranger's or none, so a search by domain finds only some of them.
//!
//! Each batch of addresses takes two searches, on any of FOFA's plans. The first asks for other
//! organisations' names, a few rows at a time, and strikes each address that it sees, so that a CDN's
//! thousands of sites are never paged through. The second fetches the rows that have no name, and
//! the services that FOFA lists under other names than ours.

use std::collections::{BTreeMap, BTreeSet};

use fofa_dsl::{Condition, Expr, Operator, names};
use serde::{Deserialize, Serialize};

use super::harvest::Row;
use super::{Collect, QUERY_TARGET, is_exhausted, turn_page};
use crate::batch::{self, MAX_ADDRESSES};
use crate::date;
use crate::filter;
use crate::networks;
use crate::recipe::Follow;
use crate::snapshot::Evidence;
use crate::target::{Target, address};
use crate::wit::{Action, Page, Search, Selection, Window, planning, saved};

const ADDRESS: &str = "address";
/// The leads of this kind are the names that the query found.
const NAME: &str = "name";

/// A note starts with one of these, and the least wins: an address that only an excluded name points
/// to is not followed, not even as a former one.
const IN_USE: char = '1';
const STALE: char = '2';
const EXCLUDED: char = '3';
const FORMER: char = '4';

/// Cloud addresses change hands, so a name that FOFA saw on one longer ago than this proves nothing.
const FRESH_DAYS: u64 = 90;

/// The `protocol` of a web site's row. Any other row is a service's.
const SITE_PROTOCOLS: [&str; 3] = ["http", "https", ""];

/// The characters that a search takes besides its addresses and our names.
const FIXED_CHARS: usize = 80;

/// One row of an address is enough to strike it.
const PROBE_ROWS: u32 = 100;

/// Of more former addresses than this, the rest are not asked about, and nothing on them is `gone`.
const MAX_FORMER: u32 = 50_000;

/// A step stays well within its time while it passes over this many batches that the scope bars.
const BATCHES_A_STEP: usize = 200;

const FORMER_ROUTE: &str = "former address";

#[derive(Serialize, Deserialize)]
struct Address {
    target: String,
    evidence: Evidence,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// The leads before this value are done.
    next: String,
    batch: BTreeMap<String, Address>,
    /// The targets that a probe leaves out, since their names are ours.
    ours: BTreeSet<String>,
    is_probing: bool,
    barred: usize,
}

/// Notes the address of a confirmed row, unless a target already covers all of it.
pub(super) fn note(collect: &mut Collect, row: Row, target: &str) {
    let seen = date::parse(row.get("lastupdatetime"));
    let is_stale = seen.is_some_and(|seen| date::days_since(seen, collect.now) > FRESH_DAYS);
    let standing = if is_stale { STALE } else { IN_USE };
    add_lead(collect, row.get("ip"), standing, target);
}

pub(super) fn note_excluded(collect: &mut Collect, row: Row) {
    add_lead(collect, row.get("ip"), EXCLUDED, "");
}

pub(super) fn note_name(collect: &mut Collect, row: Row) {
    let name = names::in_cell(row.get("host")).to_ascii_lowercase();
    collect.harvest.add_lead(NAME, name, "");
}

fn add_lead(collect: &mut Collect, ip: &str, standing: char, target: &str) {
    if collect.follows(Follow::Address)
        && collect.targets.over_address(ip).is_empty()
        && !collect.targets.excludes_row("", ip)
        && let Some(ip) = address(ip)
    {
        collect
            .harvest
            .add_lead(ADDRESS, ip, format!("{standing}{target}"));
    }
}

/// Notes the addresses on which the last snapshot had services. If our names have left one, only
/// asking about it again can tell a machine that is gone from one that was forgotten.
pub(super) fn recall(collect: &mut Collect, inventory: &str) {
    let mut snapshots = saved::snapshots(inventory).into_iter();
    let Some(last) = snapshots.find(|last| last.is_complete && !last.is_imported) else {
        return;
    };
    let fields = ["ip", "target"].map(String::from);
    let saved_fields = saved::open(inventory, last.number).fields;
    if !fields.iter().all(|field| saved_fields.contains(field)) {
        return;
    }
    let selection = Selection {
        inventory: inventory.to_owned(),
        snapshot: last.number,
        filter: filter::any_of(
            [
                Evidence::Address,
                Evidence::StaleAddress,
                Evidence::FormerAddress,
            ]
            .map(|evidence| filter::equals("evidence", evidence.text())),
        ),
        fields: fields.into(),
    };
    let grouping = saved::groups(&selection, Window::first(MAX_FORMER));
    let still_wanted: BTreeSet<_> = our_targets(collect).collect();
    for group in grouping.iter().flat_map(|grouping| &grouping.groups) {
        if let [ip, target] = &group.values[..]
            && still_wanted.contains(target)
        {
            add_lead(collect, ip, FORMER, target);
        }
    }
}

fn our_targets(collect: &Collect) -> impl Iterator<Item = String> + use<> {
    let mut targets: Vec<_> = collect
        .targets
        .names()
        .map(|name| name.to_string())
        .collect();
    targets.extend(collect.recipe.query.iter().map(|_| QUERY_TARGET.to_owned()));
    targets.into_iter()
}

impl Progress {
    pub(super) fn ask(&mut self, collect: &mut Collect) -> Option<Action> {
        if !collect.memory.allowed.has("ip") {
            collect.skip(Follow::Address, "the policy bars the field ip");
            return None;
        }
        for _ in 0..BATCHES_A_STEP {
            if !self.batch.is_empty() {
                return self.search(collect);
            }
            if !self.fill_batch(collect) {
                self.finish(collect);
                return None;
            }
        }
        Some(Action::Turn)
    }

    /// Takes the next leads that fit in a query. It returns false when there are none left.
    fn fill_batch(&mut self, collect: &Collect) -> bool {
        let mut leads = planning::leads(ADDRESS, &self.next, MAX_ADDRESSES as u32);
        // A third of a query is left for the names that are ours.
        let conditions = leads.iter().map(|lead| on(&lead.value));
        leads.truncate(batch::leading(conditions, room(collect) * 2 / 3).len());
        let Some(last) = leads.last() else {
            return false;
        };
        self.next = format!("{} ", last.value);
        let addresses: Vec<_> = leads.iter().map(|lead| lead.value.clone()).collect();
        let admitted = planning::admitted(&addresses);
        self.ours.clear();
        for domain in collect.recipe.whole_domains() {
            self.leave_out(collect, &domain);
        }
        for lead in leads {
            if lead.note.starts_with(EXCLUDED) {
                continue;
            }
            if !admitted.contains(&lead.value) {
                self.barred += 1;
                continue;
            }
            let evidence = match lead.note.chars().next() {
                Some(IN_USE) => Evidence::Address,
                Some(STALE) => Evidence::StaleAddress,
                _ => Evidence::FormerAddress,
            };
            let target = lead.note.get(1..).unwrap_or_default();
            self.leave_out(collect, target);
            let target = target.to_owned();
            self.batch.insert(lead.value, Address { target, evidence });
        }
        self.is_probing = true;
        true
    }

    /// Has later probes leave out a target's names, if there is room. It returns whether that is new.
    fn leave_out(&mut self, collect: &Collect, target: &str) -> bool {
        let length = |name: &str| name.len() + r#" && domain!="""#.len();
        let used: usize = self.ours.iter().map(|name| length(name)).sum();
        Target::parse(target).is_some_and(|target| target.negation().is_some())
            && used + length(target) < room(collect) / 3
            && self.ours.insert(target.to_owned())
    }

    /// The addresses on which no foreign name has been seen.
    fn unshared(&self) -> impl Iterator<Item = &String> {
        let batch = self.batch.iter();
        batch.filter_map(|(ip, known)| (known.evidence == Evidence::Address).then_some(ip))
    }

    fn search(&mut self, collect: &mut Collect) -> Option<Action> {
        self.is_probing = self.is_probing && self.unshared().count() > 0;
        let search = if self.is_probing {
            let named = Condition::new("domain", Operator::Excludes, "");
            let foreign = self.not_ours().chain([named]);
            Search {
                fields: ["host", "ip"].map(String::from).into(),
                page_size: PROBE_ROWS,
                ..collect.search(batch::query(
                    self.unshared().map(|ip| on(ip)).collect(),
                    foreign,
                ))
            }
        } else {
            collect.search(self.services_query(collect))
        };
        collect.search_to_follow(Follow::Address, search)
    }

    fn not_ours(&self) -> impl Iterator<Item = Condition> {
        self.ours
            .iter()
            .filter_map(|name| Target::parse(name)?.negation())
    }

    fn services_query(&self, collect: &Collect) -> String {
        let addresses = self.batch.keys().map(|ip| Expr::Condition(on(ip)));
        let mut wanted = Expr::Condition(Condition::new("domain", Operator::Contains, ""));
        if collect.memory.allowed.has("protocol") {
            let no_site =
                SITE_PROTOCOLS.map(|name| Condition::new("protocol", Operator::Excludes, name));
            let named = no_site.into_iter().chain(self.not_ours());
            let named = Expr::And(named.map(Expr::Condition).collect());
            wanted = Expr::Or(vec![wanted, Expr::Group(named.into())]);
        }
        Expr::And(vec![Expr::Or(addresses.collect()), wanted]).to_string()
    }

    pub(super) fn take(&mut self, collect: &mut Collect, page: &Page) -> Action {
        if self.is_probing {
            return self.take_probe(collect, page);
        }
        for row in Row::all(page).filter(|&row| name_of(row).is_none() || is_service(row)) {
            if let Some(Address { target, evidence }) = self.address_of(row) {
                if *evidence == Evidence::Address && networks::is_cdn(row.get("org")) {
                    *evidence = Evidence::SharedAddress;
                }
                let route = match evidence {
                    Evidence::FormerAddress => FORMER_ROUTE.to_owned(),
                    _ => format!("address {target}"),
                };
                collect.keep(row, *evidence, target.clone(), route);
            }
        }
        if is_exhausted(page) {
            collect.harvest.cover_addresses(self.batch.keys().cloned());
        }
        if !page.has_more {
            self.batch.clear();
        }
        turn_page(page)
    }

    fn take_probe(&mut self, collect: &mut Collect, page: &Page) -> Action {
        let mut is_narrower = false;
        for row in Row::all(page) {
            let Some(name) = name_of(row) else { continue };
            if let Some(target) = collect.targets.over_name(&name).last() {
                is_narrower |= self.leave_out(collect, &target.to_string());
            } else if let Some(known) = self.address_of(row)
                && known.evidence == Evidence::Address
                && !is_above(&name, &known.target)
                && planning::leads(NAME, &name, 1)
                    .iter()
                    .all(|found| found.value != name)
            {
                known.evidence = Evidence::SharedAddress;
                collect.memory.shared_addresses += 1;
                is_narrower = true;
            }
        }
        self.is_probing = page.has_more;
        match is_narrower {
            true => Action::Turn,
            false => turn_page(page),
        }
    }

    fn address_of(&mut self, row: Row) -> Option<&mut Address> {
        self.batch.get_mut(&address(row.get("ip"))?.to_string())
    }

    fn finish(&self, collect: &mut Collect) {
        if self.barred > 0 {
            let reason = format!("the operator's scope bars {} of the addresses", self.barred);
            collect.skip(Follow::Address, &reason);
        }
        if !collect.memory.is_cut_short {
            let routes = our_targets(collect).map(|target| format!("address {target}"));
            collect
                .harvest
                .cover(routes.chain([FORMER_ROUTE.to_owned()]));
        }
    }
}

/// Whether `name` is the main site of a domain that `target` lies in, as example.com is for www.example.com.
fn is_above(name: &str, target: &str) -> bool {
    target.ends_with(&format!(".{}", name.trim_start_matches("www.")))
}

/// The characters of a query that its addresses and our names can share.
fn room(collect: &Collect) -> usize {
    collect.memory.allowed.room.saturating_sub(FIXED_CHARS)
}

fn is_service(row: Row) -> bool {
    let protocol = row.get("protocol");
    !SITE_PROTOCOLS
        .iter()
        .any(|site| protocol.eq_ignore_ascii_case(site))
}

fn on(ip: &str) -> Condition {
    Condition::new("ip", Operator::Contains, ip)
}

/// The row's host name, unless FOFA reached it by its address.
fn name_of(row: Row) -> Option<String> {
    let name = names::in_cell(row.get("host"));
    let is_address = name.is_empty() || name.contains(':') || address(name).is_some();
    (!is_address).then(|| name.to_ascii_lowercase())
}
