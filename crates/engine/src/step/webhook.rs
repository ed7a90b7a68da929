//! Posting a payload, signed as Standard Webhooks are.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use dueline_domain::{
    alert::clipped,
    limits::OUTPUT_BYTES,
    office::Role,
    step::{Answer, AnswerKind, Outcome},
    worklist::{Change, Event},
};
use dueline_store::office::organisations;
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::Sha256;
use url::Url;
use utoipa::ToSchema;

use super::{Input, Output, Runnable};
use crate::{Context, Engine, Result};

/// How much of a refusing answer goes into the error.
const ERROR_CHARS: usize = 2_000;
/// A header holds only visible ASCII.
const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%');

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct WebhookSecret {
    /// As the Standard Webhooks libraries take it.
    pub secret: String,
}

pub fn webhook_secret(cx: &mut Context) -> Result<WebhookSecret> {
    cx.require(&[Role::Admin])?;
    Ok(WebhookSecret {
        secret: format!(
            "whsec_{}",
            BASE64_STANDARD.encode(organisations::webhook_secret(&mut cx.tx, cx.org)?)
        ),
    })
}

pub fn replace_webhook_secret(cx: &mut Context) -> Result<WebhookSecret> {
    cx.require(&[Role::Admin])?;
    organisations::set_webhook_secret(&mut cx.tx, cx.org, &rand::random::<[u8; 32]>())?;
    cx.record(&Change::new(Event::WebhookSecretChanged))?;
    webhook_secret(cx)
}

pub(super) async fn post(
    engine: &Engine,
    url: &Url,
    step: &Runnable,
    input: &Input,
    output: &Output,
) -> Outcome {
    let build = || {
        reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .user_agent("Dueline")
            .build()
    };
    let client = match engine.node.http.get_or_init(build) {
        Ok(client) => client,
        Err(error) => return failed(error),
    };
    let (id, timestamp, body) = (
        step.delivery(input),
        engine.node.clock.now().as_second(),
        input.payload.as_str(),
    );
    let mac = Hmac::<Sha256>::new_from_slice(&step.secret).expect("any length makes a key");
    let signature = mac
        .chain_update(format!("{id}.{timestamp}."))
        .chain_update(body)
        .finalize()
        .into_bytes();
    let request = client
        .post(url.clone())
        .header("content-type", "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", timestamp)
        .header(
            "webhook-signature",
            format!("v1,{}", BASE64_STANDARD.encode(signature)),
        );
    let request = step.context(input).fold(request, |request, (name, value)| {
        request.header(
            format!("dueline-{}", name.replace('_', "-")),
            percent_encoding::utf8_percent_encode(&value, ESCAPED).to_string(),
        )
    });
    let exchanged = exchange(request.body(body.to_owned()), input.answer_kind, output).await;
    // A URL may hold a secret.
    exchanged.unwrap_or_else(|error| failed(&error.without_url()))
}

async fn exchange(
    request: reqwest::RequestBuilder,
    kind: AnswerKind,
    output: &Output,
) -> reqwest::Result<Outcome> {
    let mut response = request.send().await?;
    if !response.status().is_success() {
        return read_refusal(response, output).await;
    }

    let mut answer = Answer::new(kind);
    while !answer.is_too_large()
        && let Some(chunk) = response.chunk().await?
    {
        output.write(&chunk);
        answer.push(&chunk);
    }
    Ok(answer.into_outcome())
}

/// Returns a failure that has the status and the start of the body.
async fn read_refusal(
    mut response: reqwest::Response,
    output: &Output,
) -> reqwest::Result<Outcome> {
    let mut body = Vec::new();
    while body.len() < OUTPUT_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    output.write(&body);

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

fn failed(error: &dyn std::error::Error) -> Outcome {
    Outcome::Failed(
        std::iter::successors(Some(error), |error| error.source())
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": "),
    )
}
