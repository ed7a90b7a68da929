//! A browser's request, and the two ways of answering it: showing a page, and acting on a form.

use std::sync::Arc;

use axum::{
    extract::{FromRequest, Request},
    http::{Method, StatusCode, Uri},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use dueline_domain::{ErrorKind, Refusal};
use dueline_engine::{Caller, Context, Engine, Error, Result};
use maud::Markup;
use sha2::{Digest, Sha256};

use super::{
    form::{Form, body::FormBody},
    layout,
    ui::Ui,
};
use crate::api::ProblemDetails;

pub const COOKIE: &str = "dueline";
pub const ENTITY_COOKIE: &str = "dueline-entity";
pub const THEME_COOKIE: &str = "dueline-theme";

#[derive(Clone)]
pub struct PageRequest {
    pub engine: Engine,
    pub caller: Caller,
    pub sent: Arc<Sent>,
}

/// What the browser sent.
#[derive(Clone, Default)]
pub struct Sent {
    pub uri: Uri,
    pub query: Form,
    pub form: Form,
    /// The token that this sign-in's forms carry. It derives from the cookie, which other sites can't read.
    pub csrf: String,
    /// Why the form was refused, where the page is shown again.
    pub refusal: Option<Refusal>,
    /// Where they have chosen one.
    pub theme: Option<String>,
}

pub trait Render: Fn(&mut Context, &Ui) -> Result<Markup> + Send + Sync + 'static {}

impl<F: Fn(&mut Context, &Ui) -> Result<Markup> + Send + Sync + 'static> Render for F {}

impl FromRequest<Engine> for PageRequest {
    type Rejection = Response;

    async fn from_request(request: Request, engine: &Engine) -> Result<Self, Response> {
        let (head, body) = request.into_parts();
        let FormBody(body) = FormBody::from_request(Request::new(body), engine).await?;
        Self::new(&head, Form::read(&body), engine).map_err(|response| *response)
    }
}

impl PageRequest {
    /// Refuses one without a sign-in's cookie, and a form without that sign-in's token.
    pub fn new(
        head: &axum::http::request::Parts,
        form: Form,
        engine: &Engine,
    ) -> Result<Self, Box<Response>> {
        let (uri, posted, cookies) = (
            head.uri.clone(),
            head.method == Method::POST,
            CookieJar::from_headers(&head.headers),
        );
        let (secret, query) = (
            cookies
                .get(COOKIE)
                .ok_or_else(|| to_sign_in(&uri, posted))?
                .value(),
            Form::read(uri.query().unwrap_or("").as_bytes()),
        );
        let csrf = hex::encode(Sha256::digest(format!("csrf {secret}")));
        // Hashes are compared, so that the time taken says nothing about the token.
        if posted && Sha256::digest(form.raw("csrf").unwrap_or("")) != Sha256::digest(&csrf) {
            let stale = "This form is from an earlier sign-in, so nothing was done. Go back, reload the page and try again.";
            return Err((
                StatusCode::FORBIDDEN,
                layout::notice_page("The page is out of date", stale),
            )
                .into_response()
                .into());
        }
        let mut caller = Caller::signed_in(secret);
        let [entity, theme] = [ENTITY_COOKIE, THEME_COOKIE]
            .map(|name| cookies.get(name).map(|cookie| cookie.value()));
        caller.entity = query
            .text("entity")
            .or(entity)
            .and_then(|entity| entity.parse().ok());
        Ok(Self {
            engine: engine.clone(),
            caller,
            sent: Arc::new(Sent {
                uri,
                query,
                form,
                csrf,
                refusal: None,
                theme: theme.map(str::to_owned),
            }),
        })
    }

    pub async fn show(&self, render: impl Render) -> Response {
        let (sent, render) = (self.sent.clone(), Arc::new(render));
        let render = move |cx: &mut Context| render(cx, &Ui::new(cx, &sent));
        let page = match self.engine.read(&self.caller, render.clone()).await {
            // A link may lead out of the entity that was switched to, which then switches back to all.
            Err(Error::Refused(Refusal {
                ground: ErrorKind::NotFound,
                ..
            })) if self.sent.query.text("entity").is_none() => self
                .engine
                .read(&self.in_all_entities(), render)
                .await
                .map(|page| (forget(ENTITY_COOKIE), page).into_response()),
            page => page.map(IntoResponse::into_response),
        };
        page.unwrap_or_else(|error| self.fail(error))
    }

    /// Whatever entity the browser has kept, which may be one that this person doesn't have.
    pub fn in_all_entities(&self) -> Caller {
        let mut caller = self.caller.clone();
        caller.entity = None;
        caller
    }

    /// Sends the file that the page's address asks for in `format`.
    pub async fn download(&self, sheet: Result<crate::export::Sheet>) -> Response {
        let sent = async {
            sheet?
                .send(
                    self.engine.clone(),
                    self.caller.clone(),
                    self.sent.query.decode(|name| name == "format")?,
                )
                .await
        };
        sent.await.unwrap_or_else(|error| self.fail(error))
    }

    /// Goes on to the address that `work` answers. If that is refused, the page is shown again, as it was filled in.
    pub async fn act(
        &self,
        work: impl Fn(&mut Context, &Form) -> Result<String> + Send + 'static,
        render: impl Render,
    ) -> Response {
        let sent = self.sent.clone();
        self.follow(
            self.engine
                .write(&self.caller, move |cx| work(cx, &sent.form))
                .await,
            render,
        )
        .await
    }

    pub async fn follow(&self, outcome: Result<String>, render: impl Render) -> Response {
        match outcome {
            Ok(address) => Redirect::to(&address).into_response(),
            Err(Error::Refused(refusal)) => {
                let status = ProblemDetails::from(refusal.clone()).status();
                let sent = Arc::new(Sent {
                    refusal: Some(refusal),
                    ..Sent::clone(&self.sent)
                });
                let page = Self {
                    sent,
                    ..self.clone()
                }
                .show(render)
                .await;
                if page.status().is_success() {
                    (status, page).into_response()
                } else {
                    page
                }
            }
            Err(error) => self.fail(error),
        }
    }

    pub fn fail(&self, error: Error) -> Response {
        match error {
            Error::Refused(Refusal {
                ground: ErrorKind::Unauthenticated,
                ..
            }) => to_sign_in(&self.sent.uri, !self.sent.form.is_empty()),
            Error::Refused(Refusal {
                code: "one-time-password",
                ..
            }) => Redirect::to("/password").into_response(),
            error => {
                let problem = ProblemDetails::from(error);
                (
                    problem.status(),
                    layout::notice_page(&problem.title, &super::ui::sentence(&problem.detail)),
                )
                    .into_response()
            }
        }
    }
}

pub fn cookie(name: &'static str, value: String) -> Cookie<'static> {
    Cookie::build((name, value))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .build()
}

pub fn forget(name: &'static str) -> CookieJar {
    let mut cookie = cookie(name, String::new());
    cookie.make_removal();
    CookieJar::new().add(cookie)
}

fn to_sign_in(from: &Uri, posted: bool) -> Response {
    let back = Some(from.path_and_query().map_or("/", |path| path.as_str()))
        .filter(|_| !matches!(from.path(), "/" | "/sign-out"));
    let query = Form::default()
        .with("next", back)
        .with("notice", posted.then_some("signed-out"));
    Redirect::to(&query.at("/sign-in")).into_response()
}
