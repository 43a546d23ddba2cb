//! A bound on what parsing a guest's JSON may cost the host.

/// Parsed, a tiny value takes fifty times its text. This is 10,000 rows of 35 fields, a key and a
/// cell each, and about 150 MB at worst.
const MAX_VALUES: usize = 750_000;

pub fn check_size(json: &str) -> Result<(), String> {
    if json.len() <= MAX_VALUES {
        return Ok(());
    }
    let (mut values, mut is_in_string, mut is_escaped) = (0, false, false);
    for byte in json.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b',' | b':' | b'[' | b'{' if !is_in_string => values += 1,
            _ => {}
        }
    }
    match values <= MAX_VALUES {
        true => Ok(()),
        false => Err(format!("it handed over more than {MAX_VALUES} JSON values")),
    }
}
