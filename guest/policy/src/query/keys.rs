//! The keys that a query can filter on. FOFA licenses these apart from the fields that it returns.

use fofa_dsl::{Expr, Operator};

use crate::subscription::Subscription;

/// What a key takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeyType {
    /// Text, with any operator.
    Pattern,
    /// Text, with any operator but `*=`.
    Text,
    /// A name. Names, booleans and dates take `=` alone.
    Name,
    Boolean,
    Date,
}

impl KeyType {
    pub(crate) fn operators(self) -> &'static [Operator] {
        use Operator::{Contains, Equals, Excludes, Wildcard};
        match self {
            Self::Pattern => &[Contains, Equals, Excludes, Wildcard],
            Self::Text => &[Contains, Equals, Excludes],
            Self::Name | Self::Boolean | Self::Date => &[Contains],
        }
    }
}

/// Keys between spaces, with what they take and the plan that they need.
pub(crate) const KEYS: &[(KeyType, Subscription, &str)] = &[
    (
        KeyType::Pattern,
        Subscription::Free,
        "port domain host os server asn org cloud_name protocol title js_name js_md5 cname \
         cname_domain icp cert.subject cert.issuer cert.subject.org cert.subject.cn \
         cert.issuer.org cert.issuer.cn cert.domain jarm tls.ja3s",
    ),
    (KeyType::Pattern, Subscription::Personal, "header_hash"),
    (
        KeyType::Text,
        Subscription::Free,
        "ip fid product banner base_protocol header body icon_hash status_code country region \
         city cert tls.version cert.sn",
    ),
    (
        KeyType::Text,
        Subscription::Personal,
        "category banner_hash banner_fid body_hash",
    ),
    (
        KeyType::Text,
        Subscription::Business,
        "product.version sdk_hash port_size",
    ),
    (KeyType::Name, Subscription::Free, "app type"),
    (
        KeyType::Name,
        Subscription::Business,
        "port_size_gt port_size_lt ip_ports ip_country ip_region ip_city",
    ),
    (
        KeyType::Boolean,
        Subscription::Free,
        "is_domain is_ipv6 is_cloud",
    ),
    (
        KeyType::Boolean,
        Subscription::Personal,
        "cert.is_valid cert.is_expired cert.is_match cert.is_equal",
    ),
    (
        KeyType::Boolean,
        Subscription::Professional,
        "is_fraud is_honeypot",
    ),
    (
        KeyType::Date,
        Subscription::Personal,
        "after before cert.not_after.after cert.not_after.before cert.not_before.after \
         cert.not_before.before",
    ),
    (KeyType::Date, Subscription::Business, "ip_after ip_before"),
];

/// Result fields that are no keys, each with the key that filters on it.
pub(crate) const FIELDS_ONLY: &[(&str, &str)] = &[
    ("product_category", "category"),
    ("country_name", "country"),
    ("link", "host"),
    ("lastupdatetime", "after"),
];

pub(crate) fn find(key: &str) -> Option<(KeyType, Subscription)> {
    let row = KEYS
        .iter()
        .find(|(_, _, keys)| keys.split(' ').any(|known| known == key));
    row.map(|&(key_type, plan, _)| (key_type, plan))
}

/// The keys, functions and wildcards in `tree`, each with the plan that it needs if we know it.
pub(crate) fn needs(tree: &Expr) -> impl Iterator<Item = (&str, Option<Subscription>)> {
    let parts = tree.nodes().flat_map(|node| match node {
        Expr::Call { function, .. } => {
            [Some((function.name(), Some(Subscription::Business))), None]
        }
        Expr::Condition(condition) => [
            Some((
                condition.key.as_str(),
                find(&condition.key).map(|(_, plan)| plan),
            )),
            (condition.operator == Operator::Wildcard)
                .then_some(("*=", Some(Subscription::Personal))),
        ],
        _ => [None, None],
    });
    parts.flatten()
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().flat_map(|(_, _, keys)| keys.split(' '))
}
