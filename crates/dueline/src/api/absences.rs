//! The routes that list, record and remove absences.

use axum::http::StatusCode;
use dueline_domain::{
    Id,
    office::{Absence, NewAbsence},
};
use dueline_engine::{
    Page, Paging,
    office::{self, AbsenceFilter},
};
use utoipa_axum::routes;

use super::{
    Failure, JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created,
    params::{ListQuery, PathParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list, record))
        .routes(routes!(remove))
}

/// List the absences that haven't ended
#[utoipa::path(
    get,
    path = "/absences",
    params(AbsenceFilter, Paging),
    responses((status = OK, body = Page<Absence>)),
)]
async fn list(
    call: Call,
    ListQuery(filter, paging): ListQuery<AbsenceFilter>,
) -> JsonResult<Page<Absence>> {
    call.read(move |cx| office::absences(cx, &filter, &paging))
        .await
}

/// Record an absence
#[utoipa::path(
    post,
    path = "/absences",
    request_body = NewAbsence,
    responses((status = CREATED, body = Absence)),
)]
async fn record(WithBody(call, new): WithBody<NewAbsence>) -> StatusResult<Absence> {
    call.write(move |cx| office::record_absence(cx, &new))
        .await
        .map(created)
}

/// Remove an absence
#[utoipa::path(
    delete,
    path = "/absences/{id}",
    params(("id" = Id, Path)),
    responses((status = NO_CONTENT)),
)]
async fn remove(call: Call, PathParams(id): PathParams<Id>) -> Result<StatusCode, Failure> {
    call.engine
        .write(&call.caller, move |cx| office::remove_absence(cx, id))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
