//! An HTTP client for the tests, and assertions on its replies.

use std::time::Duration;

use reqwest::{Certificate, blocking, header::HeaderMap, redirect};
use serde_json::Value;

/// Calls one base address with some headers. It blocks, so it can't be created or used in async
/// code.
#[derive(Clone)]
pub struct Client {
    http: blocking::Client,
    base: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Client {
    pub fn new(base: String) -> Self {
        Self::trusting(base, Vec::new())
    }

    /// Creates a client that trusts these certificates, and no others.
    pub fn trusting(base: String, certificates: Vec<Certificate>) -> Self {
        // This installs the TLS provider, which reqwest needs even for plain HTTP.
        dueline_engine::cryptography();

        let http = blocking::Client::builder()
            .timeout(None)
            // The server closes a connection after 30 idle seconds, which must not meet a request.
            .pool_idle_timeout(Duration::from_secs(15))
            .redirect(redirect::Policy::none())
            .no_proxy()
            .tls_certs_only(certificates)
            .build()
            .unwrap();
        Self {
            http,
            base,
            headers: Vec::new(),
        }
    }

    /// Creates a client for the JSON API of the server at `url`.
    pub fn api(url: &str, token: &str) -> Self {
        Self::new(format!("{url}/api/v1")).with("Authorization", &format!("Bearer {token}"))
    }

    /// Returns a copy that also sends this header.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn in_entity(&self, entity: &str) -> Self {
        self.with("Dueline-Entity", entity)
    }

    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        body: impl AsRef<[u8]>,
    ) -> reqwest::Result<Reply> {
        let url = format!("{}{path}", self.base);
        let mut request = self.http.request(method.parse().unwrap(), url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }

        let response = request.body(body.as_ref().to_vec()).send()?;
        Ok(Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: String::from_utf8_lossy(&response.bytes()?).into_owned(),
        })
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        self.try_send(method, path, body).unwrap()
    }

    pub fn upload(&self, path: &str, file: impl AsRef<[u8]>) -> Reply {
        self.try_send("POST", path, file).unwrap()
    }

    /// Posts a file as the field `file` of a multipart form. Its type is left to its name.
    pub fn attach(&self, path: &str, name: &str, content: impl AsRef<[u8]>) -> Reply {
        let head = format!(
            "--boundary\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n"
        );
        let body = [head.as_bytes(), content.as_ref(), b"\r\n--boundary--\r\n"].concat();
        self.with("Content-Type", "multipart/form-data; boundary=boundary")
            .upload(path, body)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    /// Sends a POST without a body.
    pub fn call(&self, path: &str) -> Reply {
        self.send("POST", path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, &body.to_string())
    }

    pub fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, &body.to_string())
    }

    pub fn patch(&self, path: &str, body: Value) -> Reply {
        self.send("PATCH", path, &body.to_string())
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, "")
    }

    /// Returns the rows of every page of a list. `path` must have a query.
    pub fn all(&self, path: &str) -> Value {
        let mut page = self.get(path).ok();
        let mut rows = page["data"].as_array().unwrap().clone();
        while let Some(next) = page["next"].as_str() {
            page = self.get(&format!("{path}&after={next}")).ok();
            rows.extend_from_slice(page["data"].as_array().unwrap());
        }
        rows.into()
    }
}

impl Reply {
    /// Asserts the status, and returns the body as JSON. A body that isn't JSON gives `null`.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.is(200)
    }

    /// Asserts that the reply is a problem with this status and code, and returns the problem.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> Value {
        let problem = self.is(status);
        assert_eq!(problem["code"], code, "{problem}");
        let content_type = self.header("content-type");
        assert_eq!(content_type, "application/problem+json", "{problem}");
        problem
    }

    /// Asserts that the input was refused, for these fields.
    #[track_caller]
    pub fn invalid(&self, fields: &[&str]) -> Value {
        let problem = self.refused(422, "invalid");
        let refused_fields = super::column(&problem["errors"], "field");
        assert_eq!(refused_fields, fields, "{problem}");
        problem
    }

    /// Returns the text of a page without its tags, with one plain space between words.
    pub fn words(&self) -> String {
        let between_tags = self
            .text
            .split('<')
            .filter_map(|part| Some(part.split_once('>')?.1));
        between_tags
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Returns the value of a header, which is empty if the reply doesn't have it.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}
