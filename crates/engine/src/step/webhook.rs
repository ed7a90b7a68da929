//! Runs an `http` step: posts its payload, signed as the Standard Webhooks specification says.
//!
//! Each organisation has one signing secret, which its admins can read and replace.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use dueline_domain::{
    alert::clipped,
    limits::{OUTPUT_BYTES, RETRY_AFTER_DAYS},
    office::Role,
    step::{Answer, AnswerPurpose, Outcome},
    worklist::HistoryEvent,
};
use dueline_store::office::organisations;
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp, fmt::rfc2822};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;
use sha2::Sha256;
use url::Url;
use utoipa::ToSchema;

use super::{
    Input, Output, Runnable,
    secrets::{self, Masker},
};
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
    let client = match engine.node.http_client() {
        Ok(client) => client,
        Err(error) => return failed(error),
    };

    let secret_headers = match secrets::read_headers(&engine.node.config, url, &step.settings) {
        Ok(headers) => headers,
        Err(refusal) => return Outcome::Failed(refusal.to_string()),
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
    for (name, value) in step.settings.headers.iter().flatten() {
        request = request.header(name, value);
    }
    for (name, value) in &secret_headers {
        request = request.header(*name, value);
    }

    let exchange = async {
        let response = Response {
            inner: request.send().await?,
            masker: Masker::new(secret_headers.iter().map(|(_, value)| value)),
            has_ended: false,
        };
        if response.inner.status().is_success() {
            response.read_answer(input.answer_purpose, log).await
        } else {
            response.read_failure(engine.node.clock.now(), log).await
        }
    };
    match exchange.await {
        Ok(outcome) => outcome,
        // The URL is left out of the error, because it may hold a secret.
        Err(error) => failed(&error.without_url()),
    }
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

/// A host's response, whose body is read with the secrets masked.
struct Response {
    inner: reqwest::Response,
    masker: Masker,
    has_ended: bool,
}

impl Response {
    async fn next_piece(&mut self) -> reqwest::Result<Option<Vec<u8>>> {
        if self.has_ended {
            return Ok(None);
        }
        let Some(piece) = self.inner.chunk().await? else {
            self.has_ended = true;
            return Ok(Some(self.masker.finish()));
        };
        Ok(Some(self.masker.push(&piece)))
    }

    /// Reads the body up to the size limit for its `purpose`.
    async fn read_answer(
        mut self,
        purpose: AnswerPurpose,
        log: &Output,
    ) -> reqwest::Result<Outcome> {
        let mut answer = Answer::new(purpose);
        while !answer.is_too_large()
            && let Some(piece) = self.next_piece().await?
        {
            log.write(&piece);
            answer.push(&piece);
        }
        Ok(answer.into_outcome())
    }

    /// Returns a failure that has the status and the start of the body.
    async fn read_failure(mut self, now: Timestamp, log: &Output) -> reqwest::Result<Outcome> {
        let mut body = Vec::new();
        while body.len() < OUTPUT_BYTES
            && let Some(piece) = self.next_piece().await?
        {
            body.extend(piece);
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
            self.inner.status(),
            clipped(&text, ERROR_CHARS)
        );
        let cause = cause.trim_end().to_owned();

        Ok(match self.retry_after(now) {
            Some(retry_after) => Outcome::Busy { cause, retry_after },
            None => Outcome::Failed(cause),
        })
    }

    /// Reads the header `Retry-After`, which has a number of seconds or a date.
    fn retry_after(&self, now: Timestamp) -> Option<SignedDuration> {
        let text = self.inner.headers().get("retry-after")?.to_str().ok()?;
        let wait = match text.parse::<u32>() {
            Ok(seconds) => SignedDuration::from_secs(seconds.into()),
            Err(_) => rfc2822::parse(text).ok()?.timestamp().duration_since(now),
        };
        let longest = SignedDuration::from_hours(RETRY_AFTER_DAYS * 24);
        Some(wait.clamp(SignedDuration::ZERO, longest))
    }
}

/// Returns a failure that names the error and each of its causes.
fn failed(error: &dyn std::error::Error) -> Outcome {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let messages: Vec<_> = causes.map(ToString::to_string).collect();
    Outcome::Failed(messages.join(": "))
}
