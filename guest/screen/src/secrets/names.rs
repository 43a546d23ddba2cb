//! Telling from a name alone, such as `DB_PASSWORD`, that its value is a credential.

/// The endings that make a name a credential's, as in `PGPASSWORD` and `authToken`.
const ENDINGS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "authorization",
    "cookie",
];

/// Endings that count only as a word of their own: `BYPASS` is no password.
const LAST_WORDS: &[&str] = &["pass", "pat", "auth"];

/// The words after which `key` counts, since `SORT_KEY` is no credential.
const KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "auth",
    "app",
    "license",
    "encryption",
    "signing",
    "fofa",
];

/// Whether `name` is a credential's. Only its end counts: `TOKEN_FILE` and `MAX_TOKENS` hold none.
pub fn is_credential_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let name = name.strip_suffix("_backup").unwrap_or(name);
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let key_kind = name
        .strip_suffix("key")
        .map(|kind| kind.trim_end_matches(is_separator));
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name
            .rsplit_once(is_separator)
            .is_some_and(|(_, last)| LAST_WORDS.contains(&last))
        || key_kind.is_some_and(|kind| KEY_KINDS.iter().any(|known| kind.ends_with(known)))
}

#[cfg(test)]
mod tests {
    use super::is_credential_name;

    #[test]
    fn credentials_are_told_from_settings_about_them() {
        for name in [
            "PGPASSWORD",
            "SECRET_KEY",
            "X-Api-Key",
            "clientSecret",
            "DB_PASS",
            "FOFA_KEY_BACKUP2",
        ] {
            assert!(is_credential_name(name), "{name}");
        }
        for name in [
            "TOKEN_FILE",
            "MAX_TOKENS",
            "SORT_KEY",
            "BYPASS",
            "PATH",
            "PWD",
            "SSH_AUTH_SOCK",
        ] {
            assert!(!is_credential_name(name), "{name}");
        }
    }
}
