//! The pages. They are rendered on the server from the same use cases as the API, and work without script.

mod access;
mod automation;
mod common;
mod imports;
mod oversight;
mod settings;
mod worklist;

use std::sync::Arc;

pub(crate) use access::provider::Provider;
use axum::{
    Extension, Router,
    http::{HeaderValue, header},
    routing::{get, post},
};
pub(crate) use common::assets::STYLE;
use dueline_domain::Refusal;
use dueline_engine::Engine;
use tower_http::{
    compression::{
        CompressionLayer, CompressionLevel, DefaultPredicate, Predicate,
        predicate::NotForContentType,
    },
    csrf::CsrfLayer,
    set_header::SetResponseHeaderLayer,
};

use self::{
    access::{account, provider, sign_in},
    automation::{executions, jobs, queues},
    common::{assets, live, request},
    oversight::{audit, balancing, board, forecast, handling, nodes, reports},
    worklist::{absences, diary, item, my_work, new_item, release, steps, work},
};
use crate::server::Options;

const POLICY: &str = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub(crate) fn routes(options: Arc<Options>) -> Router<Engine> {
    let always =
        |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    Router::new()
        .route("/", get(my_work::home))
        .route("/sign-in", get(sign_in::show).post(sign_in::submit))
        .route("/sign-in/provider", get(provider::leave))
        .route("/sign-in/return", get(provider::come_back))
        .route("/sign-out", post(sign_in::sign_out))
        .route(
            "/password",
            get(sign_in::show_password).post(sign_in::change_password),
        )
        .route("/account", get(account::show).post(account::revoke))
        .route("/preferences", post(account::set_preferences))
        .route("/live", get(live::stream))
        .route("/work", get(my_work::show).post(my_work::act))
        .route("/items/{id}", get(item::show).post(work::act))
        .route("/items/{id}/heartbeat", post(work::heartbeat))
        .route("/new", get(new_item::show).post(new_item::act))
        .route("/diary", get(diary::show).post(diary::act))
        .route("/orders/{id}", get(steps::order))
        .route("/contracts/{type}/{id}", get(steps::contract))
        .route("/absences", get(absences::show).post(absences::act))
        .route("/board", get(board::show).post(board::balance))
        .route("/forecast", get(forecast::show))
        .route("/handling", get(handling::show).post(handling::act))
        .route(
            "/imports",
            get(imports::show)
                .post(imports::act)
                .layer(axum::extract::DefaultBodyLimit::disable()),
        )
        .route("/imports/{id}", get(imports::progress))
        .route("/reports", get(reports::show))
        .route("/balancing", get(balancing::show))
        .route("/audit", get(audit::show))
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
        .route("/settings", get(settings::overview))
        .route(
            "/settings/access",
            get(settings::access::show).post(settings::access::act),
        )
        .route(
            "/settings/{collection}",
            get(settings::visit).post(settings::visit),
        )
        .route(
            "/settings/{collection}/{key}",
            get(settings::visit).post(settings::visit),
        )
        .route("/assets/{edition}/{*name}", get(assets::serve))
        .fallback(async |visit: request::PageRequest| {
            visit
                .show(|_, _| Err(Refusal::not_found("such page").into()))
                .await
        })
        .layer(Extension(Arc::new(sign_in::SignInLimiter::new(options))))
        .layer(
            // Pages repeat themselves so much that the higher levels spend time and save little.
            CompressionLayer::new()
                .quality(CompressionLevel::Precise(2))
                .compress_when(
                    DefaultPredicate::new().and(NotForContentType::const_new(crate::export::XLSX)),
                ),
        )
        // This covers the sign-in form, which has no sign-in to tie a token to.
        .layer(CsrfLayer::new())
        .layer(always(header::CONTENT_SECURITY_POLICY, POLICY))
        .layer(always(header::REFERRER_POLICY, "same-origin"))
}
