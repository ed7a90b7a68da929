//! How values are shown to one person: in their zone, and by name.

use std::ops::Deref;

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

pub struct Ui<'a> {
    pub office: &'a Office,
    pub key: &'a Key,
    pub user: &'a User,
    /// The one that is switched to, or else all of theirs.
    pub entities: &'a [Key],
    pub now: Timestamp,
    pub zone: &'a Zone,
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
        let zone = cx.home_zone();
        Self {
            office: cx.office,
            key: cx.key,
            user: cx.user,
            entities: cx.entities,
            now: cx.now,
            zone,
            sent,
        }
    }

    pub fn is(&self, roles: &[Role]) -> bool {
        roles.iter().any(|role| self.user.has(*role))
    }

    pub fn person(&self, key: &'a str) -> &'a str {
        self.office.name_of(Collection::Users, key)
    }

    /// What nobody did, Dueline did.
    pub fn person_or_dueline<'k>(&'k self, key: Option<&'k Key>) -> &'k str {
        key.map_or("Dueline", |key| self.person(key))
    }

    /// Keys with their names, in the order of the names.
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

    /// The enabled clerks who share an entity with this person.
    pub fn clerks(&self) -> Vec<(&'a Key, &'a str)> {
        let clerks = self.office.users.iter().filter(|(_, user)| {
            user.is_enabled_as(Role::Clerk) && user.works_for_any(&self.user.entities)
        });
        self.named(Collection::Users, clerks.map(|(key, _)| key))
    }

    /// As "in 25 min", with the exact time at hand.
    pub fn relative(&self, at: Timestamp) -> Markup {
        let seconds = at.duration_since(self.now).as_secs();
        let span = match seconds.abs() {
            ..30 => None,
            seconds @ ..21_600 => Some(span_in_words(seconds)),
            seconds @ ..172_800 => Some(format!("{} h", (seconds + 1_800) / 3_600)),
            seconds @ ..63_072_000 => Some(format!("{} days", seconds / 86_400)),
            seconds => Some(format!("{} years", seconds / 31_536_000)),
        };
        let words = span.map_or("now".to_owned(), |span| {
            if seconds > 0 {
                format!("in {span}")
            } else {
                format!("{span} ago")
            }
        });
        html! { time datetime=(at) title={ (self.clock(at)) " (" (self.zone) ")" } { (words) } }
    }

    pub fn exact(&self, at: Timestamp) -> Markup {
        html! { time datetime=(at) title=(self.zone) { (self.clock(at)) } }
    }

    fn clock(&self, at: Timestamp) -> String {
        let (local, today) = (self.zone.local(at), self.zone.date(self.now));
        let format = match local.date() {
            date if date == today => "Today %H:%M",
            date if date.year() == today.year() => "%a %-d %b %H:%M",
            _ => "%a %-d %b %Y %H:%M",
        };
        local.strftime(format).to_string()
    }
}

/// A word and a shape as well as a colour.
pub fn urgency(urgency: Urgency) -> Markup {
    let word = match urgency {
        Urgency::Green => "On time",
        Urgency::Yellow => "Start now",
        Urgency::Red => "Late",
    };
    html! { span.urgency.(urgency) { (word) } }
}

/// The state of anything that runs, coloured by how well it stands.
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

/// Figures in a row of tiles.
pub fn figures<'a>(figures: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    html! { dl.figures { @for (label, figure) in figures { div { dt { (label) } dd { (figure) } } } } }
}

/// Links that each give one parameter of the address another value, and start again from the first page.
pub fn tabs<'a>(
    ui: &Ui,
    name: &str,
    current: &str,
    choices: impl IntoIterator<Item = (&'a str, String)>,
) -> Markup {
    let rest = ui
        .query
        .with("after", None::<&str>)
        .with("notice", None::<&str>);
    html! { div.tabs { @for (value, label) in choices {
        a href=(rest.with(name, Some(value)).at(ui.uri.path())) aria-current=[(value == current).then_some("true")] {
            (label)
        }
    } } }
}

/// Links to what the page lists, as a file.
pub fn downloads(ui: &Ui, query: &Form) -> Markup {
    let file = |format| {
        query
            .with("after", None::<&str>)
            .with("format", Some(format))
            .at(ui.uri.path())
    };
    html! {
        a.button.quiet.wide href=(file("xlsx")) download { "Download xlsx" }
        a.button.quiet.wide href=(file("csv")) download { "CSV" }
    }
}

/// What a page says in place of a list, and what to do about it.
pub fn empty(fact: &str, advice: impl maud::Render) -> Markup {
    html! { div.empty { p { (fact) } p.muted { (advice) } } }
}

/// A button that sends `do` to the page.
pub fn deed(name: &str, text: &str, question: Option<&str>) -> Markup {
    html! { button.danger[question.is_some()] name="do" value=(name) data-confirm=[question] { (text) } }
}

/// Formats an amount with its currency, or returns an empty string if there is none.
pub fn money(amount: Option<Amount>, currency: Option<Currency>) -> String {
    let Some((amount, currency)) = amount.zip(currency) else {
        return String::new();
    };
    format!("{}\u{a0}{currency}", number(amount))
}

/// Sets the thousands apart by a narrow space, which no country reads as a decimal sign.
pub fn number(amount: Amount) -> String {
    let digits = amount.to_string();
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    format!("{}{fraction}", grouped(whole))
}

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

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// A refusal's message, as a sentence.
pub fn sentence(message: &str) -> String {
    format!("{}.", capitalised(message.trim_end_matches('.')))
}
