//! Calls the web pages as a signed-in browser does.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use anyhow::{bail, ensure};
use reqwest::blocking::Client;
use serde_json::json;

use crate::server::{Caller, Server, http_client};

const PASSWORD: &str = "a-long-password";

/// An HTTP client that is signed in to the pages with a session cookie.
pub struct Browser {
    http: Client,
    url: String,
    cookie: String,
}

impl Browser {
    /// Gives a user a password, and signs in with it.
    pub fn sign_in(server: &Server, admin: &Caller, user: &str) -> anyhow::Result<Self> {
        let password_path = format!("/users/{user}/password");
        let body = json!({ "password": PASSWORD }).to_string();
        server.call_raw(admin, "PUT", &password_path, &body)?;

        let url = server.url.clone();
        let http = http_client();
        let response = http
            .post(format!("{url}/sign-in"))
            .header("Content-Type", "application/x-www-form-urlencoded")
            .body(format!("user={user}&password={PASSWORD}"))
            .send()?
            .error_for_status()?;

        let set_cookie = response.headers()["set-cookie"].to_str()?;
        let cookie = set_cookie.split(';').next().unwrap_or_default().to_owned();
        Ok(Self { http, url, cookie })
    }

    /// Fetches a path with gzip allowed, and returns the body as it was sent.
    pub fn get_compressed(&self, path: &str) -> anyhow::Result<Vec<u8>> {
        let response = self
            .http
            .get(format!("{}{path}", self.url))
            .header("Cookie", &self.cookie)
            .header("Accept-Encoding", "gzip")
            .send()?;
        ensure!(
            response.status() == 200,
            "{path} answered {}",
            response.status()
        );
        Ok(response.bytes()?.into())
    }

    /// Subscribes to changes as an open page does, and reads the event that the server sends first.
    pub fn subscribe(&self) -> anyhow::Result<EventStream> {
        let mut socket = TcpStream::connect(self.url.trim_start_matches("http://"))?;
        let request = format!(
            "GET /live HTTP/1.1\r\nhost: h\r\ncookie: {}\r\n\r\n",
            self.cookie
        );
        socket.write_all(request.as_bytes())?;

        let mut events = EventStream(BufReader::new(socket));
        events.wait_for_event()?;
        Ok(events)
    }
}

/// The server-sent events that tell an open page of changes.
pub struct EventStream(BufReader<TcpStream>);

impl EventStream {
    pub fn wait_for_event(&mut self) -> anyhow::Result<()> {
        for line in (&mut self.0).lines().map_while(Result::ok) {
            if line.starts_with("data:") {
                return Ok(());
            }
        }
        bail!("the stream has ended")
    }
}
