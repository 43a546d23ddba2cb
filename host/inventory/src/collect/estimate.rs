//! What a collect would take. FOFA counts a search's matches with its first row, so this asks for one
//! row of each. It saves nothing.

use async_trait::async_trait;
use fofa_api::{BulkPage, FofaProvider, Need, PageCursor, PageRequest, Spent};
use fofa_base::json::members;
use fofa_base::{Answer, BudgetReport, Call, Cost, Failure, Progress, Supervisor, text};
use fofa_jobs::{Control, FofaPages, Kind, Next, Stop};
use fofa_sandbox::inventory::{Estimate, fault};
use serde_json::json;

use super::SavedSearch;
use super::ending::suggested_limit;

/// The built-in guest has a search for each 50 of its 10,000 targets, or more if they are long.
const MAX_SEARCHES: usize = 20_000;

/// As for any other answer.
const MAX_WARNINGS: usize = 32;
const MAX_WARNING_CHARS: usize = 1000;

struct Counting {
    searches: Vec<SavedSearch>,
    /// The number of searches that FOFA has answered.
    counted: usize,
    /// The number of those for which it gave no count.
    uncounted: usize,
    rows: u64,
    requests: u64,
    spent: Spent,
}

#[async_trait]
impl fofa_jobs::Job for Counting {
    const KIND: Kind = Kind {
        name: "estimate",
        command: "fofa-mcp inventory collect NAME --estimate",
    };

    async fn next(&mut self) -> Result<Next, Stop> {
        let Some(search) = self.searches.get(self.counted) else {
            return Ok(Next::Finished);
        };
        Ok(Next::Page(Box::new(PageRequest {
            arguments: search.arguments(),
            cursor: PageCursor {
                position: None,
                total: None,
                rows_wanted: 1,
            },
            need: Need::Required,
        })))
    }

    fn add_cost(&mut self, spent: &Spent) {
        self.spent.requests += spent.requests;
        self.spent.fpoints = self.spent.fpoints.saturating_add(spent.fpoints);
    }

    async fn save(&mut self, page: Option<BulkPage>) -> Result<(), Stop> {
        let total = page.and_then(|page| page.total.or((page.fetched == 0).then_some(0)));
        let rows = total.unwrap_or(1);
        let page_size = self.searches[self.counted].page_size.max(1);
        self.rows = self.rows.saturating_add(rows);
        self.requests = (self.requests).saturating_add(rows.div_ceil(page_size.into()).max(1));
        self.uncounted += usize::from(total.is_none());
        self.counted += 1;
        Ok(())
    }

    fn progress(&self) -> Progress {
        Progress {
            done: self.counted as u64,
            total: self.searches.len() as u64,
        }
    }
}

pub async fn run(
    fofa: &FofaProvider,
    call: &Call,
    gate: &dyn Supervisor,
    control: &Control,
    estimate: Estimate,
) -> Result<Answer, Failure> {
    if estimate.searches.len() > MAX_SEARCHES {
        return Err(fault(format!("it has more than {MAX_SEARCHES} searches")));
    }
    let mut counting = Counting {
        searches: estimate.searches.into_iter().map(Into::into).collect(),
        counted: 0,
        uncounted: 0,
        rows: 0,
        requests: 0,
        spent: Spent::default(),
    };
    let mut pages = FofaPages::new(fofa, "estimate".to_owned(), call, control).audited_by(gate);
    let stop = fofa_jobs::run(&mut counting, &mut pages, control, call)
        .await
        .stop;
    if counting.counted == 0 && !stop.is_complete() {
        return Err(counting.spent.added_to(stop.into_failure()));
    }

    let budget = fofa.budget(call.principal()).await;
    let stopping = stopping_limit(&counting, estimate.limit, &budget, pages.free_rows().await);
    let missed = counting.searches.len() - counting.counted + counting.uncounted;
    let mut summary = stop.summary(None);
    summary.extend(members(json!({
        "complete": missed == 0,
        "expected_rows": counting.rows,
        "expected_requests": counting.requests,
        "limit": estimate.limit,
        "would_stop_at": stopping.map(|(name, _)| name),
        "requests": counting.spent.requests,
    })));
    if counting.rows > estimate.limit {
        summary.insert(
            "suggested_limit".into(),
            suggested_limit(counting.rows).into(),
        );
    }
    let own = estimate.warnings.iter().take(MAX_WARNINGS);
    let mut warnings = Vec::from_iter(own.map(|it| text::sanitize(it, MAX_WARNING_CHARS)));
    if let Some((name, most)) = stopping {
        warnings.push(format!(
            "The {name} would stop this collect after about {most} rows."
        ));
    }
    if missed > 0 {
        let all = counting.searches.len();
        warnings.push(format!(
            "{missed} of the {all} searches were not counted, so the collect would take more."
        ));
    }
    Ok(Answer {
        summary: Some(summary),
        cost: Some(Cost {
            consumed_fpoint: counting.spent.fpoints,
            required_fpoints: None,
        }),
        budget: Some(budget),
        warnings,
        ..Answer::default()
    })
}

/// The limit that the collect would meet first, if any, and the rows that it allows.
fn stopping_limit(
    counting: &Counting,
    limit: u64,
    budget: &BudgetReport,
    free_rows: Option<u64>,
) -> Option<(&'static str, u64)> {
    let by_rows = match budget.max_saved_rows.zip(budget.rows_saved) {
        Some((most, used)) => most.saturating_sub(used),
        None => budget.max_total_results.saturating_sub(budget.results_seen),
    };
    let requests_left = budget.max_requests.saturating_sub(budget.requests_used);
    let by_requests = (requests_left < counting.requests)
        .then(|| counting.rows.saturating_mul(requests_left) / counting.requests);
    // Past the allowance, a row costs about a point.
    let points_left = (budget.max_estimated_fpoints).saturating_sub(budget.estimated_fpoints_used);
    let limits = [
        ("limit", Some(limit).filter(|&most| most < counting.rows)),
        ("budget", Some(by_rows).filter(|&most| most < counting.rows)),
        ("budget", by_requests),
        (
            "allowance",
            free_rows
                .map(|rows| rows.saturating_add(points_left))
                .filter(|&most| most < counting.rows),
        ),
    ];
    let met = limits
        .into_iter()
        .filter_map(|(name, most)| Some((name, most?)));
    met.min_by_key(|&(_, most)| most)
}
