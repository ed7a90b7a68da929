-- `waiting` is the present wait and `waits` are the ended ones, both as JSON. Each is empty where there is none.
ALTER TABLE items ADD COLUMN paused_by {key};
ALTER TABLE items ADD COLUMN waiting TEXT;
ALTER TABLE items ADD COLUMN clock_stopped_at BIGINT;
ALTER TABLE items ADD COLUMN waits TEXT;
ALTER TABLE items ADD COLUMN moved_due_at BIGINT;
ALTER TABLE items ADD COLUMN original_due_at BIGINT;
ALTER TABLE items ADD COLUMN stops_clock BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE finished_items ADD COLUMN paused_by {key};
ALTER TABLE finished_items ADD COLUMN waiting TEXT;
ALTER TABLE finished_items ADD COLUMN clock_stopped_at BIGINT;
ALTER TABLE finished_items ADD COLUMN waits TEXT;
ALTER TABLE finished_items ADD COLUMN moved_due_at BIGINT;
ALTER TABLE finished_items ADD COLUMN original_due_at BIGINT;
ALTER TABLE finished_items ADD COLUMN stops_clock BOOLEAN NOT NULL DEFAULT FALSE;

-- Pausing an item assigns it to the person who paused it.
UPDATE items SET paused_by = assignee WHERE paused;

ALTER TABLE results ADD COLUMN originally_late BIGINT NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN waited_for_others BIGINT NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN waited_for_others_seconds BIGINT NOT NULL DEFAULT 0;
UPDATE results SET originally_late = late WHERE late > 0;

-- The words of the customers' names. migrate.rs fills this table, and indexes the stored items again.
CREATE TABLE customer_words (
    org BIGINT NOT NULL,
    word {key} NOT NULL,
    customer {key} NOT NULL,
    PRIMARY KEY (org, word, customer)
) {clustered};
CREATE INDEX customer_words_of_customer ON customer_words (customer, org);
