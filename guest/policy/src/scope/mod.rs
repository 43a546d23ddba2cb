//! The assets that may be asked about. FOFA is asked for no others, and its answer is checked too.

use std::net::IpAddr;

use fofa_dsl::{Condition, Expr, Operator, excerpt, names};
use ipnet::IpNet;

use crate::query::{MAX_SENT_BYTES, narrow};
use crate::wit::Refusal;

/// The most entries to name in a description or a refusal. The model pays for each.
const MAX_SHOWN: usize = 5;

/// Advice on a scope's size leaves room for a query of the default length.
const QUERY_ROOM_BYTES: usize = 4096;

/// The operator's scope, which is never empty. An asset that matches any entry is in it.
pub(crate) struct Scope {
    domains: Vec<String>,
    networks: Vec<IpNet>,
}

impl Scope {
    pub(crate) fn new(domains: &[String], networks: &[String]) -> Result<Self, Refusal> {
        if domains.is_empty() && networks.is_empty() {
            return Err(Refusal::setting(
                "scope",
                "it is empty. List domains or networks, or remove the table to allow every asset.",
            ));
        }
        Ok(Self {
            domains: domains
                .iter()
                .map(|text| domain(text))
                .collect::<Result<_, _>>()?,
            networks: networks
                .iter()
                .map(|text| network(text))
                .collect::<Result<_, _>>()?,
        })
    }

    /// Refuses a scope that leaves no room for even a short query.
    pub(crate) fn check_length(&self, max: u32) -> Result<(), Refusal> {
        let short = Expr::Condition(Condition::new("port", Operator::Contains, "80"));
        // A scope is ASCII, so its bytes are its characters.
        let needed = self.confine(short).to_string().len();
        if needed > MAX_SENT_BYTES {
            return Err(Refusal::setting(
                "scope",
                format!(
                    "it is sent with every query, in {needed} bytes, and a URL can carry \
                     {MAX_SENT_BYTES}. Its first {} entries would fit, with \
                     FOFA_MAX_QUERY_LENGTH={MAX_SENT_BYTES}. List fewer and wider entries, or \
                     divide them among several servers, each with its own FOFA_CONFIG.",
                    self.entries_within(MAX_SENT_BYTES - QUERY_ROOM_BYTES)
                ),
            ));
        }
        if needed > max as usize {
            return Err(Refusal::setting(
                "scope",
                format!(
                    "it is sent with every query, so even a short one needs \
                     FOFA_MAX_QUERY_LENGTH={needed}, and that is {max}. Raise it further than \
                     that, or list fewer and wider entries."
                ),
            ));
        }
        Ok(())
    }

    /// How many entries, from the first on, can be written in `max_bytes`.
    fn entries_within(&self, max_bytes: usize) -> usize {
        let mut bytes = 0;
        let fits = |condition: &Expr| {
            bytes += condition.to_string().len() + " || ".len();
            bytes <= max_bytes
        };
        self.conditions().take_while(fits).count()
    }

    /// `query`, narrowed to the scope. `ip_filter` and `ip_exclude` look at the other assets of an
    /// address, which on a shared server are strangers'. Within a network they are all in scope.
    pub(crate) fn confine(&self, query: Expr) -> Expr {
        narrow(
            query,
            &Expr::Or(self.conditions().collect()),
            !self.domains.is_empty(),
        )
    }

    fn conditions(&self) -> impl Iterator<Item = Expr> {
        let domains = self
            .domains
            .iter()
            .map(|domain| match names::is_root(domain) {
                true => Condition::new("domain", Operator::Equals, domain),
                false => Condition::new("host", Operator::Contains, domain),
            });
        let networks = self.networks.iter();
        let networks =
            networks.map(|network| Condition::new("ip", Operator::Contains, &spell(network)));
        domains.chain(networks).map(Expr::Condition)
    }

    /// An entry for which FOFA may match more than the scope, as it does look-alikes of a
    /// subdomain.
    pub(crate) fn inexact_entry(&self) -> Option<&str> {
        self.domains
            .iter()
            .map(String::as_str)
            .find(|domain| !names::is_root(domain))
    }

    /// The fields by which a row is judged.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'static str> {
        let host = (!self.domains.is_empty()).then_some("host");
        host.into_iter().chain(self.has_networks().then_some("ip"))
    }

    pub(crate) fn has_networks(&self) -> bool {
        !self.networks.is_empty()
    }

    /// Whether a row is in scope on the strength of its cell for `field`.
    pub(crate) fn admits(&self, field: &str, cell: &str) -> bool {
        if field == "ip" {
            self.has_address(cell)
        } else {
            self.has_host(cell)
        }
    }

    pub(crate) fn has_host(&self, host: &str) -> bool {
        let name = names::in_cell(host);
        let is_inside = |name: &str| {
            self.domains
                .iter()
                .any(|domain| names::is_within(name, domain))
        };
        is_inside(name)
            || (!name.is_ascii() && names::parse(name).is_some_and(|name| is_inside(&name)))
    }

    pub(crate) fn has_address(&self, address: &str) -> bool {
        let address = address.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| {
            self.networks
                .iter()
                .any(|network| network.contains(&address.to_canonical()))
        })
    }

    /// The first few entries, for a sentence.
    pub(crate) fn outline(&self) -> String {
        let entries = self
            .domains
            .iter()
            .cloned()
            .chain(self.networks.iter().map(spell));
        let shown = entries.take(MAX_SHOWN).collect::<Vec<_>>().join(", ");
        match (self.domains.len() + self.networks.len()).saturating_sub(MAX_SHOWN) {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }
}

fn domain(text: &str) -> Result<String, Refusal> {
    names::parse(text.trim())
        .filter(|name| name.contains('.'))
        .ok_or_else(|| {
            let fault = format!(
                "`{}` is not a domain. Write it as example.com, which covers its subdomains: no \
             scheme, port or *. Addresses go in `networks`.",
                excerpt(text)
            );
            Refusal::setting("scope.domains", fault)
        })
}

fn network(text: &str) -> Result<IpNet, Refusal> {
    let address = || {
        text.trim()
            .parse::<IpAddr>()
            .map(|address| address.to_canonical().into())
    };
    let network = text.trim().parse::<IpNet>().or_else(|_| address());
    network.map(|network| network.trunc()).map_err(|_| {
        let fault = format!(
            "`{}` is neither an address nor a CIDR block, such as 192.0.2.0/24.",
            excerpt(text)
        );
        Refusal::setting("scope.networks", fault)
    })
}

/// Writes `network` for a query. A single address goes with no prefix, the one form of IPv6 that
/// FOFA documents.
fn spell(network: &IpNet) -> String {
    if network.prefix_len() == network.max_prefix_len() {
        network.addr().to_string()
    } else {
        network.to_string()
    }
}
