//! FOFA's subscription plans.

/// One of FOFA's plans. Each may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subscription {
    Free,
    Personal,
    Professional,
    Business,
    Enterprise,
}

/// FOFA's levels are not in order of privilege.
const VIP_LEVELS: [(i64, Subscription); 8] = [
    (0, Subscription::Free),
    (1, Subscription::Personal),
    (2, Subscription::Professional),
    (5, Subscription::Enterprise),
    (11, Subscription::Personal),
    (12, Subscription::Professional),
    (13, Subscription::Business),
    (22, Subscription::Personal),
];

impl Subscription {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Free => "Free",
            Self::Personal => "Personal",
            Self::Professional => "Professional",
            Self::Business => "Business",
            Self::Enterprise => "Enterprise",
        }
    }

    /// The plan whose rights an account has.
    pub(crate) fn of_vip_level(level: i64) -> Option<Self> {
        let found = VIP_LEVELS.iter().find(|(known, _)| *known == level);
        found.map(|&(_, plan)| plan)
    }

    /// The levels of the accounts that have this plan's rights.
    pub(crate) fn vip_levels(self) -> Vec<i64> {
        let covering = VIP_LEVELS.iter().filter(|&&(_, plan)| plan >= self);
        covering.map(|&(level, _)| level).collect()
    }
}
