//! Admins' sign-ins. They live in memory, so a restart signs everyone out.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use fofa_base::sync::lock;
use fofa_base::text;
use headers::{Cookie, HeaderMapExt};
use url::Url;

const COOKIE_NAME: &str = "fofa_mcp_admin";

/// A working day.
const LIFETIME: Duration = Duration::from_secs(8 * 3600);

/// A team has a few admins. Past this, the oldest sign-in ends.
const MAX_SIGN_INS: usize = 256;

#[derive(Clone)]
pub struct SignIn {
    /// Secrets are compared by their digests, so the time that takes tells nothing.
    cookie_digest: String,
    pub token_digest: String,
    /// Each form carries this, which a page of another site cannot know.
    pub csrf: String,
    began: Instant,
}

impl SignIn {
    pub fn made(&self, csrf: &str) -> bool {
        text::sha256(csrf) == text::sha256(&self.csrf)
    }
}

#[derive(Default)]
pub struct SignIns(Mutex<VecDeque<SignIn>>);

impl SignIns {
    /// Gives the value of `Set-Cookie`.
    pub fn begin(&self, token_digest: String, site: &Url) -> String {
        let [cookie, csrf] = [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string());
        let mut sign_ins = lock(&self.0);
        if sign_ins.len() >= MAX_SIGN_INS {
            sign_ins.pop_front();
        }
        sign_ins.push_back(SignIn {
            cookie_digest: text::sha256(&cookie),
            token_digest,
            csrf,
            began: Instant::now(),
        });
        set_cookie(&cookie, LIFETIME, site)
    }

    pub fn find(&self, headers: &HeaderMap) -> Option<SignIn> {
        let digest = text::sha256(headers.typed_get::<Cookie>()?.get(COOKIE_NAME)?);
        let sign_ins = lock(&self.0);
        sign_ins
            .iter()
            .find(|known| known.cookie_digest == digest && known.began.elapsed() < LIFETIME)
            .cloned()
    }

    /// Gives the value of `Set-Cookie`.
    pub fn end(&self, sign_in: &SignIn, site: &Url) -> String {
        lock(&self.0).retain(|known| known.cookie_digest != sign_in.cookie_digest);
        set_cookie("", Duration::ZERO, site)
    }
}

fn set_cookie(value: &str, lifetime: Duration, site: &Url) -> String {
    let secure = if site.scheme() == "https" {
        "; Secure"
    } else {
        ""
    };
    format!(
        "{COOKIE_NAME}={value}; Path=/admin; Max-Age={}; HttpOnly; SameSite=Strict{secure}",
        lifetime.as_secs()
    )
}
