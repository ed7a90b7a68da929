//! The settings. Every collection has the same routes, and differs only in the shape of its records.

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
    Answer, Created, Failure, Routes,
    extract::{Asked, At, Call, Listed, Sent},
    submitted,
    version::{etag, expected_version},
};

/// Describes a [`Setting`] whose body is a `T`.
#[derive(serde::Serialize, ToSchema)]
pub(super) struct Versioned<T> {
    /// Empty for a single object.
    key: Option<Key>,
    version: i64,
    /// The release in which a change of it waits.
    locked_by: Option<Id>,
    /// After a change: how many unfinished items now have another deadline.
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

// The formatter would indent the attribute of three lines further at each run.
#[rustfmt::skip]
macro_rules! single {
    ($collection:ident, $body:ident, $path:literal, $versions:literal) => {{
        /// Read the record
        #[utoipa::path(get, path = $path, responses((status = OK, body = inline(Versioned<$body>))))]
        async fn get(call: Call) -> Result<Response, Failure> {
            read(call, Address::single(Collection::$collection)).await
        }

        /// Replace the record
        #[utoipa::path(put, path = $path, request_body = $body,
            responses((status = OK, body = inline(Versioned<$body>)),
                (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed)))]
        async fn put(headers: HeaderMap, sent: Sent<Value>) -> Result<Response, Failure> {
            write(sent, Address::single(Collection::$collection), &headers).await
        }

        /// List the record's versions, the latest first
        #[utoipa::path(get, path = $versions, params(Paging), responses((status = OK, body = Page<SettingVersion>)))]
        async fn versions(call: Call, Listed(_, paging): Listed) -> Answer<Page<SettingVersion>> {
            call.read(move |cx| office::versions(cx, &Address::single(Collection::$collection), &paging)).await
        }

        Routes::new().routes(routes!(get, put)).routes(routes!(versions))
    }};
}

macro_rules! keyed {
    ($collection:ident, $body:ident, $shown:ident, $all:literal, $one:literal, $versions:literal) => {{
        /// List the records, by key
        #[utoipa::path(get, path = $all, params(Paging), responses((status = OK, body = inline(Page<Versioned<$shown>>))))]
        async fn list(call: Call, Listed(_, paging): Listed) -> Answer<Page<Setting>> {
            call.read(move |cx| office::settings(cx, Collection::$collection, &paging)).await
        }

        /// Read a record
        #[utoipa::path(get, path = $one, params(("key" = Key, Path)),
            responses((status = OK, body = inline(Versioned<$shown>))))]
        async fn get(call: Call, At(key): At<Key>) -> Result<Response, Failure> {
            read(call, Address::keyed(Collection::$collection, key)).await
        }

        /// Create or replace a record
        #[utoipa::path(put, path = $one, params(("key" = Key, Path)), request_body = $body,
            responses((status = OK, body = inline(Versioned<$shown>)),
                (status = CREATED, body = inline(Versioned<$shown>)),
                (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed)))]
        async fn put(At(key): At<String>, headers: HeaderMap, sent: Sent<Value>) -> Result<Response, Failure> {
            let key = key.parse().map_err(|error| Refusal::invalid("key", error))?;
            write(sent, Address::keyed(Collection::$collection, key), &headers).await
        }

        /// Remove a record that nothing needs
        #[utoipa::path(delete, path = $one, params(("key" = Key, Path)),
            responses((status = NO_CONTENT),
                (status = ACCEPTED, description = "It waits for a second admin.", body = Proposed)))]
        async fn delete(call: Call, At(key): At<Key>, headers: HeaderMap) -> Result<Response, Failure> {
            remove(call, Address::keyed(Collection::$collection, key), &headers).await
        }

        /// List a record's versions, the latest first
        #[utoipa::path(get, path = $versions, params(("key" = Key, Path), Paging),
            responses((status = OK, body = Page<SettingVersion>)))]
        async fn versions(call: Call, At(key): At<Key>, Listed(_, paging): Listed) -> Answer<Page<SettingVersion>> {
            let address = Address::keyed(Collection::$collection, key);
            call.read(move |cx| office::versions(cx, &address, &paging)).await
        }

        Routes::new().routes(routes!(list)).routes(routes!(get, put, delete)).routes(routes!(versions))
    }};
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(apply))
        .merge(single!(
            Organisation,
            Organisation,
            "/organisation",
            "/organisation/versions"
        ))
        .merge(single!(
            Balancing,
            Balancing,
            "/balancing",
            "/balancing/versions"
        ))
        .merge(keyed!(
            Calendars,
            Calendar,
            Calendar,
            "/calendars",
            "/calendars/{key}",
            "/calendars/{key}/versions"
        ))
        .merge(keyed!(
            Entities,
            Entity,
            Entity,
            "/entities",
            "/entities/{key}",
            "/entities/{key}/versions"
        ))
        .merge(keyed!(
            Teams,
            Team,
            Team,
            "/teams",
            "/teams/{key}",
            "/teams/{key}/versions"
        ))
        .merge(keyed!(
            Actions,
            Action,
            Action,
            "/actions",
            "/actions/{key}",
            "/actions/{key}/versions"
        ))
        .merge(keyed!(
            Slas,
            Sla,
            Sla,
            "/slas",
            "/slas/{key}",
            "/slas/{key}/versions"
        ))
        .merge(keyed!(
            Customers,
            Customer,
            Customer,
            "/customers",
            "/customers/{key}",
            "/customers/{key}/versions"
        ))
        .merge(keyed!(
            Kinds,
            Kind,
            Kind,
            "/kinds",
            "/kinds/{key}",
            "/kinds/{key}/versions"
        ))
        .merge(keyed!(
            Users,
            User,
            User,
            "/users",
            "/users/{key}",
            "/users/{key}/versions"
        ))
        .merge(single!(Alerts, Alerts, "/alerts", "/alerts/versions"))
        .merge(keyed!(
            Jobs,
            Job,
            JobWithStatus,
            "/jobs",
            "/jobs/{key}",
            "/jobs/{key}/versions"
        ))
        .merge(keyed!(
            Queues,
            Queue,
            QueueWithStatus,
            "/queues",
            "/queues/{key}",
            "/queues/{key}/versions"
        ))
        .merge(keyed!(
            Requestors,
            Requestor,
            Requestor,
            "/requestors",
            "/requestors/{key}",
            "/requestors/{key}/versions"
        ))
        .merge(keyed!(
            Managers,
            Manager,
            Manager,
            "/managers",
            "/managers/{key}",
            "/managers/{key}/versions"
        ))
        .merge(keyed!(
            Triggers,
            Trigger,
            Trigger,
            "/triggers",
            "/triggers/{key}",
            "/triggers/{key}/versions"
        ))
}

/// Apply a whole office, all of it or none
#[utoipa::path(post, path = "/apply", params(ApplyOptions), request_body = Settings,
    responses((status = OK, body = Applied),
        (status = ACCEPTED, description = "It waits for a second admin.", body = Applied)))]
async fn apply(
    Asked(options): Asked<ApplyOptions>,
    Sent(call, document): Sent<Value>,
) -> Created<Applied> {
    let applied = call.engine.apply(&call.caller, document, options).await?;
    Ok((
        if applied.release.is_some() {
            StatusCode::ACCEPTED
        } else {
            StatusCode::OK
        },
        Json(applied),
    ))
}

async fn read(call: Call, address: Address) -> Result<Response, Failure> {
    let setting = call.read(move |cx| office::setting(cx, &address)).await?;
    Ok((etag(setting.version), setting).into_response())
}

async fn write(
    Sent(call, body): Sent<Value>,
    address: Address,
    headers: &HeaderMap,
) -> Result<Response, Failure> {
    let saved = call
        .engine
        .put_setting(&call.caller, address, body, expected_version(headers)?)
        .await?;
    Ok(submitted(saved, |saved| {
        (
            if saved.created {
                StatusCode::CREATED
            } else {
                StatusCode::OK
            },
            etag(saved.setting.version),
            Json(saved),
        )
    }))
}

async fn remove(call: Call, address: Address, headers: &HeaderMap) -> Result<Response, Failure> {
    let removed = call
        .engine
        .remove_setting(&call.caller, address, expected_version(headers)?)
        .await?;
    Ok(submitted(removed, |()| StatusCode::NO_CONTENT))
}
