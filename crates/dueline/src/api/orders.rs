//! The routes for orders and contracts, each of which ties several items together.

use axum::Json;
use dueline_domain::worklist::{Contract, NewOrder, Order};
use dueline_engine::{
    Page, Paging,
    worklist::{self, OrderView, Steps},
};
use utoipa_axum::routes;

use super::{
    JsonResult, Routes, StatusResult,
    body::WithBody,
    call::Call,
    created_or_ok,
    params::{ListQuery, PathParams},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list))
        .routes(routes!(get, put))
        .routes(routes!(contract))
}

/// List the active entity's orders, by id
#[utoipa::path(
    get,
    path = "/orders",
    params(Paging),
    responses((status = OK, body = Page<Order>)),
)]
async fn list(call: Call, ListQuery(_, paging): ListQuery) -> JsonResult<Page<Order>> {
    call.read(move |cx| worklist::orders(cx, &paging)).await
}

/// Read an order, with the working and waiting time of each step
#[utoipa::path(
    get,
    path = "/orders/{id}",
    params(("id" = String, Path)),
    responses((status = OK, body = OrderView)),
)]
async fn get(call: Call, PathParams(id): PathParams<String>) -> JsonResult<OrderView> {
    call.read(move |cx| worklist::order(cx, &id)).await
}

/// Create an order, or replace its terms
#[utoipa::path(
    put,
    path = "/orders/{id}",
    params(("id" = String, Path)),
    request_body = NewOrder,
    responses(
        (status = OK, body = OrderView),
        (status = CREATED, body = OrderView),
    ),
)]
async fn put(
    PathParams(id): PathParams<String>,
    WithBody(call, new): WithBody<NewOrder>,
) -> StatusResult<OrderView> {
    let Json((order, is_new)) = call
        .write(move |cx| worklist::put_order(cx, &id, &new))
        .await?;
    Ok((created_or_ok(is_new), Json(order)))
}

/// Read a contract's past, open and scheduled items
#[utoipa::path(
    get,
    path = "/contracts/{type}/{id}",
    params(("type" = String, Path), ("id" = String, Path)),
    responses((status = OK, body = Steps)),
)]
async fn contract(call: Call, PathParams(contract): PathParams<Contract>) -> JsonResult<Steps> {
    call.read(move |cx| worklist::contract(cx, &contract)).await
}
