//! A made-up office to look around in.

mod ledger;
mod morning;

use clap::Args;
use dueline_domain::Key;
use dueline_engine::{Clock, Config, access::one_time_password, office::Founding};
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

const PEOPLE: [(&str, &str); 4] = [
    ("mara", "a lead, who also works items and signs at level A"),
    ("tomas", "a clerk"),
    ("aiko", "a clerk who signs at level C"),
    ("admin", "an admin"),
];

#[derive(Args)]
pub(super) struct Demo {
    /// The address to serve on
    #[arg(long, default_value = serve::DEFAULT_ADDRESS, value_name = "ADDR")]
    listen: String,
}

impl Demo {
    pub async fn run(self) -> anyhow::Result<()> {
        serve::start_log("warn")?;
        let (listener, folder) = (serve::listen(&self.listen).await?, tempfile::tempdir()?);
        let host = ledger::start().await?;
        let config = Config {
            node: "demo".to_owned(),
            allowed_hosts: vec![host.clone()],
            backups: Some(folder.path().to_owned()),
            ..Config::default()
        };
        let engine = open(&folder.path().join("demo.db").to_string_lossy(), config).await?;
        engine.join().await?;
        let zone = mid_morning(Clock::SYSTEM.now());
        let mut office =
            OfficeFile::parse("office.toml".as_ref(), &include_str!("office.toml").replace("trade-host", &host))?;
        office.document["organisation"]["time_zone"] = zone.into();
        engine.init(&Founding::from_document(office.document, Key::fixed("admin"), &[])?).await?;
        let token = morning::play(&engine).await?;
        let password = one_time_password();
        for (user, _) in PEOPLE {
            engine.set_password_as_operator(&Key::fixed(user), &password, false).await?;
        }

        println!("A made-up trade desk, in mid-morning ({zone}). Ctrl-C ends it and removes its data.\n");
        println!("  Open      http://{}", listener.local_addr()?);
        PEOPLE.iter().for_each(|(user, who)| println!("  User      {user:<6} {who}"));
        println!("  Password  {password}\n  API token {token}");
        serve::until_signal(listener, engine, Default::default()).await
    }
}

fn mid_morning(now: Timestamp) -> &'static str {
    let is_ten = |zone: &&str| TimeZone::get(zone).is_ok_and(|zone| zone.to_datetime(now).hour() == 10);
    ZONES.into_iter().find(is_ten).unwrap_or("UTC")
}

#[test]
fn every_hour_has_a_zone() {
    let start: Timestamp = "2027-01-01T00:30:00Z".parse().unwrap();
    let zones = (0..24).map(|hour| mid_morning(start + jiff::SignedDuration::from_hours(hour)));
    assert_eq!(zones.collect::<std::collections::BTreeSet<_>>(), ZONES.into());
}
