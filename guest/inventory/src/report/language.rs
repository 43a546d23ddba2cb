//! A report's two languages.

use crate::checks::{Check, Severity};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    English,
    Chinese,
}

/// Words that come in a table's cells or head it: English, as tools give them, then Chinese.
const TERMS: &[(&str, &str)] = &[
    ("change", "变化"),
    ("changed", "变更"),
    ("details", "详情"),
    ("gone", "消失"),
    ("host", "主机"),
    ("moved", "地址轮换"),
    ("new", "新增"),
    ("ownership", "归属"),
    ("port", "端口"),
    ("protocol", "协议"),
    ("renewed", "证书续期"),
    ("severity", "等级"),
    ("title", "标题"),
    ("wildcard", "泛解析"),
    ("high", "高"),
    ("medium", "中"),
    ("low", "低"),
    ("confirmed", "已确认"),
    ("linked", "关联"),
    ("candidate", "待确认"),
    ("address", "地址"),
    ("certificate", "证书"),
    ("icp", "ICP 备案"),
    ("icon", "图标"),
];

impl Language {
    /// Reads a name such as `zh`, `zh-CN` or `en_US`.
    pub fn named(name: &str) -> Option<Self> {
        match name.split(['-', '_']).next()? {
            "en" => Some(Self::English),
            "zh" => Some(Self::Chinese),
            _ => None,
        }
    }

    pub fn tag(self) -> String {
        self.pick("en", "zh-CN")
    }

    pub fn pick(self, english: impl Into<String>, chinese: impl Into<String>) -> String {
        match self {
            Self::English => english.into(),
            Self::Chinese => chinese.into(),
        }
    }

    pub fn term(self, word: &str) -> String {
        let found = TERMS.iter().find(|(english, _)| *english == word);
        self.pick(word, found.map_or(word, |(_, chinese)| chinese))
    }

    pub fn list(self, items: impl IntoIterator<Item = String>) -> String {
        Vec::from_iter(items).join(&self.pick(", ", "、"))
    }

    pub fn assets(self, count: u64) -> String {
        let (number, plural) = (number(count), if count == 1 { "" } else { "s" });
        self.pick(
            format!("{number} asset{plural}"),
            format!("{number} 个资产"),
        )
    }

    pub fn severity(self, severity: Severity) -> String {
        match severity {
            Severity::High => self.pick("High", "高"),
            Severity::Medium => self.pick("Medium", "中"),
            Severity::Low => self.pick("Low", "低"),
        }
    }

    pub fn title(self, check: &Check) -> String {
        self.pick(
            &check.title,
            check.title_zh.as_ref().unwrap_or(&check.title),
        )
    }

    pub fn advice(self, check: &Check) -> String {
        self.pick(
            &check.advice,
            check.advice_zh.as_ref().unwrap_or(&check.advice),
        )
    }
}

/// A count, with commas between its thousands.
pub fn number(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", number(thousands), count % 1000),
    }
}
