//! The types of `wit/plugin.wit`, and the component's exports.

pub use bindings::exports::fofa::plugin::guarded::{Column, Needs};
pub use bindings::exports::fofa::plugin::offline::{FieldAccess, Scope, Table};
pub use bindings::fofa::plugin::fofa::{HostLookup, Paging, Rejection, Request, Search, Stats};
pub use bindings::fofa::plugin::types::{Call, Manifest, Reference, Refusal, RefusalKind, Tool};
pub use bindings::{Limits, Shaped, Step};

#[allow(
    unsafe_code,
    clippy::too_many_arguments,
    reason = "the generated code implements the canonical ABI"
)]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "full-policy", additional_derives: [PartialEq] });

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

    #[cfg(target_family = "wasm")]
    impl exports::fofa::plugin::guarded::Guest for Component {
        fn describe_columns(settings: Json, columns: Vec<String>) -> Result<super::Needs, Refusal> {
            crate::guarded::describe_columns(&settings, &columns)
        }

        fn shape_search(
            call: Call,
            limits: exports::fofa::plugin::guarded::Limits,
            sent: super::Search,
            reply: Json,
            columns: Vec<String>,
        ) -> Result<exports::fofa::plugin::guarded::ShapedSearch, Refusal> {
            let limits = Limits {
                default_page_size: limits.default_page_size,
                max_page_size: limits.max_page_size,
                max_query_length: limits.max_query_length,
                max_result_bytes: limits.max_result_bytes,
            };
            let (shaped, for_guards) =
                crate::guarded::shape_search(&call, &limits, &sent, &reply, &columns)?;
            Ok(exports::fofa::plugin::guarded::ShapedSearch {
                data: shaped.data,
                columns: shaped.columns,
                summary: shaped.summary,
                details: shaped.details,
                warnings: shaped.warnings,
                for_guards,
            })
        }
    }

    #[cfg(target_family = "wasm")]
    impl exports::fofa::plugin::offline::Guest for Component {
        fn describe_scope(settings: Json) -> Result<super::Scope, Refusal> {
            crate::offline::describe_scope(&settings)
        }

        fn check_fields(
            settings: Json,
            fields: Vec<String>,
        ) -> Result<Vec<super::FieldAccess>, Refusal> {
            crate::offline::check_fields(&settings, &fields)
        }

        fn filter_rows(
            settings: Json,
            saved: super::Table,
            fields: Vec<String>,
        ) -> Result<Vec<Vec<String>>, Refusal> {
            crate::offline::filter_rows(&settings, &saved, &fields)
        }

        fn redact_target(settings: Json, target: String) -> Result<String, Refusal> {
            crate::offline::redact_target(&settings, &target)
        }

        fn filter_addresses(
            settings: Json,
            addresses: Vec<String>,
        ) -> Result<Vec<String>, Refusal> {
            crate::offline::filter_addresses(&settings, addresses)
        }

        fn search_columns(call: Call) -> Result<Vec<String>, Refusal> {
            crate::offline::search_columns(&call)
        }

        fn vip_levels(sent: Request) -> Option<Vec<i64>> {
            crate::offline::vip_levels(&sent)
        }
    }
}
