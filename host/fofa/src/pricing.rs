//! Which requests FOFA is likely to charge for. It quotes no price, so this is learnt from what it
//! has charged, to anyone who shares the account: either the allowance is gone, or the request used a
//! feature above the plan.

use std::sync::Mutex;
use std::time::SystemTime;

use fofa_base::sync::lock;
use fofa_store::ledger::CHARGE_LIFETIME;

use crate::features::Features;

#[derive(Default)]
pub struct Pricing(Mutex<Vec<Charge>>);

#[derive(Clone)]
pub struct Charge {
    /// The account's label.
    pub account: String,
    pub features: Features,
    pub time: SystemTime,
    /// The account has not been seen to have an allowance since, so every request is priced.
    pub is_in_doubt: bool,
}

impl Pricing {
    fn recent(&self) -> std::sync::MutexGuard<'_, Vec<Charge>> {
        let mut charges = lock(&self.0);
        charges.retain(|charge| {
            !charge
                .time
                .elapsed()
                .is_ok_and(|age| age >= CHARGE_LIFETIME)
        });
        charges
    }

    pub fn is_priced(&self, features: &Features) -> bool {
        self.was_charged_for(features) || self.doubt().is_some()
    }

    pub fn was_charged_for(&self, features: &Features) -> bool {
        self.recent()
            .iter()
            .any(|charge| features.includes(&charge.features))
    }

    /// The latest charge that is in doubt.
    pub fn doubt(&self) -> Option<Charge> {
        let charges = self.recent();
        let in_doubt = charges.iter().filter(|charge| charge.is_in_doubt);
        in_doubt.max_by_key(|charge| charge.time).cloned()
    }

    /// A charge after `time` stays in doubt: the allowance was read before it.
    pub fn dispel(&self, time: SystemTime) {
        for charge in self.recent().iter_mut() {
            charge.is_in_doubt &= charge.time > time;
        }
    }

    /// Takes up a charge of this process's or another's. The ledger may repeat one.
    pub fn learn(&self, charge: Charge) {
        let mut charges = self.recent();
        let is_same = |known: &&mut Charge| {
            known.account == charge.account && known.features == charge.features
        };
        match charges.iter_mut().find(is_same) {
            Some(known) if known.time >= charge.time => {
                known.is_in_doubt &= charge.is_in_doubt || known.time > charge.time
            }
            Some(known) => *known = charge,
            None => charges.push(charge),
        }
    }
}
