//! What each holder has spent on each day. A request and its F-points are entered before it leaves,
//! so a kill cannot undo them. Its rows are only held: if no answer comes, nobody has seen them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fofa_base::{BudgetLimits, Failure, Period, PeriodBudget};
use rusqlite::Row;

use super::Ledger;
use crate::database::Database;
use crate::parameters::params;
use crate::worker::Queued;

/// A living process renews its holds this often.
pub const HOLD_RENEWAL: Duration = Duration::from_secs(1);

/// A hold that has missed several renewals is a killed process's.
const HOLD_LIFETIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub requests: u64,
    pub rows: u64,
    pub saved_rows: u64,
    /// These include estimates, for requests that have had no answer.
    pub fpoints: u64,
    /// What FOFA said it charged.
    pub charged_fpoints: u64,
    /// The charges that nothing foretold, and that passed the budget.
    pub overshoots: u64,
}

impl Usage {
    pub fn combined(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            requests: combine(self.requests, other.requests),
            rows: combine(self.rows, other.rows),
            saved_rows: combine(self.saved_rows, other.saved_rows),
            fpoints: combine(self.fpoints, other.fpoints),
            charged_fpoints: combine(self.charged_fpoints, other.charged_fpoints),
            overshoots: combine(self.overshoots, other.overshoots),
        }
    }

    /// The usage as `limits` count it.
    pub fn under(self, limits: BudgetLimits) -> Self {
        match limits.saved_rows {
            Some(_) => self,
            None => Self {
                rows: self.rows.saturating_add(self.saved_rows),
                saved_rows: 0,
                ..self
            },
        }
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        // `total` gives a float, which cannot overflow.
        let sum = |column| row.get(column).map(|sum: f64| sum as u64);
        Ok(Self {
            requests: sum(0)?,
            rows: sum(1)?,
            saved_rows: sum(2)?,
            fpoints: sum(3)?,
            charged_fpoints: sum(4)?,
            overshoots: sum(5)?,
        })
    }
}

/// One request, as the ledger knows it.
#[derive(Clone)]
pub struct Entry {
    pub id: String,
    /// The request counts on the day on which it was entered.
    pub time: SystemTime,
    pub budgets: Arc<[PeriodBudget]>,
}

impl Entry {
    fn holders(&self) -> BTreeSet<&str> {
        let holders = self.budgets.iter().map(|budget| budget.holder.as_str());
        holders.chain([PeriodBudget::HOME]).collect()
    }

    /// Adds `usage` to a holder's day, less F-points that were estimated earlier.
    fn add(
        &self,
        database: &Database,
        holder: &str,
        usage: Usage,
        refund: u64,
    ) -> rusqlite::Result<usize> {
        // A reply may claim any charge, and sums must stay whole numbers.
        let [fpoints, charged] =
            [usage.fpoints, usage.charged_fpoints].map(|n| n.min(BudgetLimits::MAX));
        database.execute(
            "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET
             requests = requests + ?3, rows = rows + ?4, saved_rows = saved_rows + ?5,
             fpoints = max(0, fpoints + ?6 - ?9), charged_fpoints = charged_fpoints + ?7,
             overshoots = overshoots + ?8",
            params![
                holder,
                Period::Day.around(self.time),
                usage.requests,
                usage.rows,
                usage.saved_rows,
                fpoints,
                charged,
                usage.overshoots,
                refund
            ],
        )
    }
}

impl Ledger {
    /// Enters `wanted`, unless `check` refuses it. No other process gets in between the two.
    pub fn book(
        &self,
        entry: Entry,
        wanted: Usage,
        check: impl FnOnce(&[Usage]) -> Result<(), Failure> + Send + 'static,
    ) -> Queued<Result<(), Failure>> {
        self.0
            .run(move |database| database.in_transaction(|| book(database, &entry, wanted, check)))
    }

    pub fn renew(&self, entry: &Entry) -> Queued<usize> {
        let (id, update) = (
            entry.id.clone(),
            "UPDATE holds SET expires = ? WHERE id = ?",
        );
        self.0.run(move |database| {
            database.execute(update, params![SystemTime::now() + HOLD_LIFETIME, id])
        })
    }

    /// Puts what the request `used` in the place of its hold and its `estimate` of F-points. Only the
    /// holders in `overshot` are given its overshoot. An entry that was never booked is left alone.
    pub fn settle(
        &self,
        entry: Entry,
        estimate: u64,
        used: Usage,
        overshot: Vec<String>,
    ) -> Queued<()> {
        self.0.run(move |database| {
            database.in_transaction(|| {
                let was_booked =
                    database.execute("DELETE FROM holds WHERE id = ?", params![entry.id])? > 0;
                // The file may have been replaced meanwhile, and rows that were seen must count.
                if !was_booked && used.requests == 0 {
                    return Ok(());
                }
                for holder in entry.holders() {
                    let usage = Usage {
                        requests: (!was_booked).into(),
                        overshoots: overshot.iter().any(|other| other == holder).into(),
                        ..used
                    };
                    entry.add(
                        database,
                        holder,
                        usage,
                        if was_booked { estimate } else { 0 },
                    )?;
                }
                Ok(())
            })
        })
    }

    /// What each holder has spent in the present period.
    pub fn spending(&self, period: Period) -> Queued<BTreeMap<String, Usage>> {
        self.0.run(move |database| {
            let found = database.map_rows(
                "SELECT total(requests), total(rows), total(saved_rows), total(fpoints),
                 total(charged_fpoints), total(overshoots), holder
                 FROM spending WHERE day LIKE ? || '%' GROUP BY holder",
                params![period.around(SystemTime::now())],
                |row| rusqlite::Result::Ok((row.get(6)?, Usage::read(row)?)),
            );
            found.map(BTreeMap::from_iter)
        })
    }
}

fn book(
    database: &Database,
    entry: &Entry,
    wanted: Usage,
    check: impl FnOnce(&[Usage]) -> Result<(), Failure>,
) -> rusqlite::Result<Result<(), Failure>> {
    if let Err(refusal) = check(&taken(database, &entry.budgets, entry.time)?) {
        return Ok(Err(refusal));
    }
    let now = SystemTime::now();
    // A lapsed hold counts for nothing. It stays a day, in case its process was only suspended.
    database.execute(
        "DELETE FROM holds WHERE expires < ?",
        params![now - super::CHARGE_LIFETIME],
    )?;
    let entered = Usage {
        rows: 0,
        saved_rows: 0,
        ..wanted
    };
    for holder in entry.holders() {
        entry.add(database, holder, entered, 0)?;
        database.execute(
            "INSERT OR IGNORE INTO holds VALUES (?, ?, ?, ?, ?)",
            params![
                entry.id,
                holder,
                wanted.rows,
                wanted.saved_rows,
                now + HOLD_LIFETIME
            ],
        )?;
    }
    Ok(Ok(()))
}

/// What is used or held of each budget, in its period around `time`.
pub(super) fn taken(
    database: &Database,
    budgets: &[PeriodBudget],
    time: SystemTime,
) -> rusqlite::Result<Vec<Usage>> {
    let now = SystemTime::now();
    let of = |budget: &PeriodBudget| {
        let usage = database.first_row(
            "SELECT total(requests), total(rows), total(saved_rows), total(fpoints),
             total(charged_fpoints), total(overshoots) FROM (
                 SELECT requests, rows, saved_rows, fpoints, charged_fpoints, overshoots
                 FROM spending WHERE holder = ?1 AND day BETWEEN ?2 AND ?2 || '-99'
                 UNION ALL SELECT 0, rows, saved_rows, 0, 0, 0
                 FROM holds WHERE holder = ?1 AND expires BETWEEN ?3 AND ?4
             )",
            params![
                budget.holder,
                budget.period.around(time),
                now,
                now + 2 * HOLD_LIFETIME
            ],
            Usage::read,
        );
        Ok(usage?.unwrap_or_default())
    };
    budgets.iter().map(of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_day_renews_within_its_month_and_a_month_with_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().join("ledger"));
        let budgets: Arc<[_]> = Arc::new(Period::ALL.map(|period| PeriodBudget {
            holder: "a".to_owned(),
            period,
            limits: BudgetLimits::NONE,
            name: String::new(),
        }));
        for (time, earlier) in [
            ("2026-11-29T23:59:59Z", [0, 0]),
            ("2026-11-30T00:00:00Z", [0, 1]),
            ("2026-11-30T23:59:59Z", [1, 2]),
            ("2026-12-01T00:00:00Z", [0, 0]),
        ] {
            let entry = Entry {
                id: time.to_owned(),
                time: humantime::parse_rfc3339(time).unwrap(),
                budgets: budgets.clone(),
            };
            let check = move |taken: &[Usage]| {
                assert_eq!([taken[0].requests, taken[1].requests], earlier, "{time}");
                Ok(())
            };
            let wanted = Usage {
                requests: 1,
                ..Usage::default()
            };
            ledger.book(entry, wanted, check).await.unwrap().unwrap();
        }
    }
}
