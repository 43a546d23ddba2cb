//! The providers that this executable puts behind the gate.

mod components;
mod fofa;
mod servers;

use fofa_gate::extension::Extensions;

/// Tools are listed in this order. If two have the same name, the earlier one keeps it, so a new
/// provider goes last.
pub const PROVIDERS: Extensions = &[
    &fofa::FofaExtension,
    &components::ComponentExtension,
    &servers::ServerExtension,
    &fofa_inventory::InventoryExtension,
];
