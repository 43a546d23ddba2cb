//! How this program speaks HTTP, to FOFA or to anyone else.

use std::error::Error;

use fofa_base::output;
use reqwest::redirect;
pub use reqwest::{Client, Method, Response, StatusCode};
use url::{Host, Url};

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A pooled client for requests to `destination`.
pub fn client_for(destination: &Url) -> Result<reqwest::Client, String> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("fofa-mcp/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry the URL's or the headers' secrets to whoever it names.
        .redirect(redirect::Policy::none());
    if is_loopback(destination) {
        builder = builder.no_proxy();
        if destination.scheme() == "http" {
            // Reading the system's certificates takes longer than the rest of the start, and a
            // bare container has none.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build().map_err(cause)
}

/// What went wrong at the bottom. reqwest's own message would print the URL.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut deepest: &dyn Error = &error;
    while let Some(source) = deepest.source() {
        deepest = source;
    }
    output::without_keys(&deepest.to_string()).into_owned()
}

pub enum BodyError {
    TooLarge,
    Broken(String),
}

/// Reads a body, counting as it goes and after decompression.
pub async fn read_body(
    mut response: reqwest::Response,
    max_bytes: usize,
) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    loop {
        match response.chunk().await {
            Ok(None) => return Ok(body),
            Ok(Some(chunk)) if body.len() + chunk.len() > max_bytes => {
                return Err(BodyError::TooLarge);
            }
            Ok(Some(chunk)) => body.extend_from_slice(&chunk),
            Err(error) => return Err(BodyError::Broken(cause(error))),
        }
    }
}
