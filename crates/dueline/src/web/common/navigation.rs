//! Getting about: the list of pages, the entity switch and the keys.

use dueline_domain::office::{
    Collection,
    Role::{self, Admin, Auditor, Clerk, Lead},
};
use maud::{Markup, html};

use super::{assets, ui::Ui};

/// The path, the name, and the roles that it is shown to.
type Section = (&'static str, &'static str, &'static [Role]);

const SECTIONS: [&[Section]; 4] = [
    &[
        ("/work", "My work", &[Clerk, Admin]),
        ("/diary", "Diary", &[Clerk, Lead]),
        ("/absences", "Absences", &[Clerk, Lead, Admin]),
    ],
    &[
        ("/board", "Board", &[Lead, Admin, Auditor]),
        (
            "/handling",
            "Queue handling",
            &[Clerk, Lead, Admin, Auditor],
        ),
        ("/reports", "Reports", &[Lead, Admin, Auditor]),
        ("/balancing", "Balancing", &[Lead, Admin, Auditor]),
    ],
    &[
        ("/jobs", "Jobs", &[Admin, Auditor]),
        ("/queues", "Queues", &[Admin, Auditor]),
        ("/executions", "Executions", &[Admin, Auditor]),
        ("/nodes", "Nodes", &[Admin, Auditor]),
    ],
    &[
        ("/imports", "Import", &[Lead, Admin]),
        ("/settings", "Settings", &[Admin, Auditor]),
        ("/audit", "Audit", &[Admin, Auditor]),
    ],
];

const KEYS: [(&str, &[(&str, &str)]); 3] = [
    (
        "Anywhere",
        &[
            ("1 to 9", "Go to that page of the list"),
            ("/", "Search"),
            ("Esc", "Leave a field"),
            ("?", "Show these keys"),
        ],
    ),
    (
        "In a list",
        &[
            ("j k", "Move down and up"),
            ("Enter", "Open"),
            ("x", "Select; Shift and a click selects a range"),
            ("n", "Take the next item"),
            ("a", "Add an item"),
        ],
    ),
    (
        "On an item",
        &[
            ("t", "Take it in hand"),
            ("o", "Open it in the host"),
            ("c Enter", "Complete it"),
            ("p Enter", "Pause it"),
            ("s", "Sign it"),
            ("r Enter", "Return it, with a reason"),
            ("u", "Go back"),
        ],
    ),
];

pub fn sidebar(ui: &Ui) -> Markup {
    let shown =
        SECTIONS.map(|group| Vec::from_iter(group.iter().filter(|(.., roles)| ui.is(roles))));
    let mut keys = 1..=9;
    html! {
        header.sidebar {
            a.brand href="/" { img src=(assets::address("icon.svg")) alt="" width="20" height="20"; "Dueline" }
            @if ui.user.entities.len() > 1 { (entity_switch(ui)) }
            nav aria-label="Pages" {
                @for group in shown.iter().filter(|group| !group.is_empty()) {
                    div {
                        @for (path, name, _) in group {
                            a href=(path) data-key=[keys.next()]
                                aria-current=[ui.uri.path().starts_with(path).then_some("page")] {
                                @if *path == "/handling" && !ui.is(&[Lead]) { "All items" } @else { (name) }
                            }
                        }
                    }
                }
            }
            div.own {
                button.quiet.wide popovertarget="keys" data-key="?" { "Keys " kbd { "?" } }
                a.button.quiet href="/account" { bdi { (ui.person(ui.key)) } }
                form method="post" action="/sign-out" { (ui.token()) button.quiet { "Sign out" } }
            }
        }
    }
}

fn entity_switch(ui: &Ui) -> Markup {
    let back = ["entity", "after", "notice"]
        .into_iter()
        .fold(ui.query.clone(), |query, name| {
            query.with(name, None::<&str>)
        });
    let current = ui.entities.first().filter(|_| ui.entities.len() == 1);
    html! {
        form method="post" action="/preferences" data-submit-on-change {
            (ui.token())
            input type="hidden" name="back" value=(back.at(ui.uri.path()));
            (ui.filter("entity", "Working in").or(current)
                .select(Some("All my entities"), ui.named(Collection::Entities, &ui.user.entities)))
            noscript { button { "Switch" } }
        }
    }
}

pub fn keys() -> Markup {
    html! {
        div #keys .card popover role="dialog" aria-label="Keys" {
            @for (place, keys) in KEYS {
                h2 { (place) }
                dl.facts {
                    @for (keys, deed) in keys {
                        dt { @for key in keys.split(' ') { @if key == "to" { "to " } @else { kbd { (key) } " " } } }
                        dd { (deed) }
                    }
                }
            }
        }
    }
}
