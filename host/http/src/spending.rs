//! Spending beside its budget, as the operator is shown it.

use std::collections::BTreeMap;
use std::time::SystemTime;

use fofa_base::{BudgetLimits, Failure, Period, PeriodBudget};
use fofa_store::ledger::{Ledger, Usage};
use serde_json::{Value, json};

/// What a holder has used in one period, and may.
pub struct Spending {
    pub period: Period,
    used: Usage,
    limits: BudgetLimits,
}

/// What each holder has used in one period.
pub struct Spent {
    period: Period,
    by_holder: BTreeMap<String, Usage>,
}

impl Spent {
    pub async fn read(ledger: &Ledger, period: Period) -> Result<Self, Failure> {
        let by_holder = match ledger.is_in_use() {
            true => ledger.spending(period).await?,
            false => BTreeMap::new(),
        };
        Ok(Self { period, by_holder })
    }

    pub fn of(&self, holder: &str, budget: impl Fn(Period) -> Option<PeriodBudget>) -> Spending {
        Spending {
            period: self.period,
            used: self.by_holder.get(holder).copied().unwrap_or_default(),
            limits: budget(self.period).map_or(BudgetLimits::NONE, |budget| budget.limits),
        }
    }
}

impl Spending {
    /// Each amount's name, what is used of it, and its limit if it has one.
    pub fn amounts(&self) -> Vec<(&'static str, u64, Option<u64>)> {
        let (used, limits) = (self.used.under(self.limits), self.limits);
        let amounts = [
            Some(("requests", used.requests, limits.requests)),
            Some(("rows", used.rows, limits.rows)),
            limits
                .saved_rows
                .map(|limit| ("saved_rows", used.saved_rows, limit)),
            Some(("fpoints", used.fpoints, limits.fpoints)),
        ];
        let bounded = |(name, used, limit)| {
            (
                name,
                used,
                Some(limit).filter(|&limit| limit < BudgetLimits::MAX),
            )
        };
        amounts.into_iter().flatten().map(bounded).collect()
    }

    /// What people call the amount `name`.
    pub fn unit(name: &str) -> &str {
        match name {
            "saved_rows" => "saved rows",
            "fpoints" => "F-points",
            other => other,
        }
    }

    pub fn renewal(&self) -> String {
        self.period.renewal(SystemTime::now())
    }

    pub fn json(&self) -> Value {
        let amounts = self.amounts().into_iter();
        let mut json: Value = amounts
            .map(|(name, used, limit)| (name, json!({"used": used, "limit": limit})))
            .collect();
        json["renews_at"] = self.renewal().into();
        json
    }
}
