//! Signs in to an IMAP server with OAuth: gets a token by the client credentials grant of RFC 6749,
//! and presents it by the SASL mechanism XOAUTH2.

use dueline_domain::{alert::clipped, limits::LABEL_CHARS, mail::OAuth};
use serde::Deserialize;

use super::Failure;
use crate::Engine;

/// The most of a token server's response that is read.
const MAX_RESPONSE_BYTES: usize = 64 << 10;

#[derive(Default, Deserialize)]
struct TokenResponse {
    access_token: Option<String>,
    error: Option<String>,
}

pub(super) async fn token(engine: &Engine, oauth: &OAuth, secret: &str) -> Result<String, Failure> {
    let client = engine.node.http_client().map_err(ToString::to_string)?;

    let form = [
        ("grant_type", "client_credentials"),
        ("client_id", &oauth.client_id),
        ("client_secret", secret),
        ("scope", &oauth.scope),
    ];
    let mut response = client
        .post(oauth.token_url.clone())
        .form(&form)
        .send()
        .await?;

    let mut body = Vec::new();
    while body.len() < MAX_RESPONSE_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }

    let answer: TokenResponse = serde_json::from_slice(&body).unwrap_or_default();
    answer.access_token.ok_or_else(|| {
        let status = response.status();
        let error = clipped(&answer.error.unwrap_or_default(), LABEL_CHARS);
        format!("the token server answered {status} {error}").into()
    })
}

/// The client's side of XOAUTH2. It sends the user and the token once. If the server rejects them,
/// it sends its error as a second challenge, and the protocol requires an empty response to that.
pub(super) struct XOAuth2(String);

impl XOAuth2 {
    pub fn new(user: &str, token: &str) -> Self {
        Self(format!("user={user}\x01auth=Bearer {token}\x01\x01"))
    }
}

impl async_imap::Authenticator for XOAuth2 {
    type Response = String;

    fn process(&mut self, _challenge: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}
