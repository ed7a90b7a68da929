use serde_json::Value;
use ureq::{
    Agent,
    http::{HeaderMap, Request},
};

/// Calls one base address with some headers.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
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
        let agent = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .build()
            .new_agent();
        Self {
            agent,
            base,
            headers: Vec::new(),
        }
    }

    pub fn api(url: &str, token: &str) -> Self {
        Self::new(format!("{url}/api/v1")).with("Authorization", &format!("Bearer {token}"))
    }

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
    ) -> Result<Reply, ureq::Error> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.base));
        let request = self.headers.iter().fold(request, |request, (name, value)| {
            request.header(name, value)
        });
        let (parts, mut body) = self.agent.run(request.body(body.as_ref())?)?.into_parts();
        Ok(Reply {
            status: parts.status.as_u16(),
            headers: parts.headers,
            text: String::from_utf8_lossy(&body.read_to_vec()?).into_owned(),
        })
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        self.try_send(method, path, body).unwrap()
    }

    pub fn upload(&self, path: &str, file: impl AsRef<[u8]>) -> Reply {
        self.try_send("POST", path, file).unwrap()
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    /// A POST without a body.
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

    /// The rows of every page of a list. `path` must have a query.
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
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.is(200)
    }

    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> Value {
        let problem = self.is(status);
        assert_eq!(
            (problem["code"].as_str(), self.header("content-type")),
            (Some(code), "application/problem+json"),
            "{problem}"
        );
        problem
    }

    /// Asserts that the input was refused, for these fields.
    #[track_caller]
    pub fn invalid(&self, fields: &[&str]) -> Value {
        let problem = self.refused(422, "invalid");
        assert_eq!(
            super::column(&problem["errors"], "field"),
            fields,
            "{problem}"
        );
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

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}
