-- A request that Dueline itself made carries an entity's data, and is for callers of that entity alone.
ALTER TABLE requests ADD COLUMN private_to {key};
ALTER TABLE request_turns ADD COLUMN private_to {key};
-- A JSON object with the totals of each entity's private requests. It is empty where there are none.
ALTER TABLE queues ADD COLUMN shares TEXT;

-- Triggers and tasks send with a depth of at least 1, and callers with 0. Every batch belongs to an entity.
UPDATE requests SET private_to = entity WHERE depth > 0 OR queue IN (SELECT id FROM queues WHERE line LIKE 'manager/%');
UPDATE request_turns SET private_to = (SELECT private_to FROM requests WHERE requests.id = request_turns.id);
CREATE INDEX requests_private ON requests (private_to, id) WHERE private_to IS NOT NULL;

CREATE TEMPORARY TABLE stored_shares AS
SELECT requests.queue, requests.private_to AS entity,
    '{"queued":' || count(*) FILTER (WHERE ends.id IS NULL AND coalesce(turns.state, 'queued') = 'queued')
    || ',"checked_out":' || count(*) FILTER (WHERE turns.state = 'checked-out')
    || ',"processed":' || count(ends.id)
    || ',"dead":' || count(*) FILTER (WHERE turns.state = 'dead')
    || ',"passed":' || queues.passed
    || coalesce(max(CASE WHEN requests.id = queues.last_out
        THEN ',"last_out":[' || queues.last_out || ',' || queues.last_out_at || ']' END), '')
    || '}' AS share
FROM requests JOIN queues ON queues.id = requests.queue
LEFT JOIN request_turns AS turns ON turns.id = requests.id
LEFT JOIN request_ends AS ends ON ends.id = requests.id
WHERE requests.private_to IS NOT NULL
GROUP BY requests.queue, requests.private_to, queues.passed;

UPDATE queues SET shares =
    (SELECT '{' || string_agg('"' || entity || '":' || share, ',') || '}' FROM stored_shares WHERE queue = queues.id);
UPDATE queues SET last_out = NULL, last_out_at = NULL
WHERE EXISTS (SELECT 1 FROM requests WHERE id = queues.last_out AND private_to IS NOT NULL);
DROP TABLE stored_shares;

-- The entities that a run works through, as a JSON array. It is empty for the runs of earlier formats.
ALTER TABLE job_runs ADD COLUMN entities TEXT;
