-- A signature's lane has only a band of amounts, so a search compares this with the person's limit.
ALTER TABLE items ADD COLUMN amount_to_sign {key};
ALTER TABLE finished_items ADD COLUMN amount_to_sign {key};
DROP INDEX items_unassigned;
DROP INDEX items_dealt;
CREATE INDEX items_unassigned ON items (org, place, lane, rank, barred, amount_to_sign)
    WHERE assignee IS NULL AND place IS NOT NULL;
CREATE INDEX items_dealt ON items (org, lane, endangered, rank, barred, amount_to_sign)
    WHERE assignment = 'automatic' AND state = 'open';

-- Which items the sweep goes through. NULL means all items.
ALTER TABLE organisations ADD COLUMN sweep_scope TEXT;
CREATE INDEX items_to_sign ON items (org, id) WHERE slot IS NOT NULL;
CREATE INDEX items_of_customer ON items (customer, id) WHERE customer IS NOT NULL;

-- The sweep moves the signatures into their new lanes. One that is under way starts again.
UPDATE organisations SET sweep_scope = 'signatures' WHERE sweep_after IS NULL;
UPDATE organisations SET sweep_after = 0;
DELETE FROM tallies WHERE items = 0;
DELETE FROM lanes WHERE (org, lane) IN (SELECT org, lane FROM lanes EXCEPT SELECT org, lane FROM tallies);

-- If the last change of the settings was of one record, these name it and the stamp before it.
ALTER TABLE organisations ADD COLUMN earlier_stamp BIGINT;
ALTER TABLE organisations ADD COLUMN changed_collection TEXT;
ALTER TABLE organisations ADD COLUMN changed_key {key};

-- The items of a large call whose words have yet to be indexed.
CREATE TABLE unindexed_items (
    item {id},
    org BIGINT NOT NULL
);

CREATE INDEX history_by_event ON history (org, event, (coalesce(entity, '')), at, id);
CREATE INDEX history_by_actor ON history (actor, event, at, id) WHERE actor IS NOT NULL;
CREATE INDEX history_by_service ON history (via, event, at, id) WHERE via IS NOT NULL;

CREATE INDEX request_turns_queued ON request_turns (queue, id) WHERE state = 'queued';
