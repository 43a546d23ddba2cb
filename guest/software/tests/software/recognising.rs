//! What a row shows.

use fofa_software::{Recogniser, Texts};

use crate::{built_in, row, shown};

#[test]
fn a_text_gives_its_products_and_their_versions() {
    let catalogue = built_in();
    let mut recogniser = Recogniser::new(&catalogue);
    for (field, text, expected) in [
        ("title", "\n Sign In -\tAirflow \n", "Apache Airflow"),
        (
            "title",
            "Ivanti&#32;Connect&nbsp;Secure",
            "Ivanti Connect Secure",
        ),
        ("title", "Apache Tomcat/8.5.23", "Apache Tomcat 8.5.23"),
        ("server", "NGINX/1.26.0", "nginx 1.26.0"),
        ("server", "Apache-Coyote/1.1", "Apache Tomcat"),
        ("server", "Apache Tomcat/7.0.1", "Apache Tomcat 7.0.1"),
        ("server", "Jetty(9.4.z-SNAPSHOT)", "Eclipse Jetty 9.4"),
        (
            "server",
            "Apache/2.4.6 (CentOS) OpenSSL/1.0.2k-fips PHP/5.4.16",
            "Apache HTTP Server 2.4.6, OpenSSL 1.0.2k, PHP 5.4.16",
        ),
        (
            "header",
            "HTTP/1.1 403 Forbidden\nx-jenkins: 2.401.3\nserver: nginx",
            "Jenkins 2.401.3, nginx",
        ),
        (
            "banner",
            "SSH-2.0-OpenSSH_8.2p1 Ubuntu-4ubuntu0.5",
            "OpenSSH 8.2p1",
        ),
        (
            "banner",
            "220-Hello\r\n220 ProFTPD 1.3.5e Server\r\n",
            "ProFTPD 1.3.5e",
        ),
        (
            "banner",
            "220 mx.example.com ESMTP Sendmail AIX7.1/8.14.4/8.14.4; Tue",
            "Sendmail 8.14.4",
        ),
        (
            "banner",
            "Y\0\0\0\n5.5.5-10.3.38-MariaDB\0mysql_native_password",
            "MariaDB 10.3.38",
        ),
        (
            "banner",
            "J\0\0\0\n8.0.32\0salt\0caching_sha2_password",
            "Oracle MySQL 8.0.32",
        ),
        (
            "product",
            "NGINX,Oracle-JAVA, APACHE-Tomcat,泛微-协同办公OA",
            "Apache Tomcat, Weaver e-cology, nginx",
        ),
        (
            "certificate",
            "FGT60FTK20001234\nFortinet\nsupport",
            "Fortinet FortiGate",
        ),
    ] {
        // The second answer comes from the recogniser's memory.
        for _ in 0..2 {
            assert_eq!(
                shown(&mut recogniser, &row(field, text)),
                expected,
                "{text}"
            );
        }
    }
}

#[test]
fn a_product_is_given_once_with_its_fullest_version_and_where_that_was() {
    let catalogue = built_in();
    let texts = Texts {
        title: "Welcome to nginx!",
        server: "nginx/1.14",
        banner: "HTTP/1.1 200 OK\r\nServer: nginx/1.14.0 (Ubuntu)\r\n\r\n",
        product: "NGINX",
        ..Texts::default()
    };
    let found = Recogniser::new(&catalogue).recognise(&texts);
    let found: Vec<_> = found
        .iter()
        .map(|one| (one.version.as_str(), one.field, one.distribution))
        .collect();
    assert_eq!(found, [("1.14.0", "banner", Some("Ubuntu"))]);
}

#[test]
fn a_distribution_counts_only_in_the_same_text() {
    let catalogue = built_in();
    let texts = Texts {
        title: "Our Debian mirror",
        server: "nginx/1.14.0",
        ..Texts::default()
    };
    assert_eq!(
        Recogniser::new(&catalogue).recognise(&texts)[0].distribution,
        None
    );
}

#[test]
fn of_too_many_products_the_bare_servers_are_left_out() {
    let catalogue = built_in();
    let list = "nginx,PHP,Redis,Zabbix,Grafana,GitLab,Jenkins,Webmin,Plesk,FortiGate";
    assert_eq!(
        shown(&mut Recogniser::new(&catalogue), &row("product", list)),
        "Fortinet FortiGate, GitLab, Grafana, Jenkins, Plesk, Webmin, Zabbix, Redis"
    );
}

#[test]
fn a_huge_text_is_cut_between_characters_and_a_huge_version_is_dropped() {
    let catalogue = built_in();
    let mut recogniser = Recogniser::new(&catalogue);
    let server = format!("nginx/1.2 {}", "宝".repeat(100_000));
    assert_eq!(shown(&mut recogniser, &row("server", &server)), "nginx 1.2");
    let server = format!("nginx/{}", "1.".repeat(100));
    assert_eq!(shown(&mut recogniser, &row("server", &server)), "nginx");
    assert_eq!(shown(&mut recogniser, &row("header", "Serve宝塔: x")), "");
}
