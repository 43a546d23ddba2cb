//! The way back into the gate, for a provider that calls another.

use async_trait::async_trait;
use fofa_base::{Call, Caller, Failure, Reentry};
use serde_json::{Map, Value};

use crate::Gate;
use crate::deployment::Deployment;
use crate::route::Route;

/// The inner calls have the deployment of the outer one.
pub struct Inner<'a> {
    pub gate: &'a Gate,
    pub deployment: &'a Deployment,
}

#[async_trait]
impl Reentry for Inner<'_> {
    async fn call(
        &self,
        parent: &Call,
        plan: &str,
        method: &str,
        arguments: Map<String, Value>,
        caller: Caller,
    ) -> Result<(), Failure> {
        let route = Route::from_within(
            self.deployment.catalog(parent.principal()),
            &parent.ids,
            plan,
            method,
            arguments,
        );
        let envelope = self.gate.pass(self.deployment, route, caller).await;
        envelope.failure.map_or(Ok(()), Err)
    }
}
