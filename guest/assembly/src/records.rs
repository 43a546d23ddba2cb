//! What is stored. Old documents stay in the store, so a field added later needs
//! `#[serde(default)]`.

use fofa_plan::Collection;
use serde::{Deserialize, Serialize};

use crate::pairing::Fit;

pub const SUPPLIES: Collection<Posting> = Collection::new("supply");
pub const DEMANDS: Collection<Posting> = Collection::new("demand");
pub const ASSEMBLIES: Collection<Assembly> = Collection::new("assembly");
pub const PLANS: Collection<Plan> = Collection::new("plan");
pub const STORIES: Collection<Story> = Collection::new("story");

/// A supply or a demand.
#[derive(Serialize, Deserialize)]
pub struct Posting {
    pub name: String,
    pub description: String,
    pub keywords: Vec<String>,
}

/// An assembly pairs a demand with a supply. It repeats their two names, which never change, so
/// that a list of assemblies reads by itself.
#[derive(Serialize, Deserialize)]
pub struct Assembly {
    pub demand_id: String,
    pub demand_name: String,
    pub supply_id: String,
    pub supply_name: String,
    #[serde(flatten)]
    pub fit: Fit,
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    pub description: String,
    /// The ids of the assemblies.
    pub steps: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Story {
    pub story: String,
    pub demand_ids: Vec<String>,
}
