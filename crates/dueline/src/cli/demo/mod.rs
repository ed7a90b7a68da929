//! A made-up office to look around in.

mod ledger;
mod morning;
mod past;

use clap::Args;
use dueline_domain::Key;
use dueline_engine::{Clock, Config, access::one_time_password};
use jiff::{Timestamp, tz::TimeZone};

use super::{office_file::OfficeFile, operator::open, serve};

/// One for each hour, none with summer time.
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

/// The user, their role, and who they are.
const PEOPLE: [(&str, &str, &str); 5] = [
    ("tomas", "a clerk", "Tomás works credits and enquiries"),
    ("aiko", "a releaser", "Aiko also signs her colleagues' work"),
    (
        "mara",
        "a lead",
        "Mara runs the desk, and gives the last signature",
    ),
    ("admin", "an admin", "Settings, jobs, queues and executions"),
    (
        "ruth",
        "an auditor",
        "Ruth reads everything, and changes nothing",
    ),
];

#[derive(Args)]
pub(super) struct Demo {
    /// The address to serve on
    #[arg(long, default_value = serve::DEFAULT_ADDRESS, value_name = "ADDR")]
    listen: String,
    /// An empty SQLite file or PostgreSQL database to keep the demo in [default: a temporary file]
    #[arg(long)]
    database: Option<String>,
}

impl Demo {
    pub async fn run(self) -> anyhow::Result<()> {
        serve::start_log("warn", Default::default())?;
        let (listener, folder) = (serve::listen(&self.listen).await?, tempfile::tempdir()?);
        let host = ledger::start().await?;
        let config = Config {
            node: "demo".to_owned(),
            allowed_hosts: vec![host.clone()],
            backups: Some(folder.path().to_owned()),
            ..Config::default()
        };
        let database = match &self.database {
            Some(database) => must_be_empty(database).await?,
            None => folder.path().join("demo.db").to_string_lossy().into_owned(),
        };
        let now = Clock::SYSTEM.now();
        let zone = mid_morning(now);
        let mut office = OfficeFile::parse(
            "office.toml".as_ref(),
            &include_str!("office.toml").replace("trade-host", &host),
        )?
        .document;
        office["organisation"]["time_zone"] = zone.into();
        past::play(&database, office.clone(), &zone.parse()?, now).await?;
        let engine = open(&database, config).await?;
        engine.join().await?;
        engine
            .apply(
                &morning::caller(&engine, "admin").await?,
                office,
                Default::default(),
            )
            .await?;
        let token = morning::play(&engine).await?;
        let password = one_time_password();
        for (user, ..) in PEOPLE {
            engine
                .set_password_as_operator(&Key::fixed(user), &password, false)
                .await?;
        }

        let ending = if self.database.is_some() {
            "ends it"
        } else {
            "ends it and removes its data"
        };
        println!("A made-up trade desk, in mid-morning ({zone}). Ctrl-C {ending}.\n");
        println!(
            "  Open      http://{} and choose a role",
            listener.local_addr()?
        );
        PEOPLE
            .iter()
            .for_each(|(user, role, _)| println!("  User      {user:<6} {role}"));
        println!("  Password  {password}\n  API token {token}");
        let guests = PEOPLE
            .map(|(user, role, about)| crate::server::Guest {
                user,
                role,
                about,
                password: password.clone(),
            })
            .into();
        serve::until_signal(
            listener,
            engine,
            crate::server::Options {
                guests,
                ..Default::default()
            },
        )
        .await
    }
}

/// The demo lets anyone in without a password, so it must never share a database with a real office.
async fn must_be_empty(database: &str) -> anyhow::Result<String> {
    let engine = open(database, Config::default()).await?;
    anyhow::ensure!(
        engine.is_empty().await?,
        "the database already holds an organisation; the demo needs an empty one"
    );
    Ok(database.to_owned())
}

fn mid_morning(now: Timestamp) -> &'static str {
    let is_ten =
        |zone: &&str| TimeZone::get(zone).is_ok_and(|zone| zone.to_datetime(now).hour() == 10);
    ZONES.into_iter().find(is_ten).unwrap_or("UTC")
}

#[test]
fn every_hour_has_a_zone() {
    let start: Timestamp = "2027-01-01T00:30:00Z".parse().unwrap();
    let zones = (0..24).map(|hour| mid_morning(start + jiff::SignedDuration::from_hours(hour)));
    assert_eq!(
        zones.collect::<std::collections::BTreeSet<_>>(),
        ZONES.into()
    );
}
