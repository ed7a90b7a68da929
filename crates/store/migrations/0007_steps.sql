-- The latest time by which an agenda was planned. If the clock is earlier, it has come back, and the job is planned again.
ALTER TABLE job_agendas ADD COLUMN planned_at BIGINT;
CREATE INDEX job_agendas_by_plan ON job_agendas (planned_at) WHERE planned_at IS NOT NULL;

-- A stored agenda may have been planned by a clock that was ahead, so each one that waits is planned again once.
UPDATE job_agendas SET planned_at = coalesce(wakes_at, next_slot);
