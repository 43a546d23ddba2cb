//! Host names: their usual spelling, and how they nest.

/// The limits of the DNS.
const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

/// Labels under which countries commonly register names, as in `co.uk` and `com.cn`.
const REGISTRY_LABELS: &[&str] = &[
    "ac", "co", "com", "edu", "go", "gov", "mil", "ne", "net", "or", "org",
];

/// Under a country, a label this short may be a registry's too, as in `gob.mx` and `bj.cn`.
const MAX_SHORT_LABEL_BYTES: usize = 3;
/// The longer labels that some countries register names under, as in `gouv.fr`.
const LONG_REGISTRY_LABELS: &[&str] = &[
    "asso", "firm", "gouv", "govt", "info", "name", "police", "priv", "school",
];

/// `text` in lower case with no final dot, if it is a host name.
pub fn parse(text: &str) -> Option<String> {
    let name = text.strip_suffix('.').unwrap_or(text);
    // A name cannot end in a number: `192.0.2.300` is a mistyped address.
    let ends_in_number = name.rsplit('.').next()?.bytes().all(|b| b.is_ascii_digit());
    (name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label) && !ends_in_number)
        .then(|| name.to_ascii_lowercase())
}

fn is_label(label: &str) -> bool {
    (1..=MAX_LABEL_BYTES).contains(&label.len())
        && label
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_'))
        && !label.starts_with('-')
        && !label.ends_with('-')
}

/// The name in one of FOFA's `host` cells, which may have a scheme, a port or a path.
pub fn in_cell(host: &str) -> &str {
    let rest = match host.split_once("://") {
        Some((scheme, rest)) if scheme.bytes().all(|b| b.is_ascii_alphanumeric()) => rest,
        _ => host,
    };
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or(rest);
    let name = match authority.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|b| b.is_ascii_digit()) => name,
        _ => authority,
    };
    name.strip_suffix('.').unwrap_or(name)
}

/// Whether `name` is `domain` or lies below it.
pub fn is_within(name: &str, domain: &str) -> bool {
    let split = name
        .len()
        .checked_sub(domain.len())
        .and_then(|at| name.split_at_checked(at));
    split.is_some_and(|(below, tail)| {
        tail.eq_ignore_ascii_case(domain) && (below.is_empty() || below.ends_with('.'))
    })
}

/// Whether `domain` looks like one that is registered. A wrong guess lets nothing out: a false root
/// equals no asset's `domain`, and a missed one has its rows filtered and its stats refused.
pub fn is_root(domain: &str) -> bool {
    let labels: Vec<_> = domain.split('.').collect();
    let suffix_labels = match labels[..] {
        [.., second, country] if country.len() == 2 && REGISTRY_LABELS.contains(&second) => 2,
        _ => 1,
    };
    labels.len() == suffix_labels + 1
}

/// Whether `text` is surely a name below a root domain. A name that may be either is not.
pub fn is_subdomain(text: &str) -> bool {
    let Some(name) = parse(text) else {
        return false;
    };
    let may_be_registry =
        |label: &str| label.len() <= MAX_SHORT_LABEL_BYTES || LONG_REGISTRY_LABELS.contains(&label);
    match name.split('.').collect::<Vec<_>>()[..] {
        [] | [_] | [_, _] => false,
        ["www", _, _] => !is_root(&name),
        [_, second, country] if country.len() == 2 => !may_be_registry(second),
        _ => true,
    }
}
