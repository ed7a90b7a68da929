//! Reads and parses a call's JSON body.
//!
//! Large bodies share two budgets, one for their bytes and one for what they are parsed into, so
//! that many of them at once can't exhaust the server's memory. Only a caller with a valid token
//! gets a share of either.

use std::{
    any::TypeId,
    time::{Duration, Instant},
};

use axum::{
    body::Body,
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, header},
};
use dueline_domain::{
    JsonSize, Refusal, decode,
    limits::{BULK_BYTES, LABEL_CHARS},
};
use dueline_engine::{Engine, Error};
use futures_util::StreamExt;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{
    Failure,
    call::{Call, header_text},
};
use crate::upload::{SizeLimit, spool};

/// A body larger than this is read only once the token has been checked.
const UNCHECKED_BYTES: u64 = 64 << 10;
/// A body up to this size takes little memory however it is parsed, so it isn't measured.
const UNMEASURED_BYTES: usize = 8 << 10;
/// How long a large body waits for its share of a budget.
const BUDGET_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a body may take to arrive. A slow sender must not keep its share for ever.
const BODY_TIMEOUT: Duration = Duration::from_mins(2);

/// The budget for the bytes of all large bodies that the server is working on.
static BYTE_BUDGET: Semaphore = Semaphore::const_new(BULK_BYTES);
/// The budget for what those bodies are parsed into, in percent of the limits of [`JsonSize`].
static PARSE_BUDGET: Semaphore = Semaphore::const_new(100);

/// The shares of the two budgets that one call holds. A small body needs neither.
#[derive(Default)]
pub(super) struct Reservation {
    bytes: Option<SemaphorePermit<'static>>,
    parsed: Option<SemaphorePermit<'static>>,
}

/// Extracts the call together with its JSON body. An empty body reads as `{}`.
pub(super) struct WithBody<T>(pub Call, pub T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<Engine> for WithBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self, Failure> {
        let (mut parts, body) = request.into_parts();
        let mut call = Call::from_request_parts(&mut parts, engine).await?;

        let bytes = read_body(&mut call, content_length(&parts.headers), body).await?;
        reserve_for_parsing::<T>(&mut call, &bytes).await?;

        if let Some(key) = idempotency_key(&parts.headers)? {
            let path = parts.uri.path().as_bytes();
            call.caller = call.caller.once(key, &[path, &bytes]);
        }

        match parse_json(&bytes) {
            Ok(value) => Ok(Self(call, value)),
            Err(refusal) => {
                // A caller without a valid token is told that, and nothing about their input.
                call.engine.authenticate(&call.caller).await?;
                Err(refusal.into())
            }
        }
    }
}

/// Returns the length that the request announces for its body, or 0 if it announces none.
fn content_length(headers: &HeaderMap) -> u64 {
    headers
        .get(header::CONTENT_LENGTH)
        .and_then(|value| value.to_str().ok())
        .and_then(|text| text.parse().ok())
        .unwrap_or(0)
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>, Refusal> {
    let Some(key) = header_text(headers, "Idempotency-Key")? else {
        return Ok(None);
    };
    if !(1..=LABEL_CHARS).contains(&key.len()) {
        let message = format!("must have from 1 to {LABEL_CHARS} characters");
        return Err(Refusal::invalid("Idempotency-Key", message));
    }
    Ok(Some(key))
}

async fn read_body(call: &mut Call, announced_length: u64, body: Body) -> Result<Vec<u8>, Error> {
    let started = Instant::now();
    let mut chunks = body.into_data_stream();
    let mut bytes = Vec::new();

    loop {
        let size = announced_length.max(bytes.len() as u64);
        if size > BULK_BYTES as u64 {
            let message = "the body is larger than the limit of 32 MiB";
            return Err(Refusal::too_large("", message).into());
        }
        if size > UNCHECKED_BYTES && call.reservation.bytes.is_none() {
            reserve_for_bytes(call, announced_length).await?;
            bytes.reserve_exact(announced_length as usize);
        } else if started.elapsed() > BODY_TIMEOUT {
            return Err(timed_out().into());
        }

        let Some(chunk) = chunks.next().await else {
            return Ok(bytes);
        };
        let chunk = chunk.map_err(|error| unreadable_body(&error))?;
        bytes.extend_from_slice(&chunk);
    }
}

/// Waits for a share of the byte budget. A body of unknown length takes all of it.
async fn reserve_for_bytes(call: &mut Call, announced_length: u64) -> Result<(), Error> {
    call.engine.authenticate(&call.caller).await?;

    let share = if announced_length > 0 {
        announced_length as u32
    } else {
        BULK_BYTES as u32
    };
    call.reservation.bytes = Some(acquire(&BYTE_BUDGET, share).await?);
    Ok(())
}

/// Refuses a body that would take too much memory as a `T`, and otherwise waits for its share of
/// the parse budget.
async fn reserve_for_parsing<T: 'static>(call: &mut Call, body: &[u8]) -> Result<(), Error> {
    if body.len() <= UNMEASURED_BYTES {
        return Ok(());
    }

    // Settings are parsed into a tree of maps, which takes far more memory than a struct does.
    let is_tree = TypeId::of::<T>() == TypeId::of::<serde_json::Value>();
    let size = if is_tree {
        JsonSize::of_tree(body)
    } else {
        JsonSize::of_call(body)
    };
    if size.percent_of_limit() == 0 {
        return Ok(());
    }

    let is_authenticated = call.reservation.bytes.is_some();
    if !is_authenticated {
        call.engine.authenticate(&call.caller).await?;
    }
    size.check()?;

    let share = size.percent_of_limit() as u32;
    call.reservation.parsed = Some(acquire(&PARSE_BUDGET, share).await?);
    Ok(())
}

async fn acquire(
    budget: &'static Semaphore,
    share: u32,
) -> Result<SemaphorePermit<'static>, Error> {
    match tokio::time::timeout(BUDGET_TIMEOUT, budget.acquire_many(share)).await {
        Ok(Ok(permit)) => Ok(permit),
        _ => Err(Error::Overloaded),
    }
}

fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    let bytes = match bytes.trim_ascii() {
        [] => b"{}",
        object @ [b'{', ..] => object,
        _ => return Err(malformed("it doesn't start with {")),
    };

    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    match decode(&mut deserializer) {
        Ok(value) => {
            deserializer.end().map_err(malformed)?;
            Ok(value)
        }
        Err(problem) => {
            // A syntax error anywhere in the body is reported ahead of a wrong field.
            serde_json::from_slice::<IgnoredAny>(bytes).map_err(malformed)?;
            Err(vec![problem].into())
        }
    }
}

/// Returns the refusal for a body that could not be read to its end.
pub(crate) fn unreadable_body(error: &(dyn std::error::Error + 'static)) -> Refusal {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    if causes.any(|cause| cause.is::<tower_http::timeout::TimeoutError>()) {
        timed_out()
    } else {
        Refusal::invalid("", "the body broke off").coded("malformed")
    }
}

fn timed_out() -> Refusal {
    Refusal::invalid("", "the body came too slowly").coded("timed-out")
}

fn malformed(cause: impl std::fmt::Display) -> Refusal {
    Refusal::invalid("", format!("the body is not a JSON object: {cause}")).coded("malformed")
}

/// Writes a request's whole body to a temporary file.
pub(super) async fn spool_body(request: Request) -> dueline_engine::Result<std::fs::File> {
    let announced_length = content_length(request.headers());
    let chunks = request.into_body().into_data_stream();
    spool(SizeLimit::ANY_FILE, announced_length, chunks).await
}
