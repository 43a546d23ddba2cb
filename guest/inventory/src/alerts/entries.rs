//! An alert's words, in English or in Chinese.

use serde_json::{Map, Value, json};

use super::arrivals::Arrival;
use super::narrowing::Narrowing;
use crate::checks::Severity;
use crate::findings::Audit;
use crate::findings::fix_list::{self, Fix};
use crate::language::Language;
use crate::snapshot::Snapshot;
use crate::wit::AlertEntry;
use crate::wit::history::{Counts, Failure};
use crate::wit::marks::{Effect, Mark};
use crate::{date, marks};

pub struct Writer {
    pub language: Language,
}

impl Writer {
    pub fn summary_headline(&self, snapshot: &Snapshot, audit: &Audit) -> String {
        let [high, medium, low] = Severity::ALL.map(|severity| audit.count_at(severity));
        let assets = self.language.assets(snapshot.contents.assets);
        let mut text = self.language.pick(
            format!(
                "now watching {assets}, with {high} high, {medium} medium and {low} low findings"
            ),
            format!("开始监测 {assets}，现有高风险 {high} 项、中风险 {medium} 项、低风险 {low} 项"),
        );
        if let count @ 1.. = audit.not_checked.len() {
            text += &self.language.pick(
                format!("; {count} check(s) not run in full"),
                format!("；{count} 项检查未能完整执行"),
            );
        }
        text
    }

    pub fn findings_headline(&self, count: u64) -> String {
        self.language.counted(count, "new finding", "项新风险")
    }

    pub fn failures_headline(&self, count: usize) -> String {
        self.language
            .counted(count as u64, "unfinished collect", "次采集未完成")
    }

    pub fn ended_headline(&self, count: usize) -> String {
        self.language
            .counted(count as u64, "ended mark", "个标记已失效")
    }

    pub fn narrowing_headline(&self) -> String {
        self.language.pick("less is searched for", "查询范围已缩小")
    }

    /// `arrival` is missing in a summary.
    pub fn finding(&self, fix: &Fix, arrival: Option<&Arrival>, snapshot: &Snapshot) -> AlertEntry {
        let language = self.language;
        let mut parts = vec![
            language.severity(fix.rank.severity),
            language.title(fix.check),
        ];
        parts.extend(
            arrival
                .filter(|it| it.is_back)
                .map(|_| language.pick("back", "再次出现")),
        );
        parts.extend(
            fix.rank
                .is_candidate
                .then(|| language.pick("may be others'", "归属待确认")),
        );
        parts.extend((!fix.owner.is_empty()).then(|| fix.owner.clone()));
        let columns = fix_list::columns(snapshot).map(String::from);
        let mut row = Map::from_iter(columns.zip(fix.cells(snapshot)));
        row.insert("status".into(), arrival.map_or("open", status).into());
        AlertEntry {
            is_finding: true,
            label: parts.join(" · "),
            assets: [&fix.asset]
                .into_iter()
                .chain(fix.names.first())
                .cloned()
                .collect(),
            detail: language.of(fix.reason.clone()),
            row: Value::from(row).to_string(),
        }
    }

    /// A finding that came and went between two messages.
    pub fn gone_again(&self, check: &str, arrival: &Arrival, snapshot: &Snapshot) -> AlertEntry {
        let language = self.language;
        let title = snapshot
            .rules
            .check(check)
            .map_or(check.to_owned(), |it| language.title(it));
        let day = date::day(arrival.came_at);
        let [english, chinese] = [
            format!("FOFA showed it on {day}, and the newest snapshot does not."),
            format!("FOFA 于 {day} 发现此风险，最新快照中已不存在。"),
        ];
        let label = [
            language.severity(arrival.severity),
            title,
            language.pick("gone again", "已消失"),
        ];
        AlertEntry {
            is_finding: true,
            label: label.join(" · "),
            assets: vec![arrival.asset.clone()],
            row: json!({
                "id": format!("{check}/{}", arrival.asset),
                "asset": arrival.asset,
                "check": check,
                "severity": arrival.severity.name(),
                "reason": english,
                "status": "gone_again",
            })
            .to_string(),
            detail: language.pick(english, chinese),
        }
    }

    /// One entry for all of them, with the cause of the last.
    pub fn failures(&self, failures: &[Failure]) -> Option<AlertEntry> {
        let last = failures.last()?;
        let day = date::day(last.at);
        let kind = &last.kind;
        let [english, chinese] = match kind.as_str() {
            "unconfirmed_loss" => ["lost most of its assets", "丢失了大部分资产"],
            "limit" | "budget" | "rows_withheld" | "time_limit" => ["was cut short", "被提前中止"],
            _ => ["failed", "失败"],
        };
        let mut label = self.language.pick(
            format!("The collect of {day} {english} ({kind})"),
            format!("{day} 的采集{chinese}（{kind}）"),
        );
        if let earlier @ 1.. = failures.len() - 1 {
            label += &self.language.pick(
                format!(", after {earlier} more that did not finish"),
                format!("，此前另有 {earlier} 次未完成"),
            );
        }
        Some(AlertEntry {
            is_finding: false,
            label,
            assets: Vec::new(),
            detail: last.message.clone().unwrap_or_default(),
            row: json!({
                "event": "collect_failed",
                "count": failures.len(),
                "at": date::timestamp(last.at),
                "type": kind,
                "message": last.message,
            })
            .to_string(),
        })
    }

    pub fn narrowing(&self, Narrowing { at, before, after }: &Narrowing) -> AlertEntry {
        let day = date::day(*at);
        let high = |counts: &Counts| {
            counts
                .findings
                .get(Severity::High as usize)
                .copied()
                .unwrap_or(0)
        };
        let assets = format!("{} → {}", before.assets, after.assets);
        let findings = format!("{} → {}", high(before), high(after));
        AlertEntry {
            is_finding: false,
            label: self.language.pick(
                format!("The targets or the policy changed on {day}: assets {assets}, high findings {findings}"),
                format!("目标或策略已于 {day} 变更：资产 {assets}，高风险 {findings}"),
            ),
            assets: Vec::new(),
            detail: self.language.pick(
                "What is no longer searched for has left the fix list, fixed or not.",
                "不再查询的资产已从修复清单中移除，无论其风险是否已修复。",
            ),
            row: json!({
                "event": "targets_changed",
                "at": date::timestamp(*at),
                "assets_before": before.assets,
                "assets": after.assets,
                "high_before": high(before),
                "high": high(after),
            })
            .to_string(),
        }
    }

    pub fn ended(&self, mark: &Mark) -> AlertEntry {
        let id = mark.id;
        let assets = self.language.assets(mark.assets);
        let check = match &mark.effect {
            Effect::Accept(acceptance) => Some(&acceptance.check),
            _ => None,
        };
        let label = match check {
            Some(check) => self.language.pick(
                format!("The acceptance of {check} has ended (mark {id}, {assets})"),
                format!("对 {check} 风险的接受已结束（标记 {id}，{assets}）"),
            ),
            None => self.language.pick(
                format!("No longer marked as not ours (mark {id}, {assets})"),
                format!("“非我方资产”标记已撤销（标记 {id}，{assets}）"),
            ),
        };
        AlertEntry {
            is_finding: false,
            label,
            assets: marks::examples(mark),
            detail: mark.reason.clone().unwrap_or_default(),
            row: json!({
                "event": "mark_ended",
                "mark": id,
                "check": check,
                "assets": mark.assets,
                "examples": marks::examples(mark),
                "reason": mark.reason,
            })
            .to_string(),
        }
    }
}

fn status(arrival: &Arrival) -> &'static str {
    if arrival.is_back { "back" } else { "new" }
}
