//! Serves `/metrics` in the format that Prometheus reads. The engine supplies the gauges, and this
//! module adds the node's response times.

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

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// A histogram of this node's response times for each HTTP status.
#[derive(Clone)]
pub(super) struct ResponseTimes(Family<[(&'static str, u16); 1], Histogram>);

impl Default for ResponseTimes {
    fn default() -> Self {
        Self(Family::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.001, 4.0, 8))
        }))
    }
}

impl ResponseTimes {
    pub fn record(&self, status: u16, seconds: f64) {
        self.0.get_or_create(&[("status", status)]).observe(seconds);
    }
}

pub(super) async fn serve(
    call: Call,
    response_times: ResponseTimes,
) -> Result<impl IntoResponse, Failure> {
    let mut registry = Registry::with_prefix("dueline");
    registry.register(
        "http_request_seconds",
        "How long this node took to answer",
        response_times.0,
    );

    let gauges = call.engine.read(&call.caller, metrics::gauges).await?;
    for gauge in gauges {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in &gauge.values {
            family.get_or_create(labels).set(*value);
        }
        registry.register(gauge.name, gauge.help, family);
    }

    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)
        .expect("writing to a string can't fail");
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text))
}
