-- The balancer adds to both tables when it archives an item. migrate.rs fills them from the items that it has archived.

-- How long the latest finished items of each action were held. It doesn't say by whom.
CREATE TABLE work_times (
    org BIGINT NOT NULL,
    action {key} NOT NULL,
    is_signature BOOLEAN NOT NULL,
    finished_at BIGINT NOT NULL,
    item BIGINT NOT NULL,
    sla {key} NOT NULL,
    seconds BIGINT NOT NULL,
    PRIMARY KEY (org, action, is_signature, finished_at, item)
) {clustered};

-- The expected work that arrived in each half hour, which lies within one day in nearly every time zone.
CREATE TABLE arrivals (
    org BIGINT NOT NULL,
    at BIGINT NOT NULL,
    lane {key} NOT NULL,
    usual_items BIGINT NOT NULL, -- those that took their action's time, which may have changed since
    seconds BIGINT NOT NULL, -- of the others
    PRIMARY KEY (org, at, lane)
) {clustered};
