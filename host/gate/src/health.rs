//! `fofa_health`: the host's own state. It asks neither FOFA nor the policy.

use fofa_base::tool::TOOL_SCHEMA_VERSION;
use fofa_base::{Answer, Principal, SERVICE_NAME};
use serde_json::{Value, json};

use crate::deployment::Deployment;
use crate::envelope::RESULT_SCHEMA_VERSION;
use crate::{Gate, config};

/// These parts of the report name files, which a remote client has no need to know.
const WITH_PATHS: [&str; 3] = [
    "/configuration/env_file",
    "/policy/source",
    "/policy/reload_error",
];

impl Gate {
    pub(crate) async fn health(&self, deployment: &Deployment, principal: &Principal) -> Answer {
        let config = &self.config;
        let settings = &config.settings;
        let accounts = config.accounts.list();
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
            "policy": deployment.policy_report(deployment.policies.of(&principal.topic)),
            "topic": principal.topic,
        });
        if let Some(client) = principal.client_name() {
            report["client"] = client.into();
            let guards = 0..deployment.policies.of(&principal.topic).guards().len();
            let guards = guards.map(|at| format!("/policy/guards/{at}/source"));
            for pointer in WITH_PATHS.map(String::from).into_iter().chain(guards) {
                if let Some(with_path @ Value::String(_)) = report.pointer_mut(&pointer) {
                    *with_path = "(for the operator)".into();
                }
            }
        }
        Answer::with_details(report)
    }
}
