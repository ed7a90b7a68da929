//! What is a person's own: their password, their tokens, and how the pages look to them.

use axum::{
    Extension,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::CookieJar;
use dueline_domain::{
    Key,
    office::{Collection, Role},
};
use dueline_engine::{Context, Result, access};
use maud::{Markup, html};

use crate::web::common::{
    request::{ENTITY_COOKIE, PageRequest, THEME_COOKIE, cookie},
    ui::Ui,
};

pub async fn show(visit: PageRequest) -> Response {
    visit.show(page).await
}

pub async fn revoke(visit: PageRequest) -> Response {
    let back = visit.sent.here_with("revoked");
    visit
        .act(
            move |cx, form| {
                access::revoke_token(cx, form.require("revoke")?).map(|()| back.clone())
            },
            page,
        )
        .await
}

/// They are kept in the browser.
pub async fn set_preferences(
    Extension(origin): Extension<crate::server::Origin>,
    visit: PageRequest,
) -> Response {
    let form = &visit.sent.form;
    let chosen = [("entity", ENTITY_COOKIE), ("theme", THEME_COOKIE)]
        .into_iter()
        .filter(|(field, _)| form.raw(field).is_some());
    let jar = chosen.fold(CookieJar::new(), |jar, (field, name)| {
        let mut cookie = cookie(
            name,
            form.get::<Key>(field)
                .ok()
                .flatten()
                .map(|key| key.to_string())
                .unwrap_or_default(),
        );
        cookie.make_permanent();
        cookie.set_secure(origin.by_https);
        jar.add(cookie)
    });
    (
        jar,
        Redirect::to(
            form.text("back")
                .filter(super::sign_in::is_local)
                .unwrap_or("/"),
        ),
    )
        .into_response()
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let tokens = access::tokens_of(cx, Some(ui.key), &ui.paging(50))?;
    let names = |collection, keys| {
        Vec::from_iter(ui.named(collection, keys).into_iter().map(|(_, name)| name)).join(", ")
    };
    let actions = ui
        .office
        .actions
        .keys()
        .filter(|action| ui.user.actions.includes(action))
        .collect();
    let content = html! {
        div.heading { h1 dir="auto" { (ui.person(ui.key)) } a.button href="/password" { "Change password" } }
        div.columns {
            section.card {
                h2 { "You" }
                dl.facts {
                    dt { "User name" } dd { (ui.key) }
                    dt { "Roles" } dd { (Vec::from_iter(ui.user.roles.iter().map(Role::to_string)).join(", ")) }
                    dt { "Entities" } dd { (names(Collection::Entities, Vec::from_iter(&ui.user.entities))) }
                    dt { "Actions" } dd { (names(Collection::Actions, actions)) }
                    dt { "Times are in" } dd { (ui.zone) }
                }
            }
            form.card method="post" action="/preferences" data-submit-on-change {
                (ui.token())
                input type="hidden" name="back" value="/account";
                (ui.filter("theme", "Appearance").or(ui.theme.as_ref())
                    .select(Some("As the system's"), [("light", "Light"), ("dark", "Dark")]))
                noscript { button { "Save" } }
            }
        }
        h2.major { "Your API tokens" }
        (crate::web::settings::tokens(ui, &tokens))
    };
    Ok(ui.page("Your account", content))
}
