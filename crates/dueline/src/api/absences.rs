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
    Answer, Created, Failure, Routes, created,
    extract::{At, Call, Listed, Sent},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list, record))
        .routes(routes!(remove))
}

/// List the absences that haven't ended
#[utoipa::path(get, path = "/absences", params(AbsenceFilter, Paging), responses((status = OK, body = Page<Absence>)))]
async fn list(call: Call, Listed(filter, paging): Listed<AbsenceFilter>) -> Answer<Page<Absence>> {
    call.read(move |cx| office::absences(cx, &filter, &paging))
        .await
}

/// Record an absence
#[utoipa::path(post, path = "/absences", request_body = NewAbsence, responses((status = CREATED, body = Absence)))]
async fn record(Sent(call, new): Sent<NewAbsence>) -> Created<Absence> {
    call.write(move |cx| office::record_absence(cx, &new))
        .await
        .map(created)
}

/// Remove an absence
#[utoipa::path(delete, path = "/absences/{id}", params(("id" = Id, Path)), responses((status = NO_CONTENT)))]
async fn remove(call: Call, At(id): At<Id>) -> Result<StatusCode, Failure> {
    call.write(move |cx| office::remove_absence(cx, id))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}
