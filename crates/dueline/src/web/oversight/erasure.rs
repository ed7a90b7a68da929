//! The page on which an admin erases the personal data of a finished case, or of a customer's. It
//! counts what would go before it offers the button.

use axum::response::Response;
use dueline_domain::{office::Collection, worklist::erasure::Erase};
use dueline_engine::{
    Context, Error, Permission, Result,
    erasure::{self, Erasure},
    release::Submitted,
};
use maud::{Markup, html};

use crate::web::common::{
    form::Form,
    refusals::refusal_alert,
    request::PageRequest,
    ui::{Ui, action_button, counted},
};

const PATH: &str = "/erasure";

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn act(request: PageRequest) -> Response {
    let query = request.sent.query.clone();
    let erase = move |cx: &mut Context, form: &Form| {
        cx.require(Permission::Erase.roles())?;
        let request = Erase {
            reason: form.get("reason")?,
            ..request_in(&query)?
        };
        let notice = match erasure::erase(cx, &request)? {
            Submitted::Done(_) => "erased",
            Submitted::Proposed(_) => "proposed",
        };
        Ok(query.with("notice", Some(notice)).at(PATH))
    };
    request.act(erase, page).await
}

/// Reads whose data the page's address names.
fn request_in(query: &Form) -> Result<Erase> {
    Ok(Erase {
        item: query.get("item")?,
        customer: query.get("customer")?,
        reason: None,
    })
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    cx.require(Permission::Erase.roles())?;

    let names_someone = ui
        .query
        .text("item")
        .or(ui.query.text("customer"))
        .is_some();
    let result = if names_someone {
        match preview_card(cx, ui) {
            Err(Error::Refused(refusal)) => refusal_alert(&refusal),
            card => card?,
        }
    } else {
        html! {}
    };

    let field = |name, label| ui.filter(name, label).or(ui.query.text(name));
    let content = html! {
        div.heading { h1 { "Erase personal data" } }
        p {
            "An erasure takes the titles, descriptions, fields, notes, mail and documents out of "
            "work that has ended. Who did and signed what stays, with the references and amounts."
        }
        form.filters method="get" {
            (field("item", "Item number").input())
            (field("customer", "Or a customer").input())
            button { "See what would go" }
        }
        (result)
    };
    Ok(ui.page("Erase personal data", content))
}

fn preview_card(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let request = request_in(&ui.query)?;
    let covered = erasure::preview(cx, &request)?;

    Ok(html! {
        section.card {
            h2 {
                @if let Some(item) = request.item { a href={ "/items/" (item) } { "Item " (item) } }
                @if let Some(customer) = &request.customer {
                    bdi { (ui.office.name_of(Collection::Customers, customer)) }
                }
            }
            @if covered.cases.is_empty() {
                p { "There is no finished work here with anything to erase." }
            } @else {
                (erase_form(ui, &covered))
            }
            @if covered.unfinished_cases > 0 {
                p { "Not ended, and so left as it is: " (counted(covered.unfinished_cases, "case")) "." }
            }
            @if covered.further_cases > 0 {
                p { "Left for another erasure: " (counted(covered.further_cases, "case")) "." }
            }
        }
    })
}

fn erase_form(ui: &Ui, covered: &Erasure) -> Markup {
    let cases = counted(covered.cases.len(), "case");
    let question = format!("Erase the personal data of {cases}? This can't be undone.");
    let help = "It stays in the history, so don't name a person.";
    let form = html! {
        (ui.field("reason", "Why, such as the number of the request").help(Some(help)).input())
        div.buttons { (action_button("erase", "Erase", Some(&question))) }
    };

    html! {
        p {
            "This covers " strong { (cases) } ", with " (counted(covered.items, "item"))
            " and " (counted(covered.documents, "document")) ". It can't be undone."
            @if ui.office.is_governed() { " Another admin must sign for it." }
        }
        (ui.post("stack", form))
    }
}
