//! Spending against a FOFA that keeps an account as the real one does.

mod allowance;
mod simulation;

use std::sync::{Arc, Mutex};

use crate::support::*;

const BALANCE: u64 = 1_000_000;

/// Every query has this many matches.
const MATCHES: usize = 1000;

/// A query with a key that the Professional plan lacks.
const ABOVE_PLAN: &str = r#"ip_ports="22,80""#;

/// An account on the Professional plan, with many points.
#[derive(Clone)]
struct Account {
    /// The rows that are still free.
    allowance: u64,
    /// Whether there is a `/info/my`.
    tells: bool,
    /// Every row costs a point where the query has this text, and nothing says so beforehand.
    hidden_price: Option<&'static str>,
    charged: u64,
    /// What the first request with the hidden price cost.
    first_hidden_charge: Option<u64>,
}

impl Account {
    fn with_allowance(allowance: u64) -> Self {
        Self {
            allowance,
            tells: true,
            hidden_price: None,
            charged: 0,
            first_hidden_charge: None,
        }
    }

    fn serve(&mut self, request: &Request) -> Reply {
        let body = assets(request, MATCHES);
        let Some(rows) = body["results"].as_array().map(|rows| rows.len() as u64) else {
            if !self.tells {
                return Reply::raw("").status(404);
            }
            let info =
                json!({"remain_api_data": self.allowance, "fofa_point": BALANCE - self.charged});
            return Reply::json(merged(body, info));
        };
        let query = request.query();
        let is_hidden = self.hidden_price.is_some_and(|text| query.contains(text));
        if is_hidden {
            self.first_hidden_charge.get_or_insert(rows);
        }
        let free = if is_hidden || query.contains("ip_ports") {
            0
        } else {
            rows.min(self.allowance)
        };
        self.allowance -= free;
        self.charged += rows - free;
        Reply::json(merged(body, json!({"consumed_fpoint": rows - free})))
    }
}

struct Billing {
    fofa: Fofa,
    account: Arc<Mutex<Account>>,
}

impl Billing {
    fn start(account: Account) -> Self {
        Self::delivering(account, |_, reply| reply)
    }

    /// `deliver` may hold or spoil the reply to a search, which has been charged for by then.
    fn delivering(
        account: Account,
        deliver: impl Fn(&Request, Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let account = Arc::new(Mutex::new(account));
        let served = account.clone();
        let fofa = Fofa::with_account(move |request| {
            let reply = served.lock().unwrap().serve(request);
            if request.path == "/info/my" {
                reply
            } else {
                deliver(request, reply)
            }
        });
        Self { fofa, account }
    }

    fn charged(&self) -> u64 {
        self.account.lock().unwrap().charged
    }

    fn paths(&self) -> Vec<String> {
        let requests = self.fofa.requests().into_iter();
        requests.map(|request| request.path).collect()
    }

    fn sizes(&self) -> Vec<u64> {
        let sizes = self.fofa.each("size").into_iter();
        sizes.filter_map(|size| size.parse().ok()).collect()
    }
}

fn fpoints_in_ledger(home: &Home) -> u64 {
    let report = home.run(&["budget", "--json"]).exits(0).stdout.json();
    report["monthly"]["fpoints"]["used"].as_u64().unwrap()
}
