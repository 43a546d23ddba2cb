//! CDNs and clouds, known by a word in FOFA's `org`. One company has several spellings there.

/// An address of these is never one customer's.
const CDNS: &[&str] = &[
    "akamai-as",
    "akamai international",
    "akamai technologies",
    "cloudflare",
    "edgecast",
    "fastly",
    "imperva",
    "incapsula",
    "wangsu",
];

/// Their balancers give a name other addresses every few days.
const ROTATING: &[&str] = &[
    "akamai",
    "alibaba",
    "amazon",
    "cloudflare",
    "edgecast",
    "fastly",
    "google",
    "imperva",
    "incapsula",
    "microsoft",
    "netlify",
    "tencent",
    "vercel",
    "wangsu",
    "cdn",
];

pub fn is_cdn(org: &str) -> bool {
    let org = org.to_lowercase();
    CDNS.iter().any(|word| org.contains(word))
}

/// The CDN or cloud that `org` is a part of, if it is one whose addresses rotate.
pub fn rotating(org: &str) -> Option<&'static str> {
    let org = org.to_lowercase();
    ROTATING.iter().copied().find(|word| org.contains(word))
}
