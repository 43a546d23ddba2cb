//! From our sites' ICP numbers and icons to other sites that have them.

use fofa_dsl::{Condition, Operator, excerpt};
use serde::{Deserialize, Serialize};

use super::harvest::Row;
use super::{Collect, ICON_FIELD, is_exhausted, turn_page};
use crate::batch;
use crate::recipe::Follow;
use crate::snapshot::Evidence;
use crate::target::Target;
use crate::wit::{Action, Need, Page, Search, planning};

/// Each value takes a search, and an organisation has few of its own.
const MAX_VALUES: usize = 20;

/// A value with more matches than this is a product's, such as the icon of Jenkins, and not ours.
const MAX_MATCHES: u64 = 500;

/// The first page tells the number of matches, so it is all that a common value costs.
const PAGE_ROWS: u32 = 100;

/// A real ICP number or hash is shorter.
const MAX_VALUE_BYTES: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    value: String,
    target: String,
    asked: usize,
}

fn field(way: Follow) -> &'static str {
    match way {
        Follow::Icon => ICON_FIELD,
        _ => "icp",
    }
}

/// Notes the values of a confirmed row that are to be followed.
pub(super) fn note(collect: &mut Collect, row: Row, target: &str) {
    for way in [Follow::Icp, Follow::Icon] {
        let value = row.get(field(way));
        let is_real = !["", "0"].contains(&value) && value.len() <= MAX_VALUE_BYTES;
        if is_real && collect.follows(way) {
            collect.harvest.add_lead(way.name(), value, target);
        }
    }
}

impl Progress {
    pub(super) fn ask(&mut self, collect: &mut Collect, way: Follow) -> Option<Action> {
        if !collect.memory.allowed.has(field(way)) {
            collect.skip(way, "the policy bars its field");
            return None;
        }
        if collect.memory.allowed.is_scoped && self.asked == 0 {
            collect.skip(way, "in part, outside the operator's scope");
        }
        let leads = planning::leads(way.name(), &self.value, 2);
        let lead = leads.into_iter().find(|lead| lead.value != self.value)?;
        if self.asked == MAX_VALUES {
            collect.skip(way, &format!("in part, past the first {MAX_VALUES} values"));
            return None;
        }
        (self.value, self.target, self.asked) = (lead.value, lead.note, self.asked + 1);
        let same = Condition::new(field(way), Operator::Contains, &self.value);
        let known = Target::parse(&self.target).and_then(|ours| ours.negation());
        let search = Search {
            page_size: PAGE_ROWS,
            need: Need::UnlessAbovePlan,
            ..collect.search(batch::query(vec![same], known))
        };
        collect.search_to_follow(way, search)
    }

    pub(super) fn take(&self, collect: &mut Collect, way: Follow, page: &Page) -> Action {
        if let Some(total) = page.total.filter(|&total| total > MAX_MATCHES) {
            let value = excerpt(&self.value);
            collect.skip(
                way,
                &format!("in part, since {total} other sites have {value}"),
            );
            return Action::Turn;
        }
        let evidence = match way {
            Follow::Icon => Evidence::Icon,
            _ => Evidence::Icp,
        };
        let route = format!("{} {}", way.name(), self.value);
        // FOFA matches a part of a number too, which finds a licence's further sites.
        for row in Row::all(page).filter(|row| row.get(field(way)).contains(&self.value)) {
            collect.keep(row, evidence, self.target.clone(), route.clone());
        }
        if is_exhausted(page) {
            collect.harvest.cover([route]);
        }
        turn_page(page)
    }
}
