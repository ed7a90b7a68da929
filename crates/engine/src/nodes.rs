//! The servers of the database, as an admin sees them.

use std::collections::BTreeMap;

use dueline_domain::office::Role;
use dueline_store::nodes;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Page, Result};

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Node)]
pub struct NodeView {
    pub name: String,
    pub version: String,
    pub started_at: Timestamp,
    /// Since its last sign of life, of which it gives one each second.
    pub silent_milliseconds: i64,
    pub loops: BTreeMap<String, Loop>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Loop {
    pub last_turn_at: Timestamp,
    /// The node's log has the cause.
    pub failed: bool,
}

pub fn list(cx: &mut Context) -> Result<Page<NodeView>> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    let view = |nodes::Node {
                    name,
                    version,
                    started_at,
                    silent_milliseconds,
                    loops,
                    ..
                }| {
        let loops = loops
            .into_iter()
            .map(|(name, turn)| {
                (
                    name,
                    Loop {
                        last_turn_at: turn.at,
                        failed: turn.failed,
                    },
                )
            })
            .collect();
        NodeView {
            name,
            version,
            started_at,
            silent_milliseconds,
            loops,
        }
    };
    Ok(Page {
        data: nodes::all(&mut cx.tx)?.into_iter().map(view).collect(),
        next: None,
    })
}
