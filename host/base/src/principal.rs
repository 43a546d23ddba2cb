//! Who is calling. Whatever one caller must not share with another belongs here, and not to the
//! process.

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::sync::lock;

#[derive(Clone, Copy, Debug)]
pub struct BudgetLimits {
    pub requests: u64,
    pub rows: u64,
    /// The rows that go to disk. Without a budget of their own, they count among `rows`.
    pub saved_rows: Option<u64>,
    pub fpoints: u64,
}

impl BudgetLimits {
    /// This stands for "no upper bound", while sums of budgets stay far from overflow.
    pub const MAX: u64 = 1_000_000_000_000;

    pub const NONE: Self = Self {
        requests: Self::MAX,
        rows: Self::MAX,
        saved_rows: None,
        fpoints: Self::MAX,
    };
}

pub struct Principal {
    /// The topic decides which methods the principal can see and call.
    pub topic: String,
    pub budget: BudgetLimits,
    /// Files that tools write for the principal go below this folder.
    pub folder: PathBuf,
    state: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Principal {
    pub fn new(topic: String, budget: BudgetLimits, folder: PathBuf) -> Self {
        Self {
            topic,
            budget,
            folder,
            state: Mutex::default(),
        }
    }

    /// The principal's one value of type `T`, which is made on first use. A provider keeps here
    /// what it remembers of a caller, such as spending and paging tokens. It is reachable only
    /// through the principal, and ends with it.
    pub fn state<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let mut state = lock(&self.state);
        let kept = state.iter().find_map(|kept| kept.clone().downcast().ok());
        kept.unwrap_or_else(|| {
            let made = Arc::new(make());
            state.push(made.clone());
            made
        })
    }
}
