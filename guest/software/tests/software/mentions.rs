//! A page that only mentions a product does not run it.

use fofa_software::{Product, Recogniser};

use crate::{built_in, row, shown};

/// Each is tried with every name and alias in place of `@`.
const TEMPLATES: [(&str, &str); 25] = [
    ("title", "How we use @"),
    ("title", "@ outage - Status"),
    ("title", "@ & Sons"),
    ("title", "What is @?"),
    ("title", "@ - Wikipedia"),
    ("title", "@ | Example Blog"),
    ("title", "Our partners - @"),
    ("title", "Tag: @"),
    ("title", "[Solved] Upgrade fails [@]"),
    ("title", "@ 9.1 released"),
    ("title", "@ 2.4 on Ubuntu"),
    ("title", "@ login problems"),
    ("title", "Critical flaw in @ 7.2.1 is being exploited"),
    ("title", "Welcome to @ training"),
    ("title", "@漏洞分析与复现"),
    ("title", "@ 安装教程 - 博客"),
    (
        "header",
        "Content-Security-Policy: frame-src https://@.example.com",
    ),
    ("header", "Location: https://@.example.com/"),
    ("header", "Location: /blog/@/"),
    ("header", "Set-Cookie: last_search=@; Path=/"),
    ("banner", "220 @.example.com ESMTP"),
    ("banner", "* OK @.example.com IMAP4 ready"),
    (
        "banner",
        "HTTP/1.1 200 OK\r\n\r\n<p>We run\n@ 1.2.3\nServer: @/1.2.3</p>",
    ),
    ("certificate", "@.example.com"),
    ("certificate", "@ Consulting Ltd"),
];

#[test]
fn no_name_in_a_sentence_a_link_or_a_host_name_is_recognised() {
    let catalogue = built_in();
    let mut recogniser = Recogniser::new(&catalogue);
    let mut wrong = Vec::new();
    for name in catalogue.products().iter().flat_map(Product::names) {
        for (field, template) in TEMPLATES {
            let is_host_name = template.contains("@.example.com");
            let name = if is_host_name {
                name.replace(' ', "-")
            } else {
                name.to_owned()
            };
            let text = template.replace('@', &name);
            let found = shown(&mut recogniser, &row(field, &text));
            if !found.is_empty() {
                wrong.push(format!("{text} shows {found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn near_misses_are_not_recognised() {
    let catalogue = built_in();
    let mut recogniser = Recogniser::new(&catalogue);
    for (field, text) in [
        ("title", "Leeroy Jenkins"),
        (
            "title",
            "Grafana: The open observability platform | Grafana Labs",
        ),
        ("title", "Fixing Apache Tomcat/9.0.31 - Error report pages"),
        ("title", "Why do I see Welcome to nginx!"),
        ("title", "Currency Exchange"),
        ("title", "Webmail Login"),
        ("title", "Sign In"),
        ("server", "Apache Traffic Server"),
        ("server", "Microsoft-HTTPAPI/2.0"),
        (
            "header",
            "Location: https://vpn.example.com/dana-na/auth/welcome.cgi",
        ),
        (
            "header",
            "Access-Control-Allow-Headers: X-Jenkins, kbn-version",
        ),
        ("header", "HTTP/1.1 200 OK\r\n\r\nX-Jenkins: 2.401"),
        ("header", "MicrosoftSharePointTeamServices: 16.0.0.24211"),
        (
            "banner",
            "HTTP/1.1 200 OK\r\n\r\n<pre>\nSSH-2.0-OpenSSH_7.4\n</pre>",
        ),
        (
            "banner",
            "220 a1.mail.protection.outlook.com Microsoft ESMTP MAIL Service ready at Tue",
        ),
        (
            "banner",
            "* OK The Microsoft Exchange IMAP4 service is ready. [QQBNADAA]",
        ),
        ("certificate", "citrix.example.com\nCitrix Systems, Inc."),
        ("certificate", "www.fortinet.com\nFortinet"),
    ] {
        assert_eq!(shown(&mut recogniser, &row(field, text)), "", "{text}");
    }
}
