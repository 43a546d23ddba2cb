//! What each service takes, and how it reports a failure.

use anyhow::{Result, bail};
use fofa_base::text;
use fofa_keys::webhook::Signing;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Message;

/// WeCom refuses a longer text.
const WECOM_TEXT_BYTES: usize = 2048;

/// Feishu refuses a body of over 20 KB, and DingTalk a text of as much. This leaves room for the rest.
const LONG_BODY_BYTES: usize = 19_000;

/// Slack cuts a text at 40,000 characters.
const SLACK_TEXT_BYTES: usize = 39_000;

/// An error quotes this much of a service's own words.
const MAX_QUOTED_CHARS: usize = 200;

/// It rises when a key of the webhook's object changes its meaning.
const WEBHOOK_SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    DingTalk,
    Feishu,
    WeCom,
    Slack,
    Webhook,
}

impl Service {
    pub(crate) fn signing(self) -> Signing {
        match self {
            Self::DingTalk => Signing::DingTalk,
            Self::Feishu => Signing::Feishu,
            Self::Webhook => Signing::Header,
            Self::WeCom | Self::Slack => Signing::None,
        }
    }

    pub(crate) fn body(self, message: &Message) -> Value {
        let long = || message.text_within(|text| json!(text).to_string().len() <= LONG_BODY_BYTES);
        match self {
            Self::DingTalk => json!({"msgtype": "text", "text": {"content": long()}}),
            Self::Feishu => json!({"msg_type": "text", "content": {"text": long()}}),
            Self::WeCom => {
                let text = message.text_within(|text| text.len() <= WECOM_TEXT_BYTES);
                json!({"msgtype": "text", "text": {"content": text}})
            }
            Self::Slack => {
                let text =
                    message.text_within(|text| escape_for_slack(text).len() <= SLACK_TEXT_BYTES);
                json!({"text": escape_for_slack(&text)})
            }
            Self::Webhook => json!({
                "schema_version": WEBHOOK_SCHEMA_VERSION,
                "inventory": message.inventory,
                "event": message.event,
                "demo": message.is_demo,
                "text": long(),
                "total": message.total,
                "findings": message.rows(true),
                "notices": message.rows(false),
            }),
        }
    }

    /// Three of the services report a failure with HTTP 200.
    pub(crate) fn check_reply(self, reply: &str, clean: impl Fn(&str) -> String) -> Result<()> {
        let (code, words) = match self {
            Self::DingTalk | Self::WeCom => ("errcode", "errmsg"),
            Self::Feishu => ("code", "msg"),
            Self::Slack | Self::Webhook => return Ok(()),
        };
        let reply: Value = serde_json::from_str(reply).unwrap_or_default();
        match reply[code].as_i64() {
            Some(0) => Ok(()),
            Some(number) => {
                let words = text::one_line(&clean(&text::cell(&reply[words])), MAX_QUOTED_CHARS);
                bail!("it refused the message with {code} {number}: {words}")
            }
            None => bail!("its reply has no `{code}`. Check `kind` and the URL"),
        }
    }
}

fn escape_for_slack(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
