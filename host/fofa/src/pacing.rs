//! Spaces one account's requests, so that FOFA never has to refuse one.

use std::pin::pin;
use std::time::Duration;

use fofa_sandbox::Request;
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep_until, timeout};

/// FOFA's limits on two endpoints, on top of the general one.
const STATS_GAP: Duration = Duration::from_secs(5);
const LOOKUP_GAP: Duration = Duration::from_secs(1);

/// A request that is still unanswered after this long is taken to have arrived, so that a slow
/// one does not hold up the rest.
const LONGEST_TRANSIT: Duration = Duration::from_secs(1);

pub struct Pacer {
    general: Lane,
    stats: Lane,
    lookups: Lane,
}

impl Pacer {
    pub fn new(gap: Duration) -> Self {
        Self {
            general: Lane::new(gap),
            stats: Lane::new(STATS_GAP),
            lookups: Lane::new(LOOKUP_GAP),
        }
    }

    /// Runs `send` in its turn. The next gap starts with the answer, not with the sending: FOFA
    /// counts arrivals, and a request that must first connect arrives late.
    ///
    /// `may_leave` has the last word after the wait. A request that it stops starts no gap.
    pub async fn pace<T, E>(
        &self,
        request: &Request,
        may_leave: impl FnOnce() -> Result<(), E>,
        send: impl Future<Output = T>,
    ) -> Result<T, E> {
        // The endpoint's lane comes first, so that waiting stats do not block searches.
        let endpoint_lane = match request {
            Request::Stats(_) => Some(&self.stats),
            Request::Lookup(_) => Some(&self.lookups),
            Request::Search(_) | Request::Account => None,
        };
        let mut lanes = Vec::new();
        for lane in endpoint_lane.into_iter().chain([&self.general]) {
            let opens_at = lane.opens_at.lock().await;
            sleep_until(*opens_at).await;
            lanes.push((opens_at, lane.gap));
        }
        may_leave()?;
        let turn = Turn(lanes);
        let mut send = pin!(send);
        if let Ok(answer) = timeout(LONGEST_TRANSIT, &mut send).await {
            return Ok(answer);
        }
        drop(turn);
        Ok(send.await)
    }
}

struct Lane {
    gap: Duration,
    /// tokio's mutex is fair, so calls go in the order in which they came.
    opens_at: Mutex<Instant>,
}

impl Lane {
    fn new(gap: Duration) -> Self {
        Self {
            gap,
            opens_at: Mutex::new(Instant::now()),
        }
    }
}

/// The lanes that a request holds. Their gaps start when it is dropped, also by a cancelled call.
struct Turn<'a>(Vec<(MutexGuard<'a, Instant>, Duration)>);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        for (opens_at, gap) in &mut self.0 {
            **opens_at = Instant::now() + *gap;
        }
    }
}

#[cfg(test)]
mod tests {
    use fofa_sandbox::Stats;
    use futures_util::future::join_all;
    use tokio::time::sleep;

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
        let (pacer, start) = (&Pacer::new(GAP), Instant::now());
        let paced = requests.iter().map(|(request, answer_ms)| async move {
            let send = async {
                let left = start.elapsed();
                sleep(Duration::from_millis(*answer_ms)).await;
                left.as_millis()
            };
            pacer.pace(request, || Ok::<_, ()>(()), send).await.unwrap()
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
        let request = Request::Account;
        assert_eq!(pacer.pace(&request, || Err(()), async {}).await, Err(()));
        assert_eq!(
            pacer.pace(&request, || Ok::<_, ()>(()), async {}).await,
            Ok(())
        );
        assert_eq!(start.elapsed(), Duration::ZERO);
    }
}
