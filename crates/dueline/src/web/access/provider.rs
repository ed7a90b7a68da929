//! An OpenID Connect provider's configuration, and the calls that the server makes to it. The pages
//! that use it are in [`super::provider_sign_in`].

use std::{collections::BTreeSet, time::Duration};

use anyhow::Context;
use dueline_domain::office::Role;
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Provider {
    pub issuer: IssuerUrl,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// The address on this server to which the provider sends the browser back.
    pub return_to: Url,
    /// The scopes to ask for besides `openid`.
    pub scopes: Vec<String>,
    /// The name of the claim that says which user is signing in.
    pub user_claim: String,
    /// The name of the claim that lists the user's groups.
    pub groups_claim: String,
    /// Roles, each with a group whose members get it. Without any, people keep the roles that an
    /// admin gave them.
    pub roles: Vec<(Role, String)>,
}

/// The address to send a browser to, with the secrets that its return is checked against.
pub(super) struct Authorization {
    pub url: Url,
    pub state: CsrfToken,
    pub nonce: Nonce,
    pub verifier: PkceCodeVerifier,
}

/// A client made by discovery. The parameters say which of the provider's endpoints it knows.
type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

type IdToken = openidconnect::IdToken<
    ExtraClaims,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm,
>;

/// The claims that the standard doesn't define, such as the groups.
#[derive(Debug, Serialize, Deserialize)]
struct ExtraClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl openidconnect::AdditionalClaims for ExtraClaims {}

impl Provider {
    /// Prepares a sign-in, with new secrets.
    pub(super) async fn authorization(&self) -> anyhow::Result<Authorization> {
        let client = self.discover().await?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(self.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        Ok(Authorization {
            url,
            state,
            nonce,
            verifier,
        })
    }

    /// Exchanges a code for the user's claims, as a JSON object.
    ///
    /// Providers differ in whether the ID token or the user-info endpoint has the groups, so this
    /// reads both. Where both have a claim, the ID token's counts.
    pub(super) async fn claims(
        &self,
        code: &str,
        verifier: &str,
        nonce: &str,
    ) -> anyhow::Result<Value> {
        let client = self.discover().await?;
        let tokens = client
            .exchange_code(AuthorizationCode::new(code.to_owned()))?
            .set_pkce_verifier(PkceCodeVerifier::new(verifier.to_owned()))
            .request_async(&fetch)
            .await?;

        // The client's own type of token drops the extra claims, so the token is parsed again.
        let id_token = tokens.id_token().context("it sent no ID token")?;
        let id_token: IdToken = id_token.to_string().parse()?;
        let nonce = Nonce::new(nonce.to_owned());
        let token_claims = id_token.claims(&client.id_token_verifier(), &nonce)?;

        let mut claims = Map::new();
        let access_token = tokens.access_token().clone();
        let subject = token_claims.subject().clone();
        // This fails only if the provider has no user-info endpoint.
        if let Ok(request) = client.user_info(access_token, Some(subject)) {
            let user_info: UserInfoClaims<ExtraClaims, CoreGenderClaim> =
                request.request_async(&fetch).await?;
            claims.extend(to_object(&user_info)?);
        }
        claims.extend(to_object(token_claims)?);
        Ok(claims.into())
    }

    /// Returns the roles that a user's groups give them, or `None` if roles don't come from groups.
    /// The claim may be one group or a list of them.
    pub(super) fn roles_of(&self, groups_claim: &Value) -> Option<BTreeSet<Role>> {
        if self.roles.is_empty() {
            return None;
        }
        let groups = match groups_claim {
            Value::Array(groups) => groups.as_slice(),
            single => std::slice::from_ref(single),
        };

        let mut roles = BTreeSet::new();
        for (role, wanted) in &self.roles {
            if groups.iter().any(|group| group == wanted) {
                roles.insert(*role);
            }
        }
        Some(roles)
    }

    /// Reads the provider's endpoints and keys. They are read anew each time, so that the provider
    /// can change its keys whenever it likes.
    async fn discover(&self) -> anyhow::Result<Client> {
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &fetch).await?;
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(self.client_id.clone()),
            self.client_secret.clone().map(ClientSecret::new),
        );
        Ok(client.set_redirect_uri(RedirectUrl::from_url(self.return_to.clone())))
    }
}

fn to_object(claims: &impl Serialize) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_value(json!(claims))
}

/// Sends a request for `openidconnect`. It follows no redirects, which could lead anywhere.
async fn fetch(request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(TIMEOUT)
        .build()?;
    let response = client.execute(request.try_into()?).await?;

    let mut converted = HttpResponse::default();
    *converted.status_mut() = response.status();
    *converted.headers_mut() = response.headers().clone();
    *converted.body_mut() = response.bytes().await?.into();
    Ok(converted)
}
