//! The page on which a person changes their own password. Every other page redirects here as long
//! as that password is a one-time password.

use axum::response::Response;
use dueline_domain::Refusal;
use dueline_engine::{Context, Result, access::NewPassword};
use maud::{Markup, html};

use crate::web::common::{request::PageRequest, ui::Ui};

pub async fn show(request: PageRequest) -> Response {
    allowing_one_time_password(request).show(page).await
}

pub async fn change(request: PageRequest) -> Response {
    let request = allowing_one_time_password(request);
    let outcome = set_password(&request).await;
    request
        .redirect_or_show_refusal_once(outcome, "/account?notice=already-sent", page)
        .await
}

fn allowing_one_time_password(mut request: PageRequest) -> PageRequest {
    request.caller = request.in_all_entities().even_with_one_time_password();
    request
}

/// Sets the password that the form gives, and returns the address to go on to.
async fn set_password(request: &PageRequest) -> Result<String> {
    let typed = |name| request.sent.form.raw(name).unwrap_or("").to_owned();
    if typed("password") != typed("again") {
        return Err(Refusal::invalid("again", "differs from the new password").into());
    }
    let new = NewPassword {
        password: typed("password"),
        current: Some(typed("current")),
        one_time: false,
    };

    let engine = &request.engine;
    let user = engine
        .read(&request.caller, |cx| Ok(cx.key.clone()))
        .await?;
    engine
        .set_password(&request.caller_once(), &user, &new)
        .await?;
    Ok("/?notice=password".to_owned())
}

fn page(_: &mut Context, ui: &Ui) -> Result<Markup> {
    let password_field = |name, label, autocomplete| {
        ui.field(name, label)
            .input_type("password")
            .autocomplete(autocomplete)
            .required()
            .input()
    };
    let fields = html! {
        (password_field("current", "Current or one-time password", "current-password"))
        (password_field("password", "New password, of at least 10 characters", "new-password"))
        (password_field("again", "New password again", "new-password"))
        button.primary { "Change password" }
    };

    let content = html! {
        h1 { "Choose a password" }
        (ui.post("stack narrow", fields))
    };
    Ok(ui.page("Choose a password", content))
}
