//! `fofa_health`: the host's own state. It asks neither FOFA nor the policy.

use fofa_base::tool::TOOL_SCHEMA_VERSION;
use fofa_base::{Answer, Principal, SERVICE_NAME};
use serde_json::{Value, json};

use crate::deployment::Deployment;
use crate::envelope::RESULT_SCHEMA_VERSION;
use crate::{Gate, config};

impl Gate {
    pub(crate) async fn health(&self, deployment: &Deployment, principal: &Principal) -> Answer {
        let config = &self.config;
        let (settings, accounts) = (&config.settings, config.accounts.list());
        let mut report = json!({
            "service": SERVICE_NAME,
            "version": env!("CARGO_PKG_VERSION"),
            "tool_schema_version": TOOL_SCHEMA_VERSION,
            "result_schema_version": RESULT_SCHEMA_VERSION,
            "config_schema_version": config::SCHEMA_VERSION,
            "api_base": config.accounts.api_base().as_str().trim_end_matches('/'),
            "accounts_configured": accounts.len(),
            "accounts": accounts.iter().map(|a| a.label.as_str()).collect::<Value>(),
            "accounts_state": self.fofa.account_states().await,
            "budget": self.fofa.budget(principal).await,
            "configuration": {
                "env_file": config.env_file.to_string_lossy(),
                "env_file_exists": config.env_file.is_file(),
                "api_base_configured": settings.api_base_configured,
            },
            "limits": {
                "default_page_size": settings.limits.default_page_size,
                "max_page_size": settings.limits.max_page_size,
                "max_cursor_pages": settings.fofa.max_cursor_pages,
            },
            "policy": deployment.policy_report(),
            "topic": principal.topic,
        });
        if let Some(client) = principal.client_name() {
            report["client"] = client.into();
            for pointer in [
                "/configuration/env_file",
                "/policy/source",
                "/policy/reload_error",
            ] {
                if let Some(with_path @ Value::String(_)) = report.pointer_mut(pointer) {
                    *with_path = "(for the operator)".into();
                }
            }
        }
        Answer::with_details(report)
    }
}
