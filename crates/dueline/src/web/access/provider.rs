//! Signing in through an OpenID Connect provider, by the code flow with PKCE.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::Context;
use axum::{
    Extension,
    extract::State,
    http::Uri,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::CookieJar;
use dueline_domain::{ErrorKind, Refusal, office::Role};
use dueline_engine::{Engine, Error, Result};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
    core::{CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreProviderMetadata},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::sign_in::{self, SignInLimiter};
use crate::{
    server::Origin,
    web::common::{
        form::Form,
        request::{self, Sent},
    },
};

/// Holds what ties the provider's answer to the browser that left for it.
const COOKIE: &str = "dueline-attempt";

#[derive(Clone)]
pub(crate) struct Provider {
    pub issuer: IssuerUrl,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub return_to: url::Url,
    /// Besides `openid`.
    pub scopes: Vec<String>,
    pub user_claim: String,
    pub groups_claim: String,
    /// Without any, people keep the roles that an admin gave them.
    pub roles: Vec<(Role, String)>,
}

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

#[derive(Debug, Serialize, Deserialize)]
struct Claims {
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl openidconnect::AdditionalClaims for Claims {}

pub async fn leave(
    Extension(door): Extension<Arc<SignInLimiter>>,
    Extension(origin): Extension<Origin>,
    uri: Uri,
) -> Response {
    let sent = sign_in::sent(uri, &[]);
    let leave = async {
        let provider = admit(&door, origin)?;
        let (client, (challenge, verifier)) = (
            provider.client().await.map_err(failed)?,
            PkceCodeChallenge::new_random_sha256(),
        );
        let request = client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            CsrfToken::new_random,
            Nonce::new_random,
        );
        let (url, state, nonce) = request
            .add_scopes(provider.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        let attempt = sent
            .query
            .with("state", Some(state.secret()))
            .with("nonce", Some(nonce.secret()))
            .with("verifier", Some(verifier.secret()));
        let mut cookie = request::cookie(COOKIE, attempt.encoded());
        cookie.set_secure(origin.by_https);
        Ok((CookieJar::new().add(cookie), Redirect::to(url.as_str())).into_response())
    };
    leave.await.unwrap_or_else(|error| {
        door.answer(Err(error), origin, at_the_door(sent.query.text("next")))
    })
}

pub async fn come_back(
    State(engine): State<Engine>,
    Extension(door): Extension<Arc<SignInLimiter>>,
    Extension(origin): Extension<Origin>,
    cookies: CookieJar,
    uri: Uri,
) -> Response {
    let (answer, attempt) = (
        sign_in::sent(uri, &[]).query,
        Form::read(
            cookies
                .get(COOKIE)
                .map_or("", |cookie| cookie.value())
                .as_bytes(),
        ),
    );
    let secret = async {
        let provider = admit(&door, origin)?;
        if attempt
            .text("state")
            .is_none_or(|state| Some(state) != answer.text("state"))
        {
            return Err(refused(
                "this sign-in was not begun in this browser; try again",
            ));
        }
        let code = answer
            .text("code")
            .ok_or_else(|| refused("the identity provider did not let you in"))?;
        let claims = provider.claims(code, &attempt).await.map_err(failed)?;
        let name = claims[&provider.user_claim].as_str().ok_or_else(|| {
            refused(format!(
                "the identity provider sent no {}",
                provider.user_claim
            ))
        })?;
        if provider.user_claim == "email" && claims["email_verified"] == false {
            return Err(refused(
                "the identity provider has not verified your mail address",
            ));
        }
        engine
            .sign_in_vouched(name, provider.roles_of(&claims[&provider.groups_claim]))
            .await
    };
    (
        request::forget(COOKIE),
        door.answer(secret.await, origin, at_the_door(attempt.text("next"))),
    )
        .into_response()
}

fn admit(door: &SignInLimiter, origin: Origin) -> Result<&Provider, Refusal> {
    door.count_attempt(origin)?;
    door.options
        .provider
        .as_ref()
        .ok_or_else(|| Refusal::not_found("identity provider"))
}

fn at_the_door(next: Option<&str>) -> Sent {
    Sent {
        uri: Uri::from_static("/sign-in"),
        query: Form::default().with("next", next),
        ..Sent::default()
    }
}

fn refused(message: impl Into<String>) -> Error {
    Refusal::new(ErrorKind::Unauthenticated, "unauthenticated", message).into()
}

fn failed(error: anyhow::Error) -> Error {
    tracing::error!("the identity provider failed: {error:#}");
    refused(
        "the identity provider can't be reached, or its answer is not valid; the server's log has the cause",
    )
}

impl Provider {
    /// Its keys are read anew for each sign-in, so that it can change them at any time.
    async fn client(&self) -> anyhow::Result<Client> {
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &fetch).await?;
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(self.client_id.clone()),
            self.client_secret.clone().map(ClientSecret::new),
        );
        Ok(client.set_redirect_uri(RedirectUrl::from_url(self.return_to.clone())))
    }

    /// Those of the ID token, over those of the user-info endpoint. Providers differ in which has the groups.
    async fn claims(&self, code: &str, attempt: &Form) -> anyhow::Result<Value> {
        let (client, kept) = (self.client().await?, |name| {
            attempt.text(name).unwrap_or_default().to_owned()
        });
        let exchange = client
            .exchange_code(AuthorizationCode::new(code.to_owned()))?
            .set_pkce_verifier(PkceCodeVerifier::new(kept("verifier")));
        let tokens = exchange.request_async(&fetch).await?;
        let token: openidconnect::IdToken<
            Claims,
            CoreGenderClaim,
            openidconnect::core::CoreJweContentEncryptionAlgorithm,
            openidconnect::core::CoreJwsSigningAlgorithm,
        > = tokens
            .id_token()
            .context("it sent no ID token")?
            .to_string()
            .parse()?;
        let signed = token.claims(&client.id_token_verifier(), &Nonce::new(kept("nonce")))?;
        let mut claims = Map::new();
        if let Ok(request) = client.user_info(
            tokens.access_token().clone(),
            Some(signed.subject().clone()),
        ) {
            let info: UserInfoClaims<Claims, CoreGenderClaim> =
                request.request_async(&fetch).await?;
            claims = serde_json::from_value(json!(info))?;
        }
        claims.append(&mut serde_json::from_value(json!(signed))?);
        Ok(claims.into())
    }

    fn roles_of(&self, groups: &Value) -> Option<BTreeSet<Role>> {
        let is_in = |group: &str| {
            groups == group
                || groups
                    .as_array()
                    .is_some_and(|groups| groups.iter().any(|own| own == group))
        };
        (!self.roles.is_empty()).then(|| {
            self.roles
                .iter()
                .filter(|(_, group)| is_in(group))
                .map(|(role, _)| *role)
                .collect()
        })
    }
}

async fn fetch(request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(Duration::from_secs(10))
        .build()?;
    let response = client.execute(request.try_into()?).await?;
    let mut answer = HttpResponse::default();
    (*answer.status_mut(), *answer.headers_mut()) = (response.status(), response.headers().clone());
    *answer.body_mut() = response.bytes().await?.into();
    Ok(answer)
}
