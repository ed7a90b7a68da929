//! The command line.
//!
//! There are three kinds of command. The operator's commands, such as `init`, `serve` and `backup`,
//! open the database themselves. The everyday commands call a server's API through `client`. A few,
//! such as `replay`, only read files. They print their results through `output`.
//!
//! The doc comments on commands and flags are the `--help` texts. To add a command, add a variant
//! to `Command`, an arm to `Command::run`, and an example to `examples.txt`.

mod absences;
mod apply;
mod audit;
mod backup;
mod balance;
mod calendar;
mod check;
mod client;
mod demo;
mod documents;
mod erase;
mod events;
mod examples;
mod executions;
mod export;
mod forecast;
mod import;
mod items;
mod jobs;
mod mail;
mod notifications;
mod office_file;
mod operator;
mod orders;
mod output;
mod planning;
mod process_one;
mod queues;
mod releases;
mod replay;
mod serve;
mod settings;
mod stuck;
mod users;
mod worker;

use std::{process::ExitCode, str::FromStr, time::Duration};

use clap::{
    CommandFactory, FromArgMatches, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use strum::VariantNames;

use self::output::{Output, printable};

/// How long a finished command waits for tasks that are still running.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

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
    Serve(Box<serve::Flags>),
    /// Create API tokens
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
    /// Check that the stored data is consistent, and that the history is as it was sealed
    Check(check::Check),
    /// Print the head of the history's seal, to keep elsewhere for `check --seal`
    Seal(operator::Location),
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
    /// Add, list, save and withdraw an item's documents
    #[command(visible_alias = "document")]
    Documents(documents::Documents),
    /// Deliver and write mail, and set a mailbox's secret
    Mail(mail::Mail),
    /// List, show and begin releases
    #[command(visible_alias = "release")]
    Releases(Box<releases::Releases>),
    /// List, show, create and replace orders
    #[command(visible_alias = "order")]
    Orders(orders::Orders),
    /// Show a contract's items, with their working and waiting time
    Contract(orders::Contract),
    /// List, record and remove absences
    #[command(visible_alias = "absence")]
    Absences(absences::Absences),
    /// List and mend the work that nobody can take
    Stuck(stuck::Stuck),
    /// List your notifications, and choose what you are told of
    #[command(visible_alias = "notification")]
    Notifications(notifications::Notifications),
    /// List, run, pause and follow scheduled jobs
    #[command(visible_alias = "jobs")]
    Job(jobs::Jobs),
    /// Send, list and work requests, and suspend queues
    #[command(visible_alias = "queues")]
    Queue(queues::Queues),
    /// Write and dispatch event groups, and retry their executions
    #[command(visible_alias = "executions")]
    Execution(executions::Executions),
    /// Print the event feed, or follow it
    Events(events::Events),
    /// Print the secret that http steps sign with
    WebhookSecret(jobs::WebhookSecret),
    /// Summarise what was done, and how much of it was late
    Report(export::Report),
    /// Search the history
    History(audit::History),
    /// Erase the personal data of a finished case, or of a customer's finished cases
    Erase(erase::Erase),
    /// List the versions of a setting
    Versions(audit::Versions),
    /// Forecast what will be late, as things stand or after a change
    Forecast(forecast::Forecast),
    /// Show each day's expected work against the time of those who can do it
    Plan(planning::Plan),
    /// Show how long work really takes, and put that into the settings
    Takes(planning::Takes),
    /// Run an event log under eight policies, and show how much each leaves late
    Replay(Box<replay::Replay>),
    /// Run the balancer now
    Balance(balance::Balance),
    /// Print the OpenAPI document of the API
    Openapi,
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process's arguments name, and prints its error if it fails.
pub fn main() -> ExitCode {
    let matches = examples::add_to_help(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());

    // This installs the TLS provider for the whole process.
    dueline_engine::cryptography();

    let outcome = if process_one::is_this_process() {
        process_one::supervise()
    } else {
        let ran = cli.command.run(Output { json: cli.json });
        ran.map(|()| ExitCode::SUCCESS)
    };
    match outcome {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {}", printable(&format!("{error:#}")));
            if error.is::<mail::NotDelivered>() {
                return mail::NotDelivered::EXIT_STATUS.into();
            }
            ExitCode::FAILURE
        }
    }
}

impl Command {
    fn run(self, out: Output) -> anyhow::Result<()> {
        match self {
            Self::Demo(demo) => block_on(demo.run()),
            Self::Init(init) => block_on(init.run(out)),
            Self::Serve(flags) => block_on(serve::run(*flags)),
            Self::Token(token) => block_on(token.run(out)),
            Self::Password(password) => block_on(password.run(out)),
            Self::User(users) => users.run(out),
            Self::Backup(backup) => block_on(backup.run(out)),
            Self::Restore(restore) => block_on(restore.run(out)),
            Self::Copy(copy) => block_on(copy.run(out)),
            Self::Check(check) => block_on(check.run(out)),
            Self::Seal(location) => block_on(check::print_seal(location, out)),
            Self::Apply(apply) => apply.run(out),
            Self::Import(import) => import.run(out),
            Self::Export(export) => export.run(),
            Self::Calendar(calendar) => calendar.run(out),
            Self::Report(report) => report.run(out),
            Self::Items(items) => items.run(out),
            Self::Documents(documents) => documents.run(out),
            Self::Mail(mail) => mail.run(out),
            Self::Releases(releases) => releases.run(out),
            Self::Orders(orders) => orders.run(out),
            Self::Contract(contract) => contract.run(out),
            Self::Absences(absences) => absences.run(out),
            Self::Stuck(stuck) => stuck.run(out),
            Self::Notifications(notifications) => notifications.run(out),
            Self::Job(jobs) => jobs.run(out),
            Self::Queue(queues) => queues.run(out),
            Self::Execution(executions) => executions.run(out),
            Self::Events(events) => events.run(out),
            Self::WebhookSecret(secret) => secret.run(out),
            Self::History(history) => history.run(out),
            Self::Erase(erase) => erase.run(out),
            Self::Versions(versions) => versions.run(out),
            Self::Forecast(forecast) => forecast.run(out),
            Self::Plan(plan) => plan.run(out),
            Self::Takes(takes) => takes.run(out),
            Self::Replay(replay) => replay.run(out),
            Self::Balance(balance) => balance.run(out),
            Self::Openapi => output::print_line(&format!("{:#}", crate::api::openapi())),
            Self::Completions { shell } => print_completions(shell),
        }
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "dueline", &mut script);

    // `printable` would turn a tab into a replacement character.
    let script = String::from_utf8_lossy(&script).replace('\t', "    ");
    output::print_line(&printable(&script))
}

/// Runs an async command to its end, on a new runtime.
fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(command);

    // Dropping the runtime would wait without limit for work whose caller has gone, such as a
    // forecast.
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    outcome
}

/// Returns a parser for the names of an enum's variants, which clap lists in help and errors.
fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
