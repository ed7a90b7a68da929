//! A person's own page: what they may do, their API tokens, and how the pages look to them.

use axum::{
    Extension,
    response::{IntoResponse, Response},
};
use axum_extra::extract::CookieJar;
use dueline_domain::{
    Key,
    office::{Collection, Role},
};
use dueline_engine::{Context, Result, access};
use maud::{Markup, html};

use super::sign_in::redirect_within_site;
use crate::{
    server::Origin,
    web::common::{
        form::Form,
        request::{ENTITY_COOKIE, PageRequest, THEME_COOKIE, cookie},
        token_table,
        ui::Ui,
    },
};

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn revoke(request: PageRequest) -> Response {
    let back = request.sent.here_with("revoked");
    let revoke = move |cx: &mut Context, form: &Form| {
        access::revoke_token(cx, form.require("revoke")?)?;
        Ok(back.clone())
    };
    request.act(revoke, page).await
}

/// Sets the entity or the theme that the form has. Both are kept in cookies, not in the database.
pub async fn set_preferences(
    Extension(origin): Extension<Origin>,
    request: PageRequest,
) -> Response {
    let form = &request.sent.form;

    let mut cookies = CookieJar::new();
    for (field, cookie_name) in [("entity", ENTITY_COOKIE), ("theme", THEME_COOKIE)] {
        if form.raw(field).is_none() {
            continue;
        }
        // Anything but a well-formed key empties the cookie, which brings back the default.
        let value = match form.get::<Key>(field) {
            Ok(Some(key)) => key.to_string(),
            Ok(None) | Err(_) => String::new(),
        };
        let mut cookie = cookie(cookie_name, value);
        cookie.make_permanent();
        cookie.set_secure(origin.by_https);
        cookies = cookies.add(cookie);
    }

    (cookies, redirect_within_site(form.text("back"))).into_response()
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let tokens = access::tokens_of(cx, Some(ui.key), &ui.paging(token_table::ROWS))?;
    let content = html! {
        div.heading {
            h1 dir="auto" { (ui.person(ui.key)) }
            @if cx.allows_passwords() { a.button href="/password" { "Change password" } }
        }
        div.columns {
            (profile_card(ui))
            (theme_form(ui))
        }
        h2.major { "Your API tokens" }
        (token_table::table(ui, &tokens))
    };
    Ok(ui.page("Your account", content))
}

fn profile_card(ui: &Ui) -> Markup {
    let roles: Vec<_> = ui.user.roles.iter().map(Role::to_string).collect();
    let all_actions = ui.office.actions.keys();
    let actions = all_actions.filter(|action| ui.user.actions.includes(action));

    html! {
        section.card {
            h2 { "You" }
            dl.facts {
                dt { "User name" } dd { (ui.key) }
                dt { "Roles" } dd { (roles.join(", ")) }
                dt { "Entities" } dd { (names(ui, Collection::Entities, &ui.user.entities)) }
                dt { "Actions" } dd { (names(ui, Collection::Actions, actions)) }
                dt { "Times are in" } dd { (ui.zone) }
            }
        }
    }
}

/// Lists the names of some records in alphabetical order.
fn names<'a>(
    ui: &Ui<'a>,
    collection: Collection,
    keys: impl IntoIterator<Item = &'a Key>,
) -> String {
    let named = ui.named(collection, keys);
    let names: Vec<_> = named.into_iter().map(|(_, name)| name).collect();
    names.join(", ")
}

fn theme_form(ui: &Ui) -> Markup {
    html! {
        form.card method="post" action="/preferences" data-submit-on-change {
            (ui.token())
            input type="hidden" name="back" value="/account";
            (ui.filter("theme", "Appearance")
                .or(ui.theme.as_ref())
                .select(Some("As the system's"), [("light", "Light"), ("dark", "Dark")]))
            noscript { button { "Save" } }
        }
    }
}
