-- The nodes that are alive. Work that names another has lost its node.
CREATE TABLE nodes (
    id {id},
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at BIGINT NOT NULL, -- by the database's clock
    loops TEXT NOT NULL
);

CREATE TABLE job_agendas (
    org BIGINT NOT NULL,
    job {key} NOT NULL,
    next_slot BIGINT,
    wakes_at BIGINT,
    paused BOOLEAN NOT NULL,
    stopped BOOLEAN NOT NULL,
    edited BOOLEAN NOT NULL,
    current_run BIGINT,
    last_run BIGINT,
    PRIMARY KEY (org, job)
);
CREATE INDEX job_agendas_by_time ON job_agendas (wakes_at) WHERE wakes_at IS NOT NULL;

-- A run is changed only while its job's agenda is locked.
CREATE TABLE job_runs (
    id {serial_unreused},
    org BIGINT NOT NULL,
    job {key} NOT NULL,
    state TEXT NOT NULL,
    slot BIGINT,
    skipped BIGINT NOT NULL,
    last_slot BIGINT,
    actor {key},
    entity {key},
    attempts BIGINT NOT NULL,
    node TEXT,
    node_id BIGINT,
    cancelling BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    started_at BIGINT,
    ended_at BIGINT,
    error TEXT
);
CREATE UNIQUE INDEX job_runs_by_slot ON job_runs (org, job, slot);
CREATE UNIQUE INDEX job_runs_unfinished ON job_runs (org, job) WHERE ended_at IS NULL;
CREATE INDEX job_runs_of_job ON job_runs (org, job, id);
CREATE INDEX job_runs_by_end ON job_runs (ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE job_output (
    run BIGINT NOT NULL,
    ends BIGINT NOT NULL, -- how many bytes the run had printed with these
    bytes {bytes} NOT NULL,
    PRIMARY KEY (run, ends)
);

-- The causes that have raised an alert, and still last.
CREATE TABLE alerts (
    org BIGINT NOT NULL,
    cause {key} NOT NULL,
    raised_at BIGINT NOT NULL,
    item BIGINT,
    PRIMARY KEY (org, cause)
);

-- Mail that no server has accepted yet.
CREATE TABLE outbox (
    id {serial_unreused},
    recipient TEXT NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX outbox_by_time ON outbox (due_at);
