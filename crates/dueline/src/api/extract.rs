//! Reading a call's headers, path, query and body. Whatever is wrong with them is answered as a problem.

use std::any::TypeId;

use axum::{
    Json,
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{HeaderMap, header, request::Parts},
};
use dueline_domain::{
    ErrorKind, JsonSize, Key, Refusal, decode,
    limits::{BULK_BYTES, LABEL_CHARS},
};
use dueline_engine::{Caller, Engine, Error, Paging, Work};
use futures_util::StreamExt;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::Semaphore;

use super::{Answer, Failure};

/// A body larger than this is read only once the token has been checked.
const UNCHECKED_BYTES: u64 = 64 << 10;

/// Bounds the bytes of all the larger bodies that the server is working on.
static BODIES: Semaphore = Semaphore::const_new(BULK_BYTES);
/// Bounds what those bodies are parsed into. Each takes the percentage that it uses of the limits of [`JsonSize`].
static PARSED_BODIES: Semaphore = Semaphore::const_new(100);
/// A body up to this size is small however it is parsed.
const UNMEASURED_BYTES: usize = 8 << 10;
/// How long a large body waits for room.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);

/// A trickle must not keep that room for ever.
const SLOWEST: std::time::Duration = std::time::Duration::from_mins(2);

/// A call with a token.
pub(crate) struct Call {
    pub engine: Engine,
    pub caller: Caller,
    /// Its share of [`BODIES`], until it is answered.
    room: Option<tokio::sync::SemaphorePermit<'static>>,
    /// Its share of [`PARSED_BODIES`], likewise.
    parsed_room: Option<tokio::sync::SemaphorePermit<'static>>,
}

impl Call {
    pub async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Answer<T> {
        Ok(Json(self.engine.read(&self.caller, work).await?))
    }

    pub async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> Answer<T> {
        Ok(Json(self.engine.write(&self.caller, work).await?))
    }

    /// A body that proves large without having announced its length takes all the room.
    async fn read_body(
        &mut self,
        announced: u64,
        body: axum::body::Body,
    ) -> Result<Vec<u8>, Error> {
        let (mut bytes, mut chunks, started) = (
            Vec::new(),
            body.into_data_stream(),
            std::time::Instant::now(),
        );
        loop {
            let size = announced.max(bytes.len() as u64);
            if size > BULK_BYTES as u64 {
                return Err(
                    Refusal::too_large("", "the body is larger than the limit of 32 MiB").into(),
                );
            } else if size > UNCHECKED_BYTES && self.room.is_none() {
                self.engine.authenticate(&self.caller).await?;
                let room = BODIES.acquire_many(if announced > 0 {
                    announced
                } else {
                    BULK_BYTES as u64
                } as u32);
                self.room = Some(
                    tokio::time::timeout(PATIENCE, room)
                        .await
                        .ok()
                        .and_then(Result::ok)
                        .ok_or(Error::Overloaded)?,
                );
                bytes.reserve_exact(announced as usize);
            } else if started.elapsed() > SLOWEST {
                return Err(timed_out().into());
            }
            let Some(chunk) = chunks.next().await else {
                return Ok(bytes);
            };
            bytes.extend_from_slice(&chunk.map_err(|error| broken_off(&error))?);
        }
    }

    /// Refuses a body that would take too much memory as a `T`, and otherwise waits until there is room for it.
    async fn make_room_to_parse<T: 'static>(&mut self, body: &[u8]) -> Result<(), Error> {
        if body.len() <= UNMEASURED_BYTES {
            return Ok(());
        }
        // Settings are parsed into a tree of maps, which takes far more than the structs of the other calls do.
        let is_tree = TypeId::of::<T>() == TypeId::of::<serde_json::Value>();
        let size = if is_tree {
            JsonSize::of_tree(body)
        } else {
            JsonSize::of_call(body)
        };
        if size.percent_of_limit() == 0 {
            return Ok(());
        }
        if self.room.is_none() {
            self.engine.authenticate(&self.caller).await?;
        }
        size.check()?;
        let room = tokio::time::timeout(
            PATIENCE,
            PARSED_BODIES.acquire_many(size.percent_of_limit() as u32),
        )
        .await;
        self.parsed_room = Some(room.ok().and_then(Result::ok).ok_or(Error::Overloaded)?);
        Ok(())
    }

    /// Someone without a valid token is told that, and nothing about their input.
    async fn refuse(&self, refusal: Refusal) -> Failure {
        self.engine
            .authenticate(&self.caller)
            .await
            .err()
            .unwrap_or(refusal.into())
            .into()
    }
}

impl FromRequestParts<Engine> for Call {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let authorization = text(&parts.headers, header::AUTHORIZATION.as_str())?
            .and_then(|value| value.split_once(' '));
        let Some((_, token)) =
            authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        else {
            let message = "send a token, as in Authorization: Bearer TOKEN";
            return Err(
                Refusal::new(ErrorKind::Unauthenticated, "unauthenticated", message).into(),
            );
        };
        let key = |name| {
            let key = text(&parts.headers, name)?
                .map(str::parse::<Key>)
                .transpose();
            key.map_err(|error| Refusal::invalid(name, error))
        };
        let mut caller = Caller::with_token(token.trim());
        (caller.entity, caller.on_behalf_of) =
            (key("Dueline-Entity")?, key("Dueline-On-Behalf-Of")?);
        Ok(Self {
            engine: engine.clone(),
            caller,
            room: None,
            parsed_room: None,
        })
    }
}

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, Refusal> {
    headers
        .get(name)
        .map(|value| {
            value
                .to_str()
                .map_err(|_| Refusal::invalid(name, "must be ASCII text"))
        })
        .transpose()
}

/// A call with its JSON body. No body reads as `{}`.
pub(super) struct Sent<T>(pub Call, pub T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<Engine> for Sent<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self, Failure> {
        let (mut parts, body) = request.into_parts();
        let mut call = Call::from_request_parts(&mut parts, engine).await?;
        let bytes = call.read_body(announced(&parts.headers), body).await?;
        call.make_room_to_parse::<T>(&bytes).await?;
        if let Some(key) = text(&parts.headers, "Idempotency-Key")? {
            if !(1..=LABEL_CHARS).contains(&key.len()) {
                return Err(Refusal::invalid(
                    "Idempotency-Key",
                    format!("must have from 1 to {LABEL_CHARS} characters"),
                )
                .into());
            }
            call.caller = call
                .caller
                .once(key, &[parts.uri.path().as_bytes(), &bytes]);
        }
        match from_json(&bytes) {
            Ok(value) => Ok(Self(call, value)),
            Err(refusal) => Err(call.refuse(refusal).await),
        }
    }
}

pub(super) fn announced(headers: &HeaderMap) -> u64 {
    headers
        .get(header::CONTENT_LENGTH)
        .and_then(|length| length.to_str().ok()?.parse().ok())
        .unwrap_or(0)
}

fn timed_out() -> Refusal {
    Refusal::invalid("", "the body came too slowly").coded("timed-out")
}

/// Why a body could not be read to its end.
pub(crate) fn broken_off(error: &(dyn std::error::Error + 'static)) -> Refusal {
    let mut causes = std::iter::successors(Some(error), |error| error.source());
    if causes.any(|cause| cause.is::<tower_http::timeout::TimeoutError>()) {
        timed_out()
    } else {
        Refusal::invalid("", "the body broke off").coded("malformed")
    }
}

fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    let malformed = |cause: String| {
        Refusal::invalid("", format!("the body is not a JSON object: {cause}")).coded("malformed")
    };
    let bytes = match bytes.trim_ascii() {
        [] => b"{}",
        bytes @ [b'{', ..] => bytes,
        _ => return Err(malformed("it doesn't start with {".into())),
    };
    let mut json = serde_json::Deserializer::from_slice(bytes);
    match decode(&mut json) {
        Ok(value) => json
            .end()
            .map(|()| value)
            .map_err(|error| malformed(error.to_string())),
        Err(problem) => match serde_json::from_slice::<IgnoredAny>(bytes) {
            Ok(_) => Err(vec![problem].into()),
            Err(error) => Err(malformed(error.to_string())),
        },
    }
}

/// The path's parameters. What can't be one names nothing.
pub(super) struct At<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Engine> for At<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let path = Path::from_request_parts(parts, engine).await;
        Ok(Self(
            path.map_err(|_| Refusal::not_found(parts.uri.path()))?.0,
        ))
    }
}

/// The query.
pub(super) struct Asked<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Engine> for Asked<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Failure> {
        Ok(Self(from_query(parts.uri.query(), |_| true)?))
    }
}

/// The query of a list: its filter, and the page.
pub(super) struct Listed<T = Nothing>(pub T, pub Paging);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

impl<T: DeserializeOwned> FromRequestParts<Engine> for Listed<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Failure> {
        Ok(Self(
            from_query(parts.uri.query(), |name| !paged(name))?,
            from_query(parts.uri.query(), paged)?,
        ))
    }
}

/// The query of an export: its filter, and the sort of file.
pub(super) struct Exported<T>(pub T, pub crate::export::Download);

impl<T: DeserializeOwned> FromRequestParts<Engine> for Exported<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Engine) -> Result<Self, Failure> {
        Ok(Self(
            from_query(parts.uri.query(), |name| name != "format")?,
            from_query(parts.uri.query(), |name| name == "format")?,
        ))
    }
}

/// Whether a parameter belongs to [`Paging`].
pub(super) fn paged(name: &str) -> bool {
    matches!(name, "limit" | "after")
}

/// Reads those parameters that are `wanted`. One without a value counts as not given.
pub(crate) fn from_query<T: DeserializeOwned>(
    query: Option<&str>,
    wanted: impl Fn(&str) -> bool,
) -> Result<T, Refusal> {
    let pairs = form_urlencoded::parse(query.unwrap_or("").as_bytes())
        .filter(|(name, value)| wanted(name) && !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs)
        .finish();
    decode(serde_html_form::Deserializer::from_bytes(query.as_bytes()))
        .map_err(|problem| vec![problem].into())
}
