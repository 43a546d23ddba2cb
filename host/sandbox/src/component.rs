//! From bytes to a compiled component whose imports are all ones that we offer.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use fofa_base::text;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker};

use super::Sandbox;
use super::instance::State;
use super::source::{GuestSpec, Source};

/// What every component starts with: WebAssembly's magic number, then the component layer.
const COMPONENT_PREAMBLE: &[u8] = b"\0asm\x0d\0\x01\0";

/// What a core module starts with. Rust builds one for any other WebAssembly target.
const MODULE_PREAMBLE: &[u8] = b"\0asm\x01\0\0\0";

/// Each world, with an export that tells it from those after it.
const WORLD_EXPORTS: [(World, &str); 4] = [
    (World::Guard, "check-result"),
    (World::Policy, "shape"),
    (World::Inventory, "conclude"),
    (World::Plan, "invoke"),
];

/// Each package of ours, with every version of it that a guest may be built for.
const WIT_VERSIONS: [(&str, &[&str]); 3] = [
    ("fofa:plugin", &["0.1.0"]),
    ("fofa:guard", &["0.1.0"]),
    ("fofa:inventory", &["0.2.0"]),
];

/// wasmtime's messages quote names from the component.
const MAX_CAUSE_CHARS: usize = 500;

/// The world of the WIT that a component was built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    Guard,
    Policy,
    Inventory,
    Plan,
}

impl World {
    pub fn name(self) -> &'static str {
        match self {
            Self::Guard => "guard",
            Self::Policy => "policy",
            Self::Inventory => "inventory",
            Self::Plan => "plan",
        }
    }
}

pub struct Compiled {
    pub(super) sandbox: Sandbox,
    component: Component,
    /// The imports that can be called. Those that only name types grant nothing.
    pub(super) imports: Vec<String>,
}

impl Sandbox {
    /// The world of the component in this file, if it is one of ours. None of its code runs.
    pub async fn world_of(&self, path: &Path) -> Result<Option<World>> {
        let spec = GuestSpec {
            path: Some(path.to_owned()),
            sha256: None,
            settings: String::new(),
        };
        Ok(self.compile(Source::read(&spec, None)?).await?.world())
    }

    /// A source is never taken for precompiled native code.
    pub(crate) async fn compile(&self, source: Source) -> Result<Compiled> {
        check_preamble(&source.bytes)?;
        let sandbox = self.clone();
        let compile = move || sandbox.load_or_compile(&source);
        let component = tokio::task::spawn_blocking(compile).await??;

        let mut imports = Vec::new();
        for (name, import) in component.component_type().imports(&self.engine) {
            check_version(name)?;
            if self.is_callable(&import.ty) {
                imports.push(name.to_owned());
            }
        }
        Ok(Compiled {
            sandbox: self.clone(),
            component,
            imports,
        })
    }

    fn load_or_compile(&self, source: &Source) -> Result<Component> {
        let cache = self.code_cache.as_ref();
        if let Some(cached) = cache.and_then(|cache| cache.load(&self.engine, &source.sha256)) {
            return Ok(cached);
        }
        let component = Component::from_binary(&self.engine, &source.bytes).map_err(|error| {
            anyhow!(
                "it is not a valid component: {}. If it is damaged, build or copy it again.",
                cause(&error)
            )
        })?;
        if let Some(Err(error)) = cache.map(|cache| cache.store(&source.sha256, &component)) {
            tracing::warn!("a compiled guest is not cached: {error:#}");
        }
        Ok(component)
    }

    fn is_callable(&self, item: &ComponentItem) -> bool {
        match item {
            ComponentItem::Type(_) => false,
            ComponentItem::ComponentInstance(instance) => instance
                .exports(&self.engine)
                .any(|(_, export)| self.is_callable(&export.ty)),
            _ => true,
        }
    }
}

impl Compiled {
    pub(super) fn exports(&self, name: &str) -> bool {
        self.component.get_export_index(None, name).is_some()
    }

    pub(super) fn world(&self) -> Option<World> {
        let mut worlds = WORLD_EXPORTS.into_iter();
        worlds.find_map(|(world, export)| self.exports(export).then_some(world))
    }

    /// Offers an empty WASI, and whatever `offer` adds.
    pub(super) fn link(
        &self,
        offer: impl FnOnce(&mut Linker<State>) -> wasmtime::Result<()>,
    ) -> Result<InstancePre<State>> {
        let mut linker = Linker::new(&self.sandbox.engine);
        if self.imports.iter().any(|name| name.starts_with("wasi:")) {
            wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        }
        offer(&mut linker)?;
        linker.instantiate_pre(&self.component).map_err(|error| {
            // A plan that is named in place of a guard or a policy fails here, on its imports.
            let built_for = self.world().map_or(String::new(), |world| {
                format!("is built for the world `{}`, and ", world.name())
            });
            anyhow!(
                "it {built_for}has an import that the host does not offer here: {}",
                cause(&error)
            )
        })
    }
}

fn check_preamble(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(COMPONENT_PREAMBLE) {
        return Ok(());
    }
    let what = if bytes.is_empty() {
        ", but an empty file"
    } else if bytes.starts_with(MODULE_PREAMBLE) {
        ", but a core module"
    } else {
        ""
    };
    bail!(
        "it is not a WebAssembly component{what}. Build one with componentize-py, or with cargo \
         for the target wasm32-wasip2."
    )
}

fn check_version(import: &str) -> Result<()> {
    let (package, interface) = import.split_once('/').unwrap_or_default();
    let Some((_, versions)) = WIT_VERSIONS.iter().find(|(ours, _)| *ours == package) else {
        return Ok(());
    };
    let version = interface
        .split_once('@')
        .map_or("none", |(_, version)| version);
    if !versions.contains(&version) {
        bail!(
            "it was built for version {} of the WIT interface {package}, and this host has {}",
            text::one_line(version, MAX_CAUSE_CHARS),
            versions.join(", ")
        );
    }
    Ok(())
}

pub(super) fn cause(error: &wasmtime::Error) -> String {
    text::one_line(&format!("{error:#}"), MAX_CAUSE_CHARS)
}

#[cfg(test)]
mod tests {
    use super::check_version;

    #[test]
    fn only_our_own_packages_need_a_known_version() {
        assert!(check_version("fofa:plugin/types@0.1.0").is_ok());
        assert!(check_version("wasi:clocks/wall-clock@0.2.6").is_ok());
        for (import, version) in [
            ("fofa:plugin/types@9.0.0", "version 9.0.0"),
            ("fofa:guard/types", "version none"),
        ] {
            let error = check_version(import).unwrap_err().to_string();
            assert!(error.contains(version), "{error}");
        }
    }
}
