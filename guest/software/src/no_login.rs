//! Finds proof in a banner that a database or file service answered with no password.
//!
//! A greeting that every client gets before it logs in is no proof. So MySQL's handshake,
//! MongoDB's build information, CouchDB's welcome and rsync's version do not count.

use crate::Texts;
use crate::texts::split_banner;

/// Texts with which a service refuses a client that has not logged in.
const REFUSALS: [&str; 7] = [
    "NOAUTH",
    "-DENIED",
    "requires authentication",
    "not authorized",
    "\"unauthorized\"",
    "security_exception",
    "@ERROR",
];

/// The name of the service, if the banner shows that it answered with no password.
pub fn answered_without_login(texts: &Texts) -> Option<&'static str> {
    let (head, answer) = split_banner(texts.banner);
    let is_success = head.is_empty() || head.split_whitespace().nth(1) == Some("200");
    if answer.is_empty() || answer.starts_with('<') || !is_success {
        return None;
    }
    let service = service_that_answered(answer, texts.protocol)?;
    let is_refused = REFUSALS.iter().any(|refusal| answer.contains(refusal));
    (!is_refused).then_some(service)
}

fn service_that_answered(answer: &str, protocol: &str) -> Option<&'static str> {
    let has = |text: &str| answer.contains(text);
    let lines = || answer.lines().map(str::trim_start);
    let has_line = |start: &str| has(start) && lines().any(|line| line.starts_with(start));
    let is = |name: &str| protocol.eq_ignore_ascii_case(name);

    let is_ftp = is("ftp") || is("ftps") || (protocol.is_empty() && answer.starts_with("220"));
    let lists_indices = || ["green ", "yellow ", "red "].into_iter().any(has_line) && has(" open ");
    let is_module =
        |line: &str| !line.starts_with('@') && line.trim_end_matches('\r').contains('\t');
    let is_nfs = is("nfs") || is("mountd") || answer.starts_with("Export list for ");

    if has_line("redis_version:") {
        Some("Redis")
    } else if has("sizeOnDisk") && has("databases") {
        Some("MongoDB")
    } else if has("\"cluster_name\"") && has("The OpenSearch Project") {
        Some("OpenSearch")
    } else if (has("You Know, for Search") && has("\"version\""))
        || ((is("elastic") || is("elasticsearch")) && lists_indices())
    {
        Some("Elasticsearch")
    } else if has_line("STAT pid ") {
        Some("Memcached")
    } else if has("\"_users\"") && (has("\"_replicator\"") || is("couchdb")) {
        Some("CouchDB")
    } else if has_line("Zookeeper version:") && (has_line("Clients:") || has_line("Node count:")) {
        Some("ZooKeeper")
    } else if is_ftp && (has_line("230 ") || has_line("230-")) {
        Some("FTP")
    } else if answer.starts_with("@RSYNCD:") && lines().any(is_module) {
        Some("rsync")
    } else if is_nfs && has_line("/") {
        Some("NFS")
    } else {
        None
    }
}
