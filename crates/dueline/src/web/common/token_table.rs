//! The table of API tokens. The account page lists a person's own, and the settings list all.

use dueline_domain::office::{Credential, Role};
use dueline_engine::Page;
use maud::{Markup, html};

use super::{
    item_table::pager,
    ui::{Ui, empty, state},
};

/// How many tokens one page lists.
pub const ROWS: usize = 50;

/// Renders a page of tokens. A row's button posts the token's id as `revoke` to the current page.
pub fn table(ui: &Ui, tokens: &Page<Credential>) -> Markup {
    html! {
        @if tokens.data.is_empty() {
            (empty(
                "There are no tokens.",
                "A program needs one to call the API. An admin makes them.",
            ))
        } @else {
            table.items {
                thead {
                    tr { th { "Token" } th { "Acts as" } th.wide { "Made" } th { "Ends" } td {} }
                }
                tbody {
                    @for token in &tokens.data { (row(ui, token)) }
                }
            }
        }
        (pager(ui, tokens.next.as_deref()))
    }
}

fn row(ui: &Ui, token: &Credential) -> Markup {
    let name = match &token.name {
        Some(name) => name.clone(),
        None => format!("Token {}", token.id),
    };
    let may_revoke = token.user == *ui.key || ui.is(&[Role::Admin]);

    html! {
        tr {
            td.title {
                bdi { (name) }
                @for grant in &token.grants { " " (state(grant)) }
                @if let Some(requestor) = &token.requestor {
                    " " span.tag { "Requestor " (requestor) }
                }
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
                @if token.is_valid(ui.now) && may_revoke { (revoke_form(ui, token)) }
            }
        }
    }
}

fn revoke_form(ui: &Ui, token: &Credential) -> Markup {
    let button = html! {
        button.quiet.danger name="revoke" value=(token.id)
            data-confirm="Revoke this token? Whatever uses it stops working." {
            "Revoke"
        }
    };
    ui.post("inline", button)
}
