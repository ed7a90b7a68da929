//! An OpenID Connect provider's configuration, and the calls that the server makes to it. The pages
//! that use it are in [`super::provider_sign_in`].

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, ensure};
use dueline_domain::office::Role;
use dueline_engine::Proxies;
use openidconnect::{
    AccessToken, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError, Scope, SubjectIdentifier,
    TokenResponse, UserInfoClaims,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim,
        CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
        CoreTokenResponse,
    },
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

use super::claims::Claims;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Provider {
    pub issuer: IssuerUrl,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// How the secret is sent. Without it, the provider's own list of methods decides.
    pub client_auth: Option<ClientAuth>,
    pub proxies: Proxies,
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

/// Where the client's secret goes in a request for tokens.
#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientAuth {
    /// In a header, which is client_secret_basic
    Basic,
    /// In the body, which is client_secret_post
    Post,
}

/// An error that the provider has put into words itself, and that the person may therefore see.
#[derive(Debug)]
pub(super) struct ProviderError(pub String);

impl std::fmt::Display for ProviderError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ProviderError {}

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

    /// Exchanges a code for the user's claims.
    ///
    /// Providers differ in whether the ID token or the user-info endpoint has the groups, so this
    /// reads both. Where both have a claim, the ID token's counts.
    pub(super) async fn claims(
        &self,
        code: &str,
        verifier: &str,
        nonce: &str,
    ) -> anyhow::Result<Claims> {
        let client = self.discover().await?;
        let tokens = self.exchange(&client, code, verifier).await?;
        let from_token = self.verified_claims(&client, &tokens, nonce)?;

        let subject = SubjectIdentifier::new(from_token.text("sub").unwrap_or_default());
        match self
            .user_info(&client, tokens.access_token(), subject)
            .await
        {
            Ok(mut claims) => {
                claims.extend(from_token.0);
                Ok(Claims(claims))
            }
            // AD FS refuses its own access tokens there, and has all claims in the ID token.
            Err(error) if self.has_required_claims(&from_token) => {
                tracing::debug!("the user-info endpoint failed: {error:#}");
                Ok(from_token)
            }
            Err(error) => Err(error.context(
                "the ID token lacks the user's or the groups' claim, and the user-info endpoint \
                 failed",
            )),
        }
    }

    async fn exchange(
        &self,
        client: &Client,
        code: &str,
        verifier: &str,
    ) -> anyhow::Result<CoreTokenResponse> {
        let outcome = client
            .exchange_code(AuthorizationCode::new(code.to_owned()))?
            .set_pkce_verifier(PkceCodeVerifier::new(verifier.to_owned()))
            .request_async(&|request| fetch(self.proxies.clone(), request))
            .await;
        match outcome {
            Ok(tokens) => Ok(tokens),
            Err(RequestTokenError::ServerResponse(error)) => {
                Err(ProviderError(error.to_string()).into())
            }
            Err(error) => Err(error.into()),
        }
    }

    fn verified_claims(
        &self,
        client: &Client,
        tokens: &CoreTokenResponse,
        nonce: &str,
    ) -> anyhow::Result<Claims> {
        // The client's own type of token drops the extra claims, so the token is parsed again.
        let id_token = tokens.id_token().context("it sent no ID token")?;
        let id_token: IdToken = id_token.to_string().parse()?;

        // Dueline must be among the audiences. Others are allowed, unless the token says that it
        // was issued to one of them.
        let verifier = client
            .id_token_verifier()
            .set_other_audience_verifier_fn(|_| true);
        let claims = id_token.claims(&verifier, &Nonce::new(nonce.to_owned()))?;
        let is_for_another = claims
            .authorized_party()
            .is_some_and(|party| party.as_str() != self.client_id);
        ensure!(
            claims.audiences().len() == 1 || !is_for_another,
            "the ID token was issued to another client"
        );
        Ok(Claims(to_object(claims)?))
    }

    /// Returns the claims of the user-info endpoint, which are none if the provider lacks one.
    async fn user_info(
        &self,
        client: &Client,
        token: &AccessToken,
        subject: SubjectIdentifier,
    ) -> anyhow::Result<Map<String, Value>> {
        let Ok(request) = client.user_info(token.clone(), Some(subject)) else {
            return Ok(Map::new());
        };
        let claims: UserInfoClaims<ExtraClaims, CoreGenderClaim> = request
            .request_async(&|request| fetch(self.proxies.clone(), request))
            .await?;
        Ok(to_object(&claims)?)
    }

    fn has_required_claims(&self, claims: &Claims) -> bool {
        let groups = &self.groups_claim;
        let mentions_groups = claims.has(groups) || claims.has_left_out(groups);
        claims.has(&self.user_claim) && (self.roles.is_empty() || mentions_groups)
    }

    /// Returns the roles that these groups give.
    pub(super) fn roles_of(&self, groups: &[String]) -> BTreeSet<Role> {
        let given = self
            .roles
            .iter()
            .filter(|(_, group)| groups.contains(group));
        given.map(|(role, _)| *role).collect()
    }

    /// Reads the provider's endpoints and keys. They are read anew each time, so that the provider
    /// can change its keys whenever it likes.
    async fn discover(&self) -> anyhow::Result<Client> {
        let http = |request| fetch(self.proxies.clone(), request);
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &http).await?;

        let auth_type = match self.client_auth.unwrap_or(offered_auth(&metadata)) {
            ClientAuth::Basic => AuthType::BasicAuth,
            ClientAuth::Post => AuthType::RequestBody,
        };
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(self.client_id.clone()),
            self.client_secret.clone().map(ClientSecret::new),
        );
        Ok(client
            .set_auth_type(auth_type)
            .set_redirect_uri(RedirectUrl::from_url(self.return_to.clone())))
    }
}

/// Returns the standard's default, unless the provider lists only the other method.
fn offered_auth(metadata: &CoreProviderMetadata) -> ClientAuth {
    let methods = metadata.token_endpoint_auth_methods_supported();
    let offers = |method| methods.is_some_and(|methods| methods.contains(&method));
    if offers(CoreClientAuthMethod::ClientSecretPost)
        && !offers(CoreClientAuthMethod::ClientSecretBasic)
    {
        ClientAuth::Post
    } else {
        ClientAuth::Basic
    }
}

fn to_object(claims: &impl Serialize) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_value(json!(claims))
}

/// Sends a request for `openidconnect`.
async fn fetch(proxies: Proxies, request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let client = proxies.client().timeout(TIMEOUT).build()?;
    let response = client.execute(request.try_into()?).await?;

    let mut converted = HttpResponse::default();
    *converted.status_mut() = response.status();
    *converted.headers_mut() = response.headers().clone();
    *converted.body_mut() = response.bytes().await?.into();
    Ok(converted)
}
