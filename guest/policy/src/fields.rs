//! The fields that a search can return and that stats can count.

use fofa_dsl::excerpt;

use crate::scope::Scope;
use crate::settings::Settings;
use crate::spelling;
use crate::subscription::Subscription;
use crate::wit::{Refusal, RefusalKind};

/// The fields of one endpoint.
pub(crate) struct Catalogue {
    endpoint: &'static str,
    defaults: &'static [&'static str],
    /// The operator's defaults, which come before ours.
    chosen_defaults: fn(&Settings) -> &[String],
    /// The fields' names, between spaces, by the plan that they need. The first tier is what `all`
    /// stands for.
    pub(crate) tiers: &'static [(Subscription, &'static str)],
    /// Fields that we make from others.
    derived: &'static [&'static str],
    /// Fields that FOFA's own clients or older ones ask for, and that its table leaves out. They
    /// are sent as they are named.
    pub(crate) undocumented: &'static [&'static str],
}

pub(crate) const URL: &str = "url";
pub(crate) const URL_SOURCES: [&str; 4] = ["host", "ip", "port", "protocol"];

pub(crate) const SEARCH: Catalogue = Catalogue {
    endpoint: "search",
    derived: &[URL],
    undocumented: &["type", "certs_expired", "cert.is_expired", "isp"],
    chosen_defaults: |settings| &settings.default_fields,
    defaults: &[
        "ip", "port", "protocol", "host", "domain", "icp", "title", "server",
    ],
    tiers: &[
        (
            Subscription::Free,
            "ip port protocol country country_name region city longitude latitude asn org host \
             domain os server icp title jarm header banner cert base_protocol link \
             cert.issuer.org cert.issuer.cn cert.subject.org cert.subject.cn tls.ja3s tls.version \
             cert.sn cert.not_before cert.not_after cert.domain status_code",
        ),
        (Subscription::Personal, "header_hash banner_hash banner_fid"),
        (
            Subscription::Professional,
            "cname lastupdatetime product product_category",
        ),
        (
            Subscription::Business,
            "product.version icon_hash cert.is_valid cname_domain body cert.is_match cert.is_equal",
        ),
        (Subscription::Enterprise, "icon fid structinfo"),
    ],
};

pub(crate) const STATS: Catalogue = Catalogue {
    endpoint: "stats",
    derived: &[],
    undocumented: &[],
    chosen_defaults: |_| &[],
    defaults: &["title", "country"],
    tiers: &[(
        Subscription::Professional,
        "protocol domain port title os server country asn org asset_type fid icp",
    )],
};

/// Older names that are still in use, each with today's.
pub(crate) const ALIASES: &[(&str, &str)] = &[
    ("as_number", "asn"),
    ("as_organization", "org"),
    ("province", "region"),
    ("version", "product.version"),
    ("certs_valid", "cert.is_valid"),
    ("certs_expired", "cert.is_expired"),
    ("certs_domains", "cert.domain"),
    ("certs_not_before", "cert.not_before"),
    ("certs_not_after", "cert.not_after"),
    ("certs_match", "cert.is_match"),
    ("certs_issuer_org", "cert.issuer.org"),
    ("certs_issuer_cn", "cert.issuer.cn"),
    ("certs_subject_org", "cert.subject.org"),
    ("certs_subject_cn", "cert.subject.cn"),
    ("tls_ja3s", "tls.ja3s"),
    ("tls_version", "tls.version"),
];

/// The fields, and keys of a host's profile, without which a row points to nothing.
pub(crate) const IDENTIFYING: &[&str] = &["ip", "port", "host", "domain", "domains", "link", URL];

/// FOFA's own limits on `size`: for any search, and for those that return a bulky field.
const MAX_SIZE: u32 = 10_000;
pub(crate) const SIZE_CAPS: &[(&str, u32)] = &[
    ("body", 500),
    ("cert", 2000),
    ("banner", 2000),
    ("header", 2000),
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Field<'a> {
    /// The name that the caller used, and gets back.
    pub(crate) asked: &'a str,
    /// The name that FOFA knows.
    pub(crate) name: &'a str,
}

impl Catalogue {
    /// The fields for the caller's names, in order and each once; the defaults for none.
    pub(crate) fn select<'a>(
        &self,
        asked: &[String],
        settings: &'a Settings,
    ) -> Result<Vec<Field<'a>>, Refusal> {
        let asked = if asked.is_empty() {
            (self.chosen_defaults)(settings)
        } else {
            asked
        };
        let allowed = |name| (!settings.denied.covers(name)).then_some(Field { asked: name, name });
        let mut fields = Vec::new();
        if asked.is_empty() {
            fields.extend(self.defaults.iter().copied().filter_map(allowed));
        }
        for name in asked {
            if name.eq_ignore_ascii_case("all") {
                self.first_tier()
                    .filter_map(allowed)
                    .for_each(|field| push_new(&mut fields, field));
            } else if settings.denied.covers(name) {
                return Err(Refusal::denied(format!(
                    "The operator's denied_fields rule out `{}`. Leave it out.",
                    excerpt(name)
                )));
            } else {
                let field = self.find(name, &settings.extra_fields);
                push_new(&mut fields, field.ok_or_else(|| self.unknown(name))?);
            }
        }
        if fields.is_empty() {
            return Err(Refusal::denied(
                "The operator's denied_fields rule out all of these fields. Name others.",
            ));
        }
        Ok(fields)
    }

    /// The lowest plan that may read the field that FOFA knows as `name`.
    pub(crate) fn plan(&self, name: &str) -> Option<Subscription> {
        let tier = self
            .tiers
            .iter()
            .find(|(_, names)| names.split(' ').any(|known| known == name));
        let derived = || self.derived.contains(&name).then_some(Subscription::Free);
        tier.map(|&(plan, _)| plan).or_else(derived)
    }

    pub(crate) fn first_tier(&self) -> impl Iterator<Item = &'static str> {
        self.tiers
            .iter()
            .take(1)
            .flat_map(|(_, names)| names.split(' '))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        let fofas = self.tiers.iter().flat_map(|(_, names)| names.split(' '));
        fofas.chain(self.derived.iter().chain(self.undocumented).copied())
    }

    fn find<'a>(&self, asked: &str, extra: &'a [String]) -> Option<Field<'a>> {
        let is_asked = |name: &&str| name.eq_ignore_ascii_case(asked);
        let plain = |name| Field { asked: name, name };
        let alias = || {
            let &(asked, name) = ALIASES.iter().find(|(old, _)| is_asked(old))?;
            self.plan(name).map(|_| Field { asked, name })
        };
        let known = self.names().find(is_asked).map(plain).or_else(alias);
        known.or_else(|| extra.iter().map(String::as_str).find(is_asked).map(plain))
    }

    fn unknown(&self, asked: &str) -> Refusal {
        let tiers: Vec<_> = self
            .tiers
            .iter()
            .map(|(plan, names)| format!("{} plan and up: {names}.", plan.name()))
            .collect();
        let message = format!(
            "`{}` is not a {} field.{} {}",
            excerpt(asked),
            self.endpoint,
            spelling::hint(asked, self.names()),
            tiers.join(" ")
        );
        Refusal::new(RefusalKind::InvalidField, message)
    }
}

pub(crate) fn todays_name(name: &str) -> &str {
    let alias = ALIASES.iter().find(|(old, _)| *old == name);
    alias.map_or(name, |&(_, today)| today)
}

/// The names to send: each once, even if it was asked for under two, and those by which `scope`
/// judges a row.
pub(crate) fn to_send(fields: &[Field], scope: Option<&Scope>) -> Vec<String> {
    let mut names = Vec::new();
    for field in fields {
        let sources = match field.name {
            URL => &URL_SOURCES,
            _ => std::slice::from_ref(&field.name),
        };
        for &name in sources {
            push_new(&mut names, name.to_owned());
        }
    }
    for name in scope.into_iter().flat_map(Scope::fields) {
        push_new(&mut names, name.to_owned());
    }
    names
}

pub(crate) fn as_asked<'a>(fields: &[Field<'a>]) -> Vec<&'a str> {
    fields.iter().map(|field| field.asked).collect()
}

/// The most rows that FOFA gives at once with the fields `sent`.
pub(crate) fn size_cap(sent: &[String]) -> u32 {
    let caps = SIZE_CAPS
        .iter()
        .filter(|(name, _)| sent.iter().any(|field| field == name));
    caps.map(|&(_, cap)| cap).min().unwrap_or(MAX_SIZE)
}

pub(crate) fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
