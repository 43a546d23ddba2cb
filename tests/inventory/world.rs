//! A FOFA on the Professional plan, which has no `ip_filter`, over assets that a test lists.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use fofa_dsl::{Condition, Expr, Operator};
use ipnet::IpNet;

use crate::support::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Asset(BTreeMap<&'static str, String>);

impl Asset {
    pub fn with(mut self, field: &'static str, value: impl ToString) -> Self {
        self.0.insert(field, value.to_string());
        self
    }

    pub fn get(&self, field: &str) -> &str {
        self.0.get(field).map_or("", String::as_str)
    }

    pub fn matches(&self, query: &Expr) -> bool {
        match query {
            Expr::And(terms) => terms.iter().all(|term| self.matches(term)),
            Expr::Or(terms) => terms.iter().any(|term| self.matches(term)),
            Expr::Group(inner) => self.matches(inner),
            Expr::Condition(condition) => {
                self.has(condition) != (condition.operator == Operator::Excludes)
            }
            Expr::Keyword(_) | Expr::Call { .. } => panic!("the plan does not include {query}"),
        }
    }

    fn has(&self, condition: &Condition) -> bool {
        let (key, value) = (
            condition.key.as_str(),
            condition.value.text().to_ascii_lowercase(),
        );
        let cell = self.get(key).to_ascii_lowercase();
        match (key, condition.operator) {
            _ if value.is_empty() => cell.is_empty(),
            (_, Operator::Wildcard) => {
                let pattern = regex::escape(&value)
                    .replace(r"\*", ".*")
                    .replace(r"\?", ".");
                regex::Regex::new(&format!("^{pattern}$"))
                    .unwrap()
                    .is_match(&cell)
            }
            ("ip", _) if value.contains('/') => value
                .parse::<IpNet>()
                .unwrap()
                .contains(&cell.parse::<IpAddr>().unwrap()),
            ("host" | "title" | "icp", Operator::Contains | Operator::Excludes) => {
                cell.contains(&value)
            }
            _ => cell == value,
        }
    }
}

pub fn site(name: &str, ip: &str) -> Asset {
    let labels: Vec<_> = name.split('.').collect();
    let domain = labels[labels.len() - 2..].join(".");
    service(ip, 443, "https")
        .with("host", format!("https://{name}"))
        .with("domain", domain)
}

pub fn service(ip: &str, port: u16, protocol: &str) -> Asset {
    let asset = Asset(BTreeMap::new()).with("host", format!("{ip}:{port}"));
    asset
        .with("ip", ip)
        .with("port", port)
        .with("protocol", protocol)
}

/// The address `n` of the three blocks that are reserved for documentation.
pub fn address(n: usize) -> String {
    format!(
        "{}.{}",
        ["192.0.2", "198.51.100", "203.0.113"][n / 250],
        n % 250 + 1
    )
}

#[derive(Default)]
struct State {
    assets: Vec<Asset>,
    searches: usize,
    rows_served: usize,
    /// The searches that have met an outage.
    failed: Watched<usize>,
    /// From the search with this number on, FOFA gives this reply.
    outage: Option<(usize, Reply)>,
    /// The reply to `/info/my`, where it is not the Professional plan's.
    account: Option<Reply>,
}

pub struct World {
    pub fofa: Fofa,
    state: Arc<Mutex<State>>,
}

impl World {
    pub fn start(assets: Vec<Asset>) -> Self {
        let state = Arc::new(Mutex::new(State {
            assets,
            ..State::default()
        }));
        let served = state.clone();
        let fofa = Fofa::start(move |request| match request.path.as_str() {
            "/info/my" => (served.lock().unwrap().account.clone())
                .unwrap_or_else(|| Reply::json(crate::support::assets(request, 0))),
            _ => served.lock().unwrap().search(request),
        });
        Self { fofa, state }
    }

    pub fn home(&self) -> Home {
        Home::new(&self.fofa).env("FOFA_MAX_RETRIES", 0)
    }

    pub fn set(&self, assets: Vec<Asset>) {
        self.state.lock().unwrap().assets = assets;
    }

    /// Answers `searches` more searches, and then only with `reply`.
    pub fn fail_after(&self, searches: usize, reply: Reply) {
        let mut state = self.state.lock().unwrap();
        state.outage = Some((state.searches + searches, reply));
    }

    pub fn set_account(&self, reply: Reply) {
        self.state.lock().unwrap().account = Some(reply);
    }

    pub fn recover(&self) {
        self.state.lock().unwrap().outage = None;
    }

    pub fn searches(&self) -> usize {
        self.state.lock().unwrap().searches
    }

    pub fn failed_searches(&self) -> Watched<usize> {
        self.state.lock().unwrap().failed.clone()
    }

    pub fn rows_served(&self) -> usize {
        self.state.lock().unwrap().rows_served
    }
}

impl State {
    fn search(&mut self, request: &Request) -> Reply {
        if let Some((_, reply)) = self
            .outage
            .as_ref()
            .filter(|(from, _)| self.searches >= *from)
        {
            self.failed.update(|count| *count += 1);
            return reply.clone();
        }
        let fields: Vec<_> = request.param("fields").split(',').collect();
        if fields.contains(&"icon_hash") {
            return Reply::error("[820001] 没有权限搜索icon_hash字段");
        }
        let query = fofa_dsl::parse(&request.query()).unwrap();
        let matches: Vec<_> = self
            .assets
            .iter()
            .filter(|asset| asset.matches(&query))
            .collect();
        let start = request.param("next").parse().unwrap_or(0);
        let page = matches
            .iter()
            .skip(start)
            .take(request.param("size").parse().unwrap());
        let rows: Vec<Value> = page
            .map(|asset| fields.iter().map(|field| asset.get(field)).collect())
            .collect();
        let end = start + rows.len();
        let next = if end < matches.len() {
            end.to_string()
        } else {
            String::new()
        };
        self.searches += 1;
        self.rows_served += rows.len();
        Reply::json(json!({"error": false, "size": matches.len(), "next": next, "results": rows}))
    }
}
