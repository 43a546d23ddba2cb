//! Which snapshots an inventory keeps. As in backup tools, they thin out with age: the last of each
//! day, then of each week, then of each month. So many collects in one day push out no history.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use fofa_store::inventory::Header;

use crate::time;

/// The newest snapshot and the one before it are what `changes` compares.
const ALWAYS_KEPT: usize = 2;

/// A snapshot's number, and the time at which it was taken.
type Dated = (u32, u64);

/// The numbers of the snapshots to keep. `snapshots` has the newest first.
///
/// `limit` counts only those that are complete and have assets. The others take no room from them,
/// and stay only while an answer or the next collect needs them.
pub fn staying(snapshots: &[(u32, &Header)], limit: usize) -> BTreeSet<u32> {
    let newest = snapshots.iter().take(ALWAYS_KEPT);
    let baseline = snapshots.iter().skip(1).find(|(_, h)| h.is_complete);
    let unsettled = snapshots.iter().take_while(|(_, h)| !h.is_complete);
    let loss = unsettled.filter(|(_, h)| h.is_loss_unconfirmed).take(1);
    let needed = newest
        .chain(baseline)
        .chain(loss)
        .map(|(number, _)| *number);

    let full = snapshots
        .iter()
        .filter(|(_, header)| header.is_complete && header.assets > 0)
        .map(|(number, header)| (*number, header.taken_at));
    needed.chain(thinned(full.collect(), limit)).collect()
}

/// Up to `limit` of `snapshots`. Days get half of the room, and weeks half of the rest.
fn thinned(mut snapshots: Vec<Dated>, limit: usize) -> BTreeSet<u32> {
    let newest = snapshots.iter().take(ALWAYS_KEPT);
    let mut kept: BTreeSet<_> = newest.map(|(number, _)| *number).collect();
    snapshots.sort_by_key(|&(number, taken_at)| Reverse((taken_at, number)));
    let mut keep = |candidates: Vec<Dated>, divisor: usize| {
        let room = limit.saturating_sub(kept.len()).div_ceil(divisor);
        let mut numbers: Vec<_> = candidates.into_iter().map(|(number, _)| number).collect();
        numbers.retain(|number| !kept.contains(number));
        kept.extend(numbers.into_iter().take(room));
    };
    keep(last_of_each(&snapshots, time::day), 2);
    keep(last_of_each(&snapshots, time::week), 2);
    keep(last_of_each(&snapshots, time::month), 1);
    // Room that is left goes to the oldest, to further days, and then to the newest of the rest.
    keep(Vec::from_iter(snapshots.last().copied()), 1);
    keep(last_of_each(&snapshots, time::day), 1);
    keep(snapshots, 1);
    kept
}

fn last_of_each<P: PartialEq>(newest_first: &[Dated], period: fn(u64) -> P) -> Vec<Dated> {
    let mut last = newest_first.to_vec();
    last.dedup_by_key(|(_, taken_at)| period(*taken_at));
    last
}
