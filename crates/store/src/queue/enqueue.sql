-- The function by which a host enqueues a request inside its own transaction. It runs with the rights of Dueline's role.
-- It only reads the settings and adds a row to the inbox, so it waits for nobody, and nobody waits for it.
-- Its checks are those of NewRequest::check and Office::admits_requests.
CREATE OR REPLACE FUNCTION enqueue(
    queue text,
    payload jsonb,
    key text DEFAULT NULL,
    not_before timestamptz DEFAULT NULL,
    priority integer DEFAULT NULL,
    group_name text DEFAULT NULL,
    entity text DEFAULT NULL,
    requestor text DEFAULT NULL,
    organisation text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = {schema}, pg_temp AS $$
DECLARE
    candidates bigint[];
    org_id bigint;
    entity_key text;
    problem text;
BEGIN
    SELECT array_agg(o.id) INTO candidates
    FROM organisations o JOIN settings s ON s.org = o.id AND s.collection = 'queues' AND s.key = enqueue.queue
    WHERE enqueue.organisation IS NULL OR o.key = enqueue.organisation;
    org_id := candidates[1];

    SELECT s.key INTO entity_key
    FROM organisations o JOIN settings s ON s.org = o.id AND s.collection = 'entities'
    WHERE o.id = org_id AND (enqueue.entity IS NULL OR s.key = enqueue.entity)
    ORDER BY s.key = o.first_entity DESC, s.key LIMIT 1;

    problem := CASE
        WHEN org_id IS NULL THEN format('there is no queue %L', queue)
        WHEN cardinality(candidates) > 1 THEN 'organisation: is required, because several have this queue'
        WHEN entity_key IS NULL THEN format('there is no entity %L', entity)
        WHEN payload IS NULL THEN 'payload: is required'
        WHEN octet_length(payload::text) > 1048576 THEN 'payload: is larger than the limit of 1 MiB'
        WHEN payload @? 'strict $.**{64} ? (@.type() == "array" || @.type() == "object")'
            THEN 'payload: is nested deeper than the limit of 64'
        WHEN btrim(key) = '' OR length(key) > 200 THEN 'key: must have from 1 to 200 characters'
        WHEN btrim(group_name) = '' OR length(group_name) > 200 THEN 'group_name: must have from 1 to 200 characters'
        WHEN priority NOT BETWEEN 1 AND 65535 THEN 'priority: must be from 1 to 65535'
        WHEN not_before NOT BETWEEN '1900-01-01' AND '2999-12-31' THEN 'not_before: must be in the years 1900 to 2999'
        WHEN requestor IS NULL AND EXISTS (
            SELECT FROM settings s
            WHERE s.org = org_id AND s.collection = 'requestors' AND s.body::jsonb ->> 'queue' = enqueue.queue
        ) THEN format('the queue %s takes requests only from its requestors', queue)
        WHEN requestor IS NOT NULL AND NOT EXISTS (
            SELECT FROM settings s
            WHERE s.org = org_id AND s.collection = 'requestors' AND s.key = enqueue.requestor
            AND s.body::jsonb ->> 'queue' = enqueue.queue AND s.body::jsonb -> 'enabled' = 'true'
        ) THEN format('%L is no enabled requestor of the queue %s', requestor, queue)
    END;
    IF problem IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = problem;
    END IF;

    INSERT INTO request_inbox (org, queue, entity, requestor, key, not_before, priority, group_name, payload)
    VALUES (org_id, queue, entity_key, requestor, key, extract(epoch FROM not_before) * 1000, priority, group_name,
        payload::text);
END
$$;
REVOKE ALL ON FUNCTION enqueue FROM PUBLIC;
