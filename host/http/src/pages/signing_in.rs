//! Signing in with a token, and out again. One sign-in opens both areas to an admin.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};

use super::extract::{Fields, Submitted, require_admin};
use super::view::View;
use crate::access_log::Event;
use crate::auth;
use crate::response::HandlerResult;
use crate::routes::RequestContext;
use crate::server::Server;

const INVITATION: &str = "Sign in with the token that the operator gave you.";

/// The messages that an analyst is likely to meet here, each with its Chinese.
const TRANSLATIONS: [(&str, &str); 4] = [
    (INVITATION, "请使用管理员发给你的令牌登录。"),
    (auth::UNKNOWN, "令牌无效。"),
    (auth::EXPIRED, "令牌已过期。"),
    (auth::REVOKED, "该客户端已被吊销。"),
];

pub fn invitation(is_for_admin: bool) -> &'static str {
    if is_for_admin {
        "Sign in with the token of a client that was made with --admin."
    } else {
        INVITATION
    }
}

pub fn form(view: &View, message: &str) -> Markup {
    let translated = TRANSLATIONS
        .into_iter()
        .find(|(english, _)| *english == message);
    html! {
        form.card.narrow method="post" action=(view.link("sign-in", &[])) {
            p role="status" { (translated.map_or(message, |(english, chinese)| view.pick(english, chinese))) }
            label { (view.pick("Token", "令牌")) input type="password" name="token" required autofocus autocomplete="off"; }
            button.primary { (view.pick("Sign in", "登录")) }
        }
    }
}

pub async fn show(view: View) -> Response {
    view.page(StatusCode::OK, form(&view, invitation(view.is_for_admin)))
}

pub async fn begin(
    State(server): State<Arc<Server>>,
    Extension(context): Extension<RequestContext>,
    view: View,
    request: Request,
) -> HandlerResult {
    let form = Fields::of_form(request).await?;
    let client = server
        .authenticate(form.text("token"), context.source)
        .await?;
    if view.is_for_admin {
        require_admin(&client)?;
    }
    let event = Event::SignedIn {
        client: client.name.clone(),
        topic: client.topic.clone(),
    };
    server.access_log.note(event, context.source).await;
    let cookie = server.sign_ins.begin(client, &context.site);
    Ok(([(SET_COOKIE, cookie)], Redirect::to(&view.home())).into_response())
}

pub async fn end<const IS_ADMIN: bool>(
    State(server): State<Arc<Server>>,
    form: Submitted<IS_ADMIN>,
) -> impl IntoResponse {
    let cookie = server.sign_ins.end(&form.sign_in, &form.by.site);
    ([(SET_COOKIE, cookie)], Redirect::to(&form.by.view.home()))
}
