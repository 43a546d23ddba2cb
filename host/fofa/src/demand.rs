//! A request as the quota sees it: its rows, and what it uses of FOFA. FOFA charges for features that
//! are above an account's plan, so requests with the same features cost alike.

use fofa_dsl::{Expr, Operator};
use fofa_quota::{Demand, Features};
use fofa_sandbox::{Paging, Request, Search};

/// By page number, FOFA charges points for rows past this, whatever the allowance.
pub const FREE_NUMBERED_ROWS: u64 = 10_000;

/// A request whose rows go to the caller.
pub fn of(request: &Request) -> Demand {
    let rows_before = match request {
        Request::Search(Search {
            paging: Paging::Page(page),
            size,
            ..
        }) => u64::from(page.saturating_sub(1)) * u64::from(*size),
        _ => 0,
    };
    Demand {
        is_saved: false,
        ..of_page(request, rows_before)
    }
}

/// A page of a job, whose rows go to disk.
pub fn of_page(request: &Request, rows_before: u64) -> Demand {
    let mut demand = Demand {
        is_saved: true,
        rows_before,
        ..Demand::default()
    };
    // The ledger keeps features by these names.
    match request {
        Request::Search(search) => {
            demand.rows = search.size.into();
            demand.features = features_of(search);
            if matches!(search.paging, Paging::Page(_)) {
                demand.max_free_rows = Some(FREE_NUMBERED_ROWS.saturating_sub(rows_before));
                if rows_before.saturating_add(demand.rows) > FREE_NUMBERED_ROWS {
                    demand.features.insert("DeepPage".to_owned());
                }
            }
        }
        // A plan has these endpoints whole, or not at all.
        Request::Stats(_) => demand.features = ["Stats".to_owned()].into(),
        Request::Lookup(_) => demand.features = ["Lookup".to_owned()].into(),
        Request::Account => {}
    }
    demand
}

/// A query that cannot be parsed adds nothing, so a charge for it prices more requests.
fn features_of(search: &Search) -> Features {
    let mut features = Features::from(["Search".to_owned()]);
    if search.full {
        features.insert("History".to_owned());
    }
    features.extend(search.fields.iter().map(|field| format!("Field:{field}")));
    for node in fofa_dsl::parse(&search.query).iter().flat_map(Expr::nodes) {
        let name = match node {
            Expr::Call { function, .. } => function.name(),
            Expr::Condition(condition) => {
                if condition.operator == Operator::Wildcard {
                    features.insert("Wildcard".to_owned());
                }
                &condition.key
            }
            _ => continue,
        };
        features.insert(format!("Filter:{}", name.to_ascii_lowercase()));
    }
    features
}
