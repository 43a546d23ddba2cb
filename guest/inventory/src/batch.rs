//! Many conditions in few queries.

use fofa_dsl::{Condition, Expr};

/// FOFA states no limit. Its own client joins at most this many addresses, or half as many names.
pub const MAX_ADDRESSES: usize = 100;
const MAX_NAMES: usize = 50;

const JOINT: &str = " || ";

/// The first of `conditions` that fit in `room` characters. There is always at least one, so that
/// the policy's refusal says what is wrong with a query that is too long.
pub fn leading(conditions: impl Iterator<Item = Condition>, room: usize) -> Vec<Condition> {
    let mut batch: Vec<Condition> = Vec::new();
    let (mut length, mut most) = (0, MAX_ADDRESSES);
    for condition in conditions {
        length += condition.to_string().chars().count() + JOINT.len();
        if condition.key != "ip" {
            most = MAX_NAMES;
        }
        if !batch.is_empty() && (length > room || batch.len() >= most) {
            break;
        }
        batch.push(condition);
    }
    batch
}

/// All of `conditions`, in batches that each fit in `room` characters.
pub fn all(mut conditions: &[Condition], room: usize) -> impl Iterator<Item = Vec<Condition>> {
    std::iter::from_fn(move || {
        let batch = leading(conditions.iter().cloned(), room);
        conditions = &conditions[batch.len()..];
        (!batch.is_empty()).then_some(batch)
    })
}

/// The query for any of `conditions`, where all of `also` hold.
pub fn query(conditions: Vec<Condition>, also: impl IntoIterator<Item = Condition>) -> String {
    let any = Expr::Or(conditions.into_iter().map(Expr::Condition).collect());
    let mut terms = vec![any];
    terms.extend(also.into_iter().map(Expr::Condition));
    match &terms[..] {
        [any] => any.to_string(),
        _ => Expr::And(terms).to_string(),
    }
}
