-- A release is changed only while its open item is locked.
CREATE TABLE releases (
    id {serial_unreused},
    org BIGINT NOT NULL,
    entity {key} NOT NULL,
    kind {key} NOT NULL,
    of_settings BOOLEAN NOT NULL,
    state TEXT NOT NULL,
    item BIGINT,
    work BIGINT,
    subject_type {key},
    subject_id {key},
    subject_sub_id {key}, -- '' for none
    action {key},
    title TEXT NOT NULL,
    amount TEXT,
    currency TEXT,
    maker {key} NOT NULL,
    makers TEXT NOT NULL,
    levels TEXT NOT NULL,
    signatures TEXT NOT NULL,
    reason TEXT,
    created_at BIGINT NOT NULL,
    finished_at BIGINT
);
CREATE UNIQUE INDEX releases_by_subject ON releases (subject_id, subject_type, subject_sub_id, org, entity)
    WHERE subject_id IS NOT NULL AND finished_at IS NULL;
CREATE INDEX releases_of_subject ON releases (subject_id, id) WHERE subject_id IS NOT NULL;
CREATE INDEX releases_by_state ON releases (org, state, id);
CREATE INDEX releases_by_end ON releases (org, finished_at) WHERE finished_at IS NOT NULL;

-- Items that are to be created once their release is through.
CREATE TABLE follow_ups (
    id {serial},
    release_id BIGINT NOT NULL,
    subject {key},
    item TEXT NOT NULL
);
CREATE UNIQUE INDEX follow_ups_of_release ON follow_ups (release_id, subject);

-- What an unfinished release of Dueline's own settings would do.
CREATE TABLE proposals (
    release_id {id},
    org BIGINT NOT NULL,
    proposal TEXT NOT NULL
);
CREATE INDEX proposals_of_org ON proposals (org);
