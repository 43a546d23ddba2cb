//! The reasons for which a check that finds nothing is no all-clear.

use crate::checks::{Check, Needs, Rule};
use crate::snapshot::Snapshot;
use crate::wit::Comparison;
use crate::{classify, filter};

/// The fields of the built-in checks that FOFA fills for an HTTPS site. Others, such as a title,
/// can rightly be empty on every asset.
const FIELDS_OF_HTTPS: [&str; 3] = ["cert.not_after", "cert.is_valid", "tls.version"];

/// The checks whose services `no-login` reads the banners of.
const CHECKS_OF_DATA: [&str; 2] = ["database", "file-service"];

/// Why a check cannot vouch for the whole inventory.
#[derive(Clone)]
pub enum Gap {
    MissingField(String),
    MaskedField(String),
    EmptyField(String),
    NoBanners,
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

    /// The gap of a check that found nothing, in a field that is empty wherever it should have a
    /// value. FOFA can answer with an empty column in place of an error.
    pub fn of_empty_fields(snapshot: &Snapshot, check: &Check, needs: &Needs) -> Option<Self> {
        let is_filled = |field: &str| filter::not(filter::equals(field, ""));
        if matches!(check.rule, Some(Rule::NoLogin)) {
            let meets = |id| filter::test(classify::CHECK, Comparison::HasItem, id);
            let services = filter::any_of(CHECKS_OF_DATA.map(meets));
            let with_banner = filter::all_of([services.clone(), is_filled("banner")]);
            let is_unread = snapshot.count(services) > 0 && snapshot.count(with_banner) == 0;
            return is_unread.then_some(Self::NoBanners);
        }
        let is_empty = |field: &&String| {
            FIELDS_OF_HTTPS.contains(&field.as_str())
                && snapshot.has(field)
                && snapshot.count(is_filled(field)) == 0
        };
        let empty = needs.read.iter().find(is_empty)?;
        let has_https =
            snapshot.has("protocol") && snapshot.count(filter::equals("protocol", "https")) > 0;
        has_https.then(|| Self::EmptyField(empty.clone()))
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
            Self::NoBanners => [
                "no database or file service has a banner",
                "所有数据库和文件服务均无 banner",
            ],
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
