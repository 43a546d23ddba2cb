//! What a report does and does not cover, so that nobody takes a gap for a clean bill.

use super::Facts;
use super::trend::Likeness;
use crate::changes::Kind;
use crate::date;
use crate::findings::Finding;
use crate::language::{Language, number};
use crate::wit::document::Grid;

/// A list of more targets than this would bury the rest of the section.
const LISTED_TARGETS: usize = 30;

/// The gaps that a reader must know of before the figures.
pub fn gaps(facts: &Facts) -> Vec<String> {
    let (language, snapshot) = (facts.language, facts.snapshot);
    let (unchecked, barred) = (
        facts.audit.not_checked.len(),
        snapshot.contents.barred_assets,
    );
    let condition = facts.condition.as_ref();
    let failed_collect = snapshot.status.failed_collect.as_ref();
    let is_loss = snapshot.contents.is_loss_unconfirmed;
    let dropped = snapshot.contents.dropped_rows;
    let damaged = snapshot.status.damaged_files.iter();
    let damaged = damaged.filter(|file| file.snapshot.is_some()).count();
    let is_uncompared = |finding: &&Finding| {
        let compared = facts
            .compared
            .iter()
            .find(|it| it.likeness != Likeness::Incomplete);
        compared.is_some_and(|it| it.of_check(finding.check).is_none())
    };
    let uncompared = facts.audit.findings.iter().filter(is_uncompared).count();
    let gaps = [
        failed_collect.map(|failed| {
            let day = date::day(failed.began_at);
            let kind = &failed.kind;
            language.pick(
                format!("The last collection, on {day}, failed ({kind})."),
                format!("最近一次采集（{day}）失败（{kind}）。"),
            )
        }),
        (snapshot.is_old() || failed_collect.is_some()).then(|| {
            let days = number(snapshot.age_days());
            language.pick(
                format!("The data is {days} day(s) old, and shows nothing that has changed since."),
                format!("数据距今已有 {days} 天，此后的变化未包含在内。"),
            )
        }),
        is_loss.then(|| {
            language.pick(
                "FOFA gave fewer than half of the assets that it had before. Until a later \
                 collection agrees, this report is incomplete.",
                "FOFA 返回的资产不足此前的一半。在后续采集确认之前，本报告不完整。",
            )
        }),
        (dropped > 0).then(|| {
            language.pick(
                format!("A guard dropped {dropped} row(s), which are missing from this report."),
                format!("防护规则丢弃了 {dropped} 条记录，报告中不含这些记录。"),
            )
        }),
        (damaged > 0).then(|| {
            language.pick(
                format!("{damaged} earlier snapshot(s) could not be read, and were passed over."),
                format!("有 {damaged} 个较早的快照无法读取，已跳过。"),
            )
        }),
        (!snapshot.record.is_complete && !is_loss).then(|| {
            language.pick(
                "The collection was cut short, so assets are missing from this report.",
                "本次采集未完成，报告中缺少部分资产。",
            )
        }),
        (unchecked > 0).then(|| {
            language.pick(
                format!("{unchecked} check(s) could not be run in full. See Coverage."),
                format!("有 {unchecked} 项检查未能完整执行，详见“覆盖范围”。"),
            )
        }),
        (uncompared > 0).then(|| {
            language.pick(
                format!("The differences leave out {uncompared} check(s), since the earlier snapshot has other fields."),
                format!("有 {uncompared} 项检查未计入差异，因为较早快照保存的字段不同。"),
            )
        }),
        (barred > 0).then(|| {
            language.pick(
                format!("The policy in force leaves out {barred} of the saved assets."),
                format!("当前策略排除了 {barred} 个已保存的资产。"),
            )
        }),
        condition.map(|condition| {
            language.pick(
                format!("This report has only the assets where {condition}"),
                format!("本报告仅包含满足以下条件的资产：{condition}"),
            )
        }),
    ];
    gaps.into_iter().flatten().collect()
}

/// What was compared, and how it came out.
pub fn comparison(facts: &Facts) -> String {
    let language = facts.language;
    let Some(compared) = &facts.compared else {
        return language.pick(
            "Nothing was compared: there is no earlier snapshot like this one.",
            "没有可供比较的更早快照，因此未作比较。",
        );
    };
    let since = &compared.day;
    let counts = &compared.changes.counts;
    let [new, gone, changed] =
        [Kind::New, Kind::Gone, Kind::Changed].map(|kind| number(counts.ours(kind)));
    let mut text = language.pick(
        format!(
            "Since {since}: {new} new, {gone} gone and {changed} changed. Gone means gone from \
             FOFA's index, which lags."
        ),
        format!("自 {since} 以来：新增 {new} 个，消失 {gone} 个，变更 {changed} 个。“消失”指已不在 FOFA 索引中，索引存在滞后。"),
    );
    if let doubtful @ 1.. = counts.ours(Kind::MaybeNew) + counts.ours(Kind::MaybeGone) {
        text += &language.pick(
            format!(" Not counted: {doubtful} that only one of the two collections looked for."),
            format!("另有 {doubtful} 个资产因两次采集范围不同而未计入。"),
        );
    }
    if let apart @ 1.. = [Kind::New, Kind::Gone, Kind::Changed]
        .map(|kind| counts.candidates(kind))
        .iter()
        .sum()
    {
        text += &language.pick(
            format!(" Counted apart: {apart} among assets that may be others'."),
            format!("归属待确认的资产另有 {apart} 项变化，已单独统计。"),
        );
    }
    text
}

pub fn grid(facts: &Facts) -> Grid {
    let (language, snapshot) = (facts.language, facts.snapshot);
    let (notes, mut rows) = (&snapshot.notes, Vec::new());
    let mut add = |english: &str, chinese: &str, value: String| {
        if !value.is_empty() {
            rows.push(vec![language.pick(english, chinese), value]);
        }
    };
    let time = |seconds| {
        date::timestamp(seconds)
            .replace('T', " ")
            .replace('Z', " UTC")
    };
    match snapshot.record.import_time() {
        Some(imported) => {
            add("Imported from a file", "从文件导入", time(imported));
            let unknown = || language.pick("Unknown", "未知");
            let day = snapshot.record.data_time().map_or_else(unknown, date::day);
            add("Date of the data", "数据日期", day);
        }
        None => add("Collected", "采集时间", time(snapshot.record.taken_at)),
    }
    let dated = snapshot.rules.facts();
    let exploits = format!("CISA KEV, {}", dated.exploits_as_of);
    add("Facts on exploited flaws", "在野利用数据", exploits);
    let releases = format!("endoflife.date, {}", dated.releases_as_of);
    add("Facts on ends of support", "停止支持数据", releases);
    if snapshot.contents.has_other_scope && !snapshot.record.is_imported {
        let value = language.pick(
            "Not shown, since the policy has changed",
            "策略已变更，故不予显示",
        );
        add("Targets", "目标", value);
    }
    if snapshot.has("target") {
        add("Targets", "目标", some_of(language, &notes.recipe.targets));
        let empty = some_of(language, &notes.targets_without_assets);
        add("Targets with no asset", "未发现资产的目标", empty);
    }
    add(
        "Query",
        "查询语句",
        notes.recipe.query.clone().unwrap_or_default(),
    );
    add(
        "Candidate query",
        "候选查询语句",
        notes.recipe.candidates.clone().unwrap_or_default(),
    );
    let followed = notes
        .recipe
        .follow
        .iter()
        .map(|way| language.term(way.name()));
    add("Followed by", "关联方式", language.list(followed));
    for (kind, count) in &facts.ownership {
        let (english, chinese) = match kind.as_str() {
            "confirmed" if snapshot.record.is_imported => {
                ("they are in the file", "来自导入的文件")
            }
            "confirmed" => ("they match a target or the query", "与目标或查询语句匹配"),
            "linked" => (
                "they are on an address with only our names, or their certificate names us",
                "所在地址上只有我方域名，或其证书包含我方域名",
            ),
            _ => (
                "they may be others', and are counted apart",
                "可能属于其他组织，已单独统计",
            ),
        };
        let assets = language.assets(*count);
        let meaning = language.pick(
            format!("{assets}: {english}"),
            format!("{assets}：{chinese}"),
        );
        add(
            &format!("Ownership: {kind}"),
            &format!("归属：{}", language.term(kind)),
            meaning,
        );
    }
    if let shared @ 1.. = notes.shared_addresses {
        let value = language.pick(
            format!("{shared}. Other organisations' sites on them are left out"),
            format!("{shared} 个，其上属于其他组织的站点未纳入"),
        );
        add("Shared addresses", "共享地址", value);
    }
    if notes.is_scoped {
        let value = language.pick(
            "Only assets within the operator's scope",
            "仅限管理员设定的范围",
        );
        add("Scope", "范围", value);
    }
    for skipped in &notes.skipped {
        let step = language.term(skipped.step.name());
        add(
            "Skipped",
            "已跳过",
            format!("{step}: {}", language.term(&skipped.reason)),
        );
    }
    for unchecked in &facts.audit.not_checked {
        let title = language.title(unchecked.check);
        let [why, why_in_chinese] = unchecked.gap.reasons();
        let value = language.pick(
            format!("{title}: {why}"),
            format!("{title}：{why_in_chinese}"),
        );
        add("Not checked", "未检查", value);
    }
    Grid {
        header: vec![
            language.pick("Item", "项目"),
            language.pick("Details", "说明"),
        ],
        rows,
    }
}

fn some_of(language: Language, targets: &[String]) -> String {
    let listed = language.list(targets.iter().take(LISTED_TARGETS).cloned());
    match targets.len().saturating_sub(LISTED_TARGETS) {
        0 => listed,
        more => language.pick(
            format!("{listed} and {more} more"),
            format!("{listed}，另有 {more} 个"),
        ),
    }
}
