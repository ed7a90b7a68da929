use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::IntoResponse,
};
use sha2::{Digest, Sha256};

pub(crate) const STYLE: &str = concat!(
    include_str!("../../../assets/dueline.css"),
    include_str!("../../../assets/chart.css")
);

const SCRIPT: &str = "text/javascript; charset=utf-8";

const ASSETS: [(&str, &str, &str); 8] = [
    ("dueline.css", "text/css; charset=utf-8", STYLE),
    (
        "dueline.js",
        SCRIPT,
        include_str!("../../../assets/dueline.js"),
    ),
    (
        "elements.js",
        SCRIPT,
        include_str!("../../../assets/elements.js"),
    ),
    ("forms.js", SCRIPT, include_str!("../../../assets/forms.js")),
    ("keys.js", SCRIPT, include_str!("../../../assets/keys.js")),
    (
        "upload.js",
        SCRIPT,
        include_str!("../../../assets/upload.js"),
    ),
    ("live.js", SCRIPT, include_str!("../../../assets/live.js")),
    (
        "icon.svg",
        "image/svg+xml",
        include_str!("../../../assets/icon.svg"),
    ),
];

/// Changes with any asset, so that browsers can keep each for ever.
static EDITION: LazyLock<String> = LazyLock::new(|| {
    hex::encode(
        &ASSETS
            .iter()
            .fold(Sha256::new(), |sum, asset| sum.chain_update(asset.2))
            .finalize()[..4],
    )
});

pub fn address(name: &str) -> String {
    format!("/assets/{}/{name}", *EDITION)
}

pub async fn serve(Path((_, name)): Path<(String, String)>) -> impl IntoResponse {
    let (_, kind, content) = ASSETS
        .into_iter()
        .find(|asset| asset.0 == name)
        .ok_or(StatusCode::NOT_FOUND)?;
    Ok::<_, StatusCode>((
        [
            (header::CONTENT_TYPE, kind),
            (header::CACHE_CONTROL, "max-age=31536000, immutable"),
        ],
        content,
    ))
}
