//! The `Call` extractor, which every handler takes. It knows who is calling, and runs use cases in
//! their name.

use axum::{
    Json,
    extract::FromRequestParts,
    http::{HeaderMap, header, request::Parts},
};
use dueline_domain::{ErrorKind, Key, Refusal};
use dueline_engine::{Caller, Engine, Work};

use super::{Failure, JsonResult, body::Reservation};

/// A call to the API that carries a token. The engine checks the token when it runs a use case.
pub(crate) struct Call {
    pub engine: Engine,
    pub caller: Caller,
    /// The memory that is reserved for the call's body. It is freed when the call is dropped.
    pub(super) reservation: Reservation,
}

impl Call {
    /// Runs a use case that only reads, and returns its result as JSON.
    pub async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> JsonResult<T> {
        let result = self.engine.read(&self.caller, work).await?;
        Ok(Json(result))
    }

    /// Runs a use case that writes, and returns its result as JSON.
    pub async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> JsonResult<T> {
        let result = self.engine.write(&self.caller, work).await?;
        Ok(Json(result))
    }
}

impl FromRequestParts<Engine> for Call {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Failure> {
        let token = bearer_token(&parts.headers)?;
        let mut caller = Caller::with_token(token);
        caller.entity = header_key(&parts.headers, "Dueline-Entity")?;
        caller.on_behalf_of = header_key(&parts.headers, "Dueline-On-Behalf-Of")?;

        Ok(Self {
            engine: engine.clone(),
            caller,
            reservation: Reservation::default(),
        })
    }
}

fn bearer_token(headers: &HeaderMap) -> Result<&str, Refusal> {
    let authorization = header_text(headers, header::AUTHORIZATION.as_str())?;
    match authorization.and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Refusal::new(
            ErrorKind::Unauthenticated,
            "unauthenticated",
            "send a token, as in Authorization: Bearer TOKEN",
        )),
    }
}

fn header_key(headers: &HeaderMap, name: &str) -> Result<Option<Key>, Refusal> {
    let Some(text) = header_text(headers, name)? else {
        return Ok(None);
    };
    match text.parse::<Key>() {
        Ok(key) => Ok(Some(key)),
        Err(error) => Err(Refusal::invalid(name, error)),
    }
}

/// Returns a header's value as text, or `None` if the request doesn't have the header.
pub(super) fn header_text<'a>(
    headers: &'a HeaderMap,
    name: &str,
) -> Result<Option<&'a str>, Refusal> {
    let Some(value) = headers.get(name) else {
        return Ok(None);
    };
    match value.to_str() {
        Ok(text) => Ok(Some(text)),
        Err(_) => Err(Refusal::invalid(name, "must be ASCII text")),
    }
}
