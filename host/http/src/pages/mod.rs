//! The pages for admins and for analysts. Each request looks its client up anew, and each change needs a
//! form that was made for the sign-in. maud escapes every value, and nothing here asks it not to.
//!
//! To add a page, add a route to `routes()` in `admin` or `analyst`. A handler that takes `Admin` serves
//! only admins. One that takes `Submitted` also has its CSRF token and size checked, and can act `once`.

mod admin;
mod analyst;
mod extract;
mod parts;
mod sign_ins;
mod signing_in;
mod view;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::{get, post};
use maud::html;

pub use extract::Admin;
pub use sign_ins::SignIns;

use crate::response::Refusal;
use crate::server::Server;
use view::View;

const STYLE: &str = include_str!("style.css");

/// A page has no script, and loads only its own style sheet.
const POLICY: &str = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn routes() -> Router<Arc<Server>> {
    let sign_in = get(signing_in::show).post(signing_in::begin);
    Router::new()
        .route("/sign-in", sign_in.clone())
        .route("/admin/sign-in", sign_in)
        .route("/sign-out", post(signing_in::end::<false>))
        .route("/admin/sign-out", post(signing_in::end::<true>))
        .route("/style.css", get(([(CONTENT_TYPE, "text/css")], STYLE)))
        .merge(admin::routes())
        .merge(analyst::routes())
        .route_layer(from_fn(finish_page))
}

/// Shows a refusal as a page, and adds the headers that every page needs.
async fn finish_page(view: View, request: Request, next: Next) -> Response {
    let is_signing_in = request.uri().path().ends_with("/sign-in");
    let mut response = next.run(request).await;
    if let Some(refusal) = Refusal::of(&response).cloned() {
        let content = if refusal.status == StatusCode::UNAUTHORIZED || is_signing_in {
            signing_in::form(&view, &refusal.message)
        } else {
            html! { div.card.narrow {
                p.problem role="alert" { (refusal.message) }
                a href=(view.home()) { (view.pick("Back", "返回")) }
            } }
        };
        response = view.page(refusal.status, content);
        response.extensions_mut().insert(refusal);
    }
    let headers = response.headers_mut();
    headers
        .entry(CONTENT_SECURITY_POLICY)
        .or_insert(HeaderValue::from_static(POLICY));
    // Under `no-referrer`, a browser would send our own forms with no origin.
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}
