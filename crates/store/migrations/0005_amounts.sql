-- An item's revision counts the changes of its content, and is the API's `version`. Its past values are the earlier
-- amounts and bands that still decide its signatures.
ALTER TABLE items ADD COLUMN revision BIGINT NOT NULL DEFAULT 1;
ALTER TABLE items ADD COLUMN past_values TEXT;
ALTER TABLE finished_items ADD COLUMN revision BIGINT NOT NULL DEFAULT 1;
ALTER TABLE finished_items ADD COLUMN past_values TEXT;
CREATE INDEX items_of_release ON items (release_id) WHERE release_id IS NOT NULL;
CREATE INDEX finished_items_of_release ON finished_items (release_id) WHERE release_id IS NOT NULL;

ALTER TABLE releases ADD COLUMN past_values TEXT;
ALTER TABLE releases ADD COLUMN highest TEXT;
-- The currency of the highest amount, where that is an earlier one. It is the rate that the release may wait for.
ALTER TABLE releases ADD COLUMN highest_currency TEXT;
-- Set from a rejection or a cancellation until the maker has acknowledged it.
ALTER TABLE releases ADD COLUMN unacknowledged BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX releases_unacknowledged ON releases (org, id) WHERE unacknowledged;

-- Work that a person enters again takes over the amounts of its cancelled item.
CREATE INDEX items_cancelled ON items (subject_id) WHERE subject_id IS NOT NULL AND state = 'cancelled';
CREATE INDEX finished_items_cancelled ON finished_items (subject_id) WHERE subject_id IS NOT NULL AND state = 'cancelled';
