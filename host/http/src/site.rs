//! Under which names the server answers. A web page can make a browser send requests to loopback,
//! under the page's own name or from its own origin, so both are checked.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Result, ensure};
use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, Uri};
use fofa_gate::config::HttpSection;
use fofa_keys::http::is_loopback;
use url::Url;

use crate::response::Refusal;
use crate::tls::Tls;

pub struct Site {
    url: Option<Url>,
    pub tls: Option<Tls>,
    is_behind_proxy: bool,
}

/// The two ends of a connection.
#[derive(Clone, Copy)]
pub struct Ends {
    pub local: IpAddr,
    pub peer: IpAddr,
}

impl Site {
    pub fn new(section: &HttpSection, address: SocketAddr) -> Result<Self> {
        let files = section.cert.as_deref().zip(section.key.as_deref());
        ensure!(
            address.ip().to_canonical().is_loopback() || files.is_some() || section.behind_proxy,
            "on {address}, tokens would cross the network unencrypted. Set cert and key in [http], or \
             behind_proxy = true if a proxy in front has TLS."
        );
        ensure!(
            !section.behind_proxy || section.url().is_some(),
            "with behind_proxy, set url in [http] to the address that clients use. Links and cookies \
             depend on it."
        );
        Ok(Self {
            url: section.url(),
            tls: files.map(|(cert, key)| Tls::load(cert, key)).transpose()?,
            is_behind_proxy: section.behind_proxy,
        })
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    /// Takes the path of `[http] url` off a request's, unless a proxy has done so.
    pub fn strip_prefix(&self, uri: &mut Uri) {
        let prefix = self
            .url
            .as_ref()
            .map_or("", |url| url.path().trim_end_matches('/'));
        let rest = uri
            .path_and_query()
            .and_then(|asked| asked.as_str().strip_prefix(prefix));
        let rest = rest
            .filter(|rest| !prefix.is_empty() && (rest.is_empty() || rest.starts_with(['/', '?'])));
        if let Some(Ok(stripped)) =
            rest.map(|rest| format!("/{}", rest.trim_start_matches('/')).parse())
        {
            *uri = stripped;
        }
    }

    /// Checks `Host` and `Origin`, and gives the URL at which this caller reaches the server.
    pub fn check(&self, headers: &HeaderMap, ends: Ends) -> Result<Url, Refusal> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok());
        let asked = host.filter(|host| !host.contains(['/', '\\', '@', '?', '#']));
        let asked = asked.and_then(|host| Url::parse(&format!("{}://{host}", self.scheme())).ok());
        let asked = asked
            .filter(|asked| self.answers_to(asked, ends.local))
            .ok_or_else(|| {
                Refusal::forbidden(
                    "This server does not answer to that Host. The operator can set url in [http].",
                )
            })?;
        let is_ours = |origin: &[u8]| {
            let mut ours = self.url.iter().chain([&asked]);
            ours.any(|url| url.origin().ascii_serialization().as_bytes() == origin)
        };
        if !headers
            .get_all(ORIGIN)
            .iter()
            .all(|origin| is_ours(origin.as_bytes()))
        {
            return Err(Refusal::forbidden(
                "Requests from another origin are refused.",
            ));
        }
        Ok(self.url.clone().unwrap_or(asked))
    }

    fn answers_to(&self, asked: &Url, local: IpAddr) -> bool {
        let host = asked.host_str().unwrap_or_default();
        is_loopback(asked)
            || host.trim_matches(['[', ']']).parse() == Ok(local.to_canonical())
            || self
                .url
                .as_ref()
                .is_some_and(|url| url.host() == asked.host())
            || self.tls.as_ref().is_some_and(|tls| tls.is_for(host))
    }

    /// Where a request comes from. A proxy adds that at the end of `X-Forwarded-For`.
    pub fn source(&self, headers: &HeaderMap, ends: Ends) -> IpAddr {
        let header = headers
            .get_all("x-forwarded-for")
            .iter()
            .next_back()
            .filter(|_| self.is_behind_proxy);
        let forwarded =
            header.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        forwarded.unwrap_or(ends.peer)
    }
}
