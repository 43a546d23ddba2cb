//! A finding's evidence in a sentence, in English and in Chinese. It says what FOFA saw and what is
//! known of the product, and never that a machine can be broken into.

use fofa_software::{Ended, Exploited, Kind};

use super::fix_list::Evidence;
use crate::checks::{Check, Rule};
use crate::classify::{
    self, Concern, Doubt, EVERY_PORT_THRESHOLD, Ground, MIN_SCATTERED_NETWORKS, Rank, Speech,
};
use crate::date;
use crate::snapshot::Snapshot;
use crate::software::{DETAILS, OPEN_SERVICE};
use crate::wit::Result;

/// A reason quotes this much of a stranger's text.
const MAX_QUOTED_CHARS: usize = 80;

/// A reason speaks of this many products, or fields of an operator's check.
const MAX_PARTS: usize = 2;

/// These are too long for a sentence.
const LONG_FIELDS: [&str; 4] = ["banner", "body", "cert", "header"];

pub fn can_quote(field: &str) -> bool {
    !LONG_FIELDS.contains(&field)
}

pub fn of(
    check: &Check,
    rank: Rank,
    evidence: &Evidence,
    snapshot: &Snapshot,
) -> Result<[String; 2]> {
    let [english, chinese] = of_check(check, rank, evidence, snapshot)?;
    Ok(match rank.doubt {
        Doubt::None | Doubt::PortAlone => [english, chinese],
        Doubt::LikelyBgp => [
            format!("{english} That is BGP's port, and BGP can look like Telnet."),
            format!("{chinese}该端口通常用于 BGP，而 BGP 可能被误判为 Telnet。"),
        ],
        Doubt::ScatteredNames => [
            format!(
                "{english} Check that the address is yours: names like its own point into {MIN_SCATTERED_NETWORKS} or more networks, as forged DNS answers do."
            ),
            format!(
                "{chinese}请核实该地址的归属：同类域名指向至少 {MIN_SCATTERED_NETWORKS} 个不同的网络，可能是 DNS 污染所致。"
            ),
        ],
    })
}

fn of_check(
    check: &Check,
    rank: Rank,
    evidence: &Evidence,
    snapshot: &Snapshot,
) -> Result<[String; 2]> {
    let value = |field: &str| {
        evidence
            .of(field)
            .first()
            .map_or_else(String::new, |text| clip(text))
    };
    let port = value("port");
    Ok(match &check.rule {
        Some(Rule::Service(_)) if rank.doubt == Doubt::PortAlone => [
            format!(
                "Port {port} is open. FOFA did not recognise the service, so this rests on the port alone."
            ),
            format!("端口 {port} 开放。FOFA 未识别出其服务，仅依据端口判断。"),
        ],
        Some(Rule::Service(_)) => {
            let is_named =
                |protocol: &&String| matches!(Speech::of(protocol, false), Speech::Service(_));
            let protocol = evidence.of("protocol").iter().find(is_named);
            let protocol = clip(protocol.map_or("", String::as_str));
            [
                format!("FOFA saw {protocol} answer on port {port}, from the internet."),
                format!("FOFA 从互联网看到端口 {port} 以 {protocol} 协议应答。"),
            ]
        }
        Some(Rule::NoLogin) => {
            let service = value(OPEN_SERVICE);
            [
                format!("Its banner shows that {service} answered FOFA with no password."),
                format!("其 banner 显示，{service} 未要求密码即应答了 FOFA。"),
            ]
        }
        Some(Rule::Title(_)) => {
            let title = value("title");
            [
                format!("Its page has the title “{title}”."),
                format!("页面标题为“{title}”。"),
            ]
        }
        Some(Rule::Dangling(_)) => {
            let title = value("title");
            [
                format!("The provider answers “{title}”."),
                format!("服务商返回“{title}”。"),
            ]
        }
        Some(Rule::InvalidCertificate) => [
            "FOFA could not verify its certificate.",
            "FOFA 无法验证其证书。",
        ]
        .map(String::from),
        Some(Rule::EveryPort) => [
            format!("The address answers alike on {EVERY_PORT_THRESHOLD} or more ports."),
            format!("该地址在至少 {EVERY_PORT_THRESHOLD} 个端口上有相同的响应。"),
        ],
        Some(Rule::Product(_)) => {
            let concerns = concerns(check, evidence, snapshot);
            let (english, chinese): (Vec<_>, Vec<_>) = concerns
                .iter()
                .map(|concern| of_concern(concern).into())
                .unzip();
            [english.join(" "), chinese.concat()]
        }
        None => of_condition(check, &check.needs(snapshot)?.required, value),
    })
}

/// The products that a finding is about, with their versions. Most checks are about none.
pub fn concerned_software(check: &Check, evidence: &Evidence, snapshot: &Snapshot) -> Vec<String> {
    let concerns = concerns(check, evidence, snapshot).into_iter();
    concerns.map(|concern| concern.software.label()).collect()
}

fn concerns<'a>(
    check: &Check,
    evidence: &Evidence<'a>,
    snapshot: &'a Snapshot,
) -> Vec<Concern<'a>> {
    let Some(Rule::Product(rule)) = check.rule else {
        return Vec::new();
    };
    let rules = &snapshot.rules;
    let items = evidence.of(DETAILS).iter().map(String::as_str);
    let today = date::day(snapshot.judged_at);
    let mut distinct = Vec::<Concern>::new();
    for concern in classify::concerns(items, &rules.catalogue, rules.facts(), &today) {
        let name = concern.software.name;
        match distinct
            .iter_mut()
            .find(|known| known.software.name == name)
        {
            _ if concern.rule() != rule => {}
            Some(known) if known.software.version.is_empty() => *known = concern,
            Some(_) => {}
            None => distinct.push(concern),
        }
    }
    distinct.truncate(MAX_PARTS);
    distinct
}

fn of_concern(concern: &Concern) -> [String; 2] {
    let label = concern.software.label();
    let (field, field_in_chinese) = match concern.software.field {
        "title" => ("Its title", "页面标题"),
        "server" | "header" => ("Its header", "响应头"),
        "banner" => ("Its banner", "服务 banner "),
        "product" => ("FOFA's fingerprint", "FOFA 的指纹"),
        _ => ("Its certificate", "证书"),
    };
    let [english, chinese] = match &concern.ground {
        Ground::Exploited(flaws) => of_exploited(flaws),
        Ground::Ended(end) => of_ended(end, concern.software.distribution),
        Ground::RemoteAccess if concern.kind == Kind::Bastion => {
            ["It is a bastion.", "这是一台堡垒机。"].map(String::from)
        }
        Ground::RemoteAccess => [
            "It is a VPN or a gateway for remote access.",
            "这是一个 VPN 或远程接入网关。",
        ]
        .map(String::from),
    };
    [
        format!("{field} shows {label}. {english}"),
        format!("{field_in_chinese}显示为 {label}。{chinese}"),
    ]
}

fn of_exploited(flaws: &Exploited) -> [String; 2] {
    let Exploited {
        count,
        newest_cve: cve,
        newest_added: day,
        ..
    } = flaws;
    let (listed, used) = if *count == 1 {
        (format!("1 exploited flaw in it, {cve} ({day})"), "it")
    } else {
        (
            format!("{count} exploited flaws in it, the newest {cve} ({day})"),
            "at least one",
        )
    };
    let (ransomware, ransomware_in_chinese) = if flaws.is_ransomware {
        (
            format!(", and ransomware has used {used}"),
            "，其中有缺陷曾被勒索软件利用",
        )
    } else {
        (String::new(), "")
    };
    [
        format!("CISA lists {listed}{ransomware}. FOFA cannot tell whether this one is patched."),
        format!(
            "CISA 收录了该产品 {count} 个遭在野利用的缺陷，最新为 {cve}（{day}）{ransomware_in_chinese}。\
             FOFA 无法判断此处是否已修补。"
        ),
    ]
}

fn of_ended(end: &Ended, distribution: &str) -> [String; 2] {
    let cycle = &end.cycle;
    let [mut english, mut chinese] = match &end.day {
        Some(day) => [
            format!("Support for {cycle} ended on {day}."),
            format!("{cycle} 版本已于 {day} 停止支持。"),
        ],
        None => [
            format!("Support for {cycle} has ended."),
            format!("{cycle} 版本已停止支持。"),
        ],
    };
    if !distribution.is_empty() {
        english += &format!(" It is {distribution}'s build, which may still get backported fixes.");
        chinese += &format!("这是 {distribution} 的构建版本，该发行版可能仍在回移补丁。");
    }
    [english, chinese]
}

/// The check's own sentence, or else the values of the fields that its `where` reads.
fn of_condition(check: &Check, fields: &[String], value: impl Fn(&str) -> String) -> [String; 2] {
    if let Some(english) = &check.reason {
        let fill = |sentence: &String| {
            fields.iter().fold(sentence.clone(), |sentence, field| {
                sentence.replace(&format!("{{{field}}}"), &value(field))
            })
        };
        return [english, check.reason_zh.as_ref().unwrap_or(english)].map(fill);
    }
    let shown = fields.iter().filter(|field| !value(field).is_empty());
    let shown = shown.map(|field| format!("{field} “{}”", value(field)));
    let shown = Vec::from_iter(shown.take(MAX_PARTS));
    if shown.is_empty() {
        return ["It meets this check's condition.", "符合该检查的条件。"].map(String::from);
    }
    [
        format!(
            "It meets this check's condition, with {}.",
            shown.join(" and ")
        ),
        format!("符合该检查的条件：{}。", shown.join("、")),
    ]
}

/// A stranger's text on one line, and cut short.
fn clip(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
