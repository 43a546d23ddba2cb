//! Makes data fit by cutting its longest texts to one length. Lengths are in bytes of JSON.

pub(super) const MARK: &str = "…[clipped]";

/// The least room for a cell that identifies an asset: the longest host name, with a scheme and a
/// port.
const MIN_IDENTIFYING_BYTES: usize = 300;

pub(super) struct Cap {
    pub(super) bytes: usize,
    pub(super) fits: bool,
}

impl Cap {
    /// The highest cap that saves `excess` bytes, or else the lowest. Each of `texts` is a length,
    /// and whether that text identifies an asset.
    pub(super) fn to_save(excess: usize, texts: &[(usize, bool)]) -> Self {
        let saves_enough = |cap: usize| {
            let savings = texts
                .iter()
                .map(|&(length, identifies)| length.saturating_sub(room(cap, identifies)));
            savings.sum::<usize>() >= excess
        };
        let mut bytes = MARK.len();
        if !saves_enough(bytes) {
            return Self { bytes, fits: false };
        }
        let mut too_high = texts.iter().map(|&(length, _)| length).max().unwrap_or(0);
        while bytes + 1 < too_high {
            match bytes.midpoint(too_high) {
                cap if saves_enough(cap) => bytes = cap,
                cap => too_high = cap,
            }
        }
        Self { bytes, fits: true }
    }

    /// The start of `text` and the mark, if the whole is too long.
    pub(super) fn cut(&self, text: &str, identifies: bool) -> Option<String> {
        let room = room(self.bytes, identifies);
        if length(text) <= room {
            return None;
        }
        let mut used = MARK.len();
        let over = text.bytes().position(|byte| {
            used += width(byte);
            used > room
        })?;
        Some([&text[..text.floor_char_boundary(over)], MARK].concat())
    }
}

fn room(cap: usize, identifies: bool) -> usize {
    if identifies {
        cap.max(MIN_IDENTIFYING_BYTES)
    } else {
        cap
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
