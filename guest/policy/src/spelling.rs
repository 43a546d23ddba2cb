//! Finds the name that was probably meant.

/// The longest text that is worth comparing, which is longer than any of our names.
const MAX_NAME_BYTES: usize = 32;

/// The nearest of `names` to `typed`, within `edits` typos. Two swapped letters are one typo.
pub(crate) fn nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
    edits: usize,
) -> Option<&'a str> {
    if typed.len() > MAX_NAME_BYTES {
        return None;
    }
    let typed = typed.to_ascii_lowercase();
    let distances = names
        .into_iter()
        .map(|name| (strsim::osa_distance(&typed, name), name));
    let (distance, name) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= edits).then_some(name)
}

/// " Did you mean `name`?", or nothing where no name is near.
pub(crate) fn hint<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let edits = if typed.len() > 4 { 2 } else { 1 };
    nearest(typed, names, edits)
        .map(|name| format!(" Did you mean `{name}`?"))
        .unwrap_or_default()
}
