//! `dueline demo`, which serves a made-up office to look around in.
//!
//! The office's settings are in `office.toml`. `past` simulates its last two weeks, `morning` adds
//! what has happened so far today, and `ledger` stands in for the application that its steps call.

mod actions;
mod ledger;
mod messages;
mod morning;
mod past;
mod payment;
mod post_office;
mod statements;

use std::{net::SocketAddr, path::Path};

use anyhow::ensure;
use clap::Args;
use dueline_calendar::Zone;
use dueline_domain::Key;
use dueline_engine::{Clock, Config, Engine, access::one_time_password};
use jiff::Timestamp;
use serde_json::Value;

use super::{
    office_file::OfficeFile,
    operator::open_engine,
    serve::{self, LogFormat},
};
use crate::server::{DemoUser, Options};

/// A time zone for each hour of the day. None of them has summer time.
const ZONES: [&str; 24] = [
    "Pacific/Pago_Pago",
    "Pacific/Honolulu",
    "Pacific/Gambier",
    "Pacific/Pitcairn",
    "America/Phoenix",
    "America/Costa_Rica",
    "America/Panama",
    "America/Puerto_Rico",
    "America/Sao_Paulo",
    "America/Noronha",
    "Atlantic/Cape_Verde",
    "Africa/Accra",
    "Africa/Lagos",
    "Africa/Johannesburg",
    "Africa/Nairobi",
    "Asia/Dubai",
    "Asia/Karachi",
    "Asia/Dhaka",
    "Asia/Bangkok",
    "Asia/Singapore",
    "Asia/Tokyo",
    "Australia/Brisbane",
    "Pacific/Noumea",
    "Pacific/Tarawa",
];

/// Someone whom a visitor can sign in as.
struct Person {
    user: &'static str,
    role: &'static str,
    about: &'static str,
}

const PEOPLE: [Person; 5] = [
    Person {
        user: "tomas",
        role: "a clerk",
        about: "Tomás works credits and enquiries",
    },
    Person {
        user: "aiko",
        role: "a releaser",
        about: "Aiko also signs her colleagues' work",
    },
    Person {
        user: "mara",
        role: "a lead",
        about: "Mara runs the desk, and gives the last signature",
    },
    Person {
        user: "admin",
        role: "an admin",
        about: "Settings, jobs, queues and executions",
    },
    Person {
        user: "ruth",
        role: "an auditor",
        about: "Ruth reads everything, and changes nothing",
    },
];

#[derive(Args)]
pub(super) struct Demo {
    /// The address to serve on
    #[arg(long, default_value = serve::DEFAULT_ADDRESS, value_name = "ADDR")]
    listen: String,
    /// An empty SQLite file or PostgreSQL database to keep the demo in [default: a temporary
    /// file]
    #[arg(long)]
    database: Option<String>,
}

impl Demo {
    pub async fn run(self) -> anyhow::Result<()> {
        serve::start_logging("warn", LogFormat::Text)?;
        let listener = serve::listen(&self.listen).await?;
        let folder = tempfile::tempdir()?;
        let database = self.choose_database(folder.path()).await?;

        let zone = mid_morning_zone(Clock::SYSTEM.now());
        let engine = create_office(&database, zone, folder.path()).await?;
        morning::simulate(&engine).await?;
        statements::enqueue(&engine).await?;

        let token = actions::create_token(&engine, "mara").await?;
        let password = one_time_password();
        let demo_users = create_demo_users(&engine, &password).await?;
        self.print_welcome(zone, listener.local_addr()?, &password, &token);

        let options = Options {
            demo_users,
            ..Options::default()
        };
        serve::serve_until_signal(listener, engine, options).await
    }

    /// Returns the database that `--database` names, or else a new file in `folder`.
    async fn choose_database(&self, folder: &Path) -> anyhow::Result<String> {
        let Some(database) = &self.database else {
            return Ok(folder.join("demo.db").to_string_lossy().into_owned());
        };

        // The demo lets anyone in without a password, so it must never share a database with a real
        // office.
        let engine = open_engine(database, Config::default()).await?;
        ensure!(
            engine.is_empty().await?,
            "the database already holds an organisation; the demo needs an empty one"
        );
        Ok(database.clone())
    }

    fn print_welcome(&self, zone: &str, address: SocketAddr, password: &str, token: &str) {
        let ending = if self.database.is_some() {
            "ends it"
        } else {
            "ends it and removes its data"
        };
        println!("A made-up trade desk, in mid-morning ({zone}). Ctrl-C {ending}.\n");

        println!("  Open      http://{address} and choose a role");
        for Person { user, role, .. } in PEOPLE {
            println!("  User      {user:<6} {role}");
        }
        println!("  Password  {password}\n  API token {token}");
    }
}

/// Creates the office with its past, and returns the engine that will serve it.
async fn create_office(database: &str, zone: &str, backups: &Path) -> anyhow::Result<Engine> {
    let ledger_address = ledger::start().await?;
    let office = office_document(&ledger_address, zone)?;
    past::simulate(
        database,
        office.clone(),
        &zone.parse()?,
        Clock::SYSTEM.now(),
    )
    .await?;

    let config = Config {
        node: "demo".to_owned(),
        allowed_hosts: vec![ledger_address],
        backups: Some(backups.to_owned()),
        mail: Some(post_office::start().await?),
        ..Config::default()
    };
    let engine = open_engine(database, config).await?;
    engine.join().await?;

    // This adds the jobs and the triggers, which the past left out.
    let admin = actions::caller(&engine, "admin").await?;
    engine.apply(&admin, office, Default::default()).await?;
    Ok(engine)
}

/// Returns the office's settings, with the ledger's address and the time zone filled in.
fn office_document(ledger_address: &str, zone: &str) -> anyhow::Result<Value> {
    let text = include_str!("office.toml").replace("trade-host", ledger_address);
    let mut office = OfficeFile::parse(Path::new("office.toml"), &text)?.document;
    office["organisation"]["time_zone"] = zone.into();
    Ok(office)
}

/// Gives all of [`PEOPLE`] the same password, and returns them for the sign-in page to offer.
async fn create_demo_users(engine: &Engine, password: &str) -> anyhow::Result<Vec<DemoUser>> {
    let mut demo_users = Vec::new();
    for Person { user, role, about } in PEOPLE {
        engine
            .set_password_as_operator(&Key::fixed(user), password, false)
            .await?;
        demo_users.push(DemoUser {
            user,
            role,
            about,
            password: password.to_owned(),
        });
    }
    Ok(demo_users)
}

/// Returns a zone in which it is now between 10 and 11, so that the office is open whenever the
/// demo is started.
fn mid_morning_zone(now: Timestamp) -> &'static str {
    for name in ZONES {
        if let Ok(zone) = name.parse::<Zone>()
            && zone.local(now).hour() == 10
        {
            return name;
        }
    }
    "UTC"
}

#[test]
fn every_hour_has_a_zone() {
    let start: Timestamp = "2027-01-01T00:30:00Z".parse().unwrap();
    let zones =
        (0..24).map(|hour| mid_morning_zone(start + jiff::SignedDuration::from_hours(hour)));
    assert_eq!(
        zones.collect::<std::collections::BTreeSet<_>>(),
        ZONES.into()
    );
}
