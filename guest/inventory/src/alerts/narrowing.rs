//! Collects with other targets or another policy than before, at which assets or findings fell. Those
//! leave the fix list with nothing fixed, and an agent can bring that about, so people are told.

use crate::wit::history::{self, Counts, Point};

pub struct Narrowing {
    /// In Unix time.
    pub at: u64,
    pub before: Counts,
    pub after: Counts,
}

/// Those after the point with the id `told`. `points` are the history's, from its first.
pub fn since(inventory: &str, points: &[Point], told: u32) -> Vec<Narrowing> {
    let has_changed = |point: &Point| point.id > told && !point.is_alike;
    if !points.iter().any(has_changed) {
        return Vec::new();
    }
    let counts = history::count_points(inventory);
    let steps = points
        .iter()
        .skip(1)
        .zip(counts.iter().zip(counts.iter().skip(1)));
    steps
        .filter(|(point, (before, after))| has_changed(point) && has_fallen(before, after))
        .map(|(point, (before, after))| Narrowing {
            at: point.taken_at,
            before: before.clone(),
            after: after.clone(),
        })
        .collect()
}

fn has_fallen(before: &Counts, after: &Counts) -> bool {
    let mut findings = before.findings.iter().zip(&after.findings);
    after.assets < before.assets || findings.any(|(before, after)| after < before)
}
