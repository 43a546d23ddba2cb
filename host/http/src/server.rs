//! The state that all requests share.

use std::sync::Arc;
use std::time::{Duration, Instant};

use fofa_gate::Gate;
use fofa_gate::config::OidcSection;

use crate::admin::SignIns;
use crate::failed_logins::FailedLogins;
use crate::oidc::Oidc;
use crate::online::Online;
use crate::site::Site;
use crate::{OpenEndpoint, Roster};

/// Within this, a revocation or an expiry ends what is under way, and idle clients hear of a new tool list.
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

pub struct Server {
    pub gate: Arc<Gate>,
    pub roster: Roster,
    pub site: Site,
    pub oidc: Option<Oidc>,
    pub online: Online,
    pub failed_logins: FailedLogins,
    pub sign_ins: SignIns,
}

impl Server {
    pub async fn new(
        gate: Arc<Gate>,
        roster: Roster,
        site: Site,
        oidc: Option<OidcSection>,
        open: OpenEndpoint,
    ) -> anyhow::Result<Self> {
        if roster.clients.all().await?.is_empty() && oidc.is_none() {
            tracing::warn!("there is no client yet: add one with `fofa-mcp clients add NAME`");
        }
        Ok(Self {
            online: Online::new(gate.clone(), open),
            gate,
            roster,
            site,
            oidc: oidc.map(Oidc::new),
            failed_logins: FailedLogins::new(),
            sign_ins: SignIns::default(),
        })
    }

    /// Follows the clients' records, the config and the issuer's keys, for as long as it is polled.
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
            }
        };
        let keys =
            futures_util::future::OptionFuture::from(self.oidc.as_ref().map(Oidc::keep_fresh));
        tokio::join!(sweep, reload, keys);
    }
}
