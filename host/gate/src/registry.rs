//! The plans that the extensions have loaded, and what an edit of the config does to them.

use std::sync::Arc;

use anyhow::{Error, Result};

use crate::config::ConfigFile;
use crate::extension::{Declaration, Extension, Extensions, LoadContext, LoadedPlan};

#[derive(Clone)]
pub struct Entry {
    extension: &'static dyn Extension,
    pub declared: Declaration,
    pub loaded: Arc<dyn LoadedPlan>,
}

impl Entry {
    fn declaration_in(&self, file: &ConfigFile) -> Option<Declaration> {
        let mut declared = self.extension.declare(file).into_iter();
        declared.find(|plan| plan.name == self.declared.name)
    }
}

/// The entries are in the order of the extensions.
#[derive(Clone, Default)]
pub struct Registry(pub Vec<Entry>);

impl Registry {
    pub async fn load(
        extensions: Extensions,
        file: &ConfigFile,
        context: &mut LoadContext<'_>,
    ) -> Result<Self> {
        let mut entries: Vec<Entry> = Vec::new();
        for &extension in extensions.iter().rev() {
            let mut own = Vec::new();
            for declared in extension.declare(file) {
                let name = &declared.name;
                if entries.iter().any(|entry| entry.declared.name == *name) {
                    continue;
                }
                if let Some(loaded) = extension.load(name, file, context).await? {
                    own.push(Entry {
                        extension,
                        declared,
                        loaded,
                    });
                }
            }
            entries.splice(..0, own);
        }
        Ok(Self(entries))
    }

    /// Lets each plan drop the permissions that its own files no longer give.
    pub fn restrict_to_own_files(&mut self, context: &mut LoadContext<'_>) -> Vec<Error> {
        let mut errors = Vec::new();
        for entry in &mut self.0 {
            match entry.loaded.restrict(context) {
                Ok(Some(restricted)) => entry.loaded = restricted,
                Ok(None) => {}
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    /// Removes and hides plans as `file` says. It never adds or exposes one.
    pub fn restrict_to(&mut self, file: &ConfigFile) {
        self.0.retain_mut(|entry| {
            let Some(declared) = entry.declaration_in(file) else {
                return false;
            };
            entry.declared.is_exposed &= declared.is_exposed;
            !entry.loaded.needs_restart(file)
        });
    }

    /// A plan that fails to reload stays as it was, and holds up no other.
    pub async fn reload(&mut self, file: &ConfigFile, context: &mut LoadContext<'_>) -> Vec<Error> {
        let mut errors = Vec::new();
        for entry in self.0.iter_mut().filter(|entry| entry.declared.reloads) {
            match entry.loaded.reload(file, context).await {
                Ok(Some(reloaded)) => {
                    entry.loaded = reloaded;
                    entry.declared.reloads =
                        entry.declaration_in(file).is_some_and(|plan| plan.reloads);
                }
                Ok(None) => {}
                Err(error) => errors.push(error),
            }
        }
        errors
    }
}

/// Whether the operator has added a plan or a server. Settings for a plan that is there by default
/// do not count, unless they replace its component.
pub fn adds_plans(extensions: Extensions, file: &ConfigFile) -> bool {
    let blank = ConfigFile::default();
    let by_default = |name: &String| {
        let mut plans = extensions.iter().flat_map(|kind| kind.declare(&blank));
        plans.any(|plan| plan.name == *name)
    };
    let mut plans = file.plans.iter();
    !file.servers.is_empty()
        || plans.any(|(name, section)| section.guest.path.is_some() || !by_default(name))
}

#[cfg(test)]
mod tests {
    use async_trait::async_trait;
    use fofa_api::FofaProvider;
    use fofa_base::Provider;

    use super::*;

    /// Declares each enabled `[plans.NAME]`, and `standard` always.
    struct Stub;

    #[async_trait]
    impl Extension for Stub {
        fn declare(&self, file: &ConfigFile) -> Vec<Declaration> {
            let enabled = file.plans.iter().filter(|(_, section)| section.enabled);
            enabled
                .map(|(name, section)| (name.as_str(), section.expose == Some(true)))
                .chain([("standard", true)])
                .map(|(name, is_exposed)| Declaration {
                    name: name.to_owned(),
                    is_exposed,
                    reloads: true,
                })
                .collect()
        }

        async fn load(
            &self,
            _: &str,
            _: &ConfigFile,
            _: &mut LoadContext<'_>,
        ) -> Result<Option<Arc<dyn LoadedPlan>>> {
            Ok(Some(Arc::new(Stub)))
        }
    }

    impl LoadedPlan for Stub {
        fn provider(&self, _: FofaProvider) -> Option<Arc<dyn Provider>> {
            None
        }
    }

    fn file(content: &str) -> ConfigFile {
        ConfigFile::parse(content, "".as_ref()).unwrap()
    }

    #[test]
    fn an_edit_removes_and_hides_plans_but_never_adds_or_exposes_one() {
        let first = file("[plans]\na.expose = true\nb.expose = false\nc.expose = true");
        let entries = Stub.declare(&first).into_iter().map(|declared| Entry {
            extension: &Stub,
            declared,
            loaded: Arc::new(Stub),
        });
        let mut registry = Registry(entries.collect());
        let edited = "[plans]\na.expose = false\nb.expose = true\nc.enabled = false\nd = {}";
        registry.restrict_to(&file(edited));
        registry.restrict_to(&first);
        let left = registry.0.iter().map(|entry| &entry.declared);
        let left: Vec<_> = left.map(|plan| (&*plan.name, plan.is_exposed)).collect();
        assert_eq!(left, [("a", false), ("b", false), ("standard", true)]);
    }

    #[test]
    fn settings_for_a_default_plan_add_no_plan() {
        for (content, expected) in [
            ("", false),
            ("[plans.standard]\nquota_mib = 1", false),
            ("[plans.standard]\npath = 'own.wasm'", true),
            ("[plans.other]", true),
            ("[servers.other]\ncommand = 'other'", true),
        ] {
            assert_eq!(adds_plans(&[&Stub], &file(content)), expected, "{content}");
        }
    }
}
