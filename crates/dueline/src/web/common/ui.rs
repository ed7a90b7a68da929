//! How values are shown to one person, in their time zone and by name, and the small pieces of
//! markup that many pages use.

use std::{cell::Cell, ops::Deref};

use dueline_calendar::Zone;
use dueline_domain::{
    Amount, Currency, Key,
    balancing::span_in_words,
    office::{Collection, Office, Role, User},
    worklist::Urgency,
};
use dueline_engine::Context;
use jiff::Timestamp;
use maud::{Markup, html};

use super::{form::Form, request::Sent};

const HOUR: i64 = 3_600;
const DAY: i64 = 24 * HOUR;
const YEAR: i64 = 365 * DAY;

/// What a page needs for rendering: who is looking, when, and the settings. It dereferences to what
/// the browser [`Sent`], so `ui.query` and `ui.form` are the request's.
pub struct Ui<'a> {
    pub office: &'a Office,
    /// The key of the user who is signed in.
    pub key: &'a Key,
    pub user: &'a User,
    /// The entity that the user has switched to, or else all of theirs.
    pub entities: &'a [Key],
    pub now: Timestamp,
    pub zone: &'a Zone,
    /// How many of the user's notifications are unread.
    pub unread: usize,
    /// Whether the form that was just sent has been rendered again. [`Self::field_of`] sets this.
    pub has_sent_form: Cell<bool>,
    sent: &'a Sent,
}

impl Deref for Ui<'_> {
    type Target = Sent;

    fn deref(&self) -> &Sent {
        self.sent
    }
}

impl<'a> Ui<'a> {
    pub fn new<'c: 'a>(cx: &Context<'c>, sent: &'a Sent) -> Self {
        Self {
            office: cx.office,
            key: cx.key,
            user: cx.user,
            entities: cx.entities,
            now: cx.now,
            zone: cx.home_zone(),
            unread: 0,
            has_sent_form: Cell::new(false),
            sent,
        }
    }

    /// Returns whether the user has any of these roles.
    pub fn is(&self, roles: &[Role]) -> bool {
        roles.iter().any(|role| self.user.has(*role))
    }

    /// Returns a user's name.
    pub fn person(&self, key: &'a str) -> &'a str {
        self.office.name_of(Collection::Users, key)
    }

    /// Returns a user's name, or "Dueline" for what no person did.
    pub fn person_or_dueline<'k>(&'k self, key: Option<&'k Key>) -> &'k str {
        key.map_or("Dueline", |key| self.person(key))
    }

    /// Returns keys with their records' names, sorted by name, as options for a `select`.
    pub fn named(
        &self,
        collection: Collection,
        keys: impl IntoIterator<Item = &'a Key>,
    ) -> Vec<(&'a Key, &'a str)> {
        let mut named: Vec<_> = keys
            .into_iter()
            .map(|key| (key, self.office.name_of(collection, key)))
            .collect();
        named.sort_by_cached_key(|(_, name)| name.to_lowercase());
        named
    }

    /// Returns the enabled clerks who share an entity with this person.
    pub fn clerks(&self) -> Vec<(&'a Key, &'a str)> {
        let clerks = self.office.users.iter().filter(|(_, user)| {
            user.is_enabled_as(Role::Clerk) && user.works_for_any(&self.user.entities)
        });
        self.named(Collection::Users, clerks.map(|(key, _)| key))
    }

    /// Renders a time as in "in 25 min", with the exact time as its tooltip.
    pub fn relative(&self, at: Timestamp) -> Markup {
        let seconds_ahead = at.duration_since(self.now).as_secs();
        let words = match seconds_ahead {
            30.. => format!("in {}", rough_span(seconds_ahead)),
            ..=-30 => format!("{} ago", rough_span(-seconds_ahead)),
            _ => "now".to_owned(),
        };
        let tooltip = format!("{} ({})", self.local_time(at), self.zone);
        html! { time datetime=(at) title=(tooltip) { (words) } }
    }

    /// Renders a time to the minute, in the user's zone.
    pub fn exact(&self, at: Timestamp) -> Markup {
        html! { time datetime=(at) title=(self.zone) { (self.local_time(at)) } }
    }

    /// Formats a time to the minute, for use within a sentence.
    pub fn time_in_sentence(&self, at: Timestamp) -> String {
        self.local_time(at).replace("Today", "today")
    }

    /// Formats a time, leaving out the date or the year if it is the current one.
    fn local_time(&self, at: Timestamp) -> String {
        let local = self.zone.local(at);
        let today = self.zone.date(self.now);
        let format = match local.date() {
            date if date == today => "Today %H:%M",
            date if date.year() == today.year() => "%a %-d %b %H:%M",
            _ => "%a %-d %b %Y %H:%M",
        };
        local.strftime(format).to_string()
    }
}

/// Puts a span into words. The longer it is, the coarser is its unit.
pub fn rough_span(seconds: i64) -> String {
    if seconds < 6 * HOUR {
        span_in_words(seconds)
    } else if seconds < 2 * DAY {
        let nearest_hour = (seconds + HOUR / 2) / HOUR;
        format!("{nearest_hour} h")
    } else if seconds < 2 * YEAR {
        format!("{} days", seconds / DAY)
    } else {
        format!("{} years", seconds / YEAR)
    }
}

/// Renders an urgency with a word and a shape, so that it doesn't depend on colour alone.
pub fn urgency(urgency: Urgency) -> Markup {
    let word = match urgency {
        Urgency::Green => "On time",
        Urgency::Yellow => "Start now",
        Urgency::Red => "Late",
    };
    html! { span.urgency.(urgency) { (word) } }
}

/// Renders the state of a run, a request, a node or the like as a tag, coloured by how good it is.
pub fn state(state: impl ToString) -> Markup {
    let word = state.to_string();
    let look = match word.as_str() {
        "failed" | "timed-out" | "dead" | "stopped" | "interrupted" | "silent" => "alarm",
        "running" | "checked-out" => "strong",
        "finished" | "processed" | "done" | "alive" => "good",
        _ => "plain",
    };
    html! { span.tag.(look) { (capitalised(&word.replace('-', " "))) } }
}

/// Renders labelled figures as a row of tiles.
pub fn figures<'a>(figures: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    html! {
        dl.figures {
            @for (label, figure) in figures {
                div { dt { (label) } dd { (figure) } }
            }
        }
    }
}

/// Renders links that each give one parameter of the address another value, and lead to the first
/// page of the list. `choices` are the values with their labels.
pub fn tabs<'a>(
    ui: &Ui,
    parameter: &str,
    current: &str,
    choices: impl IntoIterator<Item = (&'a str, String)>,
) -> Markup {
    let query = ui.query.without("after").without("notice");
    html! {
        div.tabs {
            @for (value, label) in choices {
                @let address = query.with(parameter, Some(value)).at(ui.uri.path());
                a href=(address) aria-current=[(value == current).then_some("true")] { (label) }
            }
        }
    }
}

/// Renders the links that download the page's whole list as a file. The script adds to them what has
/// been typed into the filter and not yet sent.
pub fn downloads(ui: &Ui, query: &Form) -> Markup {
    let query = query.without("after");
    let address = |format| query.with("format", Some(format)).at(ui.uri.path());
    html! {
        a.button.quiet.wide href=(address("xlsx")) download data-filtered { "Download xlsx" }
        a.button.quiet.wide href=(address("csv")) download data-filtered { "CSV" }
    }
}

/// Renders what a page says in place of an empty list, and what to do about it.
pub fn empty(fact: &str, advice: impl maud::Render) -> Markup {
    html! {
        div.empty {
            p { (fact) }
            p.muted { (advice) }
        }
    }
}

/// Renders a button that submits its form with `do` set to `action`. With a `question`, it is
/// styled as dangerous, and the browser asks for confirmation first.
pub fn action_button(action: &str, text: &str, question: Option<&str>) -> Markup {
    html! {
        button.danger[question.is_some()] name="do" value=(action) data-confirm=[question] {
            (text)
        }
    }
}

/// Formats an amount with its currency, or returns an empty string if there is none.
pub fn money(amount: Option<Amount>, currency: Option<Currency>) -> String {
    let Some((amount, currency)) = amount.zip(currency) else {
        return String::new();
    };
    format!("{}\u{a0}{currency}", number(amount))
}

/// Formats an amount without a currency, with its thousands [`grouped`].
pub fn number(amount: Amount) -> String {
    let digits = amount.to_string();
    match digits.split_once('.') {
        Some((whole, fraction)) => format!("{}.{fraction}", grouped(whole)),
        None => grouped(digits),
    }
}

/// Sets a whole number's thousands apart by a narrow space, which no country reads as a decimal
/// sign.
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join("\u{202f}")
}

/// Returns a number with its noun, as in "1 case" and "1,200 cases".
pub fn counted(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", grouped(number))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    match letters.next() {
        Some(first) => format!("{}{}", first.to_uppercase(), letters.as_str()),
        None => String::new(),
    }
}

/// Gives a refusal's message a capital letter and a full stop.
pub fn sentence(message: &str) -> String {
    format!("{}.", capitalised(message.trim_end_matches('.')))
}
