//! Calling a server.

use std::{fmt, time::Duration};

use anyhow::{Context, bail};
use clap::Args;
use dueline_domain::{Key, Problem};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use ureq::{Agent, AsSendBody, Body, http::Request};

use super::{apply::or_waiting, output::Output};
use crate::api::ProblemDetails;

static AGENT: std::sync::LazyLock<Agent> = std::sync::LazyLock::new(|| {
    Agent::config_builder()
        .http_status_as_error(false)
        .tls_config(
            ureq::tls::TlsConfig::builder()
                .root_certs(ureq::tls::RootCerts::PlatformVerifier)
                .build(),
        )
        .timeout_connect(Some(Duration::from_secs(10)))
        .build()
        .new_agent()
});

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(super) struct Client {
    /// The server's address
    #[arg(
        long,
        env = "DUELINE_URL",
        default_value = "http://127.0.0.1:8420",
        global = true
    )]
    url: String,
    /// An API token
    #[arg(long, env = "DUELINE_TOKEN", hide_env_values = true, global = true)]
    token: Option<String>,
    /// The entity to work in [default: the user's first]
    #[arg(long, env = "DUELINE_ENTITY", global = true)]
    entity: Option<Key>,
    /// The version that a change starts from, which is sent as `If-Match`.
    #[arg(skip)]
    pub version: Option<i64>,
}

/// The server's refusal.
#[derive(Debug)]
pub(super) struct Refused(pub ProblemDetails);

impl std::error::Error for Refused {}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.errors.as_slice() {
            [] | [_] => f.write_str(&self.0.detail),
            errors => f.write_str(
                &errors
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
        }
    }
}

impl Client {
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.call("GET", path, None, ())
    }

    /// Reads with the fields of `query` as parameters.
    pub fn find(&self, path: &str, query: &impl Serialize) -> anyhow::Result<Value> {
        self.get(&format!(
            "{path}{}{}",
            if path.contains('?') { '&' } else { '?' },
            serde_html_form::to_string(query)?
        ))
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        self.send("POST", path, body)
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: &str,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        self.call(
            method,
            path,
            Some("application/json"),
            serde_json::to_vec(body)?,
        )
    }

    pub fn put_setting(&self, out: Output, path: &str, fields: &[String]) -> anyhow::Result<()> {
        out.print(
            &self.send("PUT", path, &super::office_file::fields(fields)?)?,
            |answer| or_waiting(answer, super::output::record(answer)),
        )
    }

    pub fn remove_setting(&self, out: Output, path: &str) -> anyhow::Result<()> {
        out.print(&self.call("DELETE", path, None, ())?, |answer| {
            or_waiting(answer, "Removed.".to_owned())
        })
    }

    /// An answer without a body reads as `null`.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        path: &str,
        content_type: Option<&str>,
        body: impl AsSendBody,
    ) -> anyhow::Result<T> {
        let text = self
            .answer(method, path, content_type, body)?
            .into_with_config()
            .limit(u64::MAX)
            .read_to_string()?;
        serde_json::from_str(if text.is_empty() { "null" } else { &text })
            .with_context(|| format!("{} gave an answer that can't be read", self.url))
    }

    /// The body of a call that succeeded.
    pub fn answer(
        &self,
        method: &str,
        path: &str,
        content_type: Option<&str>,
        body: impl AsSendBody,
    ) -> anyhow::Result<Body> {
        let token = self
            .token
            .as_deref()
            .context("give --token or set DUELINE_TOKEN; `dueline token create` makes one")?;
        let url = self.url.trim_end_matches('/');
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{url}/api/v1{path}"));
        let bearer = format!("Bearer {}", token.trim());
        // With `Expect`, a refusal arrives before a large upload is sent, and not as a broken pipe.
        let expect = content_type
            .filter(|kind| *kind != "application/json")
            .map(|_| "100-continue");
        let version = self.version.map(|version| format!("\"{version}\""));
        let headers = [
            ("Authorization", Some(&*bearer)),
            ("Content-Type", content_type),
            ("Dueline-Entity", self.entity.as_deref()),
            ("Expect", expect),
            ("If-Match", version.as_deref()),
        ];
        for (name, value) in headers {
            request = value
                .into_iter()
                .fold(request, |request, value| request.header(name, value));
        }

        let request = request
            .body(body)
            .with_context(|| format!("{url} can't be called with this token"))?;
        let response = AGENT
            .run(request)
            .with_context(|| format!("no answer from {url}"))?;
        let (status, body) = (response.status(), response.into_body());
        if status.is_success() {
            return Ok(body);
        }
        match body.into_with_config().limit(u64::MAX).read_json() {
            Ok(problem) => Err(Refused(problem).into()),
            Err(_) => bail!("{url} answered {status}; is it a Dueline server?"),
        }
    }
}

/// The problems, if the server refused a call for its input.
pub(super) fn problems_of(error: &anyhow::Error) -> Option<&[Problem]> {
    Some(error.downcast_ref::<Refused>()?.0.errors.as_slice())
        .filter(|problems| !problems.is_empty())
}

/// The part of a list that is wanted.
#[derive(Args, Serialize)]
pub(super) struct Paging {
    /// How many, up to 1000
    #[arg(long, default_value_t = 50)]
    limit: usize,
    /// The cursor of the next page
    #[arg(long)]
    after: Option<String>,
}
