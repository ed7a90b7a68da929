//! What the simulations of the past and of the morning both do.

use dueline_domain::{Key, release::Verdict};
use dueline_engine::{
    Caller, Engine, Result,
    access::NewToken,
    worklist::{self, Complete, ItemView},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Creates an API token for a user, and returns its secret.
pub(super) async fn create_token(engine: &Engine, user: &'static str) -> Result<String> {
    let new_token = NewToken {
        name: Some("The demo".into()),
        ..NewToken::of(Key::fixed(user))
    };
    let issued = engine.create_token_as_operator(new_token).await?;
    Ok(issued.token)
}

/// Returns a caller that acts as this user, with a new token.
pub(super) async fn caller(engine: &Engine, user: &'static str) -> Result<Caller> {
    let token = create_token(engine, user).await?;
    Ok(Caller::with_token(&token))
}

/// Finishes an item that the clerk has claimed: signs it if it asks for a signature, and otherwise
/// completes it.
pub(super) async fn sign_or_complete(
    engine: &Engine,
    clerk: &Caller,
    item: &ItemView,
) -> Result<()> {
    let id = item.id;
    if item.level.is_some() {
        engine.decide(clerk, id, Verdict::Sign).await?;
    } else {
        engine
            .write(clerk, move |cx| {
                worklist::complete(cx, id, &Complete::default())
            })
            .await?;
    }
    Ok(())
}

/// Reads the input of a use case from JSON text, as the API would.
pub(super) fn from_json<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_str(&json.to_string()).expect("the demo's own input is well formed")
}
