//! The routes of the settings. Every collection has the same routes and differs only in the type of
//! its records. The OpenAPI document needs a function for each route, so two macros declare them.

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use dueline_calendar::Calendar;
use dueline_domain::{
    Id, Key, Refusal,
    alert::Alerts,
    balancing::Balancing,
    dispatch::Manager,
    job::{Job, JobStatus},
    mail::Mailbox,
    office::{
        Action, Address, Collection, Customer, Entity, Kind, Organisation, Settings, Sla, Team,
        User,
    },
    queue::{Queue, Requestor},
    trigger::Trigger,
};
use dueline_engine::{
    Page, Paging,
    office::{self, Applied, ApplyOptions, Setting, SettingVersion},
    queue::QueueStatus,
    release::Proposed,
};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes, StatusResult, accepted_or, accepted_or_ok,
    body::WithBody,
    call::Call,
    created_or_ok,
    params::{ListQuery, PathParams, QueryParams},
    version::{etag, expected_version},
};

// This type and the next two only describe responses in the OpenAPI document. What is sent is a
// `Setting`, whose body is untyped JSON.

/// A record of the settings, with its key and version.
#[derive(serde::Serialize, ToSchema)]
pub(super) struct Versioned<T> {
    /// It is missing where the collection has only one record.
    key: Option<Key>,
    version: i64,
    /// The release in which a change of it waits.
    locked_by: Option<Id>,
    /// In the response to a change, the number of unfinished items that now have another deadline.
    deadlines_recomputed: Option<i64>,
    #[serde(flatten)]
    body: T,
}

#[derive(serde::Serialize, ToSchema)]
pub(super) struct JobWithStatus {
    #[serde(flatten)]
    job: Job,
    #[serde(flatten)]
    status: JobStatus,
}

#[derive(serde::Serialize, ToSchema)]
pub(super) struct QueueWithStatus {
    #[serde(flatten)]
    queue: Queue,
    #[serde(flatten)]
    status: QueueStatus,
}

/// Declares the routes of a collection that has only one record.
// The formatter would indent the attributes in these macros further at each run.
#[rustfmt::skip]
macro_rules! single {
    ($collection:ident, $body:ident, $path:literal) => {{
        /// Read the record
        #[utoipa::path(
            get,
            path = $path,
            responses((status = OK, body = inline(Versioned<$body>))),
        )]
        async fn get(call: Call) -> Result<Response, Failure> {
            read(call, Address::single(Collection::$collection)).await
        }

        /// Replace the record
        #[utoipa::path(
            put,
            path = $path,
            request_body = $body,
            responses(
                (status = OK, body = inline(Versioned<$body>)),
                (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed),
            ),
        )]
        async fn put(headers: HeaderMap, request: WithBody<Value>) -> Result<Response, Failure> {
            write(request, Address::single(Collection::$collection), &headers).await
        }

        /// List the record's versions, the latest first
        #[utoipa::path(
            get,
            path = concat!($path, "/versions"),
            params(Paging),
            responses((status = OK, body = Page<SettingVersion>)),
        )]
        async fn versions(
            call: Call,
            ListQuery(_, paging): ListQuery,
        ) -> JsonResult<Page<SettingVersion>> {
            let address = Address::single(Collection::$collection);
            call.read(move |cx| office::versions(cx, &address, &paging)).await
        }

        Routes::new().routes(routes!(get, put)).routes(routes!(versions))
    }};
}

/// Declares the routes of a collection whose records have keys. A `$body` is sent, and a `$shown`
/// is returned.
#[rustfmt::skip]
macro_rules! keyed {
    ($collection:ident, $body:ident, $shown:ident, $path:literal) => {{
        /// List the records, by key
        #[utoipa::path(
            get,
            path = $path,
            params(Paging),
            responses((status = OK, body = inline(Page<Versioned<$shown>>))),
        )]
        async fn list(call: Call, ListQuery(_, paging): ListQuery) -> JsonResult<Page<Setting>> {
            call.read(move |cx| office::settings(cx, Collection::$collection, &paging)).await
        }

        /// Read a record
        #[utoipa::path(
            get,
            path = concat!($path, "/{key}"),
            params(("key" = Key, Path)),
            responses((status = OK, body = inline(Versioned<$shown>))),
        )]
        async fn get(call: Call, PathParams(key): PathParams<Key>) -> Result<Response, Failure> {
            read(call, Address::keyed(Collection::$collection, key)).await
        }

        /// Create or replace a record
        #[utoipa::path(
            put,
            path = concat!($path, "/{key}"),
            params(("key" = Key, Path)),
            request_body = $body,
            responses(
                (status = OK, body = inline(Versioned<$shown>)),
                (status = CREATED, body = inline(Versioned<$shown>)),
                (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed),
            ),
        )]
        async fn put(
            PathParams(key): PathParams<String>,
            headers: HeaderMap,
            request: WithBody<Value>,
        ) -> Result<Response, Failure> {
            let key = key.parse().map_err(|error| Refusal::invalid("key", error))?;
            write(request, Address::keyed(Collection::$collection, key), &headers).await
        }

        /// Remove a record that nothing needs
        #[utoipa::path(
            delete,
            path = concat!($path, "/{key}"),
            params(("key" = Key, Path)),
            responses(
                (status = NO_CONTENT),
                (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed),
            ),
        )]
        async fn delete(
            call: Call,
            PathParams(key): PathParams<Key>,
            headers: HeaderMap,
        ) -> Result<Response, Failure> {
            remove(call, Address::keyed(Collection::$collection, key), &headers).await
        }

        /// List a record's versions, the latest first
        #[utoipa::path(
            get,
            path = concat!($path, "/{key}/versions"),
            params(("key" = Key, Path), Paging),
            responses((status = OK, body = Page<SettingVersion>)),
        )]
        async fn versions(
            call: Call,
            PathParams(key): PathParams<Key>,
            ListQuery(_, paging): ListQuery,
        ) -> JsonResult<Page<SettingVersion>> {
            let address = Address::keyed(Collection::$collection, key);
            call.read(move |cx| office::versions(cx, &address, &paging)).await
        }

        Routes::new()
            .routes(routes!(list))
            .routes(routes!(get, put, delete))
            .routes(routes!(versions))
    }};
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(apply))
        .merge(single!(Organisation, Organisation, "/organisation"))
        .merge(single!(Balancing, Balancing, "/balancing"))
        .merge(keyed!(Calendars, Calendar, Calendar, "/calendars"))
        .merge(keyed!(Entities, Entity, Entity, "/entities"))
        .merge(keyed!(Teams, Team, Team, "/teams"))
        .merge(keyed!(Actions, Action, Action, "/actions"))
        .merge(keyed!(Slas, Sla, Sla, "/slas"))
        .merge(keyed!(Customers, Customer, Customer, "/customers"))
        .merge(keyed!(Kinds, Kind, Kind, "/kinds"))
        .merge(keyed!(Users, User, User, "/users"))
        .merge(single!(Alerts, Alerts, "/alerts"))
        .merge(keyed!(Jobs, Job, JobWithStatus, "/jobs"))
        .merge(keyed!(Queues, Queue, QueueWithStatus, "/queues"))
        .merge(keyed!(Requestors, Requestor, Requestor, "/requestors"))
        .merge(keyed!(Managers, Manager, Manager, "/managers"))
        .merge(keyed!(Triggers, Trigger, Trigger, "/triggers"))
        .merge(keyed!(Mailboxes, Mailbox, Mailbox, "/mailboxes"))
}

/// Apply a whole office, all of it or none
#[utoipa::path(
    post,
    path = "/apply",
    params(ApplyOptions),
    request_body = Settings,
    responses(
        (status = OK, body = Applied),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Applied),
    ),
)]
async fn apply(
    QueryParams(options): QueryParams<ApplyOptions>,
    WithBody(call, document): WithBody<Value>,
) -> StatusResult<Applied> {
    let applied = call.engine.apply(&call.caller, document, options).await?;
    Ok((accepted_or_ok(applied.release.is_some()), Json(applied)))
}

async fn read(call: Call, address: Address) -> Result<Response, Failure> {
    let setting = call.read(move |cx| office::setting(cx, &address)).await?;
    Ok((etag(setting.version), setting).into_response())
}

async fn write(
    WithBody(call, body): WithBody<Value>,
    address: Address,
    headers: &HeaderMap,
) -> Result<Response, Failure> {
    let version = expected_version(headers)?;
    let outcome = call
        .engine
        .put_setting(&call.caller, address, body, version)
        .await?;
    Ok(accepted_or(outcome, |saved| {
        let status = created_or_ok(saved.created);
        (status, etag(saved.setting.version), Json(saved))
    }))
}

async fn remove(call: Call, address: Address, headers: &HeaderMap) -> Result<Response, Failure> {
    let version = expected_version(headers)?;
    let outcome = call
        .engine
        .remove_setting(&call.caller, address, version)
        .await?;
    Ok(accepted_or(outcome, |()| StatusCode::NO_CONTENT))
}
