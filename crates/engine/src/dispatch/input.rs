//! Builds what a manager's step is given: its payload and its environment variables.

use dueline_domain::{
    Key,
    dispatch::{Execution, Per},
    worklist::Data,
};

use crate::step::Input;

/// Returns the input of one run of a step, for at least one execution. It takes the payloads out of
/// the executions, which are kept in memory while the step runs.
pub(super) fn take_input(
    manager: &Key,
    per: Per,
    depth: i64,
    executions: &mut [Execution],
) -> Input {
    let payload = match per {
        Per::Batch => Data::of(executions),
        Per::Execution => executions[0]
            .payload
            .take()
            .unwrap_or_else(|| Data::of(&())),
    };
    for execution in executions.iter_mut() {
        execution.payload = None;
    }

    let first = &executions[0];
    Input {
        entity: first.entity.clone(),
        owner: None,
        name: format!("execution/{}+{}", first.id, executions.len()),
        payload,
        answer_purpose: per.answer_purpose(),
        variables: variables(manager, per, first),
        depth,
    }
}

fn variables(manager: &Key, per: Per, first: &Execution) -> Vec<(&'static str, String)> {
    let mut variables = vec![
        ("MANAGER", manager.to_string()),
        ("GROUP", first.group.to_string()),
        ("BATCH", first.batch.to_string()),
        ("ATTEMPT", first.attempts.to_string()),
    ];
    if per == Per::Batch {
        return variables;
    }

    variables.push(("EXECUTION", first.id.to_string()));
    variables.push(("SEQ", first.seq.to_string()));
    if let Some(name) = &first.step_transaction {
        variables.push(("STEP_TRANSACTION", name.clone()));
    }
    if let Some(source) = &first.source {
        variables.push(("SOURCE_TYPE", source.r#type.clone()));
        variables.push(("SOURCE_ID", source.id.clone()));
    }
    variables
}
