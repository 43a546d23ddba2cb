//! The plan `fofa`: the policy's tools and the export. It is always there, and follows the policy.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use fofa_api::FofaProvider;
use fofa_base::Provider;
use fofa_base::tool::FOFA_PLAN;
use fofa_export::WithExport;
use fofa_gate::config::ConfigFile;
use fofa_gate::extension::{Declaration, Extension, LoadContext, LoadedPlan};

pub struct FofaExtension;

#[async_trait]
impl Extension for FofaExtension {
    fn declare(&self, _: &ConfigFile) -> Vec<Declaration> {
        vec![Declaration {
            name: FOFA_PLAN.to_owned(),
            is_exposed: true,
            reloads: false,
        }]
    }

    async fn load(
        &self,
        _: &str,
        _: &ConfigFile,
        _: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>> {
        Ok(Some(Arc::new(Self)))
    }
}

impl LoadedPlan for FofaExtension {
    fn provider(&self, fofa: FofaProvider) -> Option<Arc<dyn Provider>> {
        Some(Arc::new(WithExport(fofa)))
    }
}
