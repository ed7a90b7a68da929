-- A request with a priority or a group has a delivery from the start, which holds its place in the queue's line.
ALTER TABLE requests ADD COLUMN priority BIGINT;
ALTER TABLE requests ADD COLUMN group_name {key};
ALTER TABLE request_turns ADD COLUMN level BIGINT;
ALTER TABLE request_turns ADD COLUMN group_name {key};
ALTER TABLE request_turns ADD COLUMN is_held_back BOOLEAN; -- empty where no cap on groups applies
ALTER TABLE request_turns ADD COLUMN round BIGINT; -- empty unless it is in the line
CREATE INDEX request_turns_in_line ON request_turns (queue, level, round, id) WHERE round IS NOT NULL;
CREATE INDEX request_turns_of_free_group ON request_turns (queue, group_name, level, round)
    WHERE round IS NOT NULL AND is_held_back IS NULL;
CREATE INDEX request_turns_of_capped_group ON request_turns (queue, group_name, is_held_back, id)
    WHERE is_held_back IS NOT NULL;
ALTER TABLE queues ADD COLUMN round BIGINT; -- empty unless the queue has a line
ALTER TABLE queues ADD COLUMN recent_check_outs TEXT; -- for its rate, as JSON

-- What a host has enqueued with SQL, until a node moves it to its queue.
CREATE TABLE request_inbox (
    id {serial_unreused},
    org BIGINT NOT NULL,
    queue {key} NOT NULL,
    entity {key} NOT NULL,
    requestor {key},
    key {key},
    not_before BIGINT,
    priority BIGINT,
    group_name {key},
    payload TEXT NOT NULL
);
CREATE INDEX request_inbox_by_queue ON request_inbox (org, queue, id);

-- An event gets its position only after it has been committed, so positions are in the order in which readers see them.
CREATE TABLE events (
    id {serial_unreused},
    org BIGINT NOT NULL,
    position BIGINT,
    entity {key} NOT NULL,
    type TEXT NOT NULL,
    at BIGINT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_in_order ON events (org, position, entity) WHERE position IS NOT NULL;
CREATE INDEX events_to_number ON events (org, id) WHERE position IS NULL;

-- Whoever numbers or deletes an organisation's events locks this row first.
CREATE TABLE feeds (
    org {id},
    last_position BIGINT NOT NULL,
    expired_through BIGINT NOT NULL
);
-- An office with a host now has a feed, for which the balancer must notice when items turn yellow or red.
UPDATE organisations SET sweep_after = 0
WHERE id IN (SELECT org FROM settings WHERE collection = 'users' AND body LIKE '%"service"%');

-- The latest death of each name.
CREATE TABLE dead_nodes (
    name {key} PRIMARY KEY,
    id BIGINT NOT NULL,
    version TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    loops TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
