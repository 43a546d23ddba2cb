//! Which requests FOFA is likely to charge for. It quotes no price, so this is learnt from what it
//! has charged: either the allowance is gone, or the request used a feature above the plan.

use crate::features::Features;

/// The first charge for a feature cannot be foreseen, and may pass the budget. After this many such
/// charges every request is priced, so that varying a query cannot spend without end.
const MAX_OVERSHOOTS: u32 = 2;

#[derive(Default)]
pub struct Pricing {
    charged: Vec<Features>,
    doubt: Option<Doubt>,
    charges: u64,
    overshoots: u32,
}

/// An account has been charged, and has not been seen to have an allowance since.
#[derive(Clone, PartialEq)]
pub struct Doubt {
    pub account: String,
    /// This number keeps an answer from settling the doubt that a later charge raised.
    charge: u64,
}

impl Pricing {
    pub fn is_priced(&self, features: &Features) -> bool {
        self.doubt.is_some() || self.is_priced_for_good(features)
    }

    /// The doubt that alone puts a price on `features`, if there is one.
    pub fn doubt_about(&self, features: &Features) -> Option<Doubt> {
        let doubt = self.doubt.clone();
        doubt.filter(|_| !self.is_priced_for_good(features))
    }

    pub fn dispel(&mut self, doubt: &Doubt) {
        self.doubt.take_if(|current| current == doubt);
    }

    pub fn record_charge(&mut self, features: &Features, account: String, is_over_budget: bool) {
        self.charges += 1;
        self.doubt = Some(Doubt {
            account,
            charge: self.charges,
        });
        if !self.is_priced_for_good(features) {
            self.charged.push(features.clone());
            self.overshoots += u32::from(is_over_budget);
        }
    }

    fn is_priced_for_good(&self, features: &Features) -> bool {
        self.overshoots >= MAX_OVERSHOOTS
            || self
                .charged
                .iter()
                .any(|charged| features.includes(charged))
    }
}
