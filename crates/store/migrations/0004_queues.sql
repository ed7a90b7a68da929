-- One for each queue and each manager. Whatever changes its requests locks this row first.
CREATE TABLE queues (
    id {serial_unreused},
    org BIGINT NOT NULL,
    line {key}, -- empty once it is removed, while its processed requests are being purged
    added BIGINT NOT NULL DEFAULT 0,
    passed BIGINT NOT NULL DEFAULT 0,
    queued BIGINT NOT NULL DEFAULT 0,
    checked_out BIGINT NOT NULL DEFAULT 0,
    processed BIGINT NOT NULL DEFAULT 0,
    dead BIGINT NOT NULL DEFAULT 0,
    largest BIGINT NOT NULL DEFAULT 0,
    wakes_at BIGINT,
    last_out BIGINT,
    last_out_at BIGINT,
    node TEXT,
    node_wakes_at BIGINT
);
CREATE UNIQUE INDEX queues_by_line ON queues (org, line);

-- Written once and never changed. An id starts with its queue's, so a queue's requests are one range of the key.
CREATE TABLE requests (
    id {id},
    queue BIGINT NOT NULL,
    key {key},
    requestor {key},
    entity {key} NOT NULL,
    depth BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    not_before BIGINT,
    payload TEXT NOT NULL
);
CREATE UNIQUE INDEX requests_by_key ON requests (queue, key) WHERE key IS NOT NULL;

-- The requests that are checked out, dead, or waiting for a time.
CREATE TABLE request_turns (
    id {id},
    queue BIGINT NOT NULL,
    state {key} NOT NULL,
    due_at BIGINT,
    nonce BIGINT,
    node BIGINT,
    attempts BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    started_at BIGINT,
    errors TEXT
);
CREATE INDEX request_turns_by_time ON request_turns (queue, state, due_at);
CREATE INDEX request_turns_of_node ON request_turns (node, queue) WHERE node IS NOT NULL;

-- Those that are processed.
CREATE TABLE request_ends (
    id {id},
    attempts BIGINT NOT NULL,
    started_at BIGINT,
    ended_at BIGINT NOT NULL,
    errors TEXT,
    result TEXT
);

-- Groups, batches and executions are changed only under the dispatcher's lock.
CREATE TABLE event_groups (
    id {serial_unreused},
    org BIGINT NOT NULL,
    entity {key} NOT NULL,
    state TEXT NOT NULL,
    depth BIGINT NOT NULL,
    created_by {key},
    created_at BIGINT NOT NULL,
    dispatched_at BIGINT,
    ended_at BIGINT
);
CREATE INDEX event_groups_by_state ON event_groups (org, state, id);

CREATE TABLE batches (
    id {serial_unreused},
    group_id BIGINT NOT NULL,
    manager {key} NOT NULL,
    parent BIGINT,
    depth BIGINT NOT NULL,
    request BIGINT
);
CREATE INDEX batches_of_group ON batches (group_id, id);
CREATE INDEX batches_offered ON batches (group_id) WHERE request IS NOT NULL;

-- No index holds a column that running changes.
CREATE TABLE executions (
    id {serial_unreused},
    org BIGINT NOT NULL,
    entity {key} NOT NULL,
    group_id BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    step_transaction {key},
    source_type {key},
    source_id {key},
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    not_before BIGINT,
    error TEXT,
    started_at BIGINT,
    ended_at BIGINT,
    created_by {key},
    created_at BIGINT NOT NULL,
    changed_by {key},
    changed_at BIGINT NOT NULL,
    payload TEXT,
    result TEXT
);
@postgres ALTER TABLE executions SET (fillfactor = 60);
CREATE UNIQUE INDEX executions_in_order ON executions (batch, seq);
CREATE INDEX executions_of_group ON executions (group_id, id);
CREATE INDEX executions_of_transaction ON executions (step_transaction, id) WHERE step_transaction IS NOT NULL;
CREATE INDEX executions_of_source ON executions (source_id, id) WHERE source_id IS NOT NULL;
