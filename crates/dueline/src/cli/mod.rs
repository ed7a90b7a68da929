//! The command line. The operator's commands open the database, and the everyday ones call a server.

mod absences;
mod apply;
mod audit;
mod backup;
mod balance;
mod calendar;
mod client;
mod demo;
mod examples;
mod executions;
mod export;
mod forecast;
mod import;
mod items;
mod jobs;
mod office_file;
mod operator;
mod orders;
mod output;
mod queues;
mod releases;
mod replay;
mod serve;
mod users;
mod worker;

use std::{process::ExitCode, str::FromStr};

use clap::{
    CommandFactory, FromArgMatches, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use strum::VariantNames;

/// One ranked list of all that needs a person, dealt fairly and on time.
#[derive(Parser)]
#[command(name = "dueline", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print data as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Serve a made-up office, on a temporary database
    Demo(demo::Demo),
    /// Create an organisation from an office file
    Init(operator::Init),
    /// Serve the API and the pages, and run the background loops
    Serve(Box<serve::flags::Flags>),
    /// Make API tokens
    #[command(subcommand)]
    Token(operator::Token),
    /// Set passwords
    #[command(subcommand)]
    Password(operator::Password),
    /// Suspend and enable users
    #[command(subcommand, visible_alias = "users")]
    User(users::Users),
    /// Write a snapshot of the database to a new file, also while it is being served
    Backup(backup::Backup),
    /// Fill the database from a backup
    Restore(backup::Restore),
    /// Copy the database to another, such as from SQLite to PostgreSQL
    Copy(backup::Copy),
    /// Verify that what is stored is sound
    Check(operator::Location),
    /// Show how an office file differs from the server's settings, and apply it
    Apply(apply::Apply),
    /// Import a file
    #[command(subcommand)]
    Import(import::Import),
    /// Write items, the history or a report to a CSV or an xlsx file
    Export(export::Export),
    /// Read holiday calendars
    #[command(subcommand)]
    Calendar(calendar::Calendar),
    /// List, create and work on items
    #[command(visible_alias = "item")]
    Items(Box<items::Items>),
    /// List, show and begin releases
    #[command(visible_alias = "release")]
    Releases(Box<releases::Releases>),
    /// List, show and put orders
    #[command(visible_alias = "order")]
    Orders(orders::Orders),
    /// Show a contract's items, with their working and waiting time
    Contract(orders::Contract),
    /// List, record and remove absences
    #[command(visible_alias = "absence")]
    Absences(absences::Absences),
    /// List, run, pause and follow scheduled jobs
    #[command(visible_alias = "jobs")]
    Job(jobs::Jobs),
    /// Send, list and work requests, and suspend queues
    #[command(visible_alias = "queues")]
    Queue(queues::Queues),
    /// Write and dispatch event groups, and retry their executions
    #[command(visible_alias = "executions")]
    Execution(executions::Executions),
    /// Print the secret that http steps sign with
    WebhookSecret(jobs::WebhookSecret),
    /// Sum up what was done, and how much of it late
    Report(export::Report),
    /// Search the history
    History(audit::History),
    /// List the versions of a setting
    Versions(audit::Versions),
    /// Foresee what will be late, also if something were different
    Forecast(forecast::Forecast),
    /// Run an event log under seven policies, and show how much each leaves late
    Replay(Box<replay::Replay>),
    /// Run the manager now
    Balance(balance::Balance),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let matches = examples::added_to(Cli::command()).get_matches();
    let Cli { command, json } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let out = output::Output { json };
    dueline_engine::cryptography();
    let outcome = match command {
        Command::Demo(demo) => block_on(demo.run()),
        Command::Init(init) => block_on(init.run(out)),
        Command::Serve(flags) => block_on(serve::run(*flags)),
        Command::Token(token) => block_on(token.run(out)),
        Command::Password(password) => block_on(password.run(out)),
        Command::User(users) => users.run(out),
        Command::Backup(backup) => block_on(backup.run(out)),
        Command::Restore(restore) => block_on(restore.run(out)),
        Command::Copy(copy) => block_on(copy.run(out)),
        Command::Check(location) => block_on(backup::check(location, out)),
        Command::Apply(apply) => apply.run(out),
        Command::Import(import) => import.run(out),
        Command::Export(export) => export.run(),
        Command::Calendar(calendar) => calendar.run(out),
        Command::Report(report) => report.run(out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dueline", &mut script);
            output::Output { json: false }.print(&(), |()| {
                String::from_utf8_lossy(&script).replace('\t', "    ")
            })
        }
        Command::Items(items) => items.run(out),
        Command::Releases(releases) => releases.run(out),
        Command::Orders(orders) => orders.run(out),
        Command::Contract(contract) => contract.run(out),
        Command::Absences(absences) => absences.run(out),
        Command::Job(jobs) => jobs.run(out),
        Command::Queue(queues) => queues.run(out),
        Command::Execution(executions) => executions.run(out),
        Command::WebhookSecret(secret) => secret.run(out),
        Command::History(history) => history.run(out),
        Command::Versions(versions) => versions.run(out),
        Command::Forecast(forecast) => forecast.run(out),
        Command::Replay(replay) => replay.run(out),
        Command::Balance(balance) => balance.run(out),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", output::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(command);
    // Dropping it would wait without limit for work whose caller has gone, such as a forecast.
    runtime.shutdown_timeout(std::time::Duration::from_secs(5));
    outcome
}

/// Reads one of an enum's names, and lists them all in the help and in errors.
fn choice<T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static>()
-> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
