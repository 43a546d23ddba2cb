//! Adding, revoking and listing clients, for the command line and the admin page alike. A change is
//! recorded in the audit before it is made.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use fofa_base::{ErrorKind, Failure, client_files, text};
use fofa_gate::config::{Budgets, Config, ConfigFile};
use fofa_keys::token;
use fofa_quota::Spending;
use fofa_screen::hidden;
use fofa_store::audit::{Audit, AuditOutcome, AuditStart};
use fofa_store::clients::{Client, Clients};
use fofa_store::ledger::Ledger;
use serde_json::{Value, json};

use crate::expiry;

/// An OIDC subject's name is this and its `sub`.
pub const OIDC_PREFIX: &str = "oidc:";

/// A name fits a table's cell.
const MAX_NAME_CHARS: usize = 64;

pub struct Roster {
    pub(crate) clients: Clients,
    pub(crate) audit: Arc<Audit>,
    pub ledger: Ledger,
    topics_folder: PathBuf,
}

pub struct NewClient {
    pub name: String,
    /// The caller has checked that the config has it.
    pub topic: String,
    pub is_admin: bool,
    /// A span such as `90d`, a date, or `never`.
    pub expires: Option<String>,
}

pub struct Listed {
    pub client: Client,
    /// The day's, then the month's.
    pub spending: [Spending; 2],
}

impl Roster {
    /// No file is touched before the first use.
    pub fn new(config: &Config, file: &ConfigFile) -> Self {
        Self {
            clients: Clients::new(config.clients_path()),
            audit: Audit::new(config.audit_settings(file)).into(),
            ledger: Ledger::new(config.ledger_path()),
            topics_folder: config.topics_folder(),
        }
    }

    /// Gives the token, which is kept nowhere. `by` is the admin, unless it is the command line.
    pub async fn add(&self, new: NewClient, by: Option<&Client>) -> Result<String, Failure> {
        let NewClient {
            name,
            topic,
            is_admin,
            expires,
        } = new;
        if !is_plain(&name, MAX_NAME_CHARS)
            || name.starts_with(OIDC_PREFIX)
            || name.starts_with('(')
        {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "A name has 1 to {MAX_NAME_CHARS} visible characters, and starts with neither `{OIDC_PREFIX}` nor `(`."
            )));
        }
        let token = token::generate();
        let client = Client {
            name: name.clone(),
            topic,
            is_admin,
            digest: Some(text::sha256(&token)),
            expires_at: expires.as_deref().map_or(Ok(None), expiry::parse)?,
            ..Client::default()
        };
        let arguments = json!({"name": name, "topic": client.topic, "admin": is_admin});
        let add = async {
            match self.clients.add(client).await? {
                true => Ok(token),
                false => Err(ErrorKind::InvalidArgument.because(format!(
                    "`{name}` is a client already. Revoke it first, to give it a new token."
                ))),
            }
        };
        self.recorded("add", &name, &arguments, by, add).await
    }

    /// Gives the client's whole name. An OIDC subject that has never been here needs its prefix.
    pub async fn revoke(&self, name: &str, by: Option<&Client>) -> Result<String, Failure> {
        let name = match name.strip_prefix(OIDC_PREFIX) {
            Some(subject) if is_plain(subject, usize::MAX) => name.to_owned(),
            _ => self.known(name).await?,
        };
        self.recorded("revoke", &name, &json!({"name": name}), by, async {
            // The command line can always make another admin, and the page cannot.
            if by.is_some() && self.is_last_admin(&name).await? {
                return Err(ErrorKind::PolicyDenied.because(
                    "This is the only admin, and nobody could sign in here after it. Add another first.",
                ));
            }
            self.clients.revoke(name.clone()).await
        })
        .await?;
        Ok(name)
    }

    /// Forgets a client, and deletes its files. Its token stays dead, but an OIDC subject may come in again.
    pub async fn remove(&self, name: &str) -> Result<String, Failure> {
        let name = self.known(name).await?;
        self.recorded("remove", &name, &json!({"name": name}), None, async {
            client_files::remove_all_of(&name, &self.topics_folder).map_err(|error| {
                ErrorKind::Storage.because(format!("Cannot delete its files: {error}."))
            })?;
            self.clients.remove(name.clone()).await
        })
        .await?;
        Ok(name)
    }

    async fn is_last_admin(&self, name: &str) -> Result<bool, Failure> {
        let clients = self.clients.all().await?;
        let admins = clients
            .iter()
            .filter(|client| client.is_admin && client.is_active());
        Ok(admins.map(|admin| admin.name.as_str()).eq([name]))
    }

    async fn known(&self, name: &str) -> Result<String, Failure> {
        for whole in [name.to_owned(), format!("{OIDC_PREFIX}{name}")] {
            if let Some(client) = self.clients.named(whole).await? {
                return Ok(client.name);
            }
        }
        Err(ErrorKind::NotFound.because(format!(
            "There is no client `{name}`. To bar an OIDC subject that has never been here, write {OIDC_PREFIX}SUBJECT."
        )))
    }

    /// The record's `task_id` is the client that the change is about.
    async fn recorded<T>(
        &self,
        method: &str,
        name: &str,
        arguments: &Value,
        by: Option<&Client>,
        change: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let opening = AuditStart {
            client: by.map(|admin| admin.name.clone()),
            topic: by.map(|admin| admin.topic.clone()).unwrap_or_default(),
            task_id: name.to_owned(),
            plan: "clients".to_owned(),
            method: method.to_owned(),
            fingerprint: text::fingerprint(&arguments.to_string()),
            ..AuditStart::default()
        };
        let (started, record) = (
            Instant::now(),
            self.audit.open_record(opening, arguments).await?,
        );
        let result = change.await;
        let closing = AuditOutcome {
            error: result.as_ref().err().map(|failure| failure.kind),
            reason: result.as_ref().err().map(Failure::shown_message),
            duration: started.elapsed(),
            ..AuditOutcome::default()
        };
        self.audit
            .close_record(record, closing, &json!({"ok": result.is_ok()}))
            .await;
        result
    }

    pub async fn list(&self, budgets: &Budgets) -> Result<Vec<Listed>, Failure> {
        if !self.clients.is_in_use() {
            return Ok(Vec::new());
        }
        let mut listed = Vec::new();
        for client in self.clients.all().await? {
            let spending =
                Spending::of_client(&self.ledger, budgets, &client.topic, &client.name).await?;
            listed.push(Listed { client, spending });
        }
        Ok(listed)
    }
}

impl Listed {
    pub fn state(&self) -> &'static str {
        match (self.client.is_active(), self.client.revoked_at) {
            (true, _) => "active",
            (false, Some(_)) => "revoked",
            (false, None) => "expired",
        }
    }

    pub fn json(&self) -> Value {
        let (client, [daily, monthly]) = (&self.client, &self.spending);
        let time = |time: Option<SystemTime>| {
            time.map(|time| humantime::format_rfc3339_seconds(time).to_string())
        };
        json!({
            "name": client.name,
            "topic": client.topic,
            "admin": client.is_admin,
            "state": self.state(),
            "expires_at": time(client.expires_at),
            "last_used_at": time(client.used_at),
            "daily": daily.json(),
            "monthly": monthly.json(),
        })
    }
}

/// A time for people, in UTC, such as `2026-12-01 09:30`.
pub fn minute(time: Option<SystemTime>) -> String {
    let shown = time.map(|time| {
        humantime::format_rfc3339_seconds(time)
            .to_string()
            .replace('T', " ")
    });
    shown.map_or("never".to_owned(), |shown| {
        shown.chars().take("2026-12-01 09:30".len()).collect()
    })
}

/// Whether `name` can stand in a log, a table and a page as it is.
pub(crate) fn is_plain(name: &str, max_chars: usize) -> bool {
    (1..=max_chars).contains(&name.chars().count())
        && name.trim() == name
        && !name.contains(|c: char| c.is_control() || hidden::is_hidden(c))
        && !fofa_keys::occur_in(name)
}
