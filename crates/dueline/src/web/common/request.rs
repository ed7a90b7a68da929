//! A browser's request, and the two ways of responding to it.
//!
//! [`PageRequest::show`] renders a page in a read transaction. [`PageRequest::act`] carries out a
//! form in a write transaction and then redirects. If the form is refused, the page is rendered
//! again with what was typed and the reason.

use std::{borrow::Cow, sync::Arc};

use axum::{
    extract::{FromRequest, Request},
    http::{Method, StatusCode, Uri, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use dueline_domain::{ErrorKind, Refusal, office::Office};
use dueline_engine::{Caller, Context, Engine, Error, Result, access, notifications};
use maud::{Markup, html};
use sha2::{Digest, Sha256};

use super::{
    form::{Form, body::FormBody},
    layout,
    ui::{Ui, sentence},
    wording,
};
use crate::{api::ProblemDetails, export::Sheet};

/// The cookie that holds the secret of a sign-in.
pub const SIGN_IN_COOKIE: &str = "dueline";
/// The cookie that holds the entity that the person has switched to.
pub const ENTITY_COOKIE: &str = "dueline-entity";
pub const THEME_COOKIE: &str = "dueline-theme";
/// The field or parameter that names the entity that a page showed. It is empty for all of them.
pub const WORKING_IN: &str = "working_in";

/// A request that has a sign-in's cookie. Whether that sign-in is valid is not known yet: the
/// engine checks it in each transaction.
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
    /// The posted fields, if there are any.
    pub form: Form,
    /// The token that this sign-in's forms carry. It derives from the cookie, which other sites
    /// can't read.
    pub csrf: String,
    /// Why the form was refused. It is set only when the page is shown again.
    pub refusal: Option<Refusal>,
    /// The colour theme, if the person has chosen one.
    pub theme: Option<String>,
}

impl Sent {
    /// Returns what a browser sent that has no sign-in yet.
    pub fn anonymous(uri: Uri, form: Form) -> Self {
        Self {
            query: Form::from_query(&uri),
            form,
            uri,
            ..Self::default()
        }
    }

    /// Returns what was sent, with any refusal reworded for a person.
    fn with_refusal_in_words(&self, office: &Office) -> Cow<'_, Self> {
        let Some(refusal) = &self.refusal else {
            return Cow::Borrowed(self);
        };
        Cow::Owned(Self {
            refusal: Some(wording::in_words(refusal, office)),
            ..self.clone()
        })
    }
}

/// A function that renders a page. It may be called more than once for one request.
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
    /// Refuses a request without a sign-in's cookie, and a form without that sign-in's token. The
    /// error is the response to send.
    pub fn new(head: &Parts, form: Form, engine: &Engine) -> Result<Self, Box<Response>> {
        let is_post = head.method == Method::POST;
        let cookies = CookieJar::from_headers(&head.headers);
        let cookie_value = |name| cookies.get(name).map(|cookie| cookie.value());

        let Some(secret) = cookie_value(SIGN_IN_COOKIE) else {
            return Err(redirect_to_sign_in(&head.uri, is_post).into());
        };
        let csrf = hex::encode(Sha256::digest(format!("csrf {secret}")));
        if is_post && !has_token(&form, &csrf) {
            return Err(wrong_token_page(&head.uri).into());
        }

        // The cookie is shared by all tabs, so it counts only if the request names no entity.
        let query = Form::from_query(&head.uri);
        let shown_entity = form.raw(WORKING_IN).or(query.raw(WORKING_IN));
        let entity = query
            .text("entity")
            .or(shown_entity)
            .or(cookie_value(ENTITY_COOKIE));
        let mut caller = Caller::signed_in(secret);
        caller.entity = entity.and_then(|entity| entity.parse().ok());

        let sent = Sent {
            uri: head.uri.clone(),
            query: query.without(WORKING_IN),
            form,
            csrf,
            refusal: None,
            theme: cookie_value(THEME_COOKIE).map(str::to_owned),
        };
        Ok(Self {
            engine: engine.clone(),
            caller,
            sent: Arc::new(sent),
        })
    }

    /// Renders a page in a read transaction.
    pub async fn show(&self, render: impl Render) -> Response {
        let sent = self.sent.clone();
        let render = Arc::new(render);
        let render = move |cx: &mut Context| {
            let sent = sent.with_refusal_in_words(cx.office);
            let mut ui = Ui::new(cx, &sent);
            ui.unread = notifications::count_unread(cx)?;
            render(cx, &ui)
        };

        let error = match self.engine.read(&self.caller, render.clone()).await {
            Ok(page) => return page.into_response(),
            Err(error) => error,
        };
        let names_entity = self.sent.query.text("entity").is_some();
        if names_entity || !is_refused_as(&error, ErrorKind::NotFound) {
            return self.fail(error);
        }

        // A link may lead out of the entity that was switched to. If the page exists in another of
        // the person's entities, it is shown, and the switch goes back to all of them.
        match self.engine.read(&self.in_all_entities(), render).await {
            Ok(page) => (remove_cookie(ENTITY_COOKIE), page).into_response(),
            Err(error) => self.fail(error),
        }
    }

    /// Returns the caller without the entity that the browser has kept, which may be one that this
    /// person doesn't have.
    pub fn in_all_entities(&self) -> Caller {
        let mut caller = self.caller.clone();
        caller.entity = None;
        caller
    }

    /// Sends a sheet as a file, in the `format` that the page's address asks for.
    pub async fn download(&self, sheet: Result<Sheet>) -> Response {
        match self.send_sheet(sheet).await {
            Ok(response) => response,
            Err(error) => self.fail(error),
        }
    }

    async fn send_sheet(&self, sheet: Result<Sheet>) -> Result<Response> {
        let sheet = sheet?;
        let format = self.sent.query.decode(|name| name == "format")?;
        sheet
            .send(self.engine.clone(), self.caller.clone(), format)
            .await
    }

    /// Runs `work` in a write transaction, and redirects to the address that it returns. If it is
    /// refused, the page is shown again as it was filled in. A form that is sent twice is carried
    /// out once, and leads to the same address both times.
    pub async fn act(
        &self,
        work: impl Fn(&mut Context, &Form) -> Result<String> + Send + 'static,
        render: impl Render,
    ) -> Response {
        let sent = self.sent.clone();
        let work_once =
            move |cx: &mut Context| access::carry_out_once(cx, |cx| work(cx, &sent.form));
        let outcome = self.engine.write(&self.caller_once(), work_once).await;
        self.redirect_or_show_refusal(outcome, render).await
    }

    /// Redirects to the address in `outcome`, or shows the page again with the refusal. This is for
    /// a handler that carries its form out itself, and not through [`Self::act`].
    pub async fn redirect_or_show_refusal(
        &self,
        outcome: Result<String>,
        render: impl Render,
    ) -> Response {
        match outcome {
            Ok(address) => Redirect::to(&address).into_response(),
            Err(Error::Refused(refusal)) => self.show_refused(refusal, render).await,
            Err(error) => self.fail(error),
        }
    }

    /// Renders the page with a refusal on it, under that refusal's status.
    async fn show_refused(&self, refusal: Refusal, render: impl Render) -> Response {
        let status = ProblemDetails::from(refusal.clone()).status();
        let mut request = self.clone();
        Arc::make_mut(&mut request.sent).refusal = Some(refusal);

        let mut response = request.show(render).await;
        // If the page itself can't be shown, its redirect or its error keeps its own status.
        if response.status().is_success() {
            *response.status_mut() = status;
        }
        response
    }

    /// Responds to an error that leaves no page to show.
    pub fn fail(&self, error: Error) -> Response {
        if is_refused_as(&error, ErrorKind::Unauthenticated) {
            let had_form = !self.sent.form.is_empty();
            return redirect_to_sign_in(&self.sent.uri, had_form);
        }
        if matches!(&error, Error::Refused(refusal) if refusal.code == "one-time-password") {
            return Redirect::to("/password").into_response();
        }

        let error = match error {
            Error::Refused(refusal) => wording::with_labels(&refusal).into(),
            other => other,
        };
        let problem = ProblemDetails::from(error);
        let page = layout::notice_page(&problem.title, &sentence(&problem.detail));
        (problem.status(), page).into_response()
    }
}

pub fn is_refused_as(error: &Error, kind: ErrorKind) -> bool {
    matches!(error, Error::Refused(refusal) if refusal.ground == kind)
}

/// Returns a cookie for the whole site, which scripts can't read.
pub fn cookie(name: &'static str, value: String) -> Cookie<'static> {
    Cookie::build((name, value))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .build()
}

/// Returns the part of a response that makes the browser delete a cookie.
pub fn remove_cookie(name: &'static str) -> CookieJar {
    let mut cookie = cookie(name, String::new());
    cookie.make_removal();
    CookieJar::new().add(cookie)
}

/// Compares hashes, so that the time taken says nothing about the token.
fn has_token(form: &Form, token: &str) -> bool {
    let posted = form.raw("csrf").unwrap_or("");
    Sha256::digest(posted) == Sha256::digest(token)
}

fn wrong_token_page(form_address: &Uri) -> Response {
    // These two addresses only take forms, and have no page.
    let page_address = match form_address.path() {
        "/preferences" | "/sign-out" => "/".to_owned(),
        path => Form::from_query(form_address).at(&format!("/{}", path.trim_start_matches('/'))),
    };
    let content = html! {
        p { "This form is from an earlier sign-in, so nothing was done." }
        p { a href=(page_address) { "Open the page again" } }
    };
    let page = layout::bare("The page is out of date", content);
    (StatusCode::FORBIDDEN, page).into_response()
}

/// Redirects to the sign-in page, which afterwards leads back to `from`. If the request had a form,
/// that page says that nothing was done.
fn redirect_to_sign_in(from: &Uri, had_form: bool) -> Response {
    let next = match from.path() {
        "/" | "/sign-out" => None,
        _ => Some(from.path_and_query().map_or("/", |path| path.as_str())),
    };
    let query = Form::default()
        .with("next", next)
        .with("notice", had_form.then_some("signed-out"));
    Redirect::to(&query.at("/sign-in")).into_response()
}
