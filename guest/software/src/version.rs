//! Versions: what is kept of one, and how they are ordered.

/// The longest version that is kept. A longer capture is not a version.
const MAX_VERSION_BYTES: usize = 32;
/// The most digits of a number that a sort key tells apart, since one letter gives their count.
const MAX_DIGITS: usize = 25;

/// The start of a captured text, as far as it looks like a version. A stranger wrote it.
pub(crate) fn clean(captured: &str) -> String {
    let is_foreign = |letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter);
    let version = captured.split(is_foreign).next().unwrap_or_default();
    if version.len() > MAX_VERSION_BYTES {
        return String::new();
    }
    version.trim_matches(['.', '_', '-']).to_owned()
}

/// The numbers that a version starts with: 1, 3 and 5 for `1.3.5e`.
pub(crate) fn numbers(version: &str) -> Vec<u64> {
    let end = version.find(|letter: char| !letter.is_ascii_digit() && letter != '.');
    let parts = version[..end.unwrap_or(version.len())].split('.');
    parts.map_while(|part| part.parse().ok()).collect()
}

/// A key that sorts as text in the order of versions. It has only digits, letters and dots.
///
/// `1.9` is before `1.26`, `8.2` before `8.2p1` before `8.2.1`, and `1.26` equals `1.26.0`.
/// A suffix always sorts after the bare version, as the patches of OpenSSH and OpenSSL do.
pub fn sort_key(version: &str) -> String {
    let version = version
        .trim()
        .trim_start_matches(['v', 'V'])
        .to_ascii_lowercase();
    let same_class = |a: &u8, b: &u8| {
        a.is_ascii_digit() == b.is_ascii_digit()
            && a.is_ascii_alphabetic() == b.is_ascii_alphabetic()
    };
    // A number is a letter that gives its length, then its digits. A word starts with `0`, so it
    // sorts before any number. Zeros are held back, since they count only before another number.
    let mut parts = Vec::new();
    let mut zeros = 0;
    for run in version.as_bytes().chunk_by(same_class) {
        let run = String::from_utf8_lossy(run);
        if run.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            parts.push(format!("0{run}"));
            zeros = 0;
        } else if run.starts_with(|letter: char| letter.is_ascii_digit()) {
            let digits = run.trim_start_matches('0');
            if digits.is_empty() && !parts.is_empty() {
                zeros += 1;
                continue;
            }
            parts.extend(std::iter::repeat_n("a".to_owned(), zeros));
            zeros = 0;
            let length = char::from(b'a' + digits.len().min(MAX_DIGITS) as u8);
            parts.push(format!("{length}{digits}"));
        }
    }
    parts.join(".")
}
