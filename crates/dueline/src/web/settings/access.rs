//! Letting people and programs in: one-time passwords, tokens, and the webhook secret.

use axum::response::Response;
use dueline_domain::{
    Key,
    office::{Collection, Credential, Role},
};
use dueline_engine::{
    Context, Page, Result,
    access::{self, NewPassword, NewToken, one_time_password},
    release::Submitted,
    step,
};
use maud::{Markup, html};

use crate::web::common::{
    form::Form,
    item_table::pager,
    once,
    request::PageRequest,
    ui::{Ui, deed, empty, state},
};

/// A secret that was just made, and is shown this once.
#[derive(Clone)]
struct Made {
    what: &'static str,
    /// The user whose it is.
    owner: Option<Key>,
    secret: String,
    waits: bool,
}

impl From<step::WebhookSecret> for Made {
    fn from(webhook: step::WebhookSecret) -> Self {
        Self {
            what: "The webhook secret",
            owner: None,
            secret: webhook.secret,
            waits: false,
        }
    }
}

pub(in crate::web) async fn show(visit: PageRequest) -> Response {
    visit.show(|cx, ui| page(cx, ui, None)).await
}

pub(in crate::web) async fn act(visit: PageRequest) -> Response {
    let made = match visit.sent.form.text("do") {
        Some("password") => set_password(&visit).await,
        Some("token") => create_token(&visit).await,
        Some("show-secret") => visit
            .engine
            .read(&visit.caller, step::webhook_secret)
            .await
            .map(Made::from),
        Some("replace-secret") => visit
            .write_once(step::replace_webhook_secret)
            .await
            .map(Made::from),
        _ => {
            let revoke = |cx: &mut Context, form: &Form| {
                access::revoke_token(cx, form.require("revoke")?)
                    .map(|()| "/settings/access?notice=revoked".into())
            };
            return visit.act(revoke, |cx, ui| page(cx, ui, None)).await;
        }
    };
    match made {
        Ok(made) => visit.show(move |cx, ui| page(cx, ui, Some(&made))).await,
        Err(error) => {
            let if_repeated = visit.sent.here_with("already-made");
            visit
                .follow_once(Err(error), &if_repeated, |cx, ui| page(cx, ui, None))
                .await
        }
    }
}

async fn set_password(visit: &PageRequest) -> Result<Made> {
    let (user, secret): (Key, _) = (visit.sent.form.require("person")?, one_time_password());
    let outcome = visit
        .engine
        .set_password(
            &visit.caller_once(),
            &user,
            &NewPassword {
                password: secret.clone(),
                current: None,
                one_time: true,
            },
        )
        .await?;
    Ok(Made {
        what: "The one-time password",
        owner: Some(user),
        secret,
        waits: matches!(outcome, Submitted::Proposed(_)),
    })
}

async fn create_token(visit: &PageRequest) -> Result<Made> {
    let form = &visit.sent.form;
    let new = NewToken {
        user: form.require("user")?,
        name: form.get("name")?,
        expires_in: form.get("expires_in")?,
        grants: form.get("grants")?.into_iter().collect(),
        requestor: form.get("requestor")?,
    };
    let what = "The new token";
    let owner = Some(new.user.clone());
    Ok(
        match visit
            .write_once(move |cx| access::create_token(cx, &new))
            .await?
        {
            Submitted::Done(issued) => Made {
                what,
                owner,
                secret: issued.token,
                waits: false,
            },
            Submitted::Proposed(waiting) => Made {
                what,
                owner,
                secret: waiting.token.unwrap_or_default(),
                waits: true,
            },
        },
    )
}

fn page(cx: &mut Context, ui: &Ui, made: Option<&Made>) -> Result<Markup> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let (office, all) = (ui.office, access::tokens(cx, &ui.paging(50))?);
    let users = || ui.named(Collection::Users, office.users.keys());
    let password = html! {
        (once::mark())
        (ui.field("person", "Person").required().select(Some("Choose…"), users()))
        button name="do" value="password" data-confirm="Replace their password, and end their sign-ins?" {
            "Make a one-time password"
        }
    };
    let token = html! {
        (once::mark())
        (ui.field("user", "Acts as").required().select(Some("Choose…"), users()))
        (ui.field("name", "What it is for").input())
        (ui.field("expires_in", "Lasts")
            .select(Some("For ever"), [("30d", "30 days"), ("90d", "90 days"), ("365d", "A year")]))
        (ui.field("grants", "For clerks it may")
            .select(Some("Do nothing"), [("on-behalf", "Work"), ("sign", "Work and sign")]))
        @if !office.requestors.is_empty() {
            (ui.field("requestor", "Only as the requestor")
                .select(Some("None"), ui.named(Collection::Requestors, office.requestors.keys())))
        }
        button name="do" value="token" { "Make a token" }
    };
    let secret = html! {
        (once::mark())
        (deed("show-secret", "Show", None))
        (deed(
            "replace-secret", "Replace",
            Some("Replace the secret? Hosts that know only the old one will refuse Dueline's calls."),
        ))
    };
    let content = html! {
        div.heading { h1 { "Access" } }
        @if let Some(Made { what, owner, secret, waits }) = made {
            p.message role="status" {
                (what) @if let Some(owner) = owner { " of " bdi { (ui.person(owner)) } }
                " is " code #secret .secret { (secret) } ". Copy it now."
                @if *waits { " It works once another admin has signed for it." }
            }
        }
        @if ui.is(&[Role::Admin]) {
            div.columns {
                section.card { h2 { "Let someone sign in" } (ui.post("fields", password)) }
                section.card { h2 { "The secret that signs webhooks" } (ui.post("buttons", secret)) }
            }
            section.card { h2 { "Let a program call the API" } (ui.post("fields", token)) }
        }
        (tokens(ui, &all))
    };
    Ok(super::frame(ui, "Access", content))
}

pub(in crate::web) fn tokens(ui: &Ui, tokens: &Page<Credential>) -> Markup {
    let revoke = |token: &Credential| {
        html! {
            button.quiet.danger name="revoke" value=(token.id)
                data-confirm="Revoke this token? Whatever uses it stops working." {
                "Revoke"
            }
        }
    };
    html! {
        @if tokens.data.is_empty() {
            (empty("There are no tokens.", "A program needs one to call the API. An admin makes them."))
        } @else {
            table.items {
                thead { tr { th { "Token" } th { "Acts as" } th.wide { "Made" } th { "Ends" } td {} } }
                tbody {
                    @for token in &tokens.data {
                        tr {
                            td.title {
                                bdi { (token.name.clone().unwrap_or_else(|| format!("Token {}", token.id))) }
                                @for grant in &token.grants { " " (state(grant)) }
                                @if let Some(requestor) = &token.requestor { " " span.tag { "Requestor " (requestor) } }
                            }
                            td { (ui.person(&token.user)) }
                            td.wide { (ui.exact(token.created_at)) }
                            td {
                                @if token.revoked_at.is_some() {
                                    (state("revoked"))
                                } @else if let Some(at) = token.expires_at {
                                    (ui.relative(at))
                                } @else {
                                    "Never"
                                }
                            }
                            td {
                                @if token.is_valid(ui.now) && (token.user == *ui.key || ui.is(&[Role::Admin])) {
                                    (ui.post("inline", revoke(token)))
                                }
                            }
                        }
                    }
                }
            }
        }
        (pager(ui, tokens.next.as_deref()))
    }
}
