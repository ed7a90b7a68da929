//! `/metrics`, as Prometheus reads it.

use std::sync::atomic::AtomicU64;

use axum::{http::header, response::IntoResponse};
use dueline_engine::metrics::{self, Labels};
use prometheus_client::{
    metrics::{
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::api::{Call, Failure};

/// The calls that this node has answered, by status.
#[derive(Clone)]
pub(super) struct Calls(Family<[(&'static str, u16); 1], Histogram>);

impl Default for Calls {
    fn default() -> Self {
        Self(Family::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.001, 4.0, 8))
        }))
    }
}

impl Calls {
    pub fn count(&self, status: u16, seconds: f64) {
        self.0.get_or_create(&[("status", status)]).observe(seconds);
    }
}

pub(super) async fn serve(call: Call, calls: Calls) -> Result<impl IntoResponse, Failure> {
    let mut registry = Registry::with_prefix("dueline");
    registry.register(
        "http_request_seconds",
        "How long this node took to answer",
        calls.0,
    );
    for gauge in call.engine.read(&call.caller, metrics::gauges).await? {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        gauge
            .values
            .iter()
            .for_each(|(labels, value)| _ = family.get_or_create(labels).set(*value));
        registry.register(gauge.name, gauge.help, family);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)
        .expect("a string takes any text");
    Ok((
        [(
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        text,
    ))
}
