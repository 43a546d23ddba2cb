//! What each asset runs, as far as the catalogue recognises it in the saved texts.

use fofa_dsl::excerpt;
use fofa_software::{Recogniser, Sighting, Texts};
use serde_json::json;

use crate::classify;
use crate::derived;
use crate::filter;
use crate::rules::{self, Rules};
use crate::snapshot::Snapshot;
use crate::wit::saved::{Derivation, Merging};
use crate::wit::{Comparison, DerivedRow, Result, SavedRow, Stage, Term, stored};

/// Each product with its version, as in `nginx 1.14.0, Jenkins`.
pub const SOFTWARE: &str = "software";

/// When FOFA last saw the asset.
pub const LAST_SEEN: &str = "last_seen";

/// For filters: each product's name, and `name=key` with a key that sorts as its version does.
pub const PRODUCTS: &str = "@products";

/// For judging: each product as a [`Software`] is written.
pub const DETAILS: &str = "@software";

/// The name of the service, if the row's banner shows that it asked for no password.
pub const OPEN_SERVICE: &str = "@open-service";

/// The part of its domain that the asset's name is in. It is no software, but is needed for the whole
/// snapshot before any address is judged.
pub const ZONE: &str = "@zone";

pub const OUTPUTS: [&str; 6] = [SOFTWARE, LAST_SEEN, PRODUCTS, DETAILS, OPEN_SERVICE, ZONE];

/// The fields in which most software shows, and which every plan of FOFA's has.
pub const TELLING_FIELDS: [&str; 4] = ["banner", "header", "server", "title"];

pub const INPUTS: [&str; 14] = [
    "name",
    "port",
    "ip",
    "lastupdatetime",
    "title",
    "server",
    "header",
    "banner",
    "product",
    "protocol",
    "cert.subject.cn",
    "cert.subject.org",
    "cert.issuer.cn",
    "cert.issuer.org",
];

/// The first inputs, which say whose row it is. Rows that agree in these show one machine's software.
const IDENTIFYING_INPUTS: usize = 3;

/// An asset's rows show this many products at most, unless they are made to mislead.
const MAX_PRODUCTS_OF_AN_ASSET: usize = 12;

/// A date and a time, with room for a zone. An imported cell may be longer.
const MAX_DATE_BYTES: usize = 40;

/// A warning names this many of the products that were asked for, or that a word fits.
const MAX_NAMED_PRODUCTS: usize = 5;

pub fn is_recognised(field: &str) -> bool {
    [SOFTWARE, PRODUCTS].contains(&field)
}

/// One item of [`DETAILS`].
#[derive(Clone, Copy)]
pub struct Software<'a> {
    pub name: &'a str,
    /// It is empty where the version is not known, and so is `distribution` where none is named.
    pub version: &'a str,
    /// The saved field that shows it.
    pub field: &'a str,
    pub distribution: &'a str,
}

impl<'a> Software<'a> {
    pub fn read(item: &'a str) -> Option<Self> {
        let mut parts = item.split(';');
        Some(Self {
            name: parts.next()?,
            version: parts.next()?,
            field: parts.next()?,
            distribution: parts.next()?,
        })
    }

    fn of(sighting: &'a Sighting) -> Self {
        Self {
            name: &sighting.product.name,
            version: &sighting.version,
            field: sighting.field,
            distribution: sighting.distribution.unwrap_or_default(),
        }
    }

    fn details(self) -> String {
        [self.name, self.version, self.field, self.distribution].join(";")
    }

    fn keys(self) -> String {
        match self.version {
            "" => self.name.to_owned(),
            version => format!("{},{}", self.name, version_key(self.name, version)),
        }
    }

    /// The name and the version, as people read them.
    pub fn label(self) -> String {
        [self.name, self.version].join(" ").trim_end().to_owned()
    }
}

/// An item of [`PRODUCTS`].
pub fn version_key(name: &str, version: &str) -> String {
    format!("{name}={}", fofa_software::sort_key(version))
}

pub fn derivation(rules: &Rules) -> Derivation {
    use Merging::{Cells, Greatest, Items};
    Derivation {
        stage: Stage::Assets,
        rules: json!(rules.own_products).to_string(),
        inputs: INPUTS.map(String::from).into(),
        probes: Vec::new(),
        outputs: derived::outputs(OUTPUTS, [Items, Greatest, Items, Items, Cells, Cells]),
    }
}

/// What one row shows by itself.
struct Reading<'a> {
    sightings: Vec<Sighting<'a>>,
    open_service: &'static str,
    last_seen: &'a str,
    zone: &'a str,
}

/// The derived cells of rows that hold whole assets.
pub fn derive(own_products: &str, rows: &[SavedRow]) -> Result<Vec<DerivedRow>> {
    let catalogue = rules::catalogue(stored(own_products)?)?;
    let mut recogniser = Recogniser::new(&catalogue);
    let readings = Vec::from_iter(rows.iter().map(|row| read(row, &mut recogniser)));

    let identity = |place: &usize| derived::inputs::<IDENTIFYING_INPUTS>(&rows[*place]);
    let mut places = Vec::from_iter(0..rows.len());
    places.sort_by_cached_key(identity);
    let mut derived = Vec::new();
    for siblings in places.chunk_by(|a, b| identity(a) == identity(b)) {
        let pooled = pool(
            siblings
                .iter()
                .flat_map(|&place| &readings[place].sightings),
        );
        for &place in siblings {
            derived.push((place, cells(&readings[place], &pooled)));
        }
    }
    derived.sort_by_key(|(place, _)| *place);
    Ok(derived.into_iter().map(|(_, row)| row).collect())
}

fn read<'a>(row: &'a SavedRow, recogniser: &mut Recogniser<'a>) -> Reading<'a> {
    let [
        name,
        _,
        _,
        last_seen,
        title,
        server,
        header,
        banner,
        product,
        protocol,
        certificate @ ..,
    ] = derived::inputs::<{ INPUTS.len() }>(row);
    let certificate = certificate.join("\n");
    let texts = Texts {
        title,
        server,
        header,
        banner,
        product,
        protocol,
        certificate: certificate.trim(),
    };
    Reading {
        sightings: recogniser.recognise(&texts),
        open_service: fofa_software::answered_without_login(&texts).unwrap_or_default(),
        last_seen: &last_seen[..last_seen.floor_char_boundary(MAX_DATE_BYTES)],
        zone: classify::zone_of(name),
    }
}

/// Each product once, with its fullest version. FOFA gives an asset several rows, of which one may
/// have the title and another the header.
fn pool<'a>(sightings: impl Iterator<Item = &'a Sighting<'a>>) -> Vec<Software<'a>> {
    let mut pooled = Vec::<Software>::new();
    for software in sightings.map(Software::of) {
        match pooled.iter_mut().find(|known| known.name == software.name) {
            Some(known) if known.version.len() < software.version.len() => *known = software,
            Some(_) => {}
            None => pooled.push(software),
        }
    }
    pooled.truncate(MAX_PRODUCTS_OF_AN_ASSET);
    pooled
}

/// A row has all that its asset's rows show, but keeps a version of its own that differs.
fn cells(reading: &Reading, pooled: &[Software]) -> DerivedRow {
    let software = Vec::from_iter(pooled.iter().map(|&pooled| {
        let mut own = reading.sightings.iter().map(Software::of);
        own.find(|own| own.name == pooled.name && !pooled.version.starts_with(own.version))
            .unwrap_or(pooled)
    }));
    let list = |item: fn(Software) -> String, joint| {
        Vec::from_iter(software.iter().copied().map(item)).join(joint)
    };
    DerivedRow {
        cells: vec![
            list(|software| software.label(), ", "),
            reading.last_seen.to_owned(),
            list(|software| software.keys(), ","),
            list(|software| software.details(), ","),
            reading.open_service.to_owned(),
            reading.zone.to_owned(),
        ],
        findings: Vec::new(),
    }
}

/// Says how far an empty answer about a product can be trusted.
pub fn explain_empty_answer(filter: &[Term], snapshot: &Snapshot) -> Option<String> {
    let asked = filter.iter().filter_map(|term| match term {
        Term::Test(test) if test.field == SOFTWARE && test.comparison == Comparison::Contains => {
            Some(test.value.as_str())
        }
        _ => None,
    });
    let mut sentences = Vec::from_iter(asked.take(MAX_NAMED_PRODUCTS).map(|words| {
        let (name, _) = filter::split_version(words);
        let catalogue = &snapshot.rules.catalogue;
        let mut known = catalogue.search(words);
        if known.is_empty() {
            known = catalogue.search(name);
        }
        let names = Vec::from_iter(known.iter().take(MAX_NAMED_PRODUCTS).map(|p| &*p.name));
        if !names.is_empty() {
            return format!("The catalogue knows {}.", names.join(", "));
        }
        let mut sentence = format!(
            "The catalogue does not know `{}`, so it would not be recognised as software.",
            excerpt(words)
        );
        // An advisory has its own, longer name for a product.
        for product in catalogue
            .mentioned_in(words)
            .iter()
            .take(MAX_NAMED_PRODUCTS)
        {
            let count = snapshot.count(filter::runs(&product.name));
            sentence += &format!(" It knows {}, which {count} asset(s) run.", product.name);
        }
        if words.to_ascii_uppercase().starts_with("CVE-") {
            sentence += " A banner shows no CVE: ask for the product that the advisory names.";
        }
        sentence
    }));
    if sentences.is_empty() {
        return None;
    }
    let all = snapshot.contents.assets;
    let recognised = snapshot.count(filter::not(filter::equals(SOFTWARE, "")));
    sentences.push(format!(
        "{} of the {all} assets show nothing to recognise, and could run anything.",
        all.saturating_sub(recognised)
    ));
    Some(sentences.join(" "))
}
