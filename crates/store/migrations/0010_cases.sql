-- A case's id is that of its first item, on which `case_id` itself is empty. `fields` is JSON.
ALTER TABLE items ADD COLUMN fields TEXT;
ALTER TABLE items ADD COLUMN case_id BIGINT;
ALTER TABLE items ADD COLUMN first_action {key};
CREATE INDEX items_of_case ON items (case_id) WHERE case_id IS NOT NULL;

ALTER TABLE finished_items ADD COLUMN fields TEXT;
ALTER TABLE finished_items ADD COLUMN case_id BIGINT;
ALTER TABLE finished_items ADD COLUMN first_action {key};
CREATE INDEX finished_items_of_case ON finished_items (case_id) WHERE case_id IS NOT NULL;

-- These find the steps of a subject that have ended, for work that is entered again.
CREATE INDEX items_steps ON items (subject_id) WHERE subject_id IS NOT NULL AND first_action IS NOT NULL;
CREATE INDEX finished_items_steps ON finished_items (subject_id) WHERE subject_id IS NOT NULL AND first_action IS NOT NULL;

-- The signatures and corrections of a release belong to the case of its first item.
CREATE TEMPORARY TABLE first_items (release_id BIGINT PRIMARY KEY, id BIGINT NOT NULL);
INSERT INTO first_items
SELECT release_id, min(id) FROM (
    SELECT release_id, id FROM items UNION ALL SELECT release_id, id FROM finished_items
) AS all_items WHERE release_id IS NOT NULL GROUP BY release_id;
UPDATE items SET case_id = first_items.id FROM first_items
WHERE first_items.release_id = items.release_id AND first_items.id <> items.id;
UPDATE finished_items SET case_id = first_items.id FROM first_items
WHERE first_items.release_id = finished_items.release_id AND first_items.id <> finished_items.id;
DROP TABLE first_items;

ALTER TABLE releases ADD COLUMN outcome TEXT;
ALTER TABLE releases ADD COLUMN next_action {key};

-- The content of documents, each stored once. `sha256` is empty until all the pieces are there.
-- `unused_since` is set while it isn't known that any attachment has the file.
CREATE TABLE files (
    id {serial_unreused},
    org BIGINT NOT NULL,
    sha256 {key},
    size BIGINT NOT NULL,
    unused_since BIGINT
);
CREATE UNIQUE INDEX files_by_content ON files (org, sha256) WHERE sha256 IS NOT NULL;
CREATE INDEX files_unused ON files (unused_since) WHERE unused_since IS NOT NULL;

CREATE TABLE file_pieces (
    file BIGINT NOT NULL,
    position BIGINT NOT NULL,
    content {bytes} NOT NULL,
    PRIMARY KEY (file, position)
);

-- `item` is the item of the case that was unfinished when the document came. If none was, then
-- `after_the_end` is set. `withdrawal` is JSON.
CREATE TABLE attachments (
    id {serial_unreused},
    case_id BIGINT NOT NULL,
    item BIGINT NOT NULL,
    after_the_end BOOLEAN NOT NULL,
    file BIGINT NOT NULL,
    name TEXT NOT NULL,
    content_type TEXT NOT NULL,
    added_at BIGINT NOT NULL,
    added_by {key},
    withdrawal TEXT
);
CREATE INDEX attachments_of_case ON attachments (case_id, id);
CREATE INDEX attachments_of_file ON attachments (file);

-- The mails that have arrived or been written. Only those that arrived have a `fingerprint`.
-- `mailbox` is empty text for a mail that a person dropped on a page.
CREATE TABLE mails (
    id {serial},
    org BIGINT NOT NULL,
    entity {key} NOT NULL,
    mailbox {key} NOT NULL,
    fingerprint {key},
    message_id {key},
    case_id BIGINT NOT NULL,
    item BIGINT NOT NULL,
    correspondent {key},
    reply_to TEXT,
    subject TEXT NOT NULL,
    automatic BOOLEAN NOT NULL
);
CREATE UNIQUE INDEX mails_by_fingerprint ON mails (fingerprint, org, entity, mailbox) WHERE fingerprint IS NOT NULL;
CREATE INDEX mails_by_message_id ON mails (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX mails_of_case ON mails (case_id, id);

-- What is kept of a mailbox apart from its settings: its secret, and how far it has been fetched.
CREATE TABLE mailboxes (
    org BIGINT NOT NULL,
    key {key} NOT NULL,
    secret TEXT,
    progress TEXT,
    PRIMARY KEY (org, key)
);

-- This is JSON, for a mail that a person wrote from an item.
ALTER TABLE outbox ADD COLUMN thread TEXT;
