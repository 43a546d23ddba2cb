//! How many rows an export asks for at once: fewer after a page has failed, and more again once
//! enough have worked.
//!
//! The size falls to a quarter, or to the last size that worked, when a reply is too large, or when a
//! page times out or gets a server error while FOFA still answers for the account. At one row the export
//! stops. After eight good pages the size may double, and each failure doubles that wait, up to 512 pages.
//!
//! If FOFA refuses to continue a cursor at another size, the export keeps the size. It goes on by page
//! number if that size fails too, or is under an eighth of the best and the export ends within 10,000 rows.

/// A page that fails may cost its rows and a whole timeout, so the way down is steep.
const SHRINK_FACTOR: u32 = 4;

/// The pages that must work before a size that failed is approached again. The number doubles with
/// each failure, so that a lasting limit wastes ever fewer pages.
const FIRST_BACKOFF: u32 = 8;
const MAX_BACKOFF: u32 = 512;

pub(super) struct Sizing {
    ceiling: u32,
    last_good: Option<u32>,
    /// The pages that have worked since the ceiling last moved.
    streak: u32,
    /// The streak at which the ceiling doubles.
    backoff: u32,
}

impl Sizing {
    pub(super) fn new() -> Self {
        Self {
            ceiling: u32::MAX,
            last_good: None,
            streak: 0,
            backoff: 0,
        }
    }

    pub(super) fn ceiling(&self) -> u32 {
        self.ceiling
    }

    /// A resumed export first shows that the size at which it stopped still works.
    pub(super) fn may_grow(&self) -> bool {
        self.last_good.is_some()
    }

    pub(super) fn record_success(&mut self, size: u32) {
        self.last_good = Some(size);
        self.streak += 1;
        if self.streak >= self.backoff {
            (self.ceiling, self.streak) = (self.ceiling.saturating_mul(2), 0);
        }
    }

    pub(super) fn record_failure(&mut self, size: u32) {
        let shrunk = (size / SHRINK_FACTOR).max(1);
        let known = self.last_good.filter(|good| (shrunk..size).contains(good));
        self.ceiling = known.unwrap_or(shrunk);
        self.streak = 0;
        self.backoff = (self.backoff * 2).clamp(FIRST_BACKOFF, MAX_BACKOFF);
    }
}

/// The size, up to `largest`, that divides the rows evenly: the last page then wastes next to
/// nothing, and need not be of another size.
pub(super) fn even_size(rows_wanted: u64, affordable: u64, largest: u32) -> u32 {
    let pages = |rows: u64| rows.div_ceil(largest.max(1).into()).max(1);
    let size = match rows_wanted.div_ceil(pages(rows_wanted)) {
        size if size.saturating_mul(pages(rows_wanted)) <= affordable => size,
        _ => rows_wanted.min(affordable) / pages(rows_wanted.min(affordable)),
    };
    u32::try_from(size.max(1)).unwrap_or(largest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lasting_limit_wastes_few_pages() {
        let (mut sizing, mut failures) = (Sizing::new(), 0);
        for _ in 0..1000 {
            let size = sizing.ceiling().min(2000);
            if size > 600 {
                sizing.record_failure(size);
                failures += 1;
                assert_eq!(sizing.ceiling(), 500);
            } else {
                sizing.record_success(size);
            }
        }
        assert_eq!(failures, 7);
    }
}
