//! Calls a server's API on behalf of the everyday commands.
//!
//! Every path is relative to `/api/v1`. If the server refuses a call, the error is a [`Refused`].
//! All calls block, so async code must make them in `block_in_place`.

mod transport;

use std::{fmt, io::Read, path::Path, sync::OnceLock};

use anyhow::{Context, anyhow, bail};
use clap::Args;
use dueline_domain::{Key, Problem};
use reqwest::{
    Method,
    blocking::{self, Body, RequestBuilder, Response, multipart},
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, IF_MATCH},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::api::ProblemDetails;

/// The flags that say which server to call and as whom, with the methods that call it.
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

impl Client {
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        let response = self.download(path)?;
        self.read_json(response)
    }

    /// Sends a GET with the fields of `query` as parameters, after any that `path` already has.
    pub fn get_with_query(&self, path: &str, query: &impl Serialize) -> anyhow::Result<Value> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let parameters = serde_html_form::to_string(query)?;
        self.get(&format!("{path}{separator}{parameters}"))
    }

    /// Sends a GET, and returns the response so that its body can be read as a stream.
    pub fn download(&self, path: &str) -> anyhow::Result<Response> {
        let request = self.request(Method::GET, path)?;
        self.send(request)
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        self.send_json(Method::POST, path, serde_json::to_string(body)?)
    }

    /// Posts an empty object, for an action that takes no input.
    pub fn post_empty<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.post(path, &json!({}))
    }

    /// Posts JSON exactly as it was written, and leaves it to the server to check it.
    pub fn post_verbatim(&self, path: &str, json: &str) -> anyhow::Result<Value> {
        self.send_json(Method::POST, path, json.to_owned())
    }

    /// Posts a file as a stream, without holding it in memory.
    pub fn upload<T: DeserializeOwned>(
        &self,
        path: &str,
        file: impl Read + Send + 'static,
    ) -> anyhow::Result<T> {
        let request = self
            .request(Method::POST, path)?
            .header(CONTENT_TYPE, "application/octet-stream")
            .body(Body::new(file));
        let response = self.send(request)?;
        self.read_json(response)
    }

    /// Posts a file as the field `file` of a multipart form.
    pub fn upload_in_form(&self, path: &str, file: &Path) -> anyhow::Result<Value> {
        let form = multipart::Form::new()
            .percent_encode_noop()
            .file("file", file)
            .with_context(|| format!("{} can't be read", file.display()))?;
        let response = self.send(self.request(Method::POST, path)?.multipart(form))?;
        self.read_json(response)
    }

    pub fn put(&self, path: &str, body: &impl Serialize) -> anyhow::Result<Value> {
        self.send_json(Method::PUT, path, serde_json::to_string(body)?)
    }

    pub fn patch(&self, path: &str, body: &impl Serialize) -> anyhow::Result<Value> {
        self.send_json(Method::PATCH, path, serde_json::to_string(body)?)
    }

    pub fn delete(&self, path: &str) -> anyhow::Result<Value> {
        let request = self.request(Method::DELETE, path)?;
        let response = self.send(request)?;
        self.read_json(response)
    }

    fn send_json<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        json: String,
    ) -> anyhow::Result<T> {
        let request = self
            .request(method, path)?
            .header(CONTENT_TYPE, "application/json")
            .body(json);
        let response = self.send(request)?;
        self.read_json(response)
    }

    /// Starts a request, with the headers that every call has.
    fn request(&self, method: Method, path: &str) -> anyhow::Result<RequestBuilder> {
        let url = self.base_url();
        let token = self
            .token
            .as_deref()
            .context("give --token or set DUELINE_TOKEN; `dueline token create` makes one")?;
        let headers = self
            .headers(token)
            .with_context(|| format!("{url} can't be called with this token"))?;
        let http = self.http().map_err(|error| self.no_answer(error))?;

        Ok(http
            .request(method, format!("{url}/api/v1{path}"))
            .headers(headers))
    }

    fn headers(&self, token: &str) -> anyhow::Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        headers.insert(AUTHORIZATION, format!("Bearer {}", token.trim()).parse()?);
        if let Some(entity) = &self.entity {
            headers.insert("dueline-entity", entity.as_str().parse()?);
        }
        if let Some(version) = self.version {
            headers.insert(IF_MATCH, format!("\"{version}\"").parse()?);
        }
        Ok(headers)
    }

    /// Sends a request, and turns any status but success into an error.
    fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let response = request.send().map_err(|error| self.no_answer(error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }

        let url = self.base_url();
        let body = response.bytes().unwrap_or_default();
        match serde_json::from_slice(&body) {
            Ok(problem) => Err(Refused(problem).into()),
            Err(_) => bail!("{url} answered {status}; is it a Dueline server?"),
        }
    }

    /// Parses the body of a response. An empty body is read as `null`.
    fn read_json<T: DeserializeOwned>(&self, response: Response) -> anyhow::Result<T> {
        let body = response.bytes()?;
        let json: &[u8] = if body.is_empty() { b"null" } else { &body };
        serde_json::from_slice(json)
            .with_context(|| format!("{} gave an answer that can't be read", self.url))
    }

    fn no_answer(&self, error: reqwest::Error) -> anyhow::Error {
        // The errors around the root cause only name the library's layers.
        let error = anyhow::Error::new(error);
        anyhow!("no answer from {}: {}", self.base_url(), error.root_cause())
    }

    fn base_url(&self) -> &str {
        self.url.trim_end_matches('/')
    }

    fn http(&self) -> reqwest::Result<&blocking::Client> {
        if let Some(http) = self.http.get() {
            return Ok(http);
        }

        let http = transport::http_client(&self.url)?;
        Ok(self.http.get_or_init(|| http))
    }
}

/// The error for a call that the server received and refused.
#[derive(Debug)]
pub(super) struct Refused(ProblemDetails);

impl std::error::Error for Refused {}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(details) = self;
        if details.errors.len() <= 1 {
            return f.write_str(&details.detail);
        }

        let lines: Vec<_> = details.errors.iter().map(ToString::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// Returns the HTTP status, if the error is a refusal by the server.
pub(super) fn refusal_status(error: &anyhow::Error) -> Option<u16> {
    let Refused(details) = error.downcast_ref()?;
    Some(details.status)
}

/// Returns what is wrong with the input, if that is why the server refused a call.
pub(super) fn input_problems(error: &anyhow::Error) -> Option<&[Problem]> {
    let Refused(details) = error.downcast_ref()?;
    if details.errors.is_empty() {
        return None;
    }
    Some(&details.errors)
}

/// The flags that choose one page of a list.
#[derive(Args, Serialize)]
pub(super) struct Paging {
    /// How many rows to list, up to 1000
    #[arg(long, default_value_t = 50)]
    limit: usize,
    /// The cursor of the next page
    #[arg(long)]
    after: Option<String>,
}
