//! The order of versions.

use fofa_software::sort_key;

#[test]
fn keys_sort_as_versions_do() {
    let ascending = [
        "",
        "0.9.8",
        "1",
        "1.0.2",
        "1.0.2k",
        "1.0.2u",
        "1.0.10",
        "1.9",
        "1.26",
        "1.26.0.1",
        "1.26.1",
        "8.0",
        "8.0p1",
        "8.0.1",
        "8.2",
        "8.2p1",
        "8.2p2",
        "8.2p10",
        "8.2.1",
        "8.10",
        "10",
        "2021",
        "99999999999999999999999",
    ];
    for pair in ascending.windows(2) {
        assert!(sort_key(pair[0]) < sort_key(pair[1]), "{pair:?}");
    }
}

#[test]
fn spellings_of_one_version_share_a_key() {
    for (one, other) in [
        ("1.26", "1.26.0"),
        ("v1.02", "1.2"),
        ("8.2P1", "8.2-p1"),
        ("2", "2.0.0"),
    ] {
        assert_eq!(sort_key(one), sort_key(other));
    }
}

#[test]
fn a_key_has_only_digits_letters_and_dots() {
    let key = sort_key("1.2'; -- 宝%_\n3");
    assert!(
        key.chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '.'),
        "{key}"
    );
}
