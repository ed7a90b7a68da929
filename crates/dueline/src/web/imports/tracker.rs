//! The second step of the first run, which fills a new office from its team's spreadsheet.

use std::{collections::HashMap, fs::File};

use axum::{
    extract::{Request, State},
    response::Response,
};
use dueline_domain::{Refusal, office::Collection};
use dueline_engine::{
    Context, Engine, Result,
    imports::{self, AdoptedTracker, FoundName, Importable, TrackerChoices, TrackerPreview},
};
use maud::{Markup, html};

use super::{is_first_preview, preview, reading, receive, upload_form, wants_import};
use crate::web::common::{
    form::Form,
    request::PageRequest,
    ui::{Ui, empty, grouped},
};

pub(in crate::web) const PATH: &str = "/imports/tracker";

const TITLE: &str = "Bring in your work";

/// What stands before a name's id, in the names of its checkbox and of its input.
const TICKED: &str = "take-";
const CALLED: &str = "call-";

/// The collections that are proposed, each with its heading and what unticking a name does.
const PROPOSED: [(Collection, &str, &str); 4] = [
    (
        Collection::Users,
        "People",
        "The items of someone whom you untick are dealt to the others.",
    ),
    (
        Collection::Teams,
        "Teams",
        "Only its members get a team's items. If you untick a team, anyone can get them.",
    ),
    (
        Collection::Actions,
        "Actions",
        "These are the sorts of work. Each can get its usual time and its signatures later.",
    ),
    (
        Collection::Customers,
        "Customers",
        "One whom you untick stays on their items as a name.",
    ),
];

pub(in crate::web) async fn show(request: PageRequest) -> Response {
    request.show(blank_page).await
}

pub(in crate::web) async fn act(State(engine): State<Engine>, request: Request) -> Response {
    receive(request, &engine, act_on_file, blank_page).await
}

async fn act_on_file(request: &PageRequest, file: File) -> Result<Response> {
    let PageRequest {
        engine,
        caller,
        sent,
    } = request;
    let choices = read_choices(&sent.form)?;

    if wants_import(&sent.form) {
        let adopted = engine.adopt_tracker(caller, file, choices).await?;
        return Ok(request
            .show(move |_, ui| Ok(page(ui, done(&adopted))))
            .await);
    }
    let shown = engine
        .preview_tracker(caller, file, choices.clone())
        .await?;
    Ok(request
        .show(move |_, ui| Ok(page(ui, proposal(ui, &shown, &choices))))
        .await)
}

fn read_choices(form: &Form) -> Result<TrackerChoices, Refusal> {
    let sent: HashMap<_, _> = form.fields().collect();
    let mut names = HashMap::new();
    for (field, name) in form.fields() {
        let Some(id) = field.strip_prefix(CALLED) else {
            continue;
        };
        if !sent.contains_key(format!("{TICKED}{id}").as_str()) {
            names.insert(id.to_owned(), None);
        } else if !name.trim().is_empty() {
            names.insert(id.to_owned(), Some(name.trim().to_owned()));
        }
    }

    // A tracker's finished rows are left out, until its preview says otherwise.
    let mut options = reading::options(form)?;
    options.skip_finished |= is_first_preview(form);

    let people = form
        .raw("people")
        .unwrap_or_default()
        .lines()
        .map(str::trim);
    Ok(TrackerChoices {
        options,
        names,
        more_people: people
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
    })
}

fn blank_page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    if imports::is_new_office(cx)? {
        return Ok(page(ui, html! {}));
    }
    let advice = html! {
        "Bring further files in under " a href="/imports" { "Import" } ", and give people a new "
        "password under " a href="/settings/access" { "Access" } "."
    };
    let content = html! {
        div.heading { h1 { (TITLE) } }
        (empty("Your office is set up.", advice))
    };
    Ok(ui.page(TITLE, content))
}

fn page(ui: &Ui, outcome: Markup) -> Markup {
    let file = ui
        .field("file", "Your tracker: CSV, xlsx, xls or ods")
        .input_type("file")
        .required()
        .input();
    let content = html! {
        div.heading {
            div {
                h1 { (TITLE) }
                p.subtitle {
                    "Choose the spreadsheet in which your team keeps its work. "
                    "Dueline proposes people, teams, actions and customers from it."
                }
            }
            a.button href="/settings" { "Set up by hand instead" }
        }
        (upload_form(ui, file, outcome))
    };
    ui.page(TITLE, content)
}

fn proposal(ui: &Ui, shown: &TrackerPreview, choices: &TrackerChoices) -> Markup {
    let outcome = &shown.outcome;
    let text = format!(
        "Set up the office with {} of the rows",
        grouped(outcome.added)
    );
    html! {
        (reading::controls(ui, Importable::Items, outcome, &choices.options))
        @for (collection, heading, advice) in PROPOSED {
            @let found: Vec<_> = shown.found.iter().filter(|name| name.collection == collection).collect();
            @if !found.is_empty() {
                section.card {
                    h2 { (heading) }
                    p.muted { (advice) " To merge two, give them the same name." }
                    (names_table(&found, choices))
                }
            }
        }
        (staff(ui, shown))
        (preview::problems(&outcome.errors))
        (preview::notes(&outcome.notes))
        (preview::import_button(ui, outcome, &text))
    }
}

fn names_table(found: &[&FoundName], choices: &TrackerChoices) -> Markup {
    html! {
        table {
            thead { tr { th { "In the file" } th.number { "Rows" } th { "Name in Dueline" } } }
            tbody { @for name in found { (name_row(name, choices.name_for(name))) } }
        }
    }
}

fn name_row(name: &FoundName, chosen: Option<&str>) -> Markup {
    let id = name.id();
    html! {
        tr id={ "name-" (id) } {
            td.title {
                label.check {
                    input type="checkbox" name={ (TICKED) (id) } checked[chosen.is_some()];
                    bdi { (name.text) }
                }
            }
            td.number { (grouped(name.rows)) }
            td {
                input type="text" name={ (CALLED) (id) } value=(chosen.unwrap_or(&name.text)) dir="auto"
                    autocomplete="off" aria-label={ "Name for " (name.text) };
            }
        }
    }
}

/// Renders who would be dealt work, and lets the admin add people.
fn staff(ui: &Ui, shown: &TrackerPreview) -> Markup {
    html! {
        section.card #staff {
            h2 { "Who gets the work" }
            (ui.field("people", "Add people whom the file doesn't name")
                .placeholder(Some("One name on each line"))
                .textarea())
            @for clerk in &shown.clerks {
                p {
                    bdi { (clerk.name) }
                    @if let Some(team) = &clerk.team { span.muted { ", in " bdi { (team) } } }
                }
            }
            @if shown.clerks.is_empty() { p.danger { "Nobody would be there to deal the work to." } }
            @if !shown.empty_teams.is_empty() {
                p.muted {
                    "Nobody would be in these teams, so they are not created, and anyone can get their items: "
                    bdi { (shown.empty_teams.join(", ")) } "."
                }
            }
        }
    }
}

fn done(adopted: &AdoptedTracker) -> Markup {
    html! {
        section.card #passwords {
            h2 { "Your office is set up" }
            p { "Items created: " (grouped(adopted.import.created)) "." }
            @if !adopted.passwords.is_empty() {
                p {
                    strong { "Copy these passwords now, because they are shown only once. " }
                    "Each person chooses their own when they first sign in."
                }
                div.scrolls tabindex="0" role="region" aria-label="One-time passwords" { table {
                    thead { tr { th { "Person" } th { "User name" } th { "One-time password" } } }
                    tbody {
                        @for (clerk, password) in &adopted.passwords {
                            tr { td { bdi { (clerk.name) } } td { code { (clerk.key) } } td { code { (password) } } }
                        }
                    }
                } }
            }
            div.buttons.aside { a.button.primary href="/board" { "Go to the Board" } }
        }
    }
}
