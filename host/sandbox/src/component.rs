//! From bytes to a compiled component whose imports are all ones that we offer.

use anyhow::{Result, anyhow, bail, ensure};
use fofa_base::text;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker};

use super::Sandbox;
use super::instance::State;
use super::source::Source;

/// What every component starts with: WebAssembly's magic number, then the component layer.
const COMPONENT_PREAMBLE: &[u8] = b"\0asm\x0d\0\x01\0";

/// Each package of ours, with every version of it that a guest may be built for.
const WIT_VERSIONS: [(&str, &[&str]); 3] = [
    ("fofa:plugin", &["0.1.0"]),
    ("fofa:guard", &["0.1.0"]),
    ("fofa:inventory", &["0.2.0"]),
];

/// wasmtime's messages quote names from the component.
const MAX_CAUSE_CHARS: usize = 500;

pub struct Compiled {
    pub(super) sandbox: Sandbox,
    component: Component,
    /// The imports that can be called. Those that only name types grant nothing.
    pub(super) imports: Vec<String>,
}

impl Sandbox {
    /// A source is never taken for precompiled native code.
    pub(crate) async fn compile(&self, source: Source) -> Result<Compiled> {
        ensure!(
            source.bytes.starts_with(COMPONENT_PREAMBLE),
            "it is not a WebAssembly component. Build it for the wasm32-wasip2 target."
        );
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
        let component = Component::from_binary(&self.engine, &source.bytes)
            .map_err(|error| anyhow!("it is not a valid component: {}", cause(&error)))?;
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
            anyhow!(
                "it has an import that the host does not offer: {}",
                cause(&error)
            )
        })
    }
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
