//! The first run: the page that creates an office and its first admin in an empty database.
//!
//! Nobody can sign in yet, so the page is open only to whoever has the link that `dueline serve`
//! has printed. It leads on to the page that takes the team's tracker.

use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
};
use dueline_calendar::{ClockTime, Day, Hours, Zone};
use dueline_domain::{Currency, Key, Problems, Refusal};
use dueline_engine::{Engine, Error, Result, office::NewOrganisation};
use maud::{Markup, html};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    api::ProblemDetails,
    server::{Options, Origin},
    web::{
        access::sign_in::admit,
        common::{
            form::{Form, body::FormBody},
            layout,
            request::Sent,
            ui::capitalised,
            wording,
        },
        imports::tracker,
    },
};

/// The keys of the new office's only entity and calendar.
const ENTITY: Key = Key::fixed("main");
const CALENDAR: &str = "holidays";

pub(super) async fn show(
    State(engine): State<Engine>,
    Extension(options): Extension<Arc<Options>>,
    uri: Uri,
) -> Response {
    let sent = Sent::anonymous(uri, Form::default());
    match require_open_link(&engine, &options, &sent).await {
        Ok(()) => page(&sent).into_response(),
        Err(error) => closed(error),
    }
}

pub(super) async fn submit(
    State(engine): State<Engine>,
    Extension(options): Extension<Arc<Options>>,
    Extension(origin): Extension<Origin>,
    uri: Uri,
    FormBody(body): FormBody,
) -> Response {
    let mut sent = Sent::anonymous(uri, Form::read(&body));
    if let Err(error) = require_open_link(&engine, &options, &sent).await {
        return closed(error);
    }

    match create_office(&engine, &sent.form).await {
        Ok(secret) => admit(secret, origin, Some(tracker::PATH)),
        Err(Error::Refused(refusal)) if !refusal.problems.is_empty() => {
            sent.refusal = Some(wording::with_labels(&refusal));
            (StatusCode::UNPROCESSABLE_ENTITY, page(&sent)).into_response()
        }
        Err(error) => closed(error),
    }
}

async fn require_open_link(engine: &Engine, options: &Options, sent: &Sent) -> Result<()> {
    if !engine.is_empty().await? {
        return Err(Refusal::conflict("exists", "The office has been set up already.").into());
    }

    // Hashes are compared, so that the time taken says nothing about the secret.
    let given = Sha256::digest(sent.query.text("key").unwrap_or_default());
    if options.setup_secret.as_ref().map(Sha256::digest) != Some(given) {
        let message = "Open the link that the server printed when it was last started.";
        return Err(Refusal::forbidden("forbidden", message).into());
    }
    Ok(())
}

fn closed(error: Error) -> Response {
    let problem = ProblemDetails::from(error);
    let page = layout::notice_page("This link is not open", &capitalised(&problem.detail));
    (problem.status(), page).into_response()
}

/// Creates the office, and returns the secret of its admin's sign-in.
async fn create_office(engine: &Engine, form: &Form) -> Result<String> {
    let answers = Answers::read(form)?;
    let password = form.raw("password").unwrap_or_default();

    let new =
        NewOrganisation::from_document(answers.office_file(), answers.user.clone(), &[ENTITY])?;
    engine.init_first(&new, &answers.user, password).await?;
    engine.sign_in(&answers.user, password).await
}

struct Answers {
    office_name: String,
    zone: Zone,
    currency: Currency,
    hours: Hours,
    days_allowed: u16,
    name: String,
    user: Key,
    is_clerk: bool,
}

impl Answers {
    fn read(form: &Form) -> Result<Self, Refusal> {
        let days_allowed = form.require("within_days")?;
        let mut problems = Problems::default();
        if days_allowed == 0 {
            problems.add("within_days", "must be at least 1");
        }
        if form.raw("password") != form.raw("password_again") {
            problems.add("password_again", "differs from the password");
        }
        problems.finish()?;

        Ok(Self {
            office_name: form.require("office_name")?,
            zone: form.require("time_zone")?,
            currency: form.require("currency")?,
            hours: read_hours(form)?,
            days_allowed,
            name: form.require("name")?,
            user: form.require("user")?,
            is_clerk: form.text("is_clerk").is_some(),
        })
    }

    fn office_file(&self) -> Value {
        let weekend: Vec<_> = Day::ALL
            .into_iter()
            .filter(|day| self.hours.on(*day).is_empty())
            .collect();
        let mut roles = vec!["admin", "lead"];
        if self.is_clerk {
            roles.push("clerk");
        }

        json!({
            "organisation": {
                "key": Key::from_name(&self.office_name).unwrap_or(Key::fixed("office")),
                "name": self.office_name,
                "currency": self.currency,
                "time_zone": self.zone,
                "calendar": CALENDAR,
                "hours": self.hours,
            },
            "calendars": { CALENDAR: { "weekend": weekend } },
            "entities": { ENTITY.as_str(): { "name": self.office_name } },
            "slas": { "Z": { "name": "Usual", "within_days": self.days_allowed } },
            "users": {
                self.user.as_str(): { "name": self.name, "roles": roles, "entities": [ENTITY], "actions": ["*"] },
            },
        })
    }
}

fn read_hours(form: &Form) -> Result<Hours, Refusal> {
    let days: Vec<_> = form.all("days").collect();
    if days.is_empty() {
        return Err(Refusal::invalid("days", "tick at least one"));
    }

    let opens: ClockTime = form.require("opens")?;
    let closes: ClockTime = form.require("closes")?;
    Hours::new(&days.join(","), &[&format!("{opens}-{closes}")])
        .map_err(|error| Refusal::invalid("closes", error))
}

fn page(sent: &Sent) -> Markup {
    let is_clerk = sent.form.is_empty() || sent.form.text("is_clerk").is_some();
    let password = |name, label| {
        sent.field(name, label)
            .input_type("password")
            .autocomplete("new-password")
            .required()
    };

    let content = html! {
        (layout::messages(sent))
        form.stack method="post" action=(sent.here()) {
            (office_fields(sent))
            h2 { "You, as its admin" }
            (sent.field("name", "Your name").autocomplete("name").required().input())
            (sent.field("user", "User name").placeholder(Some("like ana")).autocomplete("username").required().input())
            (password("password", "Password").help(Some("At least 10 characters.")).input())
            (password("password_again", "The same again").input())
            (sent.field("is_clerk", "Deal work to me too").checkbox(is_clerk))
            button.primary { "Create the office" }
        }
    };
    layout::bare("Set up your office", content)
}

fn office_fields(sent: &Sent) -> Markup {
    let own_zone = jiff::tz::TimeZone::system();
    let zones = zone_names()
        .into_iter()
        .map(|name| (name.clone(), name.replace('_', " ")));

    let days = Day::NAMES.map(|day| (day.to_owned(), capitalised(day)));
    let mut ticked: Vec<_> = sent.form.all("days").map(str::to_owned).collect();
    if sent.form.is_empty() {
        ticked = Day::NAMES[..5]
            .iter()
            .map(|day| (*day).to_owned())
            .collect();
    }
    let allowance = "This applies to work that has no due date of its own.";

    html! {
        (sent.field("office_name", "The office's name").required().autofocus().input())
        (sent.field("time_zone", "Time zone").or(own_zone.iana_name()).required().select(Some("Choose…"), zones))
        (sent.field("currency", "Currency").placeholder(Some("like EUR")).required().input())
        (sent.field("days", "Working days").checkboxes(&ticked, days.into()))
        (sent.field("opens", "Opens at").or(Some("09:00")).required().input())
        (sent.field("closes", "Closes at").or(Some("17:00")).required().input())
        (sent.field("within_days", "Working days until work is due").or(Some(2)).help(Some(allowance)).required().input())
    }
}

/// Returns the zones that are named after places, and UTC.
fn zone_names() -> Vec<String> {
    const REGIONS: [&str; 8] = [
        "Africa/",
        "America/",
        "Asia/",
        "Atlantic/",
        "Australia/",
        "Europe/",
        "Indian/",
        "Pacific/",
    ];

    let mut names: Vec<_> = Zone::names()
        .filter(|name| REGIONS.iter().any(|region| name.starts_with(region)))
        .collect();
    names.sort();
    names.push("UTC".to_owned());
    names
}
