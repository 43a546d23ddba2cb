//! The names that a file may give its columns, and the fields that they stand for.

use anyhow::{Result, bail};
use fofa_store::inventory::LABEL_FIELDS;

use super::shown;

/// A field, and its other headings between spaces: FOFA's older names, and those that its clients
/// and spreadsheets' authors write. Case, spaces and punctuation do not count.
const HEADINGS: &[(&str, &str)] = &[
    ("host", "hostname 主机 主机名 主机地址 网站 站点"),
    ("ip", "ip_address ip_addr ip地址 地址ip"),
    ("port", "port_number 端口 端口号"),
    (
        "protocol",
        "service 协议 协议名 协议名称 服务协议 应用层协议",
    ),
    ("base_protocol", "基础协议 传输协议 传输层协议"),
    (
        "title",
        "page_title 标题 网页标题 网站标题 站点标题 页面标题",
    ),
    ("domain", "domain_name 域名 根域名 主域名"),
    ("url", "网址 url地址"),
    ("link", "链接 url链接 资产链接 资产的url链接"),
    (
        "server",
        "web_server 服务器 网站server server指纹 web服务器",
    ),
    ("status_code", "http_status 状态码 http状态码 响应码"),
    ("country", "country_code 国家 国家代码 国家/地区"),
    ("country_name", "国家名 国家名称"),
    ("region", "province 区域 地区 省份"),
    ("city", "城市"),
    ("longitude", "经度"),
    ("latitude", "纬度"),
    ("asn", "as_number asn编号 as编号 as号"),
    (
        "org",
        "as_organization organization organisation 组织 asn组织 as组织",
    ),
    ("isp", "运营商"),
    ("os", "操作系统"),
    ("icp", "备案 备案号 icp备案 icp备案号"),
    ("header", "响应头 网站header"),
    ("banner", "协议banner"),
    ("cert", "证书"),
    ("jarm", "jarm指纹"),
    ("cname", "域名cname"),
    ("product", "产品 产品名 产品名称"),
    ("product_category", "产品分类"),
    ("product.version", "version 版本 版本号 产品版本号"),
    (
        "lastupdatetime",
        "last_updated 更新时间 最后更新时间 最近更新时间",
    ),
    ("cert.domain", "certs_domains 证书域名"),
    ("cert.is_expired", "certs_expired"),
    ("cert.is_match", "certs_match"),
    ("cert.is_valid", "certs_valid 证书是否有效"),
    ("cert.issuer.cn", "certs_issuer_cn 证书颁发者通用名称"),
    ("cert.issuer.org", "certs_issuer_org 证书颁发者组织"),
    (
        "cert.subject.cn",
        "certs_subject_cn 证书cn 证书持有者通用名称",
    ),
    (
        "cert.subject.org",
        "certs_subject_org 证书组织 证书持有者组织",
    ),
    (
        "cert.not_after",
        "certs_not_after 证书到期时间 证书过期时间",
    ),
    ("cert.not_before", "certs_not_before 证书生效时间"),
    ("cert.sn", "证书序列号"),
    ("tls.ja3s", "ja3s指纹"),
    ("tls.version", "tls版本 tls协议版本"),
];

/// The fields that can name an asset. Where a file has no `host`, the first that it has stands in.
pub const NAMING: [&str; 5] = ["host", "link", "url", "ip", "domain"];

/// The fields that make a row with one of [`NAMING`] a likelier header.
const DESCRIBING: [&str; 3] = ["port", "protocol", "title"];

/// The field that `heading` stands for. An unknown heading is only put in lower case.
fn field(heading: &str) -> String {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        let kept = name.chars().filter(|c| c.is_alphanumeric());
        kept.flat_map(char::to_lowercase)
    }
    let known = HEADINGS.iter().find(|(field, others)| {
        let mut names = others.split(' ').chain([*field]);
        names.any(|name| letters(name).eq(letters(heading)))
    });
    known.map_or_else(|| heading.to_lowercase(), |(field, _)| (*field).to_owned())
}

/// Rates a row as the header of a table of assets. In a report's workbook, the sheets of changes and of
/// findings have hosts and ports too, and must not pass for that of the assets.
pub fn rate_header(headings: &[String]) -> usize {
    let fields: Vec<_> = headings.iter().map(|heading| field(heading)).collect();
    let count = |names: &[&str]| {
        let present = |name: &&&str| fields.iter().any(|field| field == **name);
        names.iter().filter(present).count()
    };
    let lists_changes = count(&["change", "details"]) == 2 || count(&["变化", "详情"]) == 2;
    let lists_findings = count(&["finding", "advice"]) == 2 || count(&["发现", "建议"]) == 2;
    if count(&NAMING) == 0 || lists_changes || lists_findings {
        return 0;
    }
    count(&NAMING) + count(&DESCRIBING) + count(&LABEL_FIELDS)
}

/// The field of each column. Where two stand for one field, the column with the field's own name
/// counts, and the other has none.
pub fn fields(headings: &[String]) -> Result<Vec<Option<String>>> {
    let mut fields: Vec<Option<String>> = Vec::new();
    for heading in headings {
        let field = field(heading);
        let is_own_name = |heading: &String| heading.eq_ignore_ascii_case(&field);
        if field.is_empty() || (!is_own_name(heading) && headings.iter().any(is_own_name)) {
            fields.push(None);
            continue;
        }
        let earlier = fields.iter().position(|it| it.as_ref() == Some(&field));
        match earlier {
            None => fields.push(Some(field)),
            Some(_) if HEADINGS.iter().all(|(known, _)| *known != field) => fields.push(None),
            Some(earlier) => bail!(
                "its header has the column `{field}` twice, as `{}` and `{}`",
                shown(&headings[earlier]),
                shown(heading)
            ),
        }
    }
    Ok(fields)
}
