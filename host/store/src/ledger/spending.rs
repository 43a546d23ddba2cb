//! What each holder has spent on each day, and what is known of each account. The rules are
//! `fofa-quota`'s: this only reads and writes.

use std::collections::BTreeMap;
use std::ops::{Add, Sub};

use super::Ledger;
use crate::database::Database;
use crate::parameters::params;
use crate::worker::Queued;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub requests: u64,
    pub rows: u64,
    pub saved_rows: u64,
    /// These include estimates, for requests that have had no answer.
    pub fpoints: u64,
    /// What FOFA is known to have charged.
    pub charged_fpoints: u64,
}

impl Usage {
    pub fn of_rows(rows: u64, is_saved: bool) -> Self {
        Self {
            rows: if is_saved { 0 } else { rows },
            saved_rows: if is_saved { rows } else { 0 },
            ..Self::default()
        }
    }

    pub fn of_estimate(fpoints: u64) -> Self {
        Self {
            fpoints,
            ..Self::default()
        }
    }

    pub fn of_charge(fpoints: u64) -> Self {
        Self {
            fpoints,
            charged_fpoints: fpoints,
            ..Self::default()
        }
    }

    fn combined(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            requests: combine(self.requests, other.requests),
            rows: combine(self.rows, other.rows),
            saved_rows: combine(self.saved_rows, other.saved_rows),
            fpoints: combine(self.fpoints, other.fpoints),
            charged_fpoints: combine(self.charged_fpoints, other.charged_fpoints),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combined(other, u64::saturating_add)
    }
}

impl Sub for Usage {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combined(other, u64::saturating_sub)
    }
}

/// An addition to what a holder has spent on a day.
pub struct Posting {
    pub holder: String,
    pub day: String,
    pub usage: Usage,
    /// The F-points that were estimated earlier, and that `usage` replaces.
    pub refund: u64,
}

/// What one transaction reads and writes.
pub struct Records {
    /// What was spent in each of the periods that were asked for.
    pub spent: Vec<Usage>,
    /// Each account's state as JSON, by its id. Changes are written back.
    pub accounts: BTreeMap<String, String>,
    pub postings: Vec<Posting>,
}

impl Ledger {
    /// Runs `work` in one transaction. A period is a holder, and a day or a month such as `2026-12`.
    pub fn update<T: Send + 'static>(
        &self,
        periods: Vec<(String, String)>,
        work: impl FnOnce(&mut Records) -> T + Send + 'static,
    ) -> Queued<T> {
        self.0
            .run(move |database| database.in_transaction(|| update(database, &periods, work)))
    }
}

fn update<T>(
    database: &Database,
    periods: &[(String, String)],
    work: impl FnOnce(&mut Records) -> T,
) -> rusqlite::Result<T> {
    let accounts = database.map_rows("SELECT account, state FROM accounts", &[], |row| {
        Ok::<_, rusqlite::Error>((row.get(0)?, row.get(1)?))
    })?;
    let before: BTreeMap<String, String> = accounts.into_iter().collect();
    let spent = periods
        .iter()
        .map(|(holder, period)| spent(database, holder, period));
    let mut records = Records {
        spent: spent.collect::<Result<_, _>>()?,
        accounts: before.clone(),
        postings: Vec::new(),
    };
    let result = work(&mut records);
    for (account, state) in records.accounts {
        if before.get(&account) != Some(&state) {
            let replace = "INSERT OR REPLACE INTO accounts VALUES (?, ?)";
            database.execute(replace, params![account, state])?;
        }
    }
    for Posting {
        holder,
        day,
        usage,
        refund,
    } in records.postings
    {
        database.execute(
            "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET
             requests = requests + ?3, rows = rows + ?4, saved_rows = saved_rows + ?5,
             fpoints = max(0, fpoints + ?6 - ?8), charged_fpoints = charged_fpoints + ?7",
            params![
                holder,
                day,
                usage.requests,
                usage.rows,
                usage.saved_rows,
                usage.fpoints,
                usage.charged_fpoints,
                refund
            ],
        )?;
    }
    Ok(result)
}

fn spent(database: &Database, holder: &str, period: &str) -> rusqlite::Result<Usage> {
    let usage = database.first_row(
        "SELECT total(requests), total(rows), total(saved_rows), total(fpoints), total(charged_fpoints)
         FROM spending WHERE holder = ?1 AND day BETWEEN ?2 AND ?2 || '-99'",
        params![holder, period],
        |row| {
            // `total` gives a float, which cannot overflow.
            let sum = |column| row.get(column).map(|sum: f64| sum as u64);
            Ok(Usage {
                requests: sum(0)?,
                rows: sum(1)?,
                saved_rows: sum(2)?,
                fpoints: sum(3)?,
                charged_fpoints: sum(4)?,
            })
        },
    );
    Ok(usage?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_day_renews_within_its_month_and_a_month_with_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().join("ledger"));
        for (day, earlier) in [
            ("2026-11-29", [0, 0]),
            ("2026-11-30", [0, 1]),
            ("2026-11-30", [1, 2]),
            ("2026-12-01", [0, 0]),
        ] {
            let periods = [day, &day[..7]].map(|period| ("a".to_owned(), period.to_owned()));
            let spent = ledger.update(periods.into(), move |records| {
                records.postings.push(Posting {
                    holder: "a".to_owned(),
                    day: day.to_owned(),
                    usage: Usage::of_charge(1),
                    refund: 0,
                });
                [records.spent[0].fpoints, records.spent[1].fpoints]
            });
            assert_eq!(spent.await.unwrap(), earlier, "{day}");
        }
    }
}
