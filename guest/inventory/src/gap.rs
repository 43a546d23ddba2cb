//! The reasons for which a check that finds nothing is no all-clear.

use crate::filter;
use crate::snapshot::Snapshot;

/// The fields of the built-in checks that FOFA fills for an HTTPS site. Others, such as a title,
/// can rightly be empty on every asset.
const FIELDS_OF_HTTPS: [&str; 3] = ["cert.not_after", "cert.is_valid", "tls.version"];

/// Why a check cannot vouch for the whole inventory.
#[derive(Clone)]
pub enum Gap {
    MissingField(String),
    MaskedField(String),
    EmptyField(String),
    NoAssets,
    Incomplete,
    CollectFailed,
    RowsDropped,
    AddressesNotFollowed,
    AssetsBarred,
    OnlySitesImported,
}

impl Gap {
    /// What no check can vouch past, and what those that look for services cannot.
    pub fn of(snapshot: &Snapshot) -> (Option<Self>, Option<Self>) {
        let has_only_sites = || {
            let protocols = snapshot.counts_by("protocol", &[], 3);
            protocols
                .iter()
                .all(|(protocol, _)| protocol.starts_with("http"))
        };
        let contents = &snapshot.contents;
        let general = [
            (!snapshot.record.is_complete, Self::Incomplete),
            (
                snapshot.status.failed_collect.is_some(),
                Self::CollectFailed,
            ),
            (contents.dropped_rows > 0, Self::RowsDropped),
            (contents.barred_assets > 0, Self::AssetsBarred),
            (contents.assets == 0, Self::NoAssets),
        ];
        let general = general
            .into_iter()
            .find_map(|(applies, gap)| applies.then_some(gap));
        let of_services = match () {
            () if snapshot.notes.lacks_services => Some(Self::AddressesNotFollowed),
            () => (snapshot.record.is_imported && snapshot.has("protocol") && has_only_sites())
                .then_some(Self::OnlySitesImported),
        };
        (general, of_services)
    }

    /// The gap of a field that every HTTPS site has, if the snapshot has such sites and no value in
    /// that field. FOFA can answer with an empty column in place of an error.
    pub fn of_empty_field(snapshot: &Snapshot, field: &str) -> Option<Self> {
        if !FIELDS_OF_HTTPS.contains(&field) || !snapshot.has(field) || !snapshot.has("protocol") {
            return None;
        }
        let has_https = || {
            let https = filter::equals("protocol", "https");
            !snapshot.counts_by("protocol", &https, 1).is_empty()
        };
        let values = snapshot.counts_by(field, &[], 2);
        let is_empty = values.iter().all(|(value, _)| value.is_empty());
        (is_empty && has_https()).then(|| Self::EmptyField(field.to_owned()))
    }

    /// The reason, in English and in Chinese.
    pub fn reasons(&self) -> [String; 2] {
        let reasons = match self {
            Self::MissingField(field) => {
                return [
                    format!("the snapshot has no `{field}`"),
                    format!("缺少字段 {field}"),
                ];
            }
            Self::MaskedField(field) => {
                return [
                    format!("a guard masks `{field}`"),
                    format!("字段 {field} 已被屏蔽"),
                ];
            }
            Self::EmptyField(field) => {
                return [
                    format!("no HTTPS site has a value in `{field}`"),
                    format!("所有 HTTPS 站点的字段 {field} 均为空"),
                ];
            }
            Self::NoAssets => ["there is no asset to check", "没有可检查的资产"],
            Self::Incomplete => ["the snapshot is incomplete", "采集未完成"],
            Self::CollectFailed => ["the last collect failed", "最近一次采集失败"],
            Self::RowsDropped => [
                "a guard dropped some of the rows",
                "部分记录已被防护规则丢弃",
            ],
            Self::AddressesNotFollowed => ["not every address was followed", "未关联全部地址"],
            Self::AssetsBarred => [
                "the policy now bars some of the assets",
                "当前策略排除了部分资产",
            ],
            Self::OnlySitesImported => [
                "the imported file has only web sites",
                "导入的文件中只有网站",
            ],
        };
        reasons.map(String::from)
    }
}
