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
    ("ip", "IP 地址"),
    ("software", "软件"),
    ("check", "风险"),
    ("last_seen", "最近发现"),
    ("first_seen", "首次发现"),
    ("accepted", "已接受的风险"),
    ("owner", "负责人"),
    ("on_record", "是否在台账中"),
    ("marked as ours", "已标记为我方资产"),
    ("evidence", "依据"),
    ("target", "目标"),
    ("country", "国家或地区"),
    ("org", "网络运营方"),
    ("domain", "主域名"),
    ("url", "网址"),
    ("server", "服务器"),
    ("status_code", "状态码"),
    ("product", "产品"),
    ("header", "响应头"),
    ("city", "城市"),
    ("os", "操作系统"),
    ("cert.subject.cn", "证书名称"),
    ("cert.subject.org", "证书组织"),
    ("cert.domain", "证书域名"),
    ("cert.not_after", "证书到期时间"),
    ("cert.is_valid", "证书是否有效"),
    ("tls.version", "TLS 版本"),
    ("lastupdatetime", "更新时间"),
    ("imported from a file", "从文件导入"),
    (
        "the account's FOFA plan does not include it",
        "账号的 FOFA 套餐不含此功能",
    ),
    ("the policy bars its field", "策略禁用了所需字段"),
    ("the policy bars its fields", "策略禁用了所需字段"),
    ("the policy bars the field ip", "策略禁用了字段 ip"),
    (
        "in part, outside the operator's scope",
        "部分超出管理员设定的范围",
    ),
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

    /// One of a text in English and the same in Chinese.
    pub fn of(self, [english, chinese]: [String; 2]) -> String {
        self.pick(english, chinese)
    }

    /// A count with its noun, such as "3 findings".
    pub fn counted(self, count: u64, noun: &str, in_chinese: &str) -> String {
        let plural = if count == 1 { "" } else { "s" };
        let count = number(count);
        self.pick(
            format!("{count} {noun}{plural}"),
            format!("{count} {in_chinese}"),
        )
    }

    pub fn term(self, word: &str) -> String {
        let found = TERMS.iter().find(|(english, _)| *english == word);
        self.pick(word, found.map_or(word, |(_, chinese)| chinese))
    }

    pub fn list(self, items: impl IntoIterator<Item = String>) -> String {
        Vec::from_iter(items).join(&self.pick(", ", "、"))
    }

    pub fn assets(self, count: u64) -> String {
        self.counted(count, "asset", "个资产")
    }

    pub fn severity(self, severity: Severity) -> String {
        let english = match severity {
            Severity::High => "High",
            Severity::Medium => "Medium",
            Severity::Low => "Low",
        };
        self.pick(english, severity.chinese_name())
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
