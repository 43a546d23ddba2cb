//! FOFA's index sometimes answers with few rows or none. A collect that has lost most of an
//! inventory is therefore not believed until one on a later day finds about as little.

use std::collections::HashSet;

use anyhow::Result;
use fofa_store::inventory::{Draft, Header};

use crate::holdings::Holdings;
use crate::time::{self, HOUR_SEC};

/// A smaller inventory can lose half of its assets on any ordinary day.
const MIN_ASSETS: u64 = 10;

/// A retry just past midnight meets the same outage, and is no second opinion.
const MIN_WAIT_SEC: u64 = HOUR_SEC;

pub struct Loss {
    /// The assets that the last complete collect found with the same searches.
    pub expected: u64,
    pub found: u64,
}

/// The unconfirmed loss, if `draft` with this `header` would show one.
pub fn unconfirmed(holdings: &Holdings, draft: &Draft, header: &Header) -> Result<Option<Loss>> {
    let snapshots = holdings.snapshots.iter().map(|(_, snapshot)| snapshot);
    let collected = snapshots.filter(|snapshot| !snapshot.header.is_imported);
    let baseline = collected.clone().find(|last| last.header.is_complete);
    // A narrower policy is meant to find less.
    let Some(baseline) =
        baseline.filter(|last| last.header.policy_scope_hash() == header.policy_scope_hash())
    else {
        return Ok(None);
    };
    let assets = draft.count_assets()?;
    let found = assets.saturating_add(header.dropped_rows);
    if found.saturating_mul(2) >= baseline.header.assets {
        return Ok(None);
    }
    // So are fewer targets: what this collect did not search for is not lost.
    let covered: HashSet<_> = draft.covered()?.into_iter().collect();
    let mut by_route = baseline.assets_by_route()?;
    by_route.retain(|(route, _)| covered.contains(route));
    let expected = by_route.iter().map(|(_, assets)| assets).sum();

    let agrees = |earlier: &Header| {
        time::day(earlier.taken_at) < time::day(header.taken_at)
            && header.taken_at - earlier.taken_at >= MIN_WAIT_SEC
            && earlier.assets.max(assets) <= earlier.assets.min(assets).saturating_mul(2)
    };
    let headers = collected.map(|snapshot| &snapshot.header);
    let mut since_baseline = headers.take_while(|earlier| !earlier.is_complete);
    let last_loss = since_baseline.find(|earlier| earlier.is_loss_unconfirmed);
    let is_confirmed = last_loss.is_some_and(agrees);
    let is_loss = expected >= MIN_ASSETS && found.saturating_mul(2) < expected;
    Ok((is_loss && !is_confirmed).then_some(Loss {
        expected,
        found: assets,
    }))
}
