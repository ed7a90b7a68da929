//! The style sheet, the scripts and the icon, which are compiled into the binary.

use std::sync::LazyLock;

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use sha2::{Digest, Sha256};

pub(crate) const STYLE: &str = concat!(
    include_str!("../../../assets/dueline.css"),
    include_str!("../../../assets/chart.css")
);

const SCRIPT: &str = "text/javascript; charset=utf-8";

struct Asset {
    /// The path below `/assets/{edition}/`.
    name: &'static str,
    content_type: &'static str,
    content: &'static str,
}

/// Embeds a file of the crate's `assets` folder, to be served under the same name.
macro_rules! embed {
    ($name:literal, $content_type:expr) => {
        Asset {
            name: $name,
            content_type: $content_type,
            content: include_str!(concat!("../../../assets/", $name)),
        }
    };
}

const ASSETS: &[Asset] = &[
    Asset {
        name: "dueline.css",
        content_type: "text/css; charset=utf-8",
        content: STYLE,
    },
    embed!("drafts.js", SCRIPT),
    embed!("drop.js", SCRIPT),
    embed!("dueline.js", SCRIPT),
    embed!("elements.js", SCRIPT),
    embed!("focus.js", SCRIPT),
    embed!("forms.js", SCRIPT),
    embed!("keys.js", SCRIPT),
    embed!("live.js", SCRIPT),
    embed!("morph.js", SCRIPT),
    embed!("upload.js", SCRIPT),
    embed!("vendor/idiomorph.js", SCRIPT),
    embed!("icon.svg", "image/svg+xml"),
];

/// A hash of all the assets. It is part of each one's address, so browsers can cache them for ever.
static EDITION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = Sha256::new();
    for asset in ASSETS {
        hasher.update(asset.content);
    }
    hex::encode(&hasher.finalize()[..4])
});

/// Returns the address by which a page links to an asset.
pub fn address(name: &str) -> String {
    format!("/assets/{}/{name}", *EDITION)
}

pub async fn serve(Path((_edition, name)): Path<(String, String)>) -> Response {
    let Some(asset) = ASSETS.iter().find(|asset| asset.name == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };

    let headers = [
        (header::CONTENT_TYPE, asset.content_type),
        (header::CACHE_CONTROL, "max-age=31536000, immutable"),
    ];
    (headers, asset.content).into_response()
}
