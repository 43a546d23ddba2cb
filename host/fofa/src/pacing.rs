//! Spaces one account's requests, so that FOFA never has to refuse one. A request queues three times:
//! behind its principal's own, then among the principals, then among the processes. So each principal
//! and each process gets its turn, however many requests another has waiting.

use std::pin::pin;
use std::time::Duration;

use fofa_quota::Quota;
use fofa_sandbox::Request;
use fofa_store::ledger::Ticket;
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep, sleep_until, timeout};

/// FOFA's limits on two endpoints, on top of the general one.
const STATS_GAP: Duration = Duration::from_secs(5);
const LOOKUP_GAP: Duration = Duration::from_secs(1);

/// A request that is still unanswered after this long is taken to have arrived, so that a slow
/// one does not hold up the rest.
const LONGEST_TRANSIT: Duration = Duration::from_secs(1);

/// Other processes wait this long for a turn to end, in case its process was killed.
const LONGEST_TURN: Duration = Duration::from_secs(2);

/// Another process's turn may end at any moment, so the ledger is asked again within these bounds.
const SHORTEST_POLL: Duration = Duration::from_millis(5);
const LONGEST_POLL: Duration = Duration::from_millis(50);

/// The lanes, by their places. Every request passes the first.
const LANES: [&str; 3] = ["general", "stats", "lookups"];

pub struct Pacer([Lane; 3]);

/// One principal's waiting requests, by lane. Only the first of each waits for the account.
#[derive(Default)]
pub struct Queue([Mutex<()>; 3]);

impl Pacer {
    pub fn new(gap: Duration) -> Self {
        Self([gap, STATS_GAP, LOOKUP_GAP].map(|gap| Lane {
            gap,
            opens_at: Mutex::new(Instant::now()),
        }))
    }

    /// Runs `send` in its turn. The next gap starts with the answer, not with the sending: FOFA
    /// counts arrivals, and a request that must first connect arrives late.
    ///
    /// `shared` has the ledger, and the account's id in it. `may_leave` has the last word after the wait.
    /// A request that it stops starts no gap.
    pub async fn pace<T, E>(
        &self,
        queue: &Queue,
        shared: Option<(&Quota, &str)>,
        request: &Request,
        may_leave: impl Future<Output = Result<(), E>>,
        send: impl Future<Output = T>,
    ) -> Result<T, E> {
        // The endpoint's lane comes first, so that waiting stats do not block searches.
        let places: &[usize] = match request {
            Request::Stats(_) => &[1, 0],
            Request::Lookup(_) => &[2, 0],
            Request::Search(_) | Request::Account => &[0],
        };
        tracing::debug!(lane = LANES[places[0]], "waiting for pacing");
        let first_in_line = queue.0[places[0]].lock().await;
        let mut turn = Turn::default();
        for &place in places {
            let opens_at = self.0[place].opens_at.lock().await;
            sleep_until(*opens_at).await;
            turn.lanes.push((opens_at, self.0[place].gap));
        }
        if let Some((shared, account)) = shared {
            let ticket = Ticket {
                id: uuid::Uuid::new_v4().to_string(),
                account: account.to_owned(),
                lanes: places
                    .iter()
                    .map(|&place| (LANES[place], self.0[place].gap))
                    .collect(),
            };
            turn.ticket = Some((shared, ticket.clone()));
            while let Some(Err(wait)) = shared
                .optional(shared.ledger().take_turn(ticket.clone(), LONGEST_TURN))
                .await
            {
                sleep(wait.clamp(SHORTEST_POLL, LONGEST_POLL)).await;
            }
        }
        may_leave.await?;
        turn.has_left = true;
        let mut send = pin!(send);
        let early_answer = timeout(LONGEST_TRANSIT, &mut send).await;
        drop((turn, first_in_line));
        Ok(match early_answer {
            Ok(answer) => answer,
            Err(_) => send.await,
        })
    }
}

struct Lane {
    gap: Duration,
    /// tokio's mutex is fair, so calls go in the order in which they came.
    opens_at: Mutex<Instant>,
}

/// The lanes that a request holds. Their gaps start when it is dropped, also by a cancelled call.
#[derive(Default)]
struct Turn<'a> {
    lanes: Vec<(MutexGuard<'a, Instant>, Duration)>,
    ticket: Option<(&'a Quota, Ticket)>,
    has_left: bool,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Some((shared, ticket)) = self.ticket.take() {
            shared.ledger().end_turn(ticket, self.has_left);
        }
        for (opens_at, gap) in self.lanes.iter_mut().filter(|_| self.has_left) {
            **opens_at = Instant::now() + *gap;
        }
    }
}

#[cfg(test)]
mod tests {
    use fofa_sandbox::Stats;
    use futures_util::future::join_all;

    use super::*;

    const GAP: Duration = Duration::from_millis(500);

    fn stats() -> Request {
        Request::Stats(Stats {
            query: String::new(),
            fields: Vec::new(),
            size: 1,
        })
    }

    /// When each request leaves, in milliseconds, if all come at once. Each is given with the
    /// milliseconds that its answer takes.
    async fn departures(requests: &[(Request, u64)]) -> Vec<u128> {
        departures_from(&vec![&Queue::default(); requests.len()], requests).await
    }

    async fn departures_from(queues: &[&Queue], requests: &[(Request, u64)]) -> Vec<u128> {
        let (pacer, start) = (&Pacer::new(GAP), Instant::now());
        let paced = requests
            .iter()
            .zip(queues)
            .map(|((request, answer_ms), queue)| async move {
                let send = async {
                    let left = start.elapsed();
                    sleep(Duration::from_millis(*answer_ms)).await;
                    left.as_millis()
                };
                pacer
                    .pace(queue, None, request, async { Ok::<_, ()>(()) }, send)
                    .await
                    .unwrap()
            });
        join_all(paced).await
    }

    #[tokio::test(start_paused = true)]
    async fn a_gap_starts_with_the_answer() {
        let requests = [100, 200, 0].map(|ms| (Request::Account, ms));
        assert_eq!(departures(&requests).await, [0, 600, 1300]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_answer_holds_up_the_next_request_only_for_the_longest_transit() {
        let requests = [30_000, 0].map(|ms| (Request::Account, ms));
        assert_eq!(departures(&requests).await, [0, 1500]);
    }

    #[tokio::test(start_paused = true)]
    async fn stats_that_wait_for_their_own_gap_do_not_block_other_requests() {
        let requests = [(stats(), 0), (stats(), 0), (Request::Account, 0)];
        assert_eq!(departures(&requests).await, [0, 5000, 500]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_may_not_leave_starts_no_gap() {
        let (pacer, start) = (Pacer::new(GAP), Instant::now());
        let (queue, request) = (Queue::default(), Request::Account);
        for verdict in [Err(()), Ok(())] {
            let paced = pacer.pace(&queue, None, &request, async { verdict }, async {});
            assert_eq!(paced.await, verdict);
        }
        assert_eq!(start.elapsed(), Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn a_principal_with_many_requests_takes_turns_with_the_others() {
        let (busy, other) = (&Queue::default(), &Queue::default());
        let requests = [10; 5].map(|ms| (Request::Account, ms));
        let left = departures_from(&[busy, busy, busy, other, other], &requests).await;
        assert_eq!(left, [0, 1020, 2040, 510, 1530]);
    }
}
