//! The page that lets people and programs in: one-time passwords, tokens, and the webhook secret.
//!
//! Unlike other forms, those that make a secret don't redirect. The secret must not be put in an
//! address, so the response to the form is the page that shows it.

use axum::response::Response;
use dueline_domain::{
    Key,
    office::{Collection, Role},
};
use dueline_engine::{
    Context, Result,
    access::{self, NewPassword, NewToken, one_time_password},
    release::Submitted,
    step,
};
use maud::{Markup, html};

use super::{READERS, frame};
use crate::web::common::{
    form::Form,
    request::PageRequest,
    token_table,
    ui::{Ui, action_button},
};

/// A secret for the page to show, because it was just made or asked for.
struct Secret {
    /// What it is, as the start of a sentence.
    what: &'static str,
    /// The user whose it is.
    owner: Option<Key>,
    value: String,
    /// Whether it works only once a second admin has signed for it.
    awaits_signature: bool,
}

impl From<step::WebhookSecret> for Secret {
    fn from(webhook: step::WebhookSecret) -> Self {
        Self {
            what: "The webhook secret",
            owner: None,
            value: webhook.secret,
            awaits_signature: false,
        }
    }
}

pub(in crate::web) async fn show(request: PageRequest) -> Response {
    request.show(page_without_secret).await
}

pub(in crate::web) async fn act(request: PageRequest) -> Response {
    let secret = match request.sent.form.text("do") {
        Some("password") => set_password(&request).await,
        Some("token") => create_token(&request).await,
        Some("show-secret") => read_webhook_secret(&request).await,
        Some("replace-secret") => replace_webhook_secret(&request).await,
        // The button that revokes a token sends no `do`.
        _ => return request.act(revoke_token, page_without_secret).await,
    };

    match secret {
        Ok(secret) => {
            request
                .show(move |cx, ui| page(cx, ui, Some(&secret)))
                .await
        }
        Err(error) => {
            let if_repeated = request.sent.here_with("already-made");
            request
                .redirect_or_show_refusal_once(Err(error), &if_repeated, page_without_secret)
                .await
        }
    }
}

async fn set_password(request: &PageRequest) -> Result<Secret> {
    let user: Key = request.sent.form.require("person")?;
    let new = NewPassword {
        password: one_time_password(),
        current: None,
        one_time: true,
    };

    let outcome = request
        .engine
        .set_password(&request.caller_once(), &user, &new)
        .await?;
    Ok(Secret {
        what: "The one-time password",
        owner: Some(user),
        value: new.password,
        awaits_signature: matches!(outcome, Submitted::Proposed(_)),
    })
}

async fn create_token(request: &PageRequest) -> Result<Secret> {
    let form = &request.sent.form;
    let new = NewToken {
        user: form.require("user")?,
        name: form.get("name")?,
        expires_in: form.get("expires_in")?,
        grants: form.get("grants")?.into_iter().collect(),
        requestor: form.get("requestor")?,
    };
    let owner = new.user.clone();

    let outcome = request
        .write_once(move |cx| access::create_token(cx, &new))
        .await?;
    let awaits_signature = matches!(outcome, Submitted::Proposed(_));
    let token = match outcome {
        Submitted::Done(issued) => issued.token,
        Submitted::Proposed(proposal) => proposal.token.unwrap_or_default(),
    };
    Ok(Secret {
        what: "The new token",
        owner: Some(owner),
        value: token,
        awaits_signature,
    })
}

async fn read_webhook_secret(request: &PageRequest) -> Result<Secret> {
    let secret = request
        .engine
        .read(&request.caller, step::webhook_secret)
        .await?;
    Ok(secret.into())
}

async fn replace_webhook_secret(request: &PageRequest) -> Result<Secret> {
    let secret = request.write_once(step::replace_webhook_secret).await?;
    Ok(secret.into())
}

fn revoke_token(cx: &mut Context, form: &Form) -> Result<String> {
    access::revoke_token(cx, form.require("revoke")?)?;
    Ok("/settings/access?notice=revoked".to_owned())
}

fn page_without_secret(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    page(cx, ui, None)
}

fn page(cx: &mut Context, ui: &Ui, secret: Option<&Secret>) -> Result<Markup> {
    cx.require(READERS)?;
    let tokens = access::tokens(cx, &ui.paging(token_table::ROWS))?;

    let content = html! {
        div.heading { h1 { "Access" } }
        @if let Some(secret) = secret { (secret_message(ui, secret)) }
        @if ui.is(&[Role::Admin]) {
            div.columns {
                @if cx.allows_passwords() {
                    section.card { h2 { "Let someone sign in" } (password_form(ui)) }
                }
                section.card { h2 { "The secret that signs webhooks" } (webhook_form(ui)) }
            }
            section.card { h2 { "Let a program call the API" } (token_form(ui)) }
        }
        (token_table::table(ui, &tokens))
    };
    Ok(frame(ui, "Access", content))
}

fn secret_message(ui: &Ui, secret: &Secret) -> Markup {
    html! {
        p.message role="status" {
            (secret.what)
            @if let Some(owner) = &secret.owner { " of " bdi { (ui.person(owner)) } }
            " is " code #secret .secret { (secret.value) } ". Copy it now."
            @if secret.awaits_signature { " It works once another admin has signed for it." }
        }
    }
}

fn password_form(ui: &Ui) -> Markup {
    let question = "Replace their password, and end their sign-ins?";
    let fields = html! {
        (user_select(ui, "person", "Person"))
        button name="do" value="password" data-confirm=(question) { "Make a one-time password" }
    };
    ui.post("fields", fields)
}

fn webhook_form(ui: &Ui) -> Markup {
    let question =
        "Replace the secret? Hosts that know only the old one will refuse Dueline's calls.";
    let buttons = html! {
        (action_button("show-secret", "Show", None))
        (action_button("replace-secret", "Replace", Some(question)))
    };
    ui.post("buttons", buttons)
}

fn token_form(ui: &Ui) -> Markup {
    let lifetimes = [("30d", "30 days"), ("90d", "90 days"), ("365d", "A year")];
    let grants = [("on-behalf", "Work"), ("sign", "Work and sign")];
    let requestors = ui.named(Collection::Requestors, ui.office.requestors.keys());

    let fields = html! {
        (user_select(ui, "user", "Acts as"))
        (ui.field("name", "What it is for").input())
        (ui.field("expires_in", "Lasts").select(Some("For ever"), lifetimes))
        (ui.field("grants", "For clerks it may").select(Some("Do nothing"), grants))
        @if !requestors.is_empty() {
            (ui.field("requestor", "Only as the requestor").select(Some("None"), requestors))
        }
        button name="do" value="token" { "Make a token" }
    };
    ui.post("fields", fields)
}

fn user_select(ui: &Ui, name: &str, label: &str) -> Markup {
    let users = ui.named(Collection::Users, ui.office.users.keys());
    ui.field(name, label)
        .required()
        .select(Some("Choose…"), users)
}
