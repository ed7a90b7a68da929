//! Makes a form act once, however often a double click or a reload sends it.
//!
//! Every posted form gets a random mark when it is rendered. The engine stores the mark in the
//! transaction that carries the form out. A repeat then leads to where the first sending led, or
//! is told that the form was already sent. A form that was refused stores nothing, and so can be
//! sent again.

use axum::response::{IntoResponse, Redirect, Response};
use dueline_engine::{Caller, Context, Error, Result, Work, access};
use maud::Markup;
use sha2::{Digest, Sha256};

use super::{
    form::kept_field,
    request::{PageRequest, Render},
};

const MARK: &str = "once";

/// Returns the hidden field that tells this rendering of a form from any other.
pub(super) fn mark() -> Markup {
    kept_field(MARK, rand::random::<u128>())
}

impl PageRequest {
    /// Returns the caller with the form's mark. The engine checks the mark by itself when it
    /// changes settings and passwords. For any other change, use [`Self::act`] or
    /// [`Self::write_once`].
    pub fn caller_once(&self) -> Caller {
        let form = &self.sent.form;
        if form.text(MARK).is_none() {
            return self.caller.clone();
        }

        // The values count too, so that a person can go back, fill the form in differently and
        // send it again.
        let digest = Sha256::digest(format!("{} {}", self.sent.uri.path(), form.encoded()));
        self.caller.clone().sending_form(&hex::encode(digest))
    }

    /// Runs `work` in one transaction, unless the form has been carried out before.
    pub async fn write_once<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        let guarded = move |cx: &mut Context| {
            access::accept_form(cx)?;
            work(cx)
        };
        self.engine.write(&self.caller_once(), guarded).await
    }

    /// Returns whether the form is known to have been carried out before.
    pub async fn is_repeat(&self) -> bool {
        let was_sent = self
            .engine
            .read(&self.caller_once(), access::form_was_sent)
            .await;
        was_sent.unwrap_or(false)
    }

    /// Works like [`Self::redirect_or_show_refusal`], but redirects to `if_repeated` if the form
    /// has been carried out before.
    pub async fn redirect_or_show_refusal_once(
        &self,
        outcome: Result<String>,
        if_repeated: &str,
        render: impl Render,
    ) -> Response {
        // A repeat may be refused because of what the first sending did, such as taking a key,
        // before its mark is looked at. So any refusal may be that of a repeat.
        if matches!(outcome, Err(Error::Refused(_))) {
            let caller = self.caller_once();
            match self.engine.read(&caller, access::form_was_sent).await {
                Ok(true) => return Redirect::to(if_repeated).into_response(),
                Ok(false) => {}
                Err(error) => return self.fail(error),
            }
        }
        self.redirect_or_show_refusal(outcome, render).await
    }
}
