//! Lists the servers that share the database, for admins and auditors.

use std::collections::BTreeMap;

use dueline_domain::office::Role;
use dueline_store::{
    Tx,
    nodes::{self, LoopStatus, Node},
};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Page, Result};

/// A server that works on this database.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Node)]
pub struct NodeView {
    pub name: String,
    pub version: String,
    pub started_at: Timestamp,
    /// The time since the node's last heartbeat. A node sends one each second.
    pub silent_milliseconds: i64,
    /// The node's background loops, by name. The loop named `manager` is the balancer.
    pub loops: BTreeMap<String, Loop>,
}

/// The status of one of a node's background loops.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Loop {
    /// When the loop last ran.
    pub last_turn_at: Timestamp,
    /// Whether the loop, or any part of it, failed when it last ran. The node's log has the cause.
    pub failed: bool,
}

/// Returns all nodes that have not been given up for dead, in one page.
pub fn list(cx: &mut Context) -> Result<Page<NodeView>> {
    page_of(cx, nodes::all)
}

/// Returns the nodes that have ended without notice in the last week, the latest of each name.
pub fn list_dead(cx: &mut Context) -> Result<Page<NodeView>> {
    page_of(cx, nodes::dead)
}

fn page_of(cx: &mut Context, read: fn(&mut Tx) -> Result<Vec<Node>>) -> Result<Page<NodeView>> {
    cx.require(&[Role::Admin, Role::Auditor])?;

    let nodes = read(&mut cx.tx)?;
    Ok(Page {
        data: nodes.into_iter().map(node_view).collect(),
        next: None,
    })
}

fn node_view(node: Node) -> NodeView {
    let loops = node
        .loops
        .into_iter()
        .map(|(name, status)| (name, loop_view(status)))
        .collect();
    NodeView {
        name: node.name,
        version: node.version,
        started_at: node.started_at,
        silent_milliseconds: node.silent_milliseconds,
        loops,
    }
}

fn loop_view(status: LoopStatus) -> Loop {
    Loop {
        last_turn_at: status.at,
        failed: status.failed,
    }
}
