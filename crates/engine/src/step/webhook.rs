//! Runs an `http` step: posts its payload, signed as the Standard Webhooks specification says.
//!
//! Each organisation has one signing secret, which its admins can read and replace.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use dueline_domain::{
    alert::clipped,
    limits::OUTPUT_BYTES,
    office::Role,
    step::{Answer, AnswerPurpose, Outcome},
    worklist::HistoryEvent,
};
use dueline_store::office::organisations;
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;
use sha2::Sha256;
use url::Url;
use utoipa::ToSchema;

use super::{Input, Output, Runnable};
use crate::{Context, Engine, Result};

/// How much of an unsuccessful response's body goes into the error.
const ERROR_CHARS: usize = 2_000;

/// What is percent-encoded in a header's value, besides all that isn't ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// The secret that signs an organisation's webhooks.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct WebhookSecret {
    /// The secret in the form that the Standard Webhooks libraries take.
    pub secret: String,
}

pub fn webhook_secret(cx: &mut Context) -> Result<WebhookSecret> {
    cx.require(&[Role::Admin])?;
    let bytes = organisations::webhook_secret(&mut cx.tx, cx.org)?;
    Ok(WebhookSecret {
        secret: format!("whsec_{}", BASE64_STANDARD.encode(bytes)),
    })
}

/// Replaces the secret with a random one, and returns that.
pub fn replace_webhook_secret(cx: &mut Context) -> Result<WebhookSecret> {
    cx.require(&[Role::Admin])?;
    let bytes: [u8; 32] = rand::random();
    organisations::set_webhook_secret(&mut cx.tx, cx.org, &bytes)?;
    cx.record(&HistoryEvent::WebhookSecretChanged)?;
    webhook_secret(cx)
}

/// Posts the payload. The body of a successful response is the step's result. Any response's body
/// is also copied to the step's `log`.
pub(super) async fn post(
    engine: &Engine,
    url: &Url,
    step: &Runnable,
    input: &Input,
    log: &Output,
) -> Outcome {
    let client = match engine.node.http.get_or_init(build_client) {
        Ok(client) => client,
        Err(error) => return failed(error),
    };

    let id = step.delivery_id(input);
    let timestamp = engine.node.clock.now().as_second();
    let body = input.payload.as_str();
    let signature = sign(&step.secret, &id, timestamp, body);

    let mut request = client
        .post(url.clone())
        .header("content-type", "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", signature)
        .body(body.to_owned());
    for (name, value) in step.variables(input) {
        let name = format!("dueline-{}", name.replace('_', "-"));
        let value = utf8_percent_encode(&value, ESCAPED).to_string();
        request = request.header(name, value);
    }

    match exchange(request, input.answer_purpose, log).await {
        Ok(outcome) => outcome,
        // The URL is left out of the error, because it may hold a secret.
        Err(error) => failed(&error.without_url()),
    }
}

/// Builds a client that talks only to the URL's host: it follows no redirect and uses no proxy.
pub(crate) fn build_client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .user_agent("Dueline")
        .build()
}

/// Returns the value of the header `webhook-signature`.
fn sign(secret: &[u8], id: &str, timestamp: i64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret).expect("HMAC takes a key of any length");
    let signature = mac
        .chain_update(format!("{id}.{timestamp}."))
        .chain_update(body)
        .finalize()
        .into_bytes();
    format!("v1,{}", BASE64_STANDARD.encode(signature))
}

/// Sends the request, and reads the response up to the size limit for its `purpose`.
async fn exchange(
    request: reqwest::RequestBuilder,
    purpose: AnswerPurpose,
    log: &Output,
) -> reqwest::Result<Outcome> {
    let mut response = request.send().await?;
    if !response.status().is_success() {
        return read_failure(response, log).await;
    }

    let mut answer = Answer::new(purpose);
    while !answer.is_too_large()
        && let Some(chunk) = response.chunk().await?
    {
        log.write(&chunk);
        answer.push(&chunk);
    }
    Ok(answer.into_outcome())
}

/// Returns a failure that has the status and the start of the body.
async fn read_failure(mut response: reqwest::Response, log: &Output) -> reqwest::Result<Outcome> {
    let mut body = Vec::new();
    while body.len() < OUTPUT_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    log.write(&body);

    let text = String::from_utf8_lossy(&body);
    let cut_mark = if text.chars().count() > ERROR_CHARS {
        "…"
    } else {
        ""
    };
    let cause = format!(
        "the host answered {}\n{}{cut_mark}",
        response.status(),
        clipped(&text, ERROR_CHARS)
    );
    Ok(Outcome::Failed(cause.trim_end().to_owned()))
}

/// Returns a failure that names the error and each of its causes.
fn failed(error: &dyn std::error::Error) -> Outcome {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let messages: Vec<_> = causes.map(ToString::to_string).collect();
    Outcome::Failed(messages.join(": "))
}
