-- One text for both databases. A word in braces is a column type that differs between them, and a line that starts
-- with @sqlite or @postgres is for that one alone: see migrate.rs. Instants are milliseconds since 1970, UTC.

CREATE TABLE organisations (
    id {serial},
    key {key} NOT NULL UNIQUE,
    -- A new random number at each change of the settings, by which every node knows that its copy is stale.
    stamp BIGINT NOT NULL,
    -- While set, the items after this id have yet to be brought in line with the settings.
    sweep_after BIGINT,
    -- The first in the file that founded it. Settings have no order.
    first_entity {key},
    -- Signs what http steps post. It is needed in the clear for that.
    webhook_secret {bytes} NOT NULL
);

CREATE TABLE settings (
    org BIGINT NOT NULL REFERENCES organisations (id),
    collection {key} NOT NULL,
    key {key} NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, collection, key)
);

CREATE TABLE setting_versions (
    org BIGINT NOT NULL REFERENCES organisations (id),
    collection {key} NOT NULL,
    key {key} NOT NULL,
    version BIGINT NOT NULL,
    body TEXT, -- empty for a removal
    at BIGINT NOT NULL,
    actor {key},
    signed_by {key},
    PRIMARY KEY (org, collection, key, version)
);

-- One for each user, which keeps their keys unique across organisations.
CREATE TABLE accounts (
    key {key} PRIMARY KEY,
    org BIGINT NOT NULL REFERENCES organisations (id),
    password TEXT,
    must_change BOOLEAN NOT NULL DEFAULT FALSE,
    default_filter TEXT,
    saved_filters TEXT
);

-- By the name that was typed, whether or not there is such a user.
CREATE TABLE sign_in_attempts (
    name {key} PRIMARY KEY,
    failures BIGINT NOT NULL,
    last_at BIGINT NOT NULL
);

CREATE TABLE credentials (
    id {serial_unreused},
    org BIGINT NOT NULL REFERENCES organisations (id),
    account {key} NOT NULL,
    kind TEXT NOT NULL,
    hash {bytes} NOT NULL UNIQUE,
    name TEXT,
    grants TEXT NOT NULL,
    requestor {key},
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);
CREATE INDEX credentials_of_account ON credentials (account);

CREATE TABLE idempotency_keys (
    account {key} NOT NULL,
    key {key} NOT NULL,
    fingerprint {bytes} NOT NULL,
    result TEXT,
    at BIGINT NOT NULL,
    PRIMARY KEY (account, key)
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (at);

CREATE TABLE absences (
    id {serial_unreused},
    org BIGINT NOT NULL REFERENCES organisations (id),
    account {key} NOT NULL,
    starts TEXT NOT NULL, -- a date or an instant
    ends TEXT NOT NULL,
    ends_at BIGINT NOT NULL, -- with a date read in UTC, and so right to within a day
    substitute {key}
);
CREATE INDEX absences_by_end ON absences (org, ends_at);
CREATE INDEX absences_by_substitute ON absences (substitute, ends_at) WHERE substitute IS NOT NULL;

-- An item's rank ends in its id, so ids are drawn before the row is written.
@postgres CREATE SEQUENCE item_ids;
@sqlite CREATE TABLE item_ids (last BIGINT NOT NULL);
@sqlite INSERT INTO item_ids VALUES (0);

CREATE TABLE items (
    id {id},
    org BIGINT NOT NULL,
    entity {key} NOT NULL,
    version BIGINT NOT NULL,
    -- Its standing: derived, and what the indexes are built on.
    priority BIGINT,
    rank {bytes} NOT NULL,
    lane {key},
    place {key},
    movable BOOLEAN NOT NULL,
    endangered BOOLEAN NOT NULL,
    escalated TEXT NOT NULL,
    review_at BIGINT,
    -- Where it is.
    state TEXT NOT NULL,
    paused BOOLEAN NOT NULL,
    assignment TEXT NOT NULL,
    assignee {key},
    assigned_team {key},
    pin_priority BIGINT,
    pin_position BIGINT,
    holder {key},
    hold_credential BIGINT,
    held_at BIGINT,
    heartbeat_at BIGINT,
    worked_seconds BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    finished_at BIGINT,
    finished_by {key},
    outcome TEXT,
    -- Its part in a release.
    release_id BIGINT,
    slot TEXT,
    barred TEXT, -- who may not fill the slot, each between spaces
    for_admins BOOLEAN NOT NULL,
    depth BIGINT NOT NULL, -- how many triggers and tasks led to it
    -- Its terms: derived from the details and the settings.
    sla {key} NOT NULL,
    takes TEXT NOT NULL,
    base_amount TEXT,
    opens_at BIGINT,
    due_at BIGINT,
    start_by BIGINT,
    -- Its details, as given.
    kind {key} NOT NULL,
    title TEXT NOT NULL,
    reference TEXT,
    subject_type {key},
    subject_id {key},
    subject_sub_id {key}, -- '' for none, so that the unique index sees two of those as equal
    contract_type {key},
    contract_id {key},
    order_id {key},
    customer {key},
    message_type TEXT,
    message_sender TEXT,
    action {key},
    amount TEXT,
    currency TEXT,
    given_sla {key},
    received_at BIGINT NOT NULL,
    given_due_at BIGINT,
    given_takes TEXT,
    team {key},
    not_before TEXT,
    order_sla {key},
    order_due_at BIGINT,
    description TEXT,
    words TEXT NOT NULL -- those that a search goes by, each after a space
);

-- The manager moves finished items here. Its columns stay the same as those of items, in the same order.
CREATE TABLE finished_items AS SELECT * FROM items;
CREATE UNIQUE INDEX finished_items_by_id ON finished_items (id);
CREATE INDEX finished_items_by_end ON finished_items (org, finished_at, id);
CREATE INDEX finished_items_of_contract ON finished_items (contract_id, contract_type, org, entity) WHERE contract_id IS NOT NULL;
CREATE INDEX finished_items_of_order ON finished_items (order_id, org, entity) WHERE order_id IS NOT NULL;

CREATE INDEX items_by_rank ON items (org, entity, rank) WHERE finished_at IS NULL;
CREATE INDEX items_by_assignee ON items (assignee, rank, lane) WHERE assignee IS NOT NULL AND finished_at IS NULL;
-- These two end in `barred`, so that a search for signatures reads no rows.
CREATE INDEX items_unassigned ON items (org, place, lane, rank, barred) WHERE assignee IS NULL AND place IS NOT NULL;
CREATE INDEX items_dealt ON items (org, lane, endangered, rank, barred) WHERE assignment = 'automatic' AND state = 'open';
CREATE INDEX items_to_review ON items (org, review_at) WHERE review_at IS NOT NULL;
CREATE INDEX items_scheduled ON items (org, entity, opens_at, id) WHERE state = 'scheduled';
CREATE INDEX items_held ON items (org, id) WHERE holder IS NOT NULL;
CREATE INDEX items_finished ON items (org, finished_at, id) WHERE finished_at IS NOT NULL;
CREATE INDEX items_of_contract ON items (contract_id, contract_type, org, entity, rank) WHERE contract_id IS NOT NULL;
CREATE INDEX items_of_order ON items (order_id, org, entity, rank) WHERE order_id IS NOT NULL;
CREATE UNIQUE INDEX items_by_subject ON items (subject_id, subject_type, subject_sub_id, org, entity)
    WHERE subject_id IS NOT NULL AND finished_at IS NULL;

CREATE TABLE item_words (
    org BIGINT NOT NULL,
    word {key} NOT NULL,
    item BIGINT NOT NULL,
    PRIMARY KEY (org, word, item)
) {clustered};

-- What became of each day's work, by each grouping in turn. The manager adds finished items as it archives them.
CREATE TABLE results (
    org BIGINT NOT NULL,
    entity {key} NOT NULL,
    grouped_by {key} NOT NULL,
    day {key} NOT NULL, -- in the entity's zone
    key {key} NOT NULL, -- '' for none
    done BIGINT NOT NULL,
    late BIGINT NOT NULL,
    cancelled BIGINT NOT NULL,
    timed BIGINT NOT NULL,
    worked_seconds BIGINT NOT NULL,
    expected_seconds BIGINT NOT NULL,
    backlog BIGINT NOT NULL,
    PRIMARY KEY (org, entity, grouped_by, day, key)
) {clustered};

CREATE TABLE orders (
    org BIGINT NOT NULL,
    entity {key} NOT NULL,
    id {key} NOT NULL,
    title TEXT NOT NULL,
    customer {key},
    sla {key},
    due_at BIGINT,
    received_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (org, entity, id)
);
CREATE INDEX orders_by_change ON orders (org, changed_at);

-- Apart, so that a megabyte of draft doesn't weigh on any list.
CREATE TABLE item_data (
    item {id},
    data TEXT NOT NULL
);

CREATE TABLE history (
    id {serial},
    org BIGINT NOT NULL,
    entity {key}, -- empty for what concerns the whole organisation
    item BIGINT,
    at BIGINT NOT NULL,
    event TEXT NOT NULL,
    actor {key}, -- empty for the manager and the operator
    via {key}, -- the service that called on the actor's behalf
    credential BIGINT,
    detail TEXT
);
CREATE INDEX history_of_item ON history (item, id);
CREATE INDEX history_by_time ON history (org, at, id);

-- Running totals of the open and held items. They change in the same transaction as the items.
CREATE TABLE tallies (
    org BIGINT NOT NULL,
    place {key} NOT NULL,
    lane {key} NOT NULL,
    items BIGINT NOT NULL,
    seconds BIGINT NOT NULL,
    movable BIGINT NOT NULL,
    shortest BIGINT NOT NULL,
    PRIMARY KEY (org, place, lane)
) {clustered};

-- Every lane in which the balancer has had an item.
CREATE TABLE lanes (
    org BIGINT NOT NULL,
    lane {key} NOT NULL,
    PRIMARY KEY (org, lane)
) {clustered};

CREATE TABLE manager_runs (
    id {serial_unreused},
    org BIGINT NOT NULL REFERENCES organisations (id),
    started_at BIGINT NOT NULL,
    milliseconds BIGINT NOT NULL,
    counts TEXT NOT NULL
);
CREATE INDEX manager_runs_of_org ON manager_runs (org, id);

CREATE TABLE leases (
    name {key} PRIMARY KEY,
    holder BIGINT NOT NULL,
    expires_at BIGINT NOT NULL -- by the database's clock
);

CREATE TABLE imports (
    id {serial_unreused},
    org BIGINT NOT NULL REFERENCES organisations (id),
    entity {key} NOT NULL,
    hash {bytes} NOT NULL,
    state TEXT NOT NULL,
    actor {key} NOT NULL,
    credential BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    touched_at BIGINT NOT NULL,
    progress TEXT NOT NULL
);
CREATE UNIQUE INDEX imports_by_hash ON imports (org, entity, hash) WHERE state IN ('staged', 'live');
CREATE INDEX imports_unfinished ON imports (id) WHERE state <> 'live';

CREATE TABLE import_rows (
    import BIGINT NOT NULL,
    line BIGINT NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (import, line)
);
