//! The frame around every page, and the message at its top about the last form.

use dueline_engine::worklist::ItemView;
use maud::{DOCTYPE, Markup, html};

use super::{
    assets,
    form::Form,
    navigation,
    request::{Sent, WORKING_IN},
    ui::{Ui, money, sentence},
};

/// The notices, each with the word by which an address asks for it, as in `?notice=saved`. An
/// address has only the word, so that no link can put its own text on a page.
const NOTICES: &[(&str, &str)] = &[
    ("created", "The item is created."),
    ("moved", "The item is moved."),
    (
        "moved-with-due",
        "The item is moved, and its deadline with it.",
    ),
    ("corrected", "The item is corrected."),
    ("cancelled", "The item is cancelled."),
    (
        "to-sign",
        "The item is completed, and its work now waits for a release.",
    ),
    (
        "signed",
        "You have signed. It now waits for the next signature.",
    ),
    ("released", "You have signed, and the work is released."),
    ("returned", "The work is returned to its maker."),
    ("rejected", "The work is rejected."),
    ("absence", "The absence is recorded."),
    (
        "absence-handed-on",
        "The absence is recorded, and the work is handed on.",
    ),
    (
        "absence-partly-handed-on",
        "The absence is recorded. The work is handed on, except what the colleague may not do.",
    ),
    ("absence-removed", "The absence is removed."),
    ("completed", "The item is completed."),
    ("paused", "The item is paused, and stays on your list."),
    (
        "waiting",
        "The item is waiting. You will find it below your list, under Waiting.",
    ),
    ("set-waiting", "The item is waiting."),
    ("resumed", "The wait has ended."),
    ("noted", "The note is added."),
    ("fields-saved", "The fields are saved."),
    (
        "next-step",
        "The step is completed, and the next one is created.",
    ),
    ("attached", "The documents are added."),
    ("withdrawn", "The document is withdrawn."),
    ("mailed", "The mail is on its way."),
    (
        "mailed-waiting",
        "The mail is on its way, and the item is waiting for the answer.",
    ),
    ("mail-entered", "The mail is entered, with its files."),
    (
        "mail-known",
        "This mail had arrived before, so nothing was added. Here is its item.",
    ),
    ("handed-over", "The item is handed over."),
    ("deadline-moved", "The deadline is moved."),
    ("deadline-restored", "The original deadline is restored."),
    ("put-back", "The item is put back."),
    ("nothing", "There is nothing for you to take right now."),
    (
        "completed-all",
        "The item is completed, and there is nothing more for you to take right now.",
    ),
    ("filter-saved", "Your list will open with this filter."),
    ("erased", "The personal data is erased."),
    ("handled", "Done."),
    ("saved", "It is saved."),
    ("removed", "It is removed."),
    (
        "proposed",
        "Nothing has changed yet. Another admin must sign it.",
    ),
    ("change-withdrawn", "The change is withdrawn."),
    (
        "change-ended",
        "This change had already been signed, rejected or withdrawn.",
    ),
    ("balanced", "The balancer has run."),
    (
        "freed",
        "The items are free for any team, and will be dealt.",
    ),
    (
        "asked",
        "The admins have been asked to change the settings.",
    ),
    ("learned", "The action now has the learned time."),
    ("password", "Your password is changed."),
    (
        "signed-out",
        "Your sign-in had ended, so nothing was done. Sign in and try again.",
    ),
    ("revoked", "The token is revoked."),
    (
        "repeated",
        "This file was imported before, so nothing was added.",
    ),
    (
        "already-sent",
        "This form was already sent, so it was not done again.",
    ),
    (
        "already-made",
        "This form was already sent, so nothing new was made. \
         A secret is shown only once. If you missed it, make another.",
    ),
    ("bye", "You are signed out."),
];

impl Ui<'_> {
    /// Renders a whole page for someone who is signed in, with the sidebar around `content`.
    pub fn page(&self, title: &str, content: Markup) -> Markup {
        let stream_address = Form::default()
            .with("entity", self.query.text("entity"))
            .with(WORKING_IN, self.working_in())
            .at("/live");
        let body = html! {
            div.frame {
                a.skip href="#main" { "Skip to the page" }
                (navigation::sidebar(self))
                main #main data-changes=(stream_address) data-user=(self.key)
                    data-working-in=[self.working_in()] {
                    p #offline .message.refused hidden role="status" {
                        "The server can't be reached, so this page may be out of date. "
                        "It will catch up by itself."
                    }
                    (messages(self))
                    (content)
                }
            }
            (navigation::shortcuts_help())
        };
        document(title, self.theme.as_deref(), body)
    }
}

/// Adds an item's amount to a notice's word, as in `created_1250.00_EUR`, so that the person sees
/// how what they typed was read.
pub fn with_amount(word: &str, item: &ItemView) -> String {
    match item.amount.zip(item.currency) {
        Some((amount, currency)) => format!("{word}_{amount}_{currency}"),
        None => word.to_owned(),
    }
}

/// Renders why the last form was refused, or else the notice that the address asks for.
pub fn messages(sent: &Sent) -> Markup {
    match &sent.refusal {
        Some(refusal) => html! { p.message.refused role="alert" { (sentence(&refusal.message)) } },
        None => notice(sent.query.text("notice").unwrap_or_default()),
    }
}

/// Renders a notice, with the amount that [`with_amount`] may have added to its word.
fn notice(parameter: &str) -> Markup {
    let mut parts = parameter.split('_');
    let wanted = parts.next().unwrap_or_default();
    let amount = parts.next().and_then(|amount| amount.parse().ok());
    let currency = parts.next().and_then(|currency| currency.parse().ok());

    let Some((_, text)) = NOTICES.iter().find(|(word, _)| *word == wanted) else {
        return html! {};
    };
    html! {
        p.message role="status" {
            (text)
            @if amount.is_some() && currency.is_some() {
                " Its amount is " strong { (money(amount, currency)) } "."
            }
        }
    }
}

/// Renders a page without the sidebar, for someone who isn't signed in or can't be shown what they
/// asked for.
pub fn bare(title: &str, content: Markup) -> Markup {
    let body = html! {
        main.bare {
            p.brand { (navigation::logo()) }
            h1 { (title) }
            (content)
        }
    };
    document(title, None, body)
}

/// Renders a bare page that has only a message, and a link to the start page.
pub fn notice_page(title: &str, text: &str) -> Markup {
    let content = html! {
        p { (text) }
        p { a href="/" { "Go to the start page" } }
    };
    bare(title, content)
}

fn document(title: &str, theme: Option<&str>, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" data-theme=[theme] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Dueline" }
                link rel="icon" href=(assets::address("icon.svg"));
                link rel="stylesheet" href=(assets::address("dueline.css"));
                script type="module" src=(assets::address("dueline.js")) {}
            }
            body { (body) }
        }
    }
}
