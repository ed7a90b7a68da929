//! Refuses forms that another site has sent. This covers the sign-in form too, which has no sign-in
//! to tie a token to.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use tower_http::csrf::{CsrfLayer, ProtectionError};

use crate::{server::Options, web::common::layout};

type Explain = fn(ProtectionError) -> Response;

/// Returns the check. Over plain HTTP it compares `Origin` with `Host`, which a proxy may have
/// rewritten, and so the public URL counts as Dueline's own origin too.
pub fn check(options: &Options) -> CsrfLayer<Explain> {
    let mut layer = CsrfLayer::new();
    if let Some(url) = &options.public_url {
        layer = layer
            .add_trusted_origin(url.origin())
            .expect("a public URL has an origin");
    }
    layer.with_rejection_response(explain as Explain)
}

fn explain(_: ProtectionError) -> Response {
    let page = layout::notice_page(
        "This form came from another address",
        "Nothing was done, because the form was not sent from Dueline's own address. If Dueline \
         is behind a proxy, its operator must set --public-url to the address in your browser.",
    );
    (StatusCode::FORBIDDEN, page).into_response()
}
