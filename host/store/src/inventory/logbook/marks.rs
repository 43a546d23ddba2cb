//! Marks: what people have decided about assets. One that has ended stays on record.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use fofa_base::{ErrorKind, text};
use rusqlite::Row;
use serde_json::json;

use super::{Asset, Lens, Logbook, unsigned};
use crate::inventory::Window;
use crate::parameters::params;

/// The assets of the marks that are in force are held in memory while they are matched with a snapshot.
const MAX_MARKED_ASSETS: u64 = 200_000;

/// A person must read each proposal, so an agent may leave no more than this many.
const MAX_PROPOSALS: u64 = 100;

/// Each rule is tried on every row.
const MAX_OWNER_RULES: u64 = 2000;

/// Every question reads the list of the marks that have not ended.
const MAX_MARKS: u64 = 10_000;

/// A list gives this many of each mark's assets.
const EXAMPLES: usize = 3;

/// `wit/inventory/inventory.wit` describes this and the following types.
#[derive(Clone, PartialEq)]
pub enum Effect {
    NotOurs,
    Ours,
    Accept { check: String, until: u64 },
    Owner(String),
    Records,
}

impl Effect {
    /// Whether it takes something off the fix list, which only a person may do.
    pub fn hides(&self) -> bool {
        matches!(self, Self::NotOurs | Self::Accept { .. })
    }

    pub fn names_assets(&self) -> bool {
        self.hides() || *self == Self::Ours
    }

    /// The columns `effect`, `value` and `until`.
    fn columns(&self) -> (&'static str, &str, Option<u64>) {
        match self {
            Self::NotOurs => ("not-ours", "", None),
            Self::Ours => ("ours", "", None),
            Self::Accept { check, until } => ("accept", check, Some(*until)),
            Self::Owner(owner) => ("owner", owner, None),
            Self::Records => ("records", "", None),
        }
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(match row.get_ref("effect")?.as_str()? {
            "not-ours" => Self::NotOurs,
            "ours" => Self::Ours,
            "accept" => Self::Accept {
                check: row.get("value")?,
                until: row.get::<_, i64>("until")?.unsigned_abs(),
            },
            "owner" => Self::Owner(row.get("value")?),
            _ => Self::Records,
        })
    }

    fn has_expired(&self, now: u64) -> bool {
        matches!(self, Self::Accept { until, .. } if *until <= now)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Proposed,
    InForce,
    Expired,
    Ended,
    Rejected,
}

#[derive(Clone)]
pub struct Act {
    pub by: String,
    pub at: u64,
}

pub struct Mark {
    pub id: u32,
    pub effect: Effect,
    pub state: State,
    pub condition: Option<String>,
    pub reason: Option<String>,
    pub made: Act,
    pub confirmed: Option<Act>,
    pub ended: Option<Act>,
    pub assets: u64,
    pub examples: Vec<Asset>,
    pub is_superseded: bool,
}

pub struct OwnerRule {
    pub id: u32,
    pub condition: String,
    pub owner: String,
    pub is_by_agent: bool,
}

pub struct NewMark {
    pub effect: Effect,
    pub condition: String,
    pub reason: String,
    pub assets: Vec<Asset>,
    /// The list, for [`Effect::Records`].
    pub records: String,
    pub scope_hash: String,
    pub made: Act,
    pub is_by_agent: bool,
    /// Its maker may replace another's list of records.
    pub is_by_admin: bool,
}

impl NewMark {
    pub fn is_proposal(&self) -> bool {
        self.is_by_agent && self.effect.hides()
    }

    /// One more than any mark may name, so that the excess is noticed.
    pub const ASSETS_TO_READ: usize = MAX_MARKED_ASSETS as usize + 1;
}

impl Logbook {
    /// Gives the mark's id.
    pub fn add_mark(&self, mark: &NewMark) -> Result<u32> {
        let (effect, value, until) = mark.effect.columns();
        let digest = text::sha256(json!([effect, value, mark.assets]).to_string());
        let Act { by, at } = &mark.made;
        let confirmed = Some(&mark.made).filter(|_| !mark.is_proposal());
        self.database.in_transaction(|| {
            self.check_room(mark)?;
            let id = self.database.insert(
                "INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?)",
                params![
                    effect,
                    value,
                    until,
                    mark.condition,
                    mark.reason,
                    mark.scope_hash,
                    digest,
                    *by,
                    *at,
                    confirmed.map(|act| act.by.as_str()),
                    confirmed.map(|act| act.at),
                    mark.is_by_agent,
                ],
            )?;
            for (name, port) in &mark.assets {
                let insert = "INSERT OR IGNORE INTO marked_assets VALUES (?, ?, ?)";
                self.database
                    .execute(insert, params![id, *name, u32::from(*port)])?;
            }
            if mark.effect == Effect::Records {
                let select = "SELECT mark FROM records";
                let earlier = self.database.first_row(select, &[], |row| row.get(0))?;
                if let Some(earlier) = earlier.filter(|_| !mark.is_by_admin) {
                    check_is_own(&self.mark(earlier, *at)?, by)?;
                }
                self.database.execute(
                    "UPDATE marks SET ended_by = ?, ended_at = ?
                     WHERE id IN (SELECT mark FROM records)",
                    params![*by, *at],
                )?;
                self.database.run("DELETE FROM records")?;
                let insert = "INSERT INTO records VALUES (?, ?)";
                self.database.execute(insert, params![id, mark.records])?;
            }
            Ok(id as u32)
        })
    }

    /// Agents' marks are counted apart, so that they cannot use up the room for people's.
    fn check_room(&self, mark: &NewMark) -> Result<()> {
        let counts = self.database.first_row(
            "SELECT count(*), count(*) FILTER (WHERE effect = 'owner'),
                    coalesce(sum((SELECT count(*) FROM marked_assets WHERE mark = id)), 0),
                    count(*) FILTER (WHERE confirmed_at IS NULL)
             FROM marks
             WHERE ended_at IS NULL AND (until IS NULL OR until > ?) AND is_by_agent = ?",
            params![mark.made.at, mark.is_by_agent],
            |row| {
                Ok((
                    unsigned(row, 0)?,
                    unsigned(row, 1)?,
                    unsigned(row, 2)?,
                    unsigned(row, 3)?,
                ))
            },
        )?;
        let (marks, rules, assets, proposals) = counts.unwrap_or_default();
        let is_rule = matches!(mark.effect, Effect::Owner(_));
        let refusal = if mark.is_proposal() && proposals >= MAX_PROPOSALS {
            format!("{MAX_PROPOSALS} proposals are waiting. A person must confirm or reject some.")
        } else if marks >= MAX_MARKS {
            format!("The inventory has {MAX_MARKS} marks. End some with `unmark`.")
        } else if is_rule && rules >= MAX_OWNER_RULES {
            format!("The inventory has {MAX_OWNER_RULES} owner rules. Give a list with --from.")
        } else if assets + mark.assets.len() as u64 > MAX_MARKED_ASSETS {
            format!(
                "An inventory's marks may name {MAX_MARKED_ASSETS} assets in all. Narrow `where`, \
                 or leave the assets out of the collect with a !target."
            )
        } else {
            return Ok(());
        };
        Err(ErrorKind::InvalidArgument.because(refusal).into())
    }

    /// Puts a proposal in force, for the assets that it named when it was made.
    pub fn confirm_mark(&self, id: u32, act: &Act) -> Result<()> {
        self.database.in_transaction(|| {
            let problem = match self.mark(id, act.at)?.state {
                State::Proposed => None,
                State::InForce => Some("is in force already"),
                State::Expired => Some("has passed its date"),
                State::Ended | State::Rejected => Some("has been ended"),
            };
            if let Some(problem) = problem {
                let message = format!("Mark {id} {problem}, so there is nothing to confirm.");
                return Err(ErrorKind::InvalidArgument.because(message).into());
            }
            let update = "UPDATE marks SET confirmed_by = ?, confirmed_at = ? WHERE id = ?";
            self.database.execute(update, params![act.by, act.at, id])?;
            Ok(())
        })
    }

    /// Ends a mark, or rejects a proposal, and gives its new state. Anyone may do the latter.
    pub fn end_mark(&self, id: u32, act: &Act, is_admin: bool) -> Result<State> {
        self.database.in_transaction(|| {
            let mark = self.mark(id, act.at)?;
            ensure!(
                matches!(mark.state, State::Proposed | State::InForce),
                ErrorKind::InvalidArgument.because(format!("Mark {id} has ended already."))
            );
            if mark.state == State::InForce && !is_admin {
                check_is_own(&mark, &act.by)?;
            }
            let update = "UPDATE marks SET ended_by = ?, ended_at = ? WHERE id = ?";
            self.database.execute(update, params![act.by, act.at, id])?;
            let delete = "DELETE FROM records WHERE mark = ?";
            self.database.execute(delete, params![id])?;
            Ok(self.mark(id, act.at)?.state)
        })
    }

    fn mark(&self, id: u32, now: u64) -> Result<Mark> {
        let select = "SELECT * FROM marks WHERE id = ?";
        let mark = self
            .database
            .first_row(select, params![id], |row| read_mark(row, now))?;
        let missing = || ErrorKind::NotFound.because(format!("There is no mark {id}."));
        Ok(mark.ok_or_else(missing)?)
    }

    /// Stands for the marks in force that name assets. There is none if there are none.
    pub fn digest_of_marks(&self, now: u64) -> Result<Option<String>> {
        let digests: Vec<String> = self.database.map_rows(
            "SELECT digest FROM marks
             WHERE effect IN ('not-ours', 'ours', 'accept')
               AND confirmed_at IS NOT NULL AND ended_at IS NULL AND (until IS NULL OR until > ?)
             ORDER BY id",
            params![now],
            |row| row.get(0),
        )?;
        Ok((!digests.is_empty()).then(|| text::sha256(digests.concat())))
    }

    /// The assets of the marks in force, each with an effect on it. With them comes what
    /// [`Self::digest_of_marks`] would have given at that very moment.
    pub fn effects(&self, now: u64) -> Result<(String, Vec<(Asset, Effect)>)> {
        let mut digests = BTreeMap::<u32, String>::new();
        let effects = self.database.map_rows(
            "SELECT name, port, id, digest, effect, value, until FROM marks JOIN marked_assets ON mark = id
             WHERE confirmed_at IS NOT NULL AND ended_at IS NULL AND (until IS NULL OR until > ?)",
            params![now],
            |row| {
                digests.insert(row.get(2)?, row.get(3)?);
                anyhow::Ok(((row.get(0)?, row.get(1)?), Effect::read(row)?))
            },
        )?;
        let digests: String = digests.into_values().collect();
        Ok((text::sha256(digests), effects))
    }

    /// The proposals that wait for a person.
    pub fn count_proposals(&self, now: u64) -> Result<u32> {
        let select = "SELECT count(*) FROM marks
                      WHERE confirmed_at IS NULL AND ended_at IS NULL AND (until IS NULL OR until > ?)";
        Ok(self
            .database
            .first_row(select, params![now], |row| row.get(0))?
            .unwrap_or(0))
    }

    /// The rules in force: people's before agents', and of each the newest first.
    pub fn owner_rules(&self) -> Result<Vec<OwnerRule>> {
        let select = "SELECT id, condition, value, is_by_agent FROM marks
                      WHERE effect = 'owner' AND ended_at IS NULL ORDER BY is_by_agent, id DESC";
        self.database.map_rows(select, &[], |row| {
            Ok(OwnerRule {
                id: row.get(0)?,
                condition: row.get(1)?,
                owner: row.get(2)?,
                is_by_agent: row.get(3)?,
            })
        })
    }

    pub fn records(&self) -> Result<Option<String>> {
        let select = "SELECT json FROM records";
        Ok(self.database.first_row(select, &[], |row| row.get(0))?)
    }
}

impl Lens<'_> {
    /// The marks that can be seen, the newest first, and the number of those that cannot.
    pub fn marks(&self, host: Option<&str>) -> Result<(Vec<Mark>, u32)> {
        let read = |row: &Row| {
            let is_same_scope = row.get::<_, String>("scope_hash")? == self.scope_hash;
            anyhow::Ok((read_mark(row, self.now)?, is_same_scope))
        };
        // Marks that have ended are never deleted, so this takes the newest of them.
        let all = self.database.map_rows(
            "SELECT * FROM (
                 SELECT * FROM marks WHERE ?1 IS NULL OR id IN (
                     SELECT mark FROM marked_assets
                     WHERE name = ?1 OR (name, port) IN (SELECT name, port FROM shown WHERE ip = ?1)
                 ) ORDER BY ended_at IS NULL DESC, id DESC LIMIT 2 * ?2
             ) ORDER BY id DESC",
            params![host, MAX_MARKS],
            read,
        )?;
        let mut marks = Vec::new();
        let mut barred = 0;
        for (mut mark, is_same_scope) in all {
            let (named, visible, uncovered) = self.count_marked(mark.id)?;
            if named > 0 && visible == 0 {
                barred += 1;
                continue;
            }
            let first = Window {
                offset: 0,
                limit: EXAMPLES,
            };
            mark.examples = self.marked_assets(mark.id, first)?;
            mark.assets = visible;
            mark.is_superseded = named > 0 && uncovered == 0;
            mark.condition.take_if(|_| !is_same_scope);
            // A rule or a list names no assets, so its reason could speak of any.
            mark.reason
                .take_if(|_| visible < named || (named == 0 && !is_same_scope));
            marks.push(mark);
        }
        // To say that a host has a barred mark would give that host away.
        Ok((marks, if host.is_some() { 0 } else { barred }))
    }

    /// The assets that a mark names, those that can be seen, and those that no other mark treats alike.
    fn count_marked(&self, id: u32) -> Result<(u64, u64, u64)> {
        let counts = self.database.first_row(
            "SELECT count(*), count(*) FILTER (WHERE (name, port) NOT IN barred_assets), count(*) FILTER (WHERE
                 NOT EXISTS (
                     SELECT 1 FROM decisions AS d
                     WHERE (d.name, d.port, d.effect, d.value) = (a.name, a.port, m.effect, m.value)
                       AND d.mark != m.id
                 ))
             FROM marks AS m JOIN marked_assets AS a ON a.mark = m.id WHERE m.id = ?",
            params![id],
            |row| Ok((unsigned(row, 0)?, unsigned(row, 1)?, unsigned(row, 2)?)),
        )?;
        Ok(counts.unwrap_or_default())
    }

    pub fn marked_assets(&self, id: u32, window: Window) -> Result<Vec<Asset>> {
        self.database.map_rows(
            "SELECT name, port FROM marked_assets WHERE mark = ? AND (name, port) NOT IN barred_assets
             ORDER BY name, port LIMIT ? OFFSET ?",
            params![id, window.limit as u64, window.offset as u64],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }
}

fn check_is_own(mark: &Mark, person: &str) -> Result<()> {
    let mut acts = [&mark.made].into_iter().chain(&mark.confirmed);
    ensure!(
        acts.any(|act| act.by == person),
        ErrorKind::PolicyDenied.because(format!(
            "Mark {} is {}'s. Only its maker or an admin may end or replace it.",
            mark.id, mark.made.by
        ))
    );
    Ok(())
}

/// A row of `marks`, with nothing yet about its assets.
fn read_mark(row: &Row, now: u64) -> rusqlite::Result<Mark> {
    let act = |by: &str, at: &str| {
        let done = row.get::<_, Option<String>>(by)?.zip(row.get(at)?);
        Ok::<_, rusqlite::Error>(done.map(|(by, at): (_, i64)| Act {
            by,
            at: at.unsigned_abs(),
        }))
    };
    let effect = Effect::read(row)?;
    let confirmed = act("confirmed_by", "confirmed_at")?;
    let ended = act("ended_by", "ended_at")?;
    Ok(Mark {
        id: row.get("id")?,
        state: match (&confirmed, &ended) {
            (Some(_), Some(_)) => State::Ended,
            (None, Some(_)) => State::Rejected,
            _ if effect.has_expired(now) => State::Expired,
            (Some(_), None) => State::InForce,
            (None, None) => State::Proposed,
        },
        effect,
        condition: row.get("condition")?,
        reason: row.get("reason")?,
        made: Act {
            by: row.get("made_by")?,
            at: row.get::<_, i64>("made_at")?.unsigned_abs(),
        },
        confirmed,
        ended,
        assets: 0,
        examples: Vec::new(),
        is_superseded: false,
    })
}
