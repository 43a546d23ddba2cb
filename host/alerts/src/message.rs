//! One run's alert, and its text.

use serde_json::Value;

use crate::{Language, inert};

/// With these, the title and the first entry fit the smallest service even in Chinese.
const MAX_LABEL_CHARS: usize = 120;
const MAX_DETAIL_CHARS: usize = 400;

/// `wit/inventory/inventory.wit` describes the parts of this and of [`Entry`].
pub struct Message {
    pub inventory: String,
    pub event: String,
    pub title: String,
    pub entries: Vec<Entry>,
    pub total: u64,
    pub more: String,
    /// Made-up assets must never pass for real ones.
    pub is_demo: bool,
}

pub struct Entry {
    pub is_finding: bool,
    pub label: String,
    pub assets: Vec<String>,
    pub detail: String,
    pub row: Value,
}

impl Message {
    /// What `fofa-mcp alerts test` sends.
    pub fn sample(language: Language) -> Self {
        let [title, label, detail] = match language {
            Language::En => [
                "A test from fofa-mcp",
                "high · Remote desktop · sample",
                "This is what a finding looks like. It is made up, and there is nothing to do.",
            ],
            Language::Zh => [
                "来自 fofa-mcp 的测试消息",
                "高 · 远程桌面 · 示例",
                "风险告警的样式如上。此条为虚构，无需处理。",
            ],
        };
        let asset = "192.0.2.1:3389";
        let row = serde_json::json!({
            "id": format!("remote-desktop/{asset}"),
            "asset": asset,
            "check": "remote-desktop",
            "severity": "high",
            "reason": detail,
        });
        Self {
            inventory: String::new(),
            event: "test".to_owned(),
            title: title.to_owned(),
            entries: vec![Entry {
                is_finding: true,
                label: label.to_owned(),
                assets: vec![asset.to_owned()],
                detail: detail.to_owned(),
                row,
            }],
            total: 1,
            more: String::new(),
            is_demo: false,
        }
    }

    pub fn rows(&self, of_findings: bool) -> Vec<&Value> {
        let entries = self.entries.iter();
        let entries = entries.filter(|entry| entry.is_finding == of_findings);
        entries.map(|entry| &entry.row).collect()
    }

    /// The fullest text that `fits`. Naming an entry comes before explaining one.
    pub fn text_within(&self, fits: impl Fn(&str) -> bool) -> String {
        let entries = self.entries.iter();
        let parts = Vec::from_iter(entries.map(|entry| (entry.line(), entry.detail())));
        let text = |named: usize, explained: usize| self.text(&parts[..named], explained);
        let counts = Vec::from_iter(1..=parts.len());
        let named = counts.partition_point(|&named| fits(&text(named, 0)));
        let explained = counts[..named].partition_point(|&count| fits(&text(named, count)));
        text(named, explained)
    }

    /// `parts` are each entry's line and detail, of which the first `explained` have both.
    fn text(&self, parts: &[(String, String)], explained: usize) -> String {
        let demo = if self.is_demo { "[demo] " } else { "" };
        let mut text = demo.to_owned() + &inert::text(&self.title, MAX_LABEL_CHARS);
        for (place, (line, detail)) in parts.iter().enumerate() {
            text += line;
            let is_shared = parts.get(place + 1).is_some_and(|(_, next)| next == detail);
            if place < explained && !(is_shared && place + 1 < explained) {
                text += detail;
            }
        }
        if let rest @ 1.. = self.total.saturating_sub(parts.len() as u64) {
            let more = self.more.replace("{count}", &rest.to_string());
            text += &format!("\n{}", inert::text(&more, MAX_LABEL_CHARS));
        }
        text
    }
}

impl Entry {
    fn line(&self) -> String {
        let label = inert::text(&self.label, MAX_LABEL_CHARS);
        let assets = Vec::from_iter(self.assets.iter().map(|asset| inert::asset(asset)));
        match assets.join(", ").as_str() {
            "" => format!("\n- {label}"),
            assets => format!("\n- {label}: {assets}"),
        }
    }

    fn detail(&self) -> String {
        match self.detail.as_str() {
            "" => String::new(),
            detail => format!("\n  {}", inert::text(detail, MAX_DETAIL_CHARS)),
        }
    }
}
