-- `preferences` is JSON, and is empty for someone who has kept the defaults.
ALTER TABLE accounts ADD COLUMN preferences TEXT;
ALTER TABLE accounts ADD COLUMN last_digest_at BIGINT;

-- `cause` names a lasting condition, of which a person is told once. It is emptied when that has ended.
CREATE TABLE notifications (
    id {serial_unreused},
    org BIGINT NOT NULL,
    account {key} NOT NULL,
    entity {key} NOT NULL,
    topic {key} NOT NULL,
    item BIGINT,
    text TEXT,
    cause {key},
    actor {key},
    absent_colleague {key},
    at BIGINT NOT NULL,
    unread BOOLEAN NOT NULL,
    to_mail BOOLEAN NOT NULL
);
CREATE INDEX notifications_of_account ON notifications (account, id);
CREATE INDEX notifications_unread ON notifications (account, entity) WHERE unread;
CREATE INDEX notifications_unread_of_item ON notifications (item) WHERE unread;
CREATE INDEX notifications_to_mail ON notifications (org, account, at) WHERE to_mail;
CREATE INDEX notifications_by_age ON notifications (at);
CREATE INDEX notifications_stranded ON notifications (org, cause) WHERE topic = 'stranded' AND cause IS NOT NULL;
CREATE UNIQUE INDEX notifications_by_cause ON notifications (account, cause) WHERE cause IS NOT NULL;

-- This finds what can't wait for a person's return.
CREATE INDEX items_by_start ON items (assignee, start_by) WHERE assignee IS NOT NULL AND finished_at IS NULL;

ALTER TABLE results ADD COLUMN reviewed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN returned BIGINT NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN backlog_age_seconds BIGINT NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN oldest_seconds BIGINT NOT NULL DEFAULT 0;

-- The earlier sums don't know their customers. They go to the group without one, so that the totals of a report are
-- the same however it is grouped.
INSERT INTO results (org, entity, grouped_by, day, key, done, late, cancelled, timed, worked_seconds, expected_seconds,
    backlog, originally_late, waited_for_others, waited_for_others_seconds)
SELECT org, entity, 'customer', day, '', sum(done), sum(late), sum(cancelled), sum(timed), sum(worked_seconds),
    sum(expected_seconds), sum(backlog), sum(originally_late), sum(waited_for_others), sum(waited_for_others_seconds)
FROM results WHERE grouped_by = 'sla' GROUP BY org, entity, day;
