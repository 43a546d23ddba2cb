use fofa_dsl::names;

#[test]
fn the_public_suffix_list_says_what_a_name_is() {
    for (name, expected) in [
        ("com", "suffix"),
        ("co.uk", "suffix"),
        ("gd.cn", "suffix"),
        ("any.ck", "suffix"),
        ("xn--55qx5d.cn", "suffix"),
        ("example.com", "root"),
        ("acme.example", "root"),
        ("acme.gd.cn", "root"),
        ("acme.gob.mx", "root"),
        ("acme.co.za", "root"),
        ("acme.any.ck", "root"),
        ("www.ck", "root"),
        ("go.de", "root"),
        ("www.acme.example", "subdomain"),
        ("www.abc.de", "subdomain"),
        ("www.acme.gd.cn", "subdomain"),
        ("www.acme.github.io", "subdomain"),
        ("github.io", "either"),
        ("acme.github.io", "either"),
        ("acme.eu.compute.amazonaws.com", "either"),
    ] {
        let kinds = (
            names::is_public_suffix(name),
            names::is_root(name),
            names::is_subdomain(name),
        );
        let kind = match kinds {
            (true, false, false) => "suffix",
            (false, true, false) => "root",
            (false, false, true) => "subdomain",
            (false, false, false) => "either",
            _ => "several",
        };
        assert_eq!(kind, expected, "{name}");
    }
}

#[test]
fn an_international_name_is_spelt_as_the_dns_has_it() {
    for (written, name) in [
        ("例子.example", Some("xn--fsqu00a.example")),
        (
            "_dmarc.Bücher。example。",
            Some("_dmarc.xn--bcher-kva.example"),
        ),
        ("bu\u{308}cher.example", Some("xn--bcher-kva.example")),
        ("faß.example", Some("xn--fa-hia.example")),
        ("。example.com", None),
        ("例子／.example.com", None),
        ("＊.例子.example", None),
        ("ï»¿example.com", None),
        ("１９２.０.２.１", None),
    ] {
        assert_eq!(names::parse(written).as_deref(), name, "{written}");
    }
}
