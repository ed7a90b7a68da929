//! The sidebar with its list of pages and its entity switch, and the help on keyboard shortcuts.

use dueline_domain::office::{
    Collection,
    Role::{self, Admin, Auditor, Clerk, Lead},
};
use dueline_engine::notifications::UNREAD_COUNTED;
use maud::{Markup, html};

use super::{
    assets,
    ui::{Ui, grouped},
};

/// A link in the sidebar.
struct Link {
    path: &'static str,
    name: &'static str,
    /// The roles that are shown the link. The page itself checks who may open it.
    roles: &'static [Role],
}

const fn link(path: &'static str, name: &'static str, roles: &'static [Role]) -> Link {
    Link { path, name, roles }
}

const LINK_GROUPS: [&[Link]; 4] = [
    &[
        link("/work", "My work", &[Clerk, Admin]),
        link("/diary", "Diary", &[Clerk, Lead]),
        link("/absences", "Absences", &[Clerk, Lead, Admin]),
    ],
    &[
        link("/board", "Board", &[Lead, Admin, Auditor]),
        link(
            "/handling",
            "Queue handling",
            &[Clerk, Lead, Admin, Auditor],
        ),
        link("/plan", "Plan", &[Lead, Admin, Auditor]),
        link("/reports", "Reports", &[Lead, Admin, Auditor]),
        link("/balancing", "Balancing", &[Lead, Admin, Auditor]),
    ],
    &[
        link("/jobs", "Jobs", &[Lead, Admin, Auditor]),
        link("/queues", "Queues", &[Lead, Admin, Auditor]),
        link("/executions", "Executions", &[Lead, Admin, Auditor]),
        link("/nodes", "Nodes", &[Admin, Auditor]),
    ],
    &[
        link("/imports", "Import", &[Lead, Admin]),
        link("/settings", "Settings", &[Admin, Auditor]),
        link("/audit", "Audit", &[Lead, Admin, Auditor]),
    ],
];

/// The help on shortcuts: under each heading, the keys and what they do. This is only text. A
/// control gets its shortcut from its `data-key` attribute, which `assets/keys.js` reads.
const SHORTCUTS: [(&str, &[(&str, &str)]); 3] = [
    (
        "Anywhere",
        &[
            ("1 to 9", "Go to that page of the list"),
            ("f", "Find any item"),
            ("i", "Open your notifications"),
            ("/", "Search this list"),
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
            ("w Enter", "Let it wait"),
            ("l", "Write to the customer"),
            ("h", "Hand it over"),
            ("m", "Write a note"),
            ("e", "Correct your own entry"),
            ("s", "Sign it"),
            ("r Enter", "Return it, with a reason"),
            ("u", "Go back"),
        ],
    ),
];

pub fn sidebar(ui: &Ui) -> Markup {
    html! {
        header.sidebar {
            a.brand href="/" { (logo()) }
            @if ui.user.entities.len() > 1 { (entity_switch(ui)) }
            (search_box())
            (page_links(ui))
            div.own {
                @if ui.is(&[Clerk, Lead, Admin]) { (notifications_link(ui)) }
                button.quiet.wide popovertarget="keys" data-key="?" { "Keys " kbd { "?" } }
                a.button.quiet href="/account" { bdi { (ui.person(ui.key)) } }
                form method="post" action="/sign-out" {
                    (ui.token())
                    button.quiet { "Sign out" }
                }
            }
        }
    }
}

/// Renders the link to the person's notifications. A live page keeps its count up to date.
fn notifications_link(ui: &Ui) -> Markup {
    let more = if ui.unread == UNREAD_COUNTED { "+" } else { "" };
    html! {
        a #unread .button.quiet href="/notifications" data-key="i" {
            "Notifications"
            @if ui.unread > 0 {
                " " span.tag.count { (grouped(ui.unread)) (more) }
            }
        }
    }
}

fn search_box() -> Markup {
    html! {
        form.find method="get" action="/search" role="search" aria-label="All items" {
            input type="search" name="q" placeholder="Find any item" aria-label="Find any item"
                data-key="f" autocomplete="off" dir="auto";
        }
    }
}

/// Renders Dueline's icon and name.
pub fn logo() -> Markup {
    html! {
        img src=(assets::address("icon.svg")) alt="" width="20" height="20";
        "Dueline"
    }
}

/// Renders the links that the person's roles have. The first nine get a digit as their shortcut.
fn page_links(ui: &Ui) -> Markup {
    let mut groups = Vec::new();
    for group in LINK_GROUPS {
        let links: Vec<_> = group.iter().filter(|link| ui.is(link.roles)).collect();
        if !links.is_empty() {
            groups.push(links);
        }
    }

    let mut digits = 1..=9;
    html! {
        nav aria-label="Pages" {
            @for links in groups {
                div {
                    @for link in links { (page_link(ui, link, digits.next())) }
                }
            }
        }
    }
}

fn page_link(ui: &Ui, link: &Link, shortcut: Option<u8>) -> Markup {
    let is_current = ui.uri.path().starts_with(link.path);
    let name = if link.path == "/handling" && !ui.is(&[Lead]) {
        "All items"
    } else {
        link.name
    };
    html! {
        a href=(link.path) data-key=[shortcut] aria-current=[is_current.then_some("page")] {
            (name)
        }
    }
}

/// Renders the form by which someone with several entities works in only one of them.
fn entity_switch(ui: &Ui) -> Markup {
    let query = ui
        .query
        .without("entity")
        .without("after")
        .without("notice");
    let current = match ui.entities {
        [only] => Some(only),
        _ => None,
    };
    let entities = ui.named(Collection::Entities, &ui.user.entities);

    html! {
        form method="post" action="/preferences" data-submit-on-change {
            (ui.token())
            input type="hidden" name="back" value=(query.at(ui.uri.path()));
            (ui.filter("entity", "Working in")
                .or(current)
                .select(Some("All my entities"), entities))
            noscript { button { "Switch" } }
        }
    }
}

/// Renders the popover that the sidebar's "Keys" button opens.
pub fn shortcuts_help() -> Markup {
    html! {
        div #keys .card popover role="dialog" aria-label="Keys" {
            @for (heading, shortcuts) in SHORTCUTS {
                h2 { (heading) }
                dl.facts {
                    @for (keys, effect) in shortcuts {
                        dt { (key_caps(keys)) }
                        dd { (effect) }
                    }
                }
            }
        }
    }
}

/// Renders each word as a key, except for the "to" of a range such as "1 to 9".
fn key_caps(keys: &str) -> Markup {
    html! {
        @for word in keys.split(' ') {
            @if word == "to" { "to " } @else { kbd { (word) } " " }
        }
    }
}
