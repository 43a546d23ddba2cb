//! The types of `wit/plugin.wit`, and the component's exports.

pub use bindings::fofa::plugin::fofa::{HostLookup, Paging, Rejection, Request, Search, Stats};
pub use bindings::fofa::plugin::types::{Call, Manifest, Reference, Refusal, RefusalKind, Tool};
pub use bindings::{Limits, Shaped, Step};

#[allow(
    unsafe_code,
    clippy::too_many_arguments,
    reason = "the generated code implements the canonical ABI"
)]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "policy", additional_derives: [PartialEq] });

    #[cfg(target_family = "wasm")]
    struct Component;

    #[cfg(target_family = "wasm")]
    export!(Component);

    #[cfg(target_family = "wasm")]
    impl Guest for Component {
        fn describe(settings: Json, limits: Limits) -> Result<Manifest, Refusal> {
            crate::describe(&settings, &limits)
        }

        fn prepare(call: Call, limits: Limits) -> Result<Step, Refusal> {
            crate::prepare(&call, &limits)
        }

        fn shape(
            call: Call,
            limits: Limits,
            sent: Request,
            reply: Json,
        ) -> Result<Shaped, Refusal> {
            crate::shape(&call, &limits, &sent, &reply)
        }

        fn advise(_: Call, sent: Request, error: Rejection) -> Option<String> {
            crate::advise(&sent, &error)
        }
    }
}
