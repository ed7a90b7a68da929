//! The configuration of a server, and the limits that it puts on what steps may do.

use std::path::PathBuf;

use dueline_calendar::Duration;
use dueline_domain::{
    Refusal,
    mail::Imap,
    office::Office,
    step::{Step, Task, Work},
};
use url::Url;

use super::{mail_server::MailServer, outbound::Proxies};

/// What the operator of a server decides, and no admin of an organisation can change.
#[derive(Debug, Clone)]
pub struct Config {
    /// This node's name.
    pub node: String,
    /// The folder of the programs that steps may run. Without one, none may.
    pub commands: Option<PathBuf>,
    /// The hosts that steps may post to and mailboxes may be fetched from, each as `host` or `host:port`.
    pub allowed_hosts: Vec<String>,
    /// The folder that has a folder for each host, with a file for each secret that steps may send
    /// there. Without one, they may send none.
    pub secrets: Option<PathBuf>,
    /// The folder that backup tasks write to. Without one, they are refused.
    pub backups: Option<PathBuf>,
    /// How many jobs this node runs at once.
    pub max_jobs: usize,
    /// How many batches run at once, on all nodes together.
    pub max_batches: usize,
    /// The time limit of a step that has none of its own.
    pub max_runtime: Duration,
    /// The server that sends mail. Without one, no mail is sent.
    pub mail: Option<MailServer>,
    /// The address at which people reach the pages, for the links in mail.
    pub public_url: Option<Url>,
    /// The proxies through which calls to other servers go.
    pub proxies: Proxies,
    /// Whether people may sign in with a password, and not only through an identity provider.
    pub allows_passwords: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            node: "node".to_owned(),
            commands: None,
            allowed_hosts: Vec::new(),
            secrets: None,
            backups: None,
            max_jobs: 8,
            max_batches: 32,
            max_runtime: Duration::hours(1),
            mail: None,
            public_url: None,
            proxies: Proxies::default(),
            allows_passwords: true,
        }
    }
}

impl Config {
    /// Returns a step's work, or refuses it if the office or this server doesn't allow it. A step
    /// is checked when it is saved, and again when it runs.
    pub(crate) fn allowed_work(&self, step: &Step, office: &Office) -> Result<Work, Refusal> {
        let work = step.work(office)?;
        match &work {
            Work::Command { program, .. } => {
                self.program(program)?;
            }
            Work::Http(url) => {
                self.check_url("http", url)?;
                for (header, secret) in step.secret_headers.iter().flatten() {
                    self.secret_file(url, header, secret)?;
                }
            }
            Work::Task(task) => self.check_task(task)?,
        }
        Ok(work)
    }

    /// Returns the path of a secret for a header. Each secret is for one host, so that no admin can
    /// send it to another.
    pub(crate) fn secret_file(
        &self,
        url: &Url,
        header: &str,
        secret: &str,
    ) -> Result<PathBuf, Refusal> {
        let field = format!("secret_headers.{header}");
        let Some(folder) = &self.secrets else {
            return Err(Refusal::invalid(
                field,
                "the server has no --secrets folder",
            ));
        };

        let host = url.host_str().unwrap_or_default();
        let path = folder.join(host).join(secret);
        if !path.is_file() {
            let cause = format!("the server's secrets folder has no file of that name for {host}");
            return Err(Refusal::invalid(field, cause));
        }
        Ok(path)
    }

    /// Returns the path of a program in the commands folder.
    pub(crate) fn program(&self, name: &str) -> Result<PathBuf, Refusal> {
        let Some(folder) = &self.commands else {
            let cause = "the server has no --commands folder, so it runs no programs";
            return Err(Refusal::invalid("command", cause));
        };

        let path = folder.join(name);
        if !path.is_file() {
            let cause = format!("there is no program {name:?} in the server's commands folder");
            return Err(Refusal::invalid("command", cause));
        }
        Ok(path)
    }

    /// Refuses a mailbox whose servers this server may not connect to.
    pub(crate) fn allows_imap(&self, imap: &Imap) -> Result<(), Refusal> {
        self.check_host("host", &imap.host, imap.port())?;
        if let Some(oauth) = &imap.oauth {
            self.check_url("oauth.token_url", &oauth.token_url)?;
        }
        Ok(())
    }

    fn check_url(&self, field: &str, url: &Url) -> Result<(), Refusal> {
        let host = url.host_str().unwrap_or_default();
        let port = url.port_or_known_default().unwrap_or_default();
        self.check_host(field, host, port)
    }

    fn check_host(&self, field: &str, host: &str, port: u16) -> Result<(), Refusal> {
        let is_allowed = self.allowed_hosts.iter().any(|allowed| {
            allowed.eq_ignore_ascii_case(host)
                || allowed.eq_ignore_ascii_case(&format!("{host}:{port}"))
        });
        if !is_allowed {
            let cause = format!("the host {host}:{port} is not on the server's --allow-host list");
            return Err(Refusal::invalid(field, cause));
        }
        Ok(())
    }

    fn check_task(&self, task: &Task) -> Result<(), Refusal> {
        let cause = match task {
            Task::Backup(_) if self.backups.is_none() => "the server has no --backups folder",
            Task::MailReport(_) if self.mail.is_none() => "the server has no --smtp server",
            _ => return Ok(()),
        };
        Err(Refusal::invalid("task", cause))
    }
}
