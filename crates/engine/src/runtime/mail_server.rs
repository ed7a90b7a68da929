//! The operator's SMTP server, and how the connection to it is protected.

use dueline_domain::Refusal;
use lettre::{
    AsyncSmtpTransport, Tokio1Executor,
    message::Mailbox,
    transport::smtp::client::{Tls, TlsParameters},
};
use url::Url;

/// The SMTP server through which mail is sent, and the sender's address.
#[derive(Clone)]
pub struct MailServer {
    pub(crate) transport: AsyncSmtpTransport<Tokio1Executor>,
    pub(crate) from: Mailbox,
}

impl MailServer {
    /// Takes a URL like `smtps://user:password@host` or `smtp://user:password@host:587`. A password
    /// is sent only over TLS, unless the URL has `tls=none` or `tls=opportunistic`.
    pub fn new(url: &str, from: &str) -> Result<Self, Refusal> {
        dueline_store::cryptography();

        let mut url: Url = url.parse().map_err(invalid_url)?;
        let tls = tls_to_set(&url)?;
        if tls.is_some() {
            url.set_query(None);
        }

        let mut builder =
            AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).map_err(invalid_url)?;
        if let Some(tls) = tls {
            builder = builder.tls(tls);
        }

        let from = from
            .parse()
            .map_err(|error| Refusal::invalid("--mail-from", error))?;
        Ok(Self {
            transport: builder.build(),
            from,
        })
    }
}

/// Returns the TLS for a URL that the mail library would misread. To that, one without `tls` means
/// plain text, and `tls=none` is unknown.
fn tls_to_set(url: &Url) -> Result<Option<Tls>, Refusal> {
    if url.scheme() != "smtp" {
        return Ok(None);
    }
    let asked_for = url.query_pairs().find(|(name, _)| name == "tls");
    match asked_for.as_ref().map(|(_, value)| value.as_ref()) {
        Some("required" | "opportunistic") => return Ok(None),
        Some("none") => return Ok(Some(Tls::None)),
        Some(_) => return Err(invalid_url("tls takes required, opportunistic or none")),
        None => {}
    }

    let host = url.host_str().unwrap_or_default();
    let parameters = TlsParameters::builder(host.to_owned());
    if url.password().is_some() {
        let parameters = parameters.build().map_err(invalid_url)?;
        return Ok(Some(Tls::Required(parameters)));
    }

    // A relay that needs no password seldom has a certificate that can be checked. Whoever could
    // forge one could as well hide that the relay offers TLS, so the check would protect nothing.
    let parameters = parameters.dangerous_accept_invalid_certs(true);
    let parameters = parameters.build().map_err(invalid_url)?;
    Ok(Some(Tls::Opportunistic(parameters)))
}

fn invalid_url(cause: impl ToString) -> Refusal {
    Refusal::invalid("--smtp", cause.to_string())
}

/// Leaves out the transport, because it holds a password.
impl std::fmt::Debug for MailServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MailServer")
            .field("from", &self.from)
            .finish_non_exhaustive()
    }
}
