//! The fix list as cards. Twenty gateways with one flaw are one thing to do, so a card holds all the
//! findings of a check, or of a check and a product. Cards stand in the order of their first findings.

use super::Facts;
use super::table::{check_filter, tone};
use crate::checks::{Rule, Severity};
use crate::classify::ProductRule;
use crate::filter::split_version;
use crate::findings::fix_list::{self, Fix};
use crate::findings::{Finding, Tally};
use crate::wit::document::{Card, CardItem, Link};
use crate::wit::{Result, Window};

/// A manager reads this many, and as many again that have a new high finding. The table of checks has the rest.
const MAX_CARDS: usize = 10;

/// A card names this many assets, and leads to the rest.
const MAX_ITEMS: usize = 4;

/// Cards are made of this many findings of each check.
const MAX_READ_FINDINGS: u32 = 1000;

struct Group<'a> {
    finding: &'a Finding<'a>,
    /// It is empty for a check that is about no product.
    product: String,
    fixes: Vec<Fix<'a>>,
    /// The check has further findings, which may belong here.
    is_partial: bool,
}

/// The cards, and the ids of their checks.
pub fn cards<'a>(facts: &'a Facts) -> Result<(Vec<Card>, Vec<&'a str>)> {
    let mut groups = Vec::new();
    for finding in &facts.audit.findings {
        groups.extend(groups_of(finding, facts)?);
    }
    groups.sort_by_key(|group| group.fixes.first().map(|fix| fix.rank.to_number()));
    let later = groups.split_off(groups.len().min(MAX_CARDS));
    let has_grave_news = |group: &Group| {
        let mut grave = group
            .fixes
            .iter()
            .filter(|fix| fix.rank.severity == Severity::High);
        grave.any(|fix| {
            facts
                .compared
                .as_ref()
                .is_some_and(|it| it.is_new(fix.check, &fix.asset))
        })
    };
    groups.extend(later.into_iter().filter(has_grave_news).take(MAX_CARDS));
    let checks = groups
        .iter()
        .map(|group| &*group.finding.check.id)
        .collect();
    Ok((
        groups
            .iter()
            .filter_map(|group| card(group, facts))
            .collect(),
        checks,
    ))
}

fn groups_of<'a>(finding: &'a Finding, facts: &'a Facts) -> Result<Vec<Group<'a>>> {
    let window = Window::first(MAX_READ_FINDINGS);
    let fixes = fix_list::list(
        facts.snapshot,
        facts.within,
        Some(&finding.check.id),
        window,
    )?;
    let is_partial = (fixes.len() as u64) < finding.count() + finding.candidates();
    let mut groups = Vec::<Group>::new();
    for fix in fixes {
        let first = fix.software.split(", ").next().unwrap_or_default();
        let product = match finding.check.rule {
            Some(Rule::Product(ProductRule::EndOfLife)) => first,
            Some(Rule::Product(_)) => split_version(first).0,
            _ => "",
        };
        let fits = |group: &&mut Group| {
            group.product == product && group.fixes[0].rank.severity == fix.rank.severity
        };
        match groups.iter_mut().find(fits) {
            Some(group) => group.fixes.push(fix),
            None => groups.push(Group {
                finding,
                product: product.to_owned(),
                fixes: vec![fix],
                is_partial,
            }),
        }
    }
    Ok(groups)
}

fn card(group: &Group, facts: &Facts) -> Option<Card> {
    let language = facts.language;
    let check = group.finding.check;
    let severity = group.fixes.first()?.rank.severity;
    let is_new =
        |fix: &Fix| (facts.compared.as_ref()).is_some_and(|it| it.is_new(check, &fix.asset));
    let mut shown = Vec::from_iter(&group.fixes);
    shown.sort_by_key(|fix| !is_new(fix));
    shown.truncate(MAX_ITEMS);
    let shared_reason = shown.iter().all(|fix| fix.reason == shown[0].reason);
    let reason = |fix: &Fix| language.of(fix.reason.clone());

    let mut title = language.title(check);
    let mut filter = check_filter(check);
    if !group.product.is_empty() {
        title = language.pick(
            format!("{title}: {}", group.product),
            format!("{title}：{}", group.product),
        );
        filter += &format!(r#" software="{}""#, group.product);
    }
    let item = |fix: &&Fix| {
        let flag = if fix.rank.is_candidate {
            language.pick("May be others'", "归属待确认")
        } else if is_new(fix) {
            language.pick("New", "新增")
        } else {
            String::new()
        };
        let mut texts = Vec::from_iter((!fix.names.is_empty()).then(|| fix.names.join(", ")));
        texts.extend((!fix.owner.is_empty()).then(|| fix.owner.clone()));
        texts.extend((!shared_reason).then(|| reason(fix)));
        CardItem {
            asset: link_to(&fix.asset),
            addresses: other_addresses(fix).map(link_to).collect(),
            flag,
            text: texts.join(" · "),
        }
    };
    Some(Card {
        tone: tone(severity),
        badge: language.severity(severity),
        title,
        amount: amount(group, facts),
        evidence: if shared_reason {
            reason(shown[0])
        } else {
            String::new()
        },
        advice: language.advice(check),
        items: shown.iter().map(item).collect(),
        all: Link {
            text: language.pick("All its assets", "查看全部资产"),
            filter,
        },
    })
}

fn amount(group: &Group, facts: &Facts) -> String {
    let language = facts.language;
    let candidates = group
        .fixes
        .iter()
        .filter(|fix| fix.rank.is_candidate)
        .count() as u64;
    let tally = if group.product.is_empty() {
        Tally {
            ours: group.finding.count(),
            candidates: group.finding.candidates(),
        }
    } else {
        Tally {
            ours: group.fixes.len() as u64 - candidates,
            candidates,
        }
    };
    let mut text = language.counted(tally.ours, "finding", "项");
    if group.is_partial && !group.product.is_empty() {
        text = format!("{} {text}", language.pick("at least", "至少"));
    }
    match facts.candidates_aside(tally.candidates).as_str() {
        "" => text,
        aside => format!("{text} · {aside}"),
    }
}

fn other_addresses<'a>(fix: &'a Fix) -> impl Iterator<Item = &'a String> {
    let (own, _) = fix.asset.rsplit_once(':').unwrap_or_default();
    let addresses = fix.addresses.iter();
    addresses.filter(move |address| *address != own.trim_matches(['[', ']']))
}

fn link_to(place: impl AsRef<str>) -> Link {
    Link {
        text: place.as_ref().to_owned(),
        filter: place.as_ref().to_owned(),
    }
}
