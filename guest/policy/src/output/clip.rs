//! Makes data fit by cutting its longest texts to one length. Lengths are in bytes of JSON.

pub(super) const MARK: &str = "…[clipped]";

/// Below this, a cell would be little more than its mark.
const MIN_CAP: usize = 24;
/// For data that no cap can make fit: addresses and most names stay whole.
const FALLBACK_CAP: usize = 64;

pub(super) struct Cap {
    pub(super) bytes: usize,
    pub(super) fits: bool,
}

impl Cap {
    /// The highest cap on texts of these `lengths` that saves `excess` bytes.
    pub(super) fn to_save(excess: usize, lengths: &[usize]) -> Self {
        let saves_enough = |cap: usize| {
            let savings = lengths.iter().map(|length| length.saturating_sub(cap));
            savings.sum::<usize>() >= excess
        };
        if !saves_enough(MIN_CAP) {
            return Self {
                bytes: FALLBACK_CAP,
                fits: false,
            };
        }
        let (mut bytes, mut too_high) = (MIN_CAP, lengths.iter().copied().max().unwrap_or(0));
        while bytes + 1 < too_high {
            match bytes.midpoint(too_high) {
                cap if saves_enough(cap) => bytes = cap,
                cap => too_high = cap,
            }
        }
        Self { bytes, fits: true }
    }

    /// The start of `text` and the mark, if the whole is too long.
    pub(super) fn cut(&self, text: &str) -> Option<String> {
        if length(text) <= self.bytes {
            return None;
        }
        let mut used = MARK.len();
        let over = text.bytes().position(|byte| {
            used += width(byte);
            used > self.bytes
        })?;
        Some([&text[..text.floor_char_boundary(over)], MARK].concat())
    }
}

/// The bytes that `text` takes between the quotes of a JSON string.
pub(super) fn length(text: &str) -> usize {
    text.bytes().map(width).sum()
}

fn width(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => r"\u0000".len(),
        _ => 1,
    }
}
