//! The consistency rules that one query can check. [`crate::tables`] says which belong to each
//! table, and [`super::check`] runs them.

/// A rule that holds in any database that only Dueline has written.
pub(crate) struct Rule {
    /// The words with which a violation is reported.
    pub violation: &'static str,
    /// A query that returns one row for each violation, with a column `id` that says where it is.
    pub sql: &'static str,
}

pub(crate) const ITEMS: &[Rule] = &[
    Rule {
        violation: "an item's state and its holder disagree",
        sql: "SELECT id FROM items WHERE (state = 'held') <> (holder IS NOT NULL)",
    },
    Rule {
        violation: "an item's state and its end disagree",
        sql: "SELECT id FROM items
              WHERE (state IN ('done', 'cancelled')) <> (finished_at IS NOT NULL)",
    },
    Rule {
        violation: "a waiting item is not open, is in someone's load, or would never come back",
        sql: "SELECT id FROM items WHERE waiting IS NOT NULL
              AND (state <> 'open' OR place IS NOT NULL OR review_at IS NULL)",
    },
    Rule {
        violation: "an item is both live and archived",
        sql: "SELECT id FROM items JOIN finished_items USING (id)",
    },
    Rule {
        violation: "an item has no history",
        sql: "SELECT id FROM items WHERE NOT EXISTS (SELECT 1 FROM history WHERE item = items.id)",
    },
];

/// An item's column `words` has a space before each word, and `item_words` has a row for each. So
/// the number of spaces less the number of rows must be zero.
pub(crate) const ITEM_WORDS: &[Rule] = &[Rule {
    violation: "an item is missing from the search index",
    sql: "SELECT id FROM (
              SELECT id, length(words) - length(replace(words, ' ', '')) AS count FROM items
              UNION ALL
              SELECT id, length(words) - length(replace(words, ' ', '')) FROM finished_items
              UNION ALL
              SELECT item, -1 FROM item_words
          ) AS counts
          GROUP BY id HAVING sum(count) <> 0",
}];

/// The items of each place and lane, less the stored totals, must come to zero.
pub(crate) const TALLIES: &[Rule] = &[Rule {
    violation: "a running total differs from its items",
    sql: "SELECT place || ' ' || lane AS id FROM (
              SELECT org, place, lane, 1 AS items, CASE WHEN movable THEN 1 ELSE 0 END AS movable
              FROM items WHERE place IS NOT NULL
              UNION ALL
              SELECT org, place, lane, -items, -movable FROM tallies
          ) AS counts
          GROUP BY org, place, lane HAVING sum(items) <> 0 OR sum(movable) <> 0",
}];

pub(crate) const RELEASES: &[Rule] = &[Rule {
    violation: "an unfinished release has no open item",
    sql: "SELECT id FROM releases
          WHERE finished_at IS NULL
          AND NOT EXISTS (SELECT 1 FROM items WHERE items.id = item AND items.finished_at IS NULL)",
}];

pub(crate) const HISTORY: &[Rule] = &[Rule {
    violation: "an item and its history name different signers",
    sql: "SELECT item AS id FROM history WHERE event = 'signed' AND actor <> coalesce(
              (SELECT coalesce(finished_by, '') FROM items WHERE id = history.item),
              (SELECT coalesce(finished_by, '') FROM finished_items WHERE id = history.item))",
}];

pub(crate) const FILES: &[Rule] = &[Rule {
    violation: "a file's pieces don't add up to its size",
    sql: "SELECT id FROM files WHERE sha256 IS NOT NULL
          AND size <> (SELECT coalesce(sum(length(content)), 0) FROM file_pieces WHERE file = id)",
}];

pub(crate) const ATTACHMENTS: &[Rule] = &[Rule {
    violation: "an attachment has no file",
    sql: "SELECT id FROM attachments
          WHERE NOT EXISTS (SELECT 1 FROM files WHERE files.id = file AND sha256 IS NOT NULL)",
}];

pub(crate) const JOB_AGENDAS: &[Rule] = &[Rule {
    violation: "a job and its unfinished run disagree",
    sql: "SELECT job AS id FROM job_agendas
          WHERE coalesce(current_run, 0) <> coalesce((
              SELECT id FROM job_runs
              WHERE org = job_agendas.org AND job = job_agendas.job AND ended_at IS NULL
          ), 0)",
}];

pub(crate) const REQUEST_ENDS: &[Rule] = &[Rule {
    violation: "a request is both processed and not",
    sql: "SELECT id FROM request_turns JOIN request_ends USING (id)",
}];

/// The high bits of a request's id are its queue's id. `{request_bits}` is replaced with the number
/// of the other bits.
pub(crate) const QUEUES: &[Rule] = &[Rule {
    violation: "a queue's counts differ from its requests",
    sql: "SELECT line AS id FROM queues WHERE line IS NOT NULL AND (
              queued + checked_out + processed + dead <>
                  (SELECT count(*) FROM requests WHERE id >> {request_bits} = queues.id)
              OR processed <>
                  (SELECT count(*) FROM request_ends WHERE id >> {request_bits} = queues.id)
              OR checked_out <> (
                  SELECT count(*) FROM request_turns
                  WHERE queue = queues.id AND state = 'checked-out')
              OR dead <>
                  (SELECT count(*) FROM request_turns WHERE queue = queues.id AND state = 'dead')
          )",
}];

/// Once a group has been dispatched, each batch with work left has a request in its manager's
/// queue.
pub(crate) const EXECUTIONS: &[Rule] = &[Rule {
    violation: "an execution of a dispatched group waits for nobody",
    sql: "SELECT executions.id FROM executions
          JOIN batches ON batches.id = batch
          JOIN event_groups ON event_groups.id = batches.group_id
          WHERE executions.state IN ('waiting', 'running')
          AND event_groups.state <> 'written' AND request IS NULL",
}];

pub(crate) const DELIVERIES: &[Rule] = &[
    Rule {
        violation: "a queued request waits for nothing, and is not in its queue's line",
        sql: "SELECT id FROM request_turns
              WHERE state = 'queued' AND due_at IS NULL AND round IS NULL
              AND NOT coalesce(is_held_back, false)",
    },
    Rule {
        violation: "a request is held back, but its group has none ahead of it",
        sql: "SELECT min(id) AS id FROM request_turns WHERE is_held_back IS NOT NULL
              GROUP BY queue, group_name HAVING count(*) FILTER (WHERE NOT is_held_back) = 0",
    },
];

pub(crate) const FEEDS: &[Rule] = &[Rule {
    violation: "an organisation's event feed has a gap",
    sql: "SELECT org AS id FROM feeds WHERE last_position - expired_through <>
              (SELECT count(*) FROM events
               WHERE events.org = feeds.org AND position > expired_through)",
}];
