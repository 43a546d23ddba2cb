//! `fofa_health`: the host's own state. It asks neither FOFA nor the policy.

use serde_json::{Value, json};

use super::FofaTools;
use super::accounts::Account;
use crate::config;
use crate::registry::{Answer, RESULT_SCHEMA_VERSION, TOOL_SCHEMA_VERSION};

impl FofaTools {
    pub fn health(&self, policy: Value, topic: &str) -> Answer {
        let config = &self.fofa.config;
        let settings = &config.settings;
        let accounts = &self.fofa.dispatcher.accounts;
        Answer::from_object(json!({
            "service": env!("CARGO_PKG_NAME"),
            "version": env!("CARGO_PKG_VERSION"),
            "tool_schema_version": TOOL_SCHEMA_VERSION,
            "result_schema_version": RESULT_SCHEMA_VERSION,
            "config_schema_version": config::SCHEMA_VERSION,
            "api_base": settings.api_base.as_str().trim_end_matches('/'),
            "accounts_configured": accounts.len(),
            "accounts": accounts.iter().map(Account::label).collect::<Value>(),
            "accounts_state": accounts.iter().map(Account::report).collect::<Value>(),
            "budget": self.fofa.budget.report(),
            "configuration": {
                "env_file": config.env_file.to_string_lossy(),
                "env_file_exists": config.env_file.is_file(),
                "api_base_configured": settings.api_base_configured,
            },
            "limits": {
                "default_page_size": settings.default_page_size,
                "max_page_size": settings.max_page_size,
                "max_cursor_pages": settings.max_cursor_pages,
            },
            "policy": policy,
            "topic": topic,
        }))
    }
}
