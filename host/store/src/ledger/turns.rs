//! Whose turn it is to ask FOFA. Processes queue with tickets, and the oldest whose lanes are open
//! goes. Tickets and closed lanes lapse by themselves, so a killed process holds up nobody for long.

use std::time::{Duration, SystemTime};

use super::Ledger;
use crate::database::Database;
use crate::parameters::{params, time};
use crate::worker::Queued;

/// A waiting process asks again many times within this.
const TICKET_LIFETIME: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Ticket {
    pub id: String,
    pub account: String,
    /// The lanes that the request passes, each with its gap. The first is the most particular, and
    /// the last is the one that every request passes.
    pub lanes: Vec<(&'static str, Duration)>,
}

impl Ledger {
    /// Takes the turn, which closes its lanes for `longest_turn` and their gaps; or else keeps the
    /// ticket's place in the queue, and gives the time for which its lanes are still closed.
    pub fn take_turn(
        &self,
        ticket: Ticket,
        longest_turn: Duration,
    ) -> Queued<Result<(), Duration>> {
        self.0.run(move |database| {
            database.in_transaction(|| take_turn(database, &ticket, longest_turn))
        })
    }

    /// Gives up the place in the queue, or the turn. If a request has left, the gaps start now.
    pub fn end_turn(&self, ticket: Ticket, has_left: bool) -> Queued<()> {
        self.0.run(move |database| {
            database.in_transaction(|| {
                database.execute("DELETE FROM queue WHERE ticket = ?", params![ticket.id])?;
                for (lane, gap) in &ticket.lanes {
                    let opens_at = SystemTime::now() + *gap * has_left.into();
                    database.execute(
                        "UPDATE lanes SET opens_at = ? WHERE account = ? AND lane = ? AND ticket = ?",
                        params![opens_at, ticket.account, *lane, ticket.id],
                    )?;
                }
                Ok(())
            })
        })
    }
}

/// What seems to have been written in the future is from before the clock was put back, and is ignored.
fn take_turn(
    database: &Database,
    ticket: &Ticket,
    longest_turn: Duration,
) -> rusqlite::Result<Result<(), Duration>> {
    let Ticket { id, account, lanes } = ticket;
    let [own, general] = [lanes.first(), lanes.last()].map(|lane| lane.map(|(name, _)| *name));
    let now = SystemTime::now();
    let expires = now + TICKET_LIFETIME;
    database.execute(
        "INSERT INTO queue VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET expires = ?4",
        params![*id, *account, own, expires],
    )?;
    database.execute(
        "DELETE FROM queue WHERE expires NOT BETWEEN ? AND ?",
        params![now, expires],
    )?;
    let opens_at = database.first_row(
        "SELECT opens_at FROM lanes WHERE account = ? AND lane IN (?, ?)
         AND ? BETWEEN closed_at AND opens_at ORDER BY opens_at DESC",
        params![*account, own, general, now],
        |row| row.get(0).map(time),
    )?;
    if let Some(opens_at) = opens_at {
        return Ok(Err(opens_at.duration_since(now).unwrap_or_default()));
    }
    let next: Option<String> = database.first_row(
        "SELECT ticket FROM queue WHERE account = ?1 AND lane NOT IN (
             SELECT lane FROM lanes WHERE account = ?1 AND ?2 BETWEEN closed_at AND opens_at
         ) ORDER BY place",
        params![*account, now],
        |row| row.get(0),
    )?;
    if next.as_ref() != Some(id) {
        return Ok(Err(Duration::ZERO));
    }
    database.execute("DELETE FROM queue WHERE ticket = ?", params![*id])?;
    for (lane, gap) in lanes {
        database.execute(
            "INSERT OR REPLACE INTO lanes VALUES (?, ?, ?, ?, ?)",
            params![*account, *lane, *id, now, now + longest_turn + *gap],
        )?;
    }
    Ok(Ok(()))
}
