//! Keywords that were meant as something else: an address or a name with no key, or a whole query
//! that still has a shell's quotes. FOFA looks for such text in pages, and finds other hosts.

use std::net::{IpAddr, SocketAddr};

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Operator, Value, excerpt, names};
use ipnet::IpNet;

use super::keys;

/// The endings, besides a country's two letters, that tell a name from a file such as `index.php`.
const GENERIC_ENDINGS: &[&str] = &[
    "com", "net", "org", "edu", "gov", "mil", "int", "info", "biz", "app", "dev", "cloud", "site",
    "online", "shop", "tech", "top", "xyz", "example", "test",
];
/// The endings of two letters that are more often a file's than a country's.
const FILE_ENDINGS: &[&str] = &[
    "cs", "db", "do", "go", "gz", "js", "md", "py", "rb", "sh", "ts",
];

/// A keyword that was probably meant as a condition.
pub(super) struct Misused {
    pub(super) mistake: Mistake,
    /// Whether it is in double quotes, as a keyword that is meant as one usually is.
    pub(super) is_quoted: bool,
}

/// Lists such keywords in `tree`, which was parsed from `typed`.
pub(super) fn misused(tree: &Expr, typed: &str) -> impl Iterator<Item = Misused> {
    tree.nodes().filter_map(|node| {
        let Expr::Keyword(keyword) = node else {
            return None;
        };
        let written = typed.get(keyword.span.start..keyword.span.end)?;
        Some(Misused {
            mistake: missing_key(keyword).or_else(|| quoted_query(keyword, written))?,
            is_quoted: written.starts_with('"'),
        })
    })
}

fn missing_key(keyword: &Value) -> Option<Mistake> {
    let text = keyword.text();
    let items = text.split([' ', ',', ';', '，', '\n', '\r', '\t']);
    let meant = items.filter(|item| !item.is_empty()).map(condition_for);
    let fix = match &meant.collect::<Option<Vec<_>>>()?[..] {
        [] => return None,
        [only] => format!("Write {only}."),
        [first, second, ..] => format!("Give each its own condition: {first} || {second}."),
    };
    let problem = format!(
        "`{}` has no key, so FOFA would look for it as text in any host's pages",
        excerpt(&text)
    );
    Some(Mistake::new(MistakeKind::Value, keyword.span, problem, fix))
}

/// The query that finds `target`, if that is an address, a block, an AS number, a name or a URL.
fn condition_for(target: &str) -> Option<String> {
    let on = |key, text: &str| Condition::new(key, Operator::Contains, text).to_string();
    if target.parse::<IpAddr>().is_ok() || target.parse::<IpNet>().is_ok() {
        return Some(on("ip", target));
    }
    if let Ok(socket) = target.parse::<SocketAddr>() {
        let (ip, port) = (socket.ip().to_string(), socket.port().to_string());
        return Some(format!("{} && {}", on("ip", &ip), on("port", &port)));
    }
    if let Some(Ok(number)) = target.strip_prefix("AS").map(str::parse::<u32>) {
        return Some(on("asn", &number.to_string()));
    }
    let host = names::in_cell(target);
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        return Some(on("ip", &address.to_string()));
    }
    let name = names::parse(host.trim_start_matches(['*', '.']))?;
    let (_, ending) = name.rsplit_once('.')?;
    let is_country = ending.len() == 2
        && ending.bytes().all(|b| b.is_ascii_alphabetic())
        && !FILE_ENDINGS.contains(&ending);
    let is_url = target.contains("://");
    let key = if names::is_root(&name) && !is_url {
        "domain"
    } else {
        "host"
    };
    (is_url || is_country || GENERIC_ENDINGS.contains(&ending)).then(|| on(key, &name))
}

/// Reports a keyword whose text is itself a query on FOFA's keys.
fn quoted_query(keyword: &Value, written: &str) -> Option<Mistake> {
    let inner = fofa_dsl::parse(&keyword.text()).ok()?;
    inner
        .conditions()
        .find(|condition| keys::find(&condition.key).is_some())?;
    let meant = excerpt(&inner.to_string());
    let fix = match written.starts_with('\'') {
        true => format!(
            "Remove the outer quotes: {meant}. cmd.exe passes single quotes on, so there put the \
             query in double quotes, or give it on stdin."
        ),
        false => format!("Remove the outer quotes: {meant}."),
    };
    let problem =
        "A query inside quotes is a keyword, so FOFA would look for it as text in any host's pages";
    Some(Mistake::new(MistakeKind::Value, keyword.span, problem, fix))
}
