//! The world `plan` of `wit/plugin.wit`.

pub use bindings::fofa::plugin::store;
pub use bindings::fofa::plugin::types::{Call, Manifest, Refusal, RefusalKind, Tool};

#[doc(hidden)]
#[allow(
    unsafe_code,
    clippy::too_many_arguments,
    reason = "the generated code implements the canonical ABI"
)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "plan",
        pub_export_macro: true,
        export_macro_name: "export_guest",
        default_bindings_module: "fofa_plan::wit::bindings",
    });
}

/// Makes a [`Plan`](crate::Plan) the component's exports. A native build, for tests, exports
/// nothing.
#[macro_export]
macro_rules! export {
    ($plan:path) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            struct Component;

            impl $crate::wit::bindings::Guest for Component {
                fn describe(settings: String) -> $crate::Result<$crate::wit::Manifest> {
                    $plan.describe(&settings)
                }

                fn invoke(call: $crate::wit::Call) -> $crate::Result<String> {
                    $plan.invoke(&call)
                }
            }

            $crate::wit::bindings::export_guest!(Component);
        };
    };
}
