//! Banners that do, and do not, prove an answer with no password.

use fofa_software::{Texts, answered_without_login};

fn answered(protocol: &str, banner: &str) -> Option<&'static str> {
    answered_without_login(&Texts {
        protocol,
        banner,
        ..Texts::default()
    })
}

#[test]
fn an_answer_that_needs_a_login_elsewhere_is_proof() {
    for (protocol, banner, service) in [
        (
            "redis",
            "$2700\r\n# Server\r\nredis_version:6.0.9\r\n",
            "Redis",
        ),
        (
            "mongodb",
            r#"{"databases": [{"name": "admin", "sizeOnDisk": 4096}]}"#,
            "MongoDB",
        ),
        (
            "elastic",
            "HTTP/1.1 200 OK\r\n\r\n{\"version\": {}, \"tagline\": \"You Know, for Search\"}",
            "Elasticsearch",
        ),
        ("elastic", "yellow open orders 1 1 20 0", "Elasticsearch"),
        (
            "elastic",
            "HTTP/1.1 200 OK\r\n\r\nhealth status index\ngreen  open   orders",
            "Elasticsearch",
        ),
        ("memcached", "STAT pid 1\r\nSTAT uptime 5\r\n", "Memcached"),
        (
            "http",
            "HTTP/1.1 200 OK\r\n\r\n[\"_replicator\",\"_users\",\"orders\"]",
            "CouchDB",
        ),
        (
            "zookeeper",
            "Zookeeper version: 3.4.14\nClients:\n /192.0.2.1:1",
            "ZooKeeper",
        ),
        (
            "ftp",
            "220 (vsFTPd 3.0.3)\r\n331 Password?\r\n230 Login successful.",
            "FTP",
        ),
        (
            "ftp",
            "220 Hello\r\n530 Please login with USER and PASS.\r\n331 Password?\r\n230 Done",
            "FTP",
        ),
        (
            "rsync",
            "@RSYNCD: 31.0\nbackup         \tNightly\n@RSYNCD: EXIT",
            "rsync",
        ),
        ("nfs", "Export list for 192.0.2.1:\n/srv/share *", "NFS"),
    ] {
        assert_eq!(answered(protocol, banner), Some(service), "{banner}");
    }
}

#[test]
fn a_greeting_a_refusal_or_a_quotation_is_no_proof() {
    for (protocol, banner) in [
        ("redis", ""),
        ("redis", "-NOAUTH Authentication required."),
        ("redis", "-DENIED Redis is running in protected mode"),
        (
            "mongodb",
            r#"{"version": "4.4.6", "gitVersion": "0a", "maxWireVersion": 9}"#,
        ),
        (
            "mongodb",
            r#"{"errmsg": "command listDatabases requires authentication"}"#,
        ),
        ("mysql", "J\0\0\0\n8.0.32\0salt\0caching_sha2_password"),
        (
            "elastic",
            "HTTP/1.1 401 Unauthorized\r\n\r\n{\"type\": \"security_exception\"}",
        ),
        ("couchdb", r#"{"couchdb": "Welcome", "version": "3.2.1"}"#),
        (
            "zookeeper",
            "stat is not executed because it is not in the whitelist.",
        ),
        (
            "ftp",
            "220 Anonymous access is allowed. You are user 230 of 500.",
        ),
        ("ftp", "220 Hello\r\n331 Password?\r\n530 Login incorrect."),
        ("smtp", "220 mx.example.com\r\n230 odd"),
        ("rsync", "@RSYNCD: 31.0\n@RSYNCD: EXIT"),
        ("nfs", "Export list for 192.0.2.1:\n"),
        (
            "http",
            "HTTP/1.1 200 OK\r\n\r\n<pre>\nredis_version:6.0.9\nSTAT pid 1\n</pre>",
        ),
        (
            "http",
            "HTTP/1.1 200 OK\r\n\r\nMy notes\nredis_version:6.0.9",
        ),
    ] {
        assert_eq!(answered(protocol, banner), None, "{banner}");
    }
}
