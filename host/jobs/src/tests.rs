use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use fofa_api::{BulkPage, Need, PageCursor, PageRequest, Position, Spent};
use fofa_base::{Call, Caller, CommandLine, ErrorKind, Ids, Principal, Progress};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::{Control, Job, Kind, Next, Outcome, PageSource, Stop, run};

const TIMEOUT: Duration = Duration::from_secs(45);
const PAGE_TIME: Duration = Duration::from_secs(10);

fn position() -> Position {
    let json =
        json!({"page": 2, "size": 1, "by_cursor": true, "rows_before": 1, "has_skipped": false});
    serde_json::from_value(json).unwrap()
}

/// Each item is a page's number of rows, or its error. It notes which requests had a position.
struct Script(VecDeque<Result<u64, ErrorKind>>, Vec<bool>);

#[async_trait]
impl PageSource for Script {
    async fn fetch(&mut self, request: &PageRequest) -> (Result<Option<BulkPage>, Stop>, Spent) {
        sleep(PAGE_TIME).await;
        self.1.push(request.cursor.position.is_some());
        let rows = self.0.pop_front().unwrap();
        let page = rows.map(|fetched| BulkPage {
            content: Default::default(),
            position: position(),
            next: (!self.0.is_empty()).then(position),
            fetched,
            discarded: 0,
            total: None,
            rows_seen: fetched,
        });
        let spent = Spent {
            requests: 1,
            ..Spent::default()
        };
        (
            page.map(Some).map_err(|kind| kind.because("failed").into()),
            spent,
        )
    }
}

#[derive(Default)]
struct Count<const MERGES: bool> {
    rows: u64,
    requests: u64,
    is_finished: bool,
}

#[async_trait]
impl<const MERGES: bool> Job for Count<MERGES> {
    const KIND: Kind = Kind {
        name: "count",
        command: "count",
    };
    const MERGES_ROWS: bool = MERGES;

    async fn next(&mut self) -> Result<Next, Stop> {
        if self.is_finished {
            return Ok(Next::Finished);
        }
        Ok(Next::Page(Box::new(PageRequest {
            arguments: Default::default(),
            cursor: PageCursor {
                position: (self.rows > 0).then(position),
                total: None,
                rows_wanted: 100u64.saturating_sub(self.rows),
            },
            need: Need::Required,
        })))
    }

    fn add_cost(&mut self, spent: &Spent) {
        self.requests += spent.requests;
    }

    async fn save(&mut self, page: Option<BulkPage>) -> Result<(), Stop> {
        let page = page.unwrap();
        self.rows += page.fetched;
        self.is_finished = page.next.is_none();
        Ok(())
    }

    fn progress(&self) -> Progress {
        Progress {
            done: self.rows,
            total: 0,
        }
    }
}

fn caller() -> Caller {
    let principal = Principal::new("default".into(), Default::default(), None);
    Caller::new(Arc::new(principal))
}

async fn count<const MERGES: bool>(
    caller: Caller,
    pages: &[Result<u64, ErrorKind>],
) -> (Outcome, Count<MERGES>, Vec<bool>) {
    let control = Control::new(&caller, TIMEOUT);
    let ids = Ids {
        request: "r".into(),
        task: "t".into(),
    };
    let call = Call::new(caller, ids, "plan".into(), "method".into());
    let mut job = Count::default();
    let mut script = Script(pages.iter().copied().collect(), Vec::new());
    let outcome = run(&mut job, &mut script, &control, &call).await;
    (outcome, job, script.1)
}

#[tokio::test(start_paused = true)]
async fn only_a_caller_that_gives_up_has_a_deadline() {
    let (outcome, job, _) = count::<false>(caller(), &[Ok(1); 9]).await;
    assert_eq!((outcome.stop.reason(), job.rows), ("no_more_results", 9));

    let impatient = Caller {
        waiting_since: Some(Instant::now()),
        ..caller()
    };
    let (outcome, job, _) = count::<false>(impatient, &[Ok(1); 9]).await;
    assert_eq!((outcome.stop.reason(), job.rows), ("time_limit", 4));
}

#[tokio::test(start_paused = true)]
async fn the_limit_stops_only_a_job_that_has_more_to_fetch() {
    let (outcome, job, _) = count::<false>(caller(), &[Ok(30), Ok(70), Ok(1)]).await;
    assert_eq!((outcome.stop.reason(), job.requests), ("limit", 2));
    let (outcome, ..) = count::<false>(caller(), &[Ok(30), Ok(70)]).await;
    assert!(outcome.stop.is_complete());
}

#[tokio::test(start_paused = true)]
async fn progress_only_rises() {
    let (sender, mut reports) = tokio::sync::mpsc::unbounded_channel();
    let listening = Caller {
        progress: Some(sender),
        ..caller()
    };
    count::<false>(listening, &[Ok(2), Ok(0), Ok(3), Ok(0)]).await;
    let told = std::iter::from_fn(|| reports.try_recv().ok());
    let told: Vec<_> = told.map(|report| (report.done, report.total)).collect();
    assert_eq!(told, [(2, 2), (5, 5)]);
}

#[tokio::test(start_paused = true)]
async fn an_expired_cursor_restarts_once_and_only_where_rows_are_merged() {
    let expired = Err(ErrorKind::Pagination);
    let pages = [Ok(1), expired, Ok(1), expired, Ok(1)];
    let (outcome, job, positions) = count::<true>(caller(), &pages).await;
    assert!(outcome.has_restarted_search);
    assert_eq!((outcome.stop.reason(), job.requests), ("error", 4));
    assert_eq!(positions, [false, true, false, true]);

    let (outcome, job, _) = count::<false>(caller(), &pages).await;
    assert_eq!((outcome.has_restarted_search, job.requests), (false, 2));
}

#[tokio::test(start_paused = true)]
async fn an_interruption_lets_a_quick_page_arrive_and_starts_no_other() {
    let command_line = CommandLine::default();
    command_line.interrupted.cancel();
    let interrupted = Caller {
        command_line: Some(command_line),
        ..caller()
    };
    let control = Control::new(&interrupted, TIMEOUT);
    assert!(
        control
            .wait_for_page(sleep(Duration::from_secs(2)))
            .await
            .is_ok()
    );
    assert!(control.wait_for_page(sleep(PAGE_TIME)).await.is_err());
    let (outcome, job, _) = count::<false>(interrupted, &[Ok(1)]).await;
    assert_eq!((outcome.stop.reason(), job.requests), ("interrupted", 0));
}

#[test]
fn advice_never_quotes_the_error() {
    let stop = Stop::Failed(ErrorKind::Fofa.because("secret.example.com"));
    let summary = stop.summary(stop.advice(Count::<false>::KIND));
    assert_eq!(summary["complete"], false);
    assert_eq!(summary["stopped_by"]["message"], "secret.example.com");
    assert!(!summary["next_step"].as_str().unwrap().contains("secret"));
}
