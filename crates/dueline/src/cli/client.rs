//! Calling a server.

mod transport;

use std::{fmt, sync::OnceLock};

use anyhow::{Context, anyhow, bail};
use clap::Args;
use dueline_domain::{Key, Problem};
use reqwest::{
    blocking::{self, Body, Response},
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, IF_MATCH},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{apply::or_waiting, output::Output};
use crate::api::ProblemDetails;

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
    /// The connection pool, which the first call creates.
    #[arg(skip)]
    http: OnceLock<blocking::Client>,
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
        self.call("GET", path, None, "")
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
        out.print(&self.call("DELETE", path, None, "")?, |answer| {
            or_waiting(answer, "Removed.".to_owned())
        })
    }

    /// An answer without a body reads as `null`.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        path: &str,
        content_type: Option<&str>,
        body: impl Into<Body>,
    ) -> anyhow::Result<T> {
        let bytes = self.answer(method, path, content_type, body)?.bytes()?;
        let json: &[u8] = if bytes.is_empty() { b"null" } else { &bytes };
        serde_json::from_slice(json)
            .with_context(|| format!("{} gave an answer that can't be read", self.url))
    }

    /// The body of a call that succeeded.
    pub fn answer(
        &self,
        method: &str,
        path: &str,
        content_type: Option<&str>,
        body: impl Into<Body>,
    ) -> anyhow::Result<Response> {
        let token = self
            .token
            .as_deref()
            .context("give --token or set DUELINE_TOKEN; `dueline token create` makes one")?;
        let url = self.url.trim_end_matches('/');
        let headers = self
            .headers(token, content_type)
            .with_context(|| format!("{url} can't be called with this token"))?;

        let response = self
            .http()
            .with_context(|| format!("no answer from {url}"))?
            .request(method.parse()?, format!("{url}/api/v1{path}"))
            .headers(headers)
            .body(body)
            .send()
            .map_err(|error| {
                // The errors around the root cause only name the library's layers.
                let error = anyhow::Error::new(error);
                anyhow!("no answer from {url}: {}", error.root_cause())
            })?;

        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = response.bytes().unwrap_or_default();
        match serde_json::from_slice(&body) {
            Ok(problem) => Err(Refused(problem).into()),
            Err(_) => bail!("{url} answered {status}; is it a Dueline server?"),
        }
    }

    fn headers(&self, token: &str, content_type: Option<&str>) -> anyhow::Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        headers.insert(AUTHORIZATION, format!("Bearer {}", token.trim()).parse()?);
        if let Some(content_type) = content_type {
            headers.insert(CONTENT_TYPE, content_type.parse()?);
        }
        if let Some(entity) = &self.entity {
            headers.insert("dueline-entity", entity.as_str().parse()?);
        }
        if let Some(version) = self.version {
            headers.insert(IF_MATCH, format!("\"{version}\"").parse()?);
        }
        Ok(headers)
    }

    fn http(&self) -> reqwest::Result<&blocking::Client> {
        if let Some(http) = self.http.get() {
            return Ok(http);
        }

        let http = transport::http_client(&self.url)?;
        Ok(self.http.get_or_init(|| http))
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
