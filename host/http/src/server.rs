//! The state that all requests share.

use std::sync::Arc;
use std::time::{Duration, Instant};

use fofa_base::client_files;
use fofa_gate::Gate;
use fofa_gate::config::HttpSection;

use crate::access_log::AccessLog;
use crate::failed_logins::FailedLogins;
use crate::oidc::Oidc;
use crate::online::Online;
use crate::pages::SignIns;
use crate::probes::Readiness;
use crate::site::Site;
use crate::{OpenEndpoint, Roster};

/// Within this, a revocation or an expiry ends what is under way, and idle clients hear of a new tool list.
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

/// A file that has expired is never served, so its space can wait this long.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(3600);

pub struct Server {
    pub gate: Arc<Gate>,
    pub roster: Roster,
    pub site: Site,
    pub oidc: Option<Oidc>,
    pub online: Online,
    pub failed_logins: FailedLogins,
    pub sign_ins: SignIns,
    pub access_log: AccessLog,
    pub readiness: Readiness,
}

impl Server {
    pub async fn new(
        gate: Arc<Gate>,
        roster: Roster,
        site: Site,
        section: HttpSection,
        open: OpenEndpoint,
    ) -> anyhow::Result<Self> {
        if roster.clients.all().await?.is_empty() && section.oidc.is_none() {
            tracing::warn!("there is no client yet: add one with `fofa-mcp clients add NAME`");
        }
        gate.record_changes().await;
        Ok(Self {
            online: Online::new(gate.clone(), open, section.client_limits()),
            access_log: AccessLog::new(roster.audit.clone()),
            readiness: Readiness::default(),
            gate,
            roster,
            site,
            oidc: section.oidc.map(Oidc::new),
            failed_logins: FailedLogins::new(),
            sign_ins: SignIns::default(),
        })
    }

    /// Follows the clients' records, the config, the issuer's keys and files' ages, while it is polled.
    pub async fn keep_up(&self) {
        let sweep = async {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                if !self.online.is_empty() {
                    let read_at = Instant::now();
                    self.online
                        .sweep(self.roster.clients.all().await.ok().as_deref(), read_at);
                }
            }
        };
        let reload = async {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                self.gate.reload().await;
                self.access_log.flush(false).await;
            }
        };
        let expire = async {
            loop {
                let topics = self.gate.config().topics_folder();
                let _ = tokio::task::spawn_blocking(move || client_files::remove_expired(&topics))
                    .await;
                tokio::time::sleep(EXPIRY_INTERVAL).await;
            }
        };
        let keys =
            futures_util::future::OptionFuture::from(self.oidc.as_ref().map(Oidc::keep_fresh));
        tokio::join!(sweep, reload, expire, keys);
    }
}
