//! The tokens of the HTTP front's clients. Their prefix lets the writers remove any of them, though
//! the process holds none.

use std::borrow::Cow;
use std::ops::Range;

use secrecy::{ExposeSecret, SecretString};

const PREFIX: &str = "fofa_mcp_";
const DIGITS: usize = 64;

const REMOVED: &[u8] = b"[token removed]";

/// A client reads its token from this variable, so that no file holds it.
pub const VARIABLE: &str = "FOFA_MCP_TOKEN";

/// With this variable set, the command line runs on the team's server that it names.
pub const URL_VARIABLE: &str = "FOFA_MCP_URL";

/// The token in the environment. It leaves only in a request that [`Self::authorize`] has made.
pub struct Bearer(SecretString);

impl Bearer {
    pub fn from_environment() -> Option<Self> {
        let (_, value) = crate::environment::everything().find(|(name, _)| name == VARIABLE)?;
        let token = value.to_string_lossy().trim().to_owned();
        // The writers know our own tokens by their form, and learn an issuer's here.
        drop(crate::key::ApiKey::new(&token));
        (!token.is_empty()).then(|| Self(token.into()))
    }

    pub fn authorize(&self, request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
        request.bearer_auth(self.0.expose_secret())
    }
}

/// A token with 244 random bits.
pub fn generate() -> String {
    let [first, second] = [(); 2].map(|()| uuid::Uuid::new_v4().simple());
    format!("{PREFIX}{first}{second}")
}

pub fn is_token(text: &str) -> bool {
    find_all(text.as_bytes()).next() == Some(0..text.len())
}

pub(crate) fn find_all(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text, PREFIX).filter_map(|start| {
        let digits = text.get(start + PREFIX.len()..)?.get(..DIGITS)?;
        digits
            .iter()
            .all(u8::is_ascii_hexdigit)
            .then_some(start..start + PREFIX.len() + DIGITS)
    })
}

pub(crate) fn remove_from(text: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    let (mut cleaned, mut done) = (Vec::new(), 0);
    for token in find_all(&text) {
        // A token's last digit may be the first letter of the next one's prefix.
        let before = text.get(done..token.start).unwrap_or_default();
        cleaned.extend_from_slice(crate::key::without_cut_escape(before));
        cleaned.extend_from_slice(REMOVED);
        done = token.end;
    }
    if done == 0 {
        return text;
    }
    cleaned.extend_from_slice(&text[done..]);
    Cow::Owned(cleaned)
}
