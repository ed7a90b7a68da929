//! The settings of a mailbox. Their doc comments also appear in the OpenAPI document and on the
//! settings pages.

use dueline_calendar::Duration;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::{Host, Url};
use utoipa::ToSchema;

use super::{ParsedMail, address, is_address};
use crate::{
    Key, Problems, Refusal,
    limits::LABEL_CHARS,
    office::Office,
    worklist::{Details, kinds},
};

const MAX_RULES: usize = 500;

/// A place at which mail arrives, and becomes items.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Mailbox {
    pub name: Option<String>,
    /// The entity whose work its mail is.
    pub entity: Key,
    /// The address at which its mail arrives. Clerks' mails ask for their replies to go there.
    pub address: Option<String>,
    /// The action of its items, unless a rule gives another.
    pub action: Option<Key>,
    /// The team that its items are restricted to, unless a rule gives another.
    pub team: Option<Key>,
    /// The service class of its items, unless their customer has one.
    pub sla: Option<Key>,
    /// The first rule that matches a mail gives its action and its team.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<MailRule>,
    /// The server from which Dueline fetches its mail. Without one, mail is delivered to Dueline.
    pub imap: Option<Imap>,
}

/// A rule that matches a mail if all its conditions hold.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MailRule {
    /// The sender's address or domain.
    pub sender: Option<String>,
    /// A text that the subject contains, in any case.
    pub subject: Option<String>,
    pub action: Option<Key>,
    pub team: Option<Key>,
}

/// An account on an IMAP server, which is reached over TLS. Its secret is set apart from these.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Imap {
    pub host: String,
    /// The default is 993.
    pub port: Option<u16>,
    pub user: String,
    /// The default is INBOX.
    pub folder: Option<String>,
    /// The pause between two fetches. The default is 30 seconds.
    pub every: Option<Duration>,
    /// Signs in with an OAuth token. The mailbox's secret is then the client's, not a password.
    pub oauth: Option<OAuth>,
}

/// An OAuth client that gets its tokens by the client credentials grant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuth {
    #[schema(value_type = String)]
    pub token_url: Url,
    pub client_id: String,
    pub scope: String,
}

impl Mailbox {
    /// Makes a mailbox that has no rules, and gives its items nothing but their entity.
    pub fn of_entity(entity: Key) -> Self {
        Self {
            name: None,
            entity,
            address: None,
            action: None,
            team: None,
            sla: None,
            rules: Vec::new(),
            imap: None,
        }
    }

    /// Returns the details of the item that a mail of this customer's becomes.
    pub fn item_for(
        &self,
        mail: &ParsedMail,
        customer: Option<&str>,
        arrived_at: Timestamp,
        office: &Office,
    ) -> Details {
        let rule = self.rules.iter().find(|rule| rule.matches(mail));
        let action = rule.and_then(|rule| rule.action.as_ref());
        let team = rule.and_then(|rule| rule.team.as_ref());

        let settings = customer.and_then(|key| office.customers.get(key));
        let has_own_class = settings.is_some_and(|customer| customer.sla.is_some());

        Details {
            description: mail.text_for_item(),
            customer: customer.map(str::to_owned),
            message: Some(mail.as_message()),
            action: action.or(self.action.as_ref()).cloned(),
            team: team.or(self.team.as_ref()).cloned(),
            sla: self.sla.clone().filter(|_| !has_own_class),
            ..Details::new(kinds::INCOMING, mail.title(), arrived_at)
        }
    }

    pub(crate) fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.text("name", self.name.as_deref(), LABEL_CHARS);
        if !office.entities.contains_key(&self.entity) {
            problems.add("entity", format!("unknown entity \"{}\"", self.entity));
        }
        if self.address.as_deref().is_some_and(|it| !is_address(it)) {
            problems.add("address", "is not a mail address");
        }
        problems.include(
            "",
            check_routing(&self.action, &self.team, &self.sla, office),
        );

        if self.rules.len() > MAX_RULES {
            let message = format!("a mailbox has at most {MAX_RULES} rules");
            problems.add("rules", message);
        }
        for (index, rule) in self.rules.iter().enumerate() {
            problems.include(&format!("rules[{index}]"), rule.check(office));
        }
        if let Some(imap) = &self.imap {
            problems.include("imap", imap.check());
        }
        problems.finish()
    }
}

/// Checks that an item could have this action, team and class.
fn check_routing(
    action: &Option<Key>,
    team: &Option<Key>,
    sla: &Option<Key>,
    office: &Office,
) -> Result<(), Refusal> {
    let details = Details {
        action: action.clone(),
        team: team.clone(),
        sla: sla.clone(),
        ..Details::new(kinds::INCOMING, "A mail".to_owned(), Timestamp::UNIX_EPOCH)
    };
    details.check(office)
}

impl MailRule {
    fn matches(&self, mail: &ParsedMail) -> bool {
        let sender = mail.sender.as_deref().unwrap_or_default();
        let sender_fits = self
            .sender
            .as_ref()
            .is_none_or(|pattern| address::matches(pattern, sender));
        let subject_fits = self
            .subject
            .as_ref()
            .is_none_or(|text| mail.subject.to_lowercase().contains(&text.to_lowercase()));
        sender_fits && subject_fits
    }

    fn check(&self, office: &Office) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if let Some(pattern) = &self.sender {
            address::check_pattern(&mut problems, "sender", pattern);
        }
        problems.filled("subject", self.subject.as_deref(), LABEL_CHARS);
        problems.include("", check_routing(&self.action, &self.team, &None, office));
        problems.finish()
    }
}

impl Imap {
    pub fn port(&self) -> u16 {
        self.port.unwrap_or(993)
    }

    pub fn folder(&self) -> &str {
        self.folder.as_deref().unwrap_or("INBOX")
    }

    pub fn pause(&self) -> Duration {
        self.every.unwrap_or(Duration::from_seconds(30))
    }

    fn check(&self) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        problems.not_zero("every", self.every);

        // These go into the commands of the protocol.
        for (field, text) in [
            ("host", &*self.host),
            ("user", &self.user),
            ("folder", self.folder()),
        ] {
            problems.filled(field, Some(text), LABEL_CHARS);
            if text.contains(char::is_control) {
                problems.add(field, "holds a control character");
            }
        }

        if let Some(oauth) = &self.oauth {
            problems.filled("oauth.client_id", Some(&oauth.client_id), LABEL_CHARS);
            problems.filled("oauth.scope", Some(&oauth.scope), LABEL_CHARS);
            if !is_https_or_loopback(&oauth.token_url) {
                problems.add("oauth.token_url", "must start with https://");
            }
        }
        problems.finish()
    }
}

/// Returns whether what is posted to a URL is encrypted, or stays on this machine.
fn is_https_or_loopback(url: &Url) -> bool {
    let is_local = matches!(url.host(), Some(Host::Ipv4(address)) if address.is_loopback());
    url.scheme() == "https" || (url.scheme() == "http" && is_local)
}
