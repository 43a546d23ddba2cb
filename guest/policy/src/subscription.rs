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

    /// The plan whose rights an account has. FOFA's levels are not in order of privilege.
    pub(crate) fn of_vip_level(level: i64) -> Option<Self> {
        match level {
            0 => Some(Self::Free),
            1 | 11 | 22 => Some(Self::Personal),
            2 | 12 => Some(Self::Professional),
            13 => Some(Self::Business),
            5 => Some(Self::Enterprise),
            _ => None,
        }
    }
}
