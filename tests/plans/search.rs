//! What the store's `find` matches, and in which order.

use super::*;

fn find(server: &mut Server, words: &str) -> Value {
    server.steps("box", json!([{"do": "find", "words": words}]))[0].take()
}

#[test]
fn words_domains_addresses_and_chinese_match_whole() {
    let mut server = home(&with_box(json!({}))).serve();
    let steps = json!([
        put("vpn", "VPN.example.com at 192.0.2.1:443"),
        put("mail", "mail.example.org at 192.0.2.10, 2001:db8::1"),
        put("oa", "发现示例系统存在漏洞CVE-2021-44228"),
        put("apart", "示例，例系"),
        {"do": "put", "in": "others", "id": "elsewhere", "text": "vpn 漏洞"},
    ]);
    server.steps("box", steps);
    for (words, ids) in [
        ("vpn", json!(["vpn"])),
        ("example.com", json!(["vpn"])),
        ("mail.example.com", json!([])),
        ("192.0.2.1", json!(["vpn"])),
        ("192.0.2.10 MAIL", json!(["mail"])),
        ("192.0.2.10 vpn", json!([])),
        ("2001:db8::1", json!(["mail"])),
        ("漏洞", json!(["oa"])),
        ("漏", json!(["oa"])),
        ("示例系", json!(["oa"])),
        ("漏洞cve-2021-44228", json!(["oa"])),
        // None of it is the index's own syntax.
        ("\"vpn\" OR mail", json!([])),
        ("vp* NEAR( ^ ·", json!([])),
        ("\"*\0", json!([])),
    ] {
        assert_eq!(find(&mut server, words), ids, "{words}");
    }
}

#[test]
fn the_closest_match_comes_first_and_a_replaced_text_is_gone() {
    let mut server = home(&with_box(json!({}))).serve();
    let passing = put(
        "passing",
        "a long note that names nginx once among other things",
    );
    server.steps("box", json!([put("about", "nginx, nginx"), passing]));
    assert_eq!(find(&mut server, "nginx"), json!(["about", "passing"]));
    server.steps("box", json!([put("about", "apache")]));
    assert_eq!(find(&mut server, "nginx"), json!(["passing"]));
}
