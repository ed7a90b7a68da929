use std::path::PathBuf;

use dueline_calendar::Duration;
use dueline_domain::{
    Refusal,
    step::{Task, Work},
};
use lettre::{AsyncSmtpTransport, Tokio1Executor, message::Mailbox};
use url::Url;

/// What the operator of a server decides, and no admin of an organisation can change.
#[derive(Debug, Clone)]
pub struct Config {
    /// This node's name.
    pub node: String,
    /// The folder of the programs that steps may run. Without one, none may.
    pub commands: Option<PathBuf>,
    /// Where steps may post to, each as `host` or `host:port`.
    pub allowed_hosts: Vec<String>,
    pub backups: Option<PathBuf>,
    /// How many jobs this node runs at once.
    pub max_jobs: usize,
    /// How many batches run at once, on all nodes together.
    pub max_batches: usize,
    /// The time limit of a step that has none of its own.
    pub max_runtime: Duration,
    pub mail: Option<MailServer>,
    /// The address at which people reach the pages, for the links in mail.
    pub public_url: Option<Url>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            node: "node".to_owned(),
            commands: None,
            allowed_hosts: Vec::new(),
            backups: None,
            max_jobs: 8,
            max_batches: 32,
            max_runtime: Duration::hours(1),
            mail: None,
            public_url: None,
        }
    }
}

impl Config {
    /// Asked when a step is saved, and again when it runs.
    pub(crate) fn allows(&self, work: &Work) -> Result<(), Refusal> {
        match work {
            Work::Command { program, .. } => self.program(program).map(drop),
            Work::Http(url) => {
                let (host, port) = (
                    url.host_str().unwrap_or_default(),
                    url.port_or_known_default().unwrap_or_default(),
                );
                let is_it = |allowed: &String| {
                    allowed.eq_ignore_ascii_case(host)
                        || allowed.eq_ignore_ascii_case(&format!("{host}:{port}"))
                };
                let refused = || {
                    Refusal::invalid(
                        "http",
                        format!("the host {host}:{port} is not on the server's --allow-host list"),
                    )
                };
                self.allowed_hosts
                    .iter()
                    .any(is_it)
                    .then_some(())
                    .ok_or_else(refused)
            }
            Work::Task(Task::Backup(_)) if self.backups.is_none() => Err(Refusal::invalid(
                "task",
                "the server has no --backups folder",
            )),
            Work::Task(Task::MailReport(_)) if self.mail.is_none() => {
                Err(Refusal::invalid("task", "the server has no --smtp server"))
            }
            Work::Task(_) => Ok(()),
        }
    }

    pub(crate) fn program(&self, name: &str) -> Result<PathBuf, Refusal> {
        let refused = |cause: String| Refusal::invalid("command", cause);
        let folder = self.commands.as_ref().ok_or_else(|| {
            refused("the server has no --commands folder, so it runs no programs".into())
        })?;
        Some(folder.join(name))
            .filter(|path| path.is_file())
            .ok_or_else(|| {
                refused(format!(
                    "there is no program {name:?} in the server's commands folder"
                ))
            })
    }
}

#[derive(Clone)]
pub struct MailServer {
    pub(crate) transport: AsyncSmtpTransport<Tokio1Executor>,
    pub(crate) from: Mailbox,
}

impl MailServer {
    /// Takes a URL like `smtps://user:password@host` or `smtp://host:587?tls=required`.
    pub fn new(url: &str, from: &str) -> Result<Self, Refusal> {
        dueline_store::cryptography();
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url)
            .map_err(|error| Refusal::invalid("--smtp", error))?;
        Ok(Self {
            transport: transport.build(),
            from: from
                .parse()
                .map_err(|error| Refusal::invalid("--mail-from", error))?,
        })
    }
}

/// The transport holds a password.
impl std::fmt::Debug for MailServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MailServer")
            .field("from", &self.from)
            .finish_non_exhaustive()
    }
}
