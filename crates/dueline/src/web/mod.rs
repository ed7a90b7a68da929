//! The pages. They are rendered on the server from the same use cases as the API, and work without
//! script.
//!
//! Each folder is one area of pages, except `common`, which holds what the areas share and imports
//! none of them. An area may import another, but never in a cycle: if two need each other, move the
//! shared part to `common`.
//!
//! A page usually has two handlers. `show` renders it, and `act` carries out the form that was
//! posted to it. See [`common::request`].

mod access;
mod automation;
mod common;
mod imports;
mod oversight;
mod settings;
mod setup;
mod worklist;

use std::sync::Arc;

use axum::{
    Extension, Router,
    http::{HeaderName, HeaderValue, header},
    middleware::map_response,
    response::Response,
    routing::{get, post},
};
use dueline_domain::Refusal;
use dueline_engine::Engine;
use tower_http::{
    compression::{
        CompressionLayer, CompressionLevel, DefaultPredicate, Predicate,
        predicate::NotForContentType,
    },
    set_header::SetResponseHeaderLayer,
};

pub(crate) use self::{
    access::provider::{ClientAuth, Provider},
    common::assets::STYLE,
};
use self::{
    access::{account, limiter::SignInLimiter, own_origin, password, provider_sign_in, sign_in},
    automation::{executions, jobs, queues},
    common::{assets, live, request::PageRequest},
    oversight::{
        audit, balancing, board, erasure, forecast, handling, learned_takes, nodes, plan, remedies,
        report_items, reports,
    },
    worklist::{
        absences, correction, diary, documents, item, my_work, new_item, notifications, release,
        search, steps, work,
    },
};
use crate::{
    download::{BYTES, PDF},
    export::XLSX,
    server::Options,
};

const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; object-src 'none'; base-uri 'none'; \
                                       form-action 'self'; frame-ancestors 'none'";

/// Returns the pages with the middleware that all of them have.
pub(crate) fn routes(options: Arc<Options>) -> Router<Engine> {
    let limiter = SignInLimiter::new(options.sign_ins_per_minute);

    // Pages repeat themselves so much that the higher levels spend time and save little.
    let is_compressible = DefaultPredicate::new()
        .and(NotForContentType::const_new(XLSX))
        .and(NotForContentType::const_new(PDF))
        .and(NotForContentType::const_new(BYTES));
    let compression = CompressionLayer::new()
        .quality(CompressionLevel::Precise(2))
        .compress_when(is_compressible);

    let mut pages = pages().layer(own_origin::check(&options));
    if let Some(base_path) = options.base_path() {
        pages = pages.layer(map_response(move |response| {
            let base_path = base_path.clone();
            async move { base_path.add_to_page(response).await }
        }));
    }

    pages
        .layer(Extension(Arc::new(limiter)))
        .layer(Extension(options))
        .layer(compression)
        .layer(set_header(
            header::CONTENT_SECURITY_POLICY,
            CONTENT_SECURITY_POLICY,
        ))
        .layer(set_header(header::REFERRER_POLICY, "same-origin"))
}

/// The tests of roles and of entities read this list from the source, so they cover a new page.
fn pages() -> Router<Engine> {
    Router::new()
        .route("/", get(my_work::home))
        .route("/setup", get(setup::show).post(setup::submit))
        .route("/sign-in", get(sign_in::show).post(sign_in::submit))
        .route("/sign-in/provider", get(provider_sign_in::start))
        .route("/sign-in/return", get(provider_sign_in::finish))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/password", get(password::show).post(password::change))
        .route("/account", get(account::show).post(account::revoke))
        .route(
            "/notifications",
            get(notifications::show).post(notifications::act),
        )
        .route("/preferences", post(account::set_preferences))
        .route("/live", get(live::stream))
        .route("/work", get(my_work::show).post(my_work::act))
        .route("/items/{id}", get(item::show).post(work::act))
        .route("/items/{id}/heartbeat", post(work::heartbeat))
        .route(
            "/items/{id}/correction",
            get(correction::show).post(correction::act),
        )
        .route("/items/{id}/documents/{attachment}", get(documents::open))
        .route("/search", get(search::show))
        .route("/new", get(new_item::show).post(new_item::act))
        .route("/diary", get(diary::show).post(diary::act))
        .route("/orders/{id}", get(steps::order))
        .route("/contracts/{type}/{id}", get(steps::contract))
        .route("/absences", get(absences::show).post(absences::act))
        .route("/board", get(board::show).post(board::act))
        .route("/forecast", get(forecast::show))
        .route("/forecast/remedies", get(remedies::show))
        .route("/plan", get(plan::show))
        .route("/handling", get(handling::show).post(handling::act))
        .route("/imports", get(imports::show).post(imports::act))
        .route(
            "/imports/tracker",
            get(imports::tracker::show).post(imports::tracker::act),
        )
        .route(
            "/imports/{id}",
            get(imports::progress::show).post(imports::progress::undo),
        )
        .route("/reports", get(reports::show).post(learned_takes::accept))
        .route("/reports/items", get(report_items::show))
        .route("/balancing", get(balancing::show))
        .route("/audit", get(audit::show))
        .route("/erasure", get(erasure::show).post(erasure::act))
        .route("/nodes", get(nodes::show))
        .route("/jobs", get(jobs::list))
        .route("/jobs/{key}", get(jobs::show).post(jobs::act))
        .route("/queues", get(queues::list))
        .route("/queues/{key}", get(queues::show).post(queues::act))
        .route("/executions", get(executions::list))
        .route(
            "/executions/{id}",
            get(executions::show).post(executions::act),
        )
        .route("/releases/{id}", get(release::find))
        .route(
            "/settings",
            get(settings::overview).post(settings::withdraw),
        )
        .route(
            "/settings/access",
            get(settings::access::show).post(settings::access::act),
        )
        .route(
            "/settings/{collection}",
            get(settings::show).post(settings::act),
        )
        .route(
            "/settings/{collection}/{key}",
            get(settings::show).post(settings::act),
        )
        .route("/assets/{edition}/{*name}", get(assets::serve))
        .fallback(not_found)
}

/// Checks the sign-in first, as any other page does, and then says that there is no such page.
async fn not_found(request: PageRequest) -> Response {
    request
        .show(|_, _| Err(Refusal::not_found("such page").into()))
        .await
}

/// Sets a header on each response that doesn't have its own, as that of a document does.
fn set_header(name: HeaderName, value: &'static str) -> SetResponseHeaderLayer<HeaderValue> {
    SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value))
}
