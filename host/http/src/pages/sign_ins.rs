//! Sign-ins, and the forms that each has sent. They live in memory, so a restart signs everyone out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, StatusCode};
use fofa_base::sync::lock;
use fofa_base::text;
use fofa_store::clients::Client;
use headers::{Cookie, HeaderMapExt};
use url::Url;

use crate::response::Refusal;

const COOKIE_NAME: &str = "fofa_mcp_sign_in";

/// A working day.
const LIFETIME: Duration = Duration::from_secs(8 * 3600);

/// A person has a few browsers. Past this, that client's oldest sign-in ends.
const MAX_CLIENTS_SIGN_INS: usize = 8;

/// Nobody sends more forms in a day. A sign-in that has must begin anew, since none may be forgotten.
const MAX_FORMS: usize = 1000;

/// A form that comes again within this is a double click, and gets the first one's answer.
const DOUBLE_CLICK: Duration = Duration::from_secs(10);

pub struct SignIn {
    /// As it was at the time. An issuer's token is not kept.
    pub client: Client,
    /// What the next page says of the last form.
    pub notice: Mutex<Option<String>>,
    /// Secrets are compared by their digests, so the time that takes tells nothing.
    cookie_digest: String,
    /// Each form carries this, which a page of another site cannot know.
    secret: String,
    began: Instant,
    /// By their digests: when the forms acted, and their answers.
    forms: tokio::sync::Mutex<HashMap<String, (Instant, String)>>,
}

fn random() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

impl SignIn {
    /// Each page has its own, so that the same values from a later page are a new form.
    pub fn new_csrf(&self) -> String {
        format!("{}.{}", self.secret, random())
    }

    pub fn made(&self, csrf: &str) -> bool {
        let (secret, _) = csrf.split_once('.').unwrap_or_default();
        text::sha256(secret) == text::sha256(&self.secret)
    }

    /// A form that has failed may be sent again.
    pub async fn act_once(
        &self,
        digest: String,
        act: impl Future<Output = Result<String, Refusal>>,
    ) -> Result<String, Refusal> {
        let mut forms = self.forms.lock().await;
        match forms.get(&digest) {
            Some((time, answer)) if time.elapsed() < DOUBLE_CLICK => Ok(answer.clone()),
            Some(_) => Err(Refusal::new(
                StatusCode::CONFLICT,
                "This form has been sent already. Nothing has changed.",
            )),
            None if forms.len() >= MAX_FORMS => {
                Err(Refusal::new(StatusCode::UNAUTHORIZED, "Sign in again."))
            }
            None => {
                let answer = act.await?;
                forms.insert(digest, (Instant::now(), answer.clone()));
                Ok(answer)
            }
        }
    }
}

/// The oldest comes first.
#[derive(Default)]
pub struct SignIns(Mutex<Vec<Arc<SignIn>>>);

impl SignIns {
    /// Gives the value of `Set-Cookie`.
    pub fn begin(&self, client: Client, site: &Url) -> String {
        let cookie = random();
        let mut sign_ins = lock(&self.0);
        sign_ins.retain(|known| known.began.elapsed() < LIFETIME);
        let own = Vec::from_iter(
            (0..sign_ins.len()).filter(|&place| sign_ins[place].client.name == client.name),
        );
        if own.len() >= MAX_CLIENTS_SIGN_INS {
            sign_ins.remove(own[0]);
        }
        sign_ins.push(Arc::new(SignIn {
            client,
            notice: Mutex::default(),
            cookie_digest: text::sha256(&cookie),
            secret: random(),
            began: Instant::now(),
            forms: Default::default(),
        }));
        set_cookie(&cookie, LIFETIME, site)
    }

    pub fn find(&self, headers: &HeaderMap) -> Option<Arc<SignIn>> {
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
    let path = site
        .path()
        .strip_suffix('/')
        .filter(|path| !path.is_empty())
        .unwrap_or("/");
    format!(
        "{COOKIE_NAME}={value}; Path={path}; Max-Age={}; HttpOnly; SameSite=Strict{secure}",
        lifetime.as_secs()
    )
}
