//! An asset's values under FOFA's field names. As in FOFA each is text, and empty when missing.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::assets::{Asset, Content, timestamp};
use super::catalog::{DOMAINS, Product, Site};
use super::cert::Cert;
use super::digest::{fingerprint, hex_digest, number_digest};

pub type Reader = fn(&Asset) -> String;

/// Every result field, and the values that exist only to be filtered on or counted.
pub fn reader(field: &str) -> Option<Reader> {
    Some(match field {
        "ip" => |a| a.machine.ip.to_string(),
        "port" => |a| a.port.to_string(),
        "protocol" => |a| a.protocol.into(),
        "base_protocol" => |a| {
            if matches!(a.protocol, "dns" | "snmp") {
                "udp"
            } else {
                "tcp"
            }
            .into()
        },
        "type" | "asset_type" => |a| {
            if a.name.is_some() && a.site().is_some() {
                "subdomain"
            } else {
                "service"
            }
            .into()
        },
        "host" => host,
        "link" => |a| web(a, |_| format!("{}://{}", a.protocol, a.authority())),
        "domain" => |a| when(a.name.is_some(), || a.machine.domain.into()),
        "cname" => |a| when(is_fronted(a), || "edge.cdn.example".into()),
        "cname_domain" => |a| when(is_fronted(a), || "cdn.example".into()),
        "icp" => icp,
        "lastupdatetime" => Asset::updated,
        "is_domain" => |a| a.name.is_some().to_string(),
        "is_ipv6" => |a| a.machine.ip.is_ipv6().to_string(),
        "is_fraud" | "is_honeypot" => |_| false.to_string(),

        "country" => |a| a.machine.network.country.into(),
        "country_name" => |a| a.machine.network.country_name.into(),
        "region" => |a| a.machine.network.region.into(),
        "city" => |a| a.machine.network.city.into(),
        "latitude" => |a| a.machine.network.latitude.to_string(),
        "longitude" => |a| a.machine.network.longitude.to_string(),
        "asn" => |a| a.machine.network.asn.to_string(),
        "org" => |a| a.machine.network.org.into(),
        "is_cloud" => |a| a.machine.network.is_cloud().to_string(),
        "cloud_name" => |a| when(a.machine.network.is_cloud(), || "ExampleCloud".into()),

        "os" => |a| a.machine.platform.os.into(),
        "product" => |a| products(a, |product| product.name.into()),
        "product_category" => |a| products(a, |product| product.category.into()),
        "product.version" => {
            |a| products(a, |product| format!("{}/{}", product.name, product.version))
        }
        "banner" => banner,
        "banner_hash" => |a| number_digest(&banner(a)),
        "banner_fid" => |a| fingerprint(&banner(a)),
        "structinfo" => |a| {
            when(a.site().is_none(), || {
                serde_json::json!({"protocol": a.protocol}).to_string()
            })
        },

        "server" => |a| web(a, |_| a.machine.platform.server.into()),
        "title" => |a| web(a, |site| site.title.into()),
        "status_code" => |a| web(a, |site| site.status.chars().take(3).collect()),
        "header" => header,
        "header_hash" => |a| number_digest(&header(a)),
        "body" => body,
        "body_hash" => |a| number_digest(&body(a)),
        "fid" | "sdk_hash" => |a| fingerprint(&body(a)),
        "icon" => |a| BASE64_STANDARD.encode(icon(a)),
        "icon_hash" => |a| number_digest(&icon(a)),
        "js_name" => |a| web(a, script),
        "js_md5" => |a| web(a, |site| hex_digest::<16>(&script(site))),

        "jarm" => |a| tls(a, |_| hex_digest::<31>(a.machine.platform.server)),
        "tls.ja3s" => |a| tls(a, |_| hex_digest::<16>(a.machine.platform.os)),
        "tls.version" => |a| {
            tls(a, |_| {
                match (a.machine.platform.os, a.port) {
                    ("CentOS", 8443) => "TLS 1.0",
                    ("CentOS", _) => "TLS 1.2",
                    _ => "TLS 1.3",
                }
                .into()
            })
        },
        "cert" => |a| tls(a, Cert::text),
        "cert.sn" => |a| tls(a, |cert| cert.serial.to_string()),
        "cert.subject" => |a| tls(a, |cert| cert.subject.text()),
        "cert.subject.org" => |a| tls(a, |cert| cert.subject.org.into()),
        "cert.subject.cn" => |a| tls(a, |cert| cert.subject.cn.into()),
        "cert.issuer" => |a| tls(a, |cert| cert.issuer.text()),
        "cert.issuer.org" => |a| tls(a, |cert| cert.issuer.org.into()),
        "cert.issuer.cn" => |a| tls(a, |cert| cert.issuer.cn.into()),
        "cert.domain" => |a| tls(a, |_| a.machine.domain.into()),
        "cert.not_before" => |a| tls(a, |cert| timestamp(cert.not_before)),
        "cert.not_after" => |a| tls(a, |cert| timestamp(cert.not_after)),
        "cert.is_expired" => |a| tls(a, |cert| cert.is_expired.to_string()),
        "cert.is_valid" => |a| {
            tls(a, |cert| {
                (!cert.is_expired && cert.issuer != cert.subject).to_string()
            })
        },
        "cert.is_equal" => |a| tls(a, |cert| (cert.issuer == cert.subject).to_string()),
        "cert.is_match" => |a| tls(a, |_| a.name.is_some().to_string()),
        _ => return None,
    })
}

fn when(present: bool, value: impl FnOnce() -> String) -> String {
    present.then(value).unwrap_or_default()
}

fn web(asset: &Asset, value: impl FnOnce(&Site) -> String) -> String {
    asset.site().map(value).unwrap_or_default()
}

fn tls<'a>(asset: &'a Asset, value: impl FnOnce(Cert<'a>) -> String) -> String {
    when(asset.has_certificate(), || value(Cert::of(asset)))
}

fn products(asset: &Asset, value: fn(&Product) -> String) -> String {
    asset.products().map(value).collect::<Vec<_>>().join(",")
}

/// FOFA writes a scheme here for HTTPS alone.
fn host(asset: &Asset) -> String {
    let scheme = if asset.protocol == "https" {
        "https://"
    } else {
        ""
    };
    format!("{scheme}{}", asset.authority())
}

fn is_fronted(asset: &Asset) -> bool {
    asset
        .site()
        .is_some_and(|site| matches!(site.label, "cdn" | "store"))
}

/// Sites served from China carry their domain's licence number.
fn icp(asset: &Asset) -> String {
    let is_licensed = asset.name.is_some() && asset.machine.network.country == "CN";
    let number = DOMAINS
        .iter()
        .position(|domain| is_licensed && *domain == asset.machine.domain);
    number
        .map(|number| format!("京ICP备{number:08}号"))
        .unwrap_or_default()
}

fn header(asset: &Asset) -> String {
    let server = asset.machine.platform.server;
    web(asset, |site| {
        let (status, headers) = (&site.status, &site.headers);
        format!(
            "HTTP/1.1 {status}\r\nServer: {server}\r\nContent-Type: text/html; charset=utf-8\r\n{headers}"
        )
    })
}

fn banner(asset: &Asset) -> String {
    match asset.content {
        Content::Service(service) => service.banner.into(),
        Content::Site(_) => when(asset.name.is_none(), || header(asset)),
    }
}

fn body(asset: &Asset) -> String {
    web(asset, |site| {
        let (title, script) = (site.title, script(site));
        let footer = site
            .app
            .as_ref()
            .map(|app| format!("<p>Powered by {}</p>", app.name));
        format!(
            "<html><head><title>{title}</title><script src=\"/{script}\"></script></head>\
             <body><h1>{title}</h1>{}</body></html>",
            footer.unwrap_or_default()
        )
    })
}

fn script(site: &Site) -> String {
    format!(
        "js/{}.js",
        site.app
            .as_ref()
            .map_or("jquery", |app| app.name)
            .to_lowercase()
    )
}

/// Sites that run the same application share an icon.
fn icon(asset: &Asset) -> String {
    let app = asset.site().and_then(|site| site.app.as_ref());
    app.map(|app| format!("<svg><text>{}</text></svg>", app.name))
        .unwrap_or_default()
}
