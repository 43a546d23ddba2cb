//! One entry of the catalogue, in the form that its TOML files and an operator's config share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::Exploit;
use crate::texts::Field;

/// What a product is for, which decides how much an exploited flaw in it matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Vpn,
    /// A jump host or a gateway to remote desktops.
    Bastion,
    /// A firewall, router, load balancer, mail gateway, file transfer service, camera or NAS.
    Edge,
    /// An interface for administration, CI, monitoring or hosting.
    Console,
    /// A CMS, wiki, office suite, application server or database.
    Application,
    /// A bare web, mail, FTP or SSH server, or a runtime. Every site has one.
    Server,
}

/// A product, the patterns that recognise it, and its names in the feeds.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Product {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub kind: Kind,
    #[serde(default)]
    title: Vec<String>,
    #[serde(default)]
    server: Vec<String>,
    #[serde(default)]
    header: Vec<String>,
    #[serde(default)]
    banner: Vec<String>,
    #[serde(default)]
    product: Vec<String>,
    #[serde(default)]
    certificate: Vec<String>,
    /// Patterns of texts that are not this product's, although one of the others matches them.
    #[serde(default)]
    pub(crate) except: Vec<String>,
    /// Its entries in CISA's KEV: `Vendor: Product` with `*` for any text, or a CVE's id.
    #[serde(default)]
    pub(crate) kev: Vec<String>,
    /// The name of its page on endoflife.date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) endoflife: Option<String>,
    /// The last day of support of each release cycle, for a product that has no such page.
    #[serde(default)]
    pub(crate) support_ends: BTreeMap<String, String>,
    /// Texts that it must be recognised from.
    #[serde(default)]
    pub(crate) examples: BTreeMap<Field, Vec<String>>,
}

impl Product {
    /// Its name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = std::iter::once(&self.name).chain(&self.aliases);
        names.map(String::as_str)
    }

    /// The KEV entries that are flaws of this product.
    pub fn exploits_among<'e>(&self, exploits: &'e [Exploit]) -> Vec<&'e Exploit> {
        let wildcard = |text: &str| WildMatch::new_case_insensitive(text.trim());
        let mut names = Vec::new();
        for entry in &self.kev {
            if let Some((vendor, product)) = entry.split_once(':') {
                names.push((wildcard(vendor), wildcard(product)));
            }
        }
        let is_listed = |exploit: &&Exploit| {
            self.kev.contains(&exploit.cve)
                || names.iter().any(|(vendor, product)| {
                    vendor.matches(exploit.vendor.trim()) && product.matches(exploit.product.trim())
                })
        };
        exploits.iter().filter(is_listed).collect()
    }

    pub(crate) fn patterns(&self, field: Field) -> &[String] {
        match field {
            Field::Title => &self.title,
            Field::Server => &self.server,
            Field::Header => &self.header,
            Field::Banner => &self.banner,
            Field::Product => &self.product,
            Field::Certificate => &self.certificate,
        }
    }
}
