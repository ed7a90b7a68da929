PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE dueline_migrations (version BIGINT PRIMARY KEY);
INSERT INTO dueline_migrations VALUES(1);
INSERT INTO dueline_migrations VALUES(2);
INSERT INTO dueline_migrations VALUES(3);
INSERT INTO dueline_migrations VALUES(4);
INSERT INTO dueline_migrations VALUES(5);
INSERT INTO dueline_migrations VALUES(6);
INSERT INTO dueline_migrations VALUES(7);
INSERT INTO dueline_migrations VALUES(8);
INSERT INTO dueline_migrations VALUES(9);
INSERT INTO dueline_migrations VALUES(10);
INSERT INTO dueline_migrations VALUES(11);
INSERT INTO dueline_migrations VALUES(12);
INSERT INTO dueline_migrations VALUES(13);
INSERT INTO dueline_migrations VALUES(14);
INSERT INTO dueline_migrations VALUES(15);
INSERT INTO dueline_migrations VALUES(16);
CREATE TABLE organisations (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    -- A new random number at each change of the settings, by which every node knows that its copy is stale.
    stamp BIGINT NOT NULL,
    -- While set, the items after this id have yet to be brought in line with the settings.
    sweep_after BIGINT,
    -- The first in the file that founded it. Settings have no order.
    first_entity TEXT,
    -- Signs what http steps post. It is needed in the clear for that.
    webhook_secret BLOB NOT NULL
, sweep_scope TEXT, earlier_stamp BIGINT, changed_collection TEXT, changed_key TEXT);
INSERT INTO organisations VALUES(1,'harbour',1063187586144381651,NULL,'hamburg',X'87d271c0e4df62b14ca79c6de12db38f90776ca8ee20c62d7defa38ebd5eab0b',NULL,NULL,NULL,NULL);
CREATE TABLE settings (
    org BIGINT NOT NULL REFERENCES organisations (id),
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, collection, key)
);
INSERT INTO settings VALUES(1,'organisation','',1,'{"key":"harbour","name":"Harbour Trade Bank","currency":"EUR","time_zone":"Europe/Berlin","calendar":"de","hours":{"mon-fri":["09:00-17:00"]},"default_takes":"15m","rates":{"JPY":"0.006","USD":"0.90"},"four_eyes":[]}');
INSERT INTO settings VALUES(1,'balancing','',1,'{"every":"1m","target":"user","kinds":["*"],"reexamine":true,"overload_percent":20,"help":true,"help_within":"2h","triage":"by-patience","patience":"0h","learn_takes":false,"hold_timeout":"30m","rules":[{"kinds":["release"],"priority":1,"sort":"amount"},{"due_within":"60m","priority":2,"sort":"due"},{"sla":"gold","priority":3,"sort":"due"}]}');
INSERT INTO settings VALUES(1,'calendars','always',1,'{"weekend":[],"holidays":[]}');
INSERT INTO settings VALUES(1,'calendars','de',1,'{"weekend":["sat","sun"],"holidays":["2026-01-01","2026-04-03","2026-04-06","2026-05-01","2026-05-14","2026-05-25","2026-12-24","2026-12-25","2026-12-31","2027-01-01","2027-03-26","2027-03-29","2027-05-06","2027-05-17","2027-05-31","2027-12-24","2027-12-31","2099-01-01"]}');
INSERT INTO settings VALUES(1,'calendars','eg',1,'{"weekend":["fri","sat"],"holidays":["2027-01-07","2027-04-25","2099-01-07"]}');
INSERT INTO settings VALUES(1,'calendars','x',1,'{"weekend":["sat","sun"],"holidays":[]}');
INSERT INTO settings VALUES(1,'entities','cairo',1,'{"name":"Cairo","time_zone":"Africa/Cairo","calendar":"eg","hours":{"sun-thu":["09:00-13:00","14:00-18:00"]}}');
INSERT INTO settings VALUES(1,'entities','hamburg',1,'{"name":"Hamburg"}');
INSERT INTO settings VALUES(1,'entities','hub',1,'{"name":"Round-the-clock hub","calendar":"always","hours":{"mon-sun":["00:00-24:00"]}}');
INSERT INTO settings VALUES(1,'entities','x',1,'{}');
INSERT INTO settings VALUES(1,'teams','credits',1,'{"name":"Documentary credits"}');
INSERT INTO settings VALUES(1,'teams','guarantees',1,'{"name":"Guarantees"}');
INSERT INTO settings VALUES(1,'teams','x',1,'{}');
INSERT INTO settings VALUES(1,'actions','credit-open',1,'{"name":"Open a letter of credit","takes":"45m","release_takes":"10m","url":"https://trade.example/credits/{reference}","signatures":[{"up_to":"10000","levels":[]},{"up_to":"500000","levels":["C"]},{"levels":["C","A"]}]}');
INSERT INTO settings VALUES(1,'actions','enquiry',1,'{"name":"Answer an enquiry","takes":"30m"}');
INSERT INTO settings VALUES(1,'actions','x',1,'{}');
INSERT INTO settings VALUES(1,'slas','Z',1,'{"within":"16h"}');
INSERT INTO settings VALUES(1,'slas','gold',1,'{"within":"2h","buffer":"15m","actions":{"credit-open":{"within":"4h","takes":"60m"}}}');
INSERT INTO settings VALUES(1,'slas','standard',1,'{"within_days":1,"cut_off":"15:00"}');
INSERT INTO settings VALUES(1,'slas','x',1,'{}');
INSERT INTO settings VALUES(1,'customers','acme',1,'{"name":"Acme Shipping","sla":"gold"}');
INSERT INTO settings VALUES(1,'customers','x',1,'{}');
INSERT INTO settings VALUES(1,'kinds','x',1,'{"interactive":true}');
INSERT INTO settings VALUES(1,'users','admin',1,'{"roles":["admin"],"entities":["hamburg","cairo","hub"],"actions":[],"plannable_percent":100,"enabled":true}');
INSERT INTO settings VALUES(1,'users','auditor',1,'{"roles":["auditor"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true}');
INSERT INTO settings VALUES(1,'users','clerk-1',1,'{"roles":["clerk"],"entities":["hamburg","cairo","hub"],"team":"credits","actions":["*"],"plannable_percent":100,"enabled":true}');
INSERT INTO settings VALUES(1,'users','clerk-2',1,'{"roles":["clerk"],"entities":["hamburg"],"team":"credits","actions":["*"],"hours":{"mon-thu":["09:00-13:00"]},"plannable_percent":80,"release":{"level":"C","limit":"250000","currency":"USD"},"enabled":true}');
INSERT INTO settings VALUES(1,'users','gateway',1,'{"roles":["service"],"entities":["hamburg","cairo","hub"],"actions":[],"plannable_percent":100,"enabled":true}');
INSERT INTO settings VALUES(1,'users','lead',1,'{"roles":["lead"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true}');
INSERT INTO settings VALUES(1,'users','lead-1',1,'{"roles":["clerk","lead"],"entities":["hamburg","cairo","hub"],"team":"guarantees","actions":["*"],"plannable_percent":100,"release":{"level":"A"},"enabled":true}');
INSERT INTO settings VALUES(1,'users','lead-2',1,'{"roles":["clerk","lead"],"entities":["hamburg"],"team":"credits","actions":["credit-open"],"plannable_percent":100,"release":{"level":"A","limit":"5000000","currency":"EUR"},"enabled":true}');
INSERT INTO settings VALUES(1,'users','neighbour',1,'{"roles":["clerk","lead","auditor","admin"],"entities":["cairo"],"actions":["*"],"plannable_percent":100,"enabled":true}');
INSERT INTO settings VALUES(1,'users','x',1,'{"roles":["clerk"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true}');
INSERT INTO settings VALUES(1,'alerts','',1,'{"mail_to":[]}');
INSERT INTO settings VALUES(1,'jobs','x',1,'{"name":"confidential","entity":"hamburg","schedule":{"every":"day"},"step":{"task":"nothing"},"each_entity":false,"on_error":"continue","draft":false}');
INSERT INTO settings VALUES(1,'queues','other',1,'{"wake_every":"20s","wake_on_request":true,"checkout_limit":"15m","on_limit":"retry","keep_for":"30d","ordered":false,"max_attempts":5,"backoff":"10s","suspended":false,"quiet":[]}');
INSERT INTO settings VALUES(1,'queues','x',1,'{"wake_every":"20s","wake_on_request":true,"checkout_limit":"15m","on_limit":"retry","keep_for":"30d","ordered":false,"max_attempts":5,"backoff":"10s","suspended":false,"quiet":[]}');
INSERT INTO settings VALUES(1,'requestors','x',1,'{"queue":"other","enabled":true}');
INSERT INTO settings VALUES(1,'managers','x',1,'{"step":{"task":"nothing"},"concurrency":4,"per":"execution","on_failure":"continue"}');
INSERT INTO settings VALUES(1,'triggers','x',1,'{"on":"job-failed","queue":"x"}');
INSERT INTO settings VALUES(1,'mailboxes','x',1,'{"name":"confidential","entity":"hamburg"}');
CREATE TABLE setting_versions (
    org BIGINT NOT NULL REFERENCES organisations (id),
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    version BIGINT NOT NULL,
    body TEXT, -- empty for a removal
    at BIGINT NOT NULL,
    actor TEXT,
    signed_by TEXT,
    PRIMARY KEY (org, collection, key, version)
);
INSERT INTO setting_versions VALUES(1,'organisation','',1,'{"key":"harbour","name":"Harbour Trade Bank","currency":"EUR","time_zone":"Europe/Berlin","calendar":"de","hours":{"mon-fri":["09:00-17:00"]},"default_takes":"15m","rates":{"JPY":"0.006","USD":"0.90"},"four_eyes":[]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'balancing','',1,'{"every":"1m","target":"user","kinds":["*"],"reexamine":true,"overload_percent":20,"help":true,"help_within":"2h","triage":"by-patience","patience":"0h","learn_takes":false,"hold_timeout":"30m","rules":[{"kinds":["release"],"priority":1,"sort":"amount"},{"due_within":"60m","priority":2,"sort":"due"},{"sla":"gold","priority":3,"sort":"due"}]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'calendars','always',1,'{"weekend":[],"holidays":[]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'calendars','de',1,'{"weekend":["sat","sun"],"holidays":["2026-01-01","2026-04-03","2026-04-06","2026-05-01","2026-05-14","2026-05-25","2026-12-24","2026-12-25","2026-12-31","2027-01-01","2027-03-26","2027-03-29","2027-05-06","2027-05-17","2027-05-31","2027-12-24","2027-12-31","2099-01-01"]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'calendars','eg',1,'{"weekend":["fri","sat"],"holidays":["2027-01-07","2027-04-25","2099-01-07"]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'calendars','x',1,'{"weekend":["sat","sun"],"holidays":[]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'entities','cairo',1,'{"name":"Cairo","time_zone":"Africa/Cairo","calendar":"eg","hours":{"sun-thu":["09:00-13:00","14:00-18:00"]}}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'entities','hamburg',1,'{"name":"Hamburg"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'entities','hub',1,'{"name":"Round-the-clock hub","calendar":"always","hours":{"mon-sun":["00:00-24:00"]}}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'entities','x',1,'{}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'teams','credits',1,'{"name":"Documentary credits"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'teams','guarantees',1,'{"name":"Guarantees"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'teams','x',1,'{}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'actions','credit-open',1,'{"name":"Open a letter of credit","takes":"45m","release_takes":"10m","url":"https://trade.example/credits/{reference}","signatures":[{"up_to":"10000","levels":[]},{"up_to":"500000","levels":["C"]},{"levels":["C","A"]}]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'actions','enquiry',1,'{"name":"Answer an enquiry","takes":"30m"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'actions','x',1,'{}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'slas','Z',1,'{"within":"16h"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'slas','gold',1,'{"within":"2h","buffer":"15m","actions":{"credit-open":{"within":"4h","takes":"60m"}}}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'slas','standard',1,'{"within_days":1,"cut_off":"15:00"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'slas','x',1,'{}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'customers','acme',1,'{"name":"Acme Shipping","sla":"gold"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'customers','x',1,'{}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'kinds','x',1,'{"interactive":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','admin',1,'{"roles":["admin"],"entities":["hamburg","cairo","hub"],"actions":[],"plannable_percent":100,"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','auditor',1,'{"roles":["auditor"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','clerk-1',1,'{"roles":["clerk"],"entities":["hamburg","cairo","hub"],"team":"credits","actions":["*"],"plannable_percent":100,"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','clerk-2',1,'{"roles":["clerk"],"entities":["hamburg"],"team":"credits","actions":["*"],"hours":{"mon-thu":["09:00-13:00"]},"plannable_percent":80,"release":{"level":"C","limit":"250000","currency":"USD"},"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','gateway',1,'{"roles":["service"],"entities":["hamburg","cairo","hub"],"actions":[],"plannable_percent":100,"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','lead',1,'{"roles":["lead"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','lead-1',1,'{"roles":["clerk","lead"],"entities":["hamburg","cairo","hub"],"team":"guarantees","actions":["*"],"plannable_percent":100,"release":{"level":"A"},"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','lead-2',1,'{"roles":["clerk","lead"],"entities":["hamburg"],"team":"credits","actions":["credit-open"],"plannable_percent":100,"release":{"level":"A","limit":"5000000","currency":"EUR"},"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','neighbour',1,'{"roles":["clerk","lead","auditor","admin"],"entities":["cairo"],"actions":["*"],"plannable_percent":100,"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'users','x',1,'{"roles":["clerk"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'alerts','',1,'{"mail_to":[]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'jobs','x',1,'{"name":"confidential","entity":"hamburg","schedule":{"every":"day"},"step":{"task":"nothing"},"each_entity":false,"on_error":"continue","draft":false}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'queues','other',1,'{"wake_every":"20s","wake_on_request":true,"checkout_limit":"15m","on_limit":"retry","keep_for":"30d","ordered":false,"max_attempts":5,"backoff":"10s","suspended":false,"quiet":[]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'queues','x',1,'{"wake_every":"20s","wake_on_request":true,"checkout_limit":"15m","on_limit":"retry","keep_for":"30d","ordered":false,"max_attempts":5,"backoff":"10s","suspended":false,"quiet":[]}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'requestors','x',1,'{"queue":"other","enabled":true}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'managers','x',1,'{"step":{"task":"nothing"},"concurrency":4,"per":"execution","on_failure":"continue"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'triggers','x',1,'{"on":"job-failed","queue":"x"}',1801472400000,NULL,NULL);
INSERT INTO setting_versions VALUES(1,'mailboxes','x',1,'{"name":"confidential","entity":"hamburg"}',1801472400000,NULL,NULL);
CREATE TABLE accounts (
    key TEXT PRIMARY KEY,
    org BIGINT NOT NULL REFERENCES organisations (id),
    password TEXT,
    must_change BOOLEAN NOT NULL DEFAULT FALSE,
    default_filter TEXT,
    saved_filters TEXT
, preferences TEXT, last_digest_at BIGINT);
INSERT INTO accounts VALUES('admin',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('auditor',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('clerk-1',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('clerk-2',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('gateway',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('lead',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('lead-1',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('lead-2',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('neighbour',1,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO accounts VALUES('x',1,NULL,0,NULL,NULL,NULL,NULL);
CREATE TABLE sign_in_attempts (
    name TEXT PRIMARY KEY,
    failures BIGINT NOT NULL,
    last_at BIGINT NOT NULL
);
CREATE TABLE credentials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL REFERENCES organisations (id),
    account TEXT NOT NULL,
    kind TEXT NOT NULL,
    hash BLOB NOT NULL UNIQUE,
    name TEXT,
    grants TEXT NOT NULL,
    requestor TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);
INSERT INTO credentials VALUES(1,1,'admin','token',X'd57fa6ad7164c78c164875fa3cb777a5fd317dc9edcd15ce030e85309ae83d35',NULL,'[]',NULL,1801472400000,NULL,NULL);
INSERT INTO credentials VALUES(2,1,'gateway','token',X'9794234c8534c2f53cb80599008c8d335383a3bf13c1ec0028ddd46eca3c4e1b',NULL,'[]',NULL,1801472400000,NULL,NULL);
INSERT INTO credentials VALUES(3,1,'clerk-1','token',X'b3f79e0a2eea6fba39531e59ad6d53ff9f3ffbb253a2a11f8cf4896ebdde068d',NULL,'[]',NULL,1801472400000,NULL,NULL);
INSERT INTO credentials VALUES(4,1,'lead-1','token',X'64edbf4311d36c43a54aef3b17d3720bfe4f62023edf2defa1419e8f59366266',NULL,'[]',NULL,1801472400000,NULL,NULL);
CREATE TABLE idempotency_keys (
    account TEXT NOT NULL,
    key TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    result TEXT,
    at BIGINT NOT NULL,
    PRIMARY KEY (account, key)
);
CREATE TABLE absences (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL REFERENCES organisations (id),
    account TEXT NOT NULL,
    starts TEXT NOT NULL, -- a date or an instant
    ends TEXT NOT NULL,
    ends_at BIGINT NOT NULL, -- with a date read in UTC, and so right to within a day
    substitute TEXT
);
INSERT INTO absences VALUES(1,1,'clerk-2','2027-03-01','2027-03-05',1804291200000,'clerk-1');
CREATE TABLE item_ids (last BIGINT NOT NULL);
INSERT INTO item_ids VALUES(7);
CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    org BIGINT NOT NULL,
    entity TEXT NOT NULL,
    version BIGINT NOT NULL,
    -- Its standing: derived, and what the indexes are built on.
    priority BIGINT,
    rank BLOB NOT NULL,
    lane TEXT,
    place TEXT,
    movable BOOLEAN NOT NULL,
    endangered BOOLEAN NOT NULL,
    escalated TEXT NOT NULL,
    review_at BIGINT,
    -- Where it is.
    state TEXT NOT NULL,
    paused BOOLEAN NOT NULL,
    assignment TEXT NOT NULL,
    assignee TEXT,
    assigned_team TEXT,
    pin_priority BIGINT,
    pin_position BIGINT,
    holder TEXT,
    hold_credential BIGINT,
    held_at BIGINT,
    heartbeat_at BIGINT,
    worked_seconds BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    finished_at BIGINT,
    finished_by TEXT,
    outcome TEXT,
    -- Its part in a release.
    release_id BIGINT,
    slot TEXT,
    barred TEXT, -- who may not fill the slot, each between spaces
    for_admins BOOLEAN NOT NULL,
    depth BIGINT NOT NULL, -- how many triggers and tasks led to it
    -- Its terms: derived from the details and the settings.
    sla TEXT NOT NULL,
    takes TEXT NOT NULL,
    base_amount TEXT,
    opens_at BIGINT,
    due_at BIGINT,
    start_by BIGINT,
    -- Its details, as given.
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    reference TEXT,
    subject_type TEXT,
    subject_id TEXT,
    subject_sub_id TEXT, -- '' for none, so that the unique index sees two of those as equal
    contract_type TEXT,
    contract_id TEXT,
    order_id TEXT,
    customer TEXT,
    message_type TEXT,
    message_sender TEXT,
    action TEXT,
    amount TEXT,
    currency TEXT,
    given_sla TEXT,
    received_at BIGINT NOT NULL,
    given_due_at BIGINT,
    given_takes TEXT,
    team TEXT,
    not_before TEXT,
    order_sla TEXT,
    order_due_at BIGINT,
    description TEXT,
    words TEXT NOT NULL -- those that a search goes by, each after a space
, revision BIGINT NOT NULL DEFAULT 1, past_values TEXT, paused_by TEXT, waiting TEXT, clock_stopped_at BIGINT, waits TEXT, moved_due_at BIGINT, original_due_at BIGINT, stops_clock BOOLEAN NOT NULL DEFAULT FALSE, fields TEXT, case_id BIGINT, first_action TEXT, amount_to_sign TEXT);
INSERT INTO items VALUES(1,1,'hamburg',3,NULL,X'ffffffff81a37a6c1280ffffffffffffffff81a3701f5a80000000000001','hamburg///','user/clerk-1',1,0,'green',1801580400000,'open',0,'automatic','clerk-1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,0,0,'Z','15m',NULL,NULL,1801645200000,1801644300000,'incoming','confidential Zoë 🚢',NULL,'c','1','','c','1','1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,' 1 confidential zoe zoee 🚢',2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO items VALUES(4,1,'hamburg',2,1,X'0000fffffffffffffc6c78fe81a37a6c128081a3701f5a80000000000004','hamburg/credit-open//A:>250000','user/lead-2',1,0,'green',1801580400000,'open',0,'automatic','lead-2',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1801472400000,NULL,NULL,NULL,1,'{"signer":{"level":"A"},"later":[],"makers":["clerk-1"],"completed_by":"clerk-1","signed":["lead-1"]}',' clerk-1  lead-1 ',0,0,'Z','10m','600000.00',NULL,1801645200000,1801644600000,'release','Credit',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'credit-open','600000.00','EUR',NULL,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,' credit',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,2,NULL,'06:600000');
INSERT INTO items VALUES(5,1,'hamburg',1,NULL,X'ffffffff81aa391efc00ffffffffffffffff81a3701f5a80000000000005',NULL,NULL,0,0,'green',1830499200000,'scheduled',0,'creation',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,0,0,'Z','15m',NULL,1830499200000,1830614400000,1830613500000,'diary','confidential',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1801472400000,NULL,NULL,NULL,'2028-01-03',NULL,NULL,NULL,' confidential',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO items VALUES(6,1,'hamburg',2,NULL,X'ffffffff81a37a6c1280ffffffffffffffff81a3701f5a80000000000006','hamburg///','user/lead-1',1,0,'green',1801580400000,'open',0,'automatic','lead-1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,0,0,'Z','15m',NULL,NULL,1801645200000,1801644300000,'incoming','confidential',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'mail','ann@acme.example',NULL,NULL,NULL,NULL,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,'Hello',' @ acme ann confidential example hello mail',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO items VALUES(7,1,'hamburg',4,NULL,X'ffffffff81a37a6c1280ffffffffffffffff81a3701f5a80000000000007',NULL,NULL,0,0,'green',NULL,'done',0,'creation','clerk-1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1801472400000,1801472400000,'clerk-1',NULL,NULL,NULL,NULL,0,0,'Z','15m',NULL,NULL,1801645200000,1801644300000,'incoming','(erased)',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,' erased',3,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
CREATE TABLE finished_items(
  id INT,
  org INT,
  entity TEXT,
  version INT,
  priority INT,
  rank,
  lane TEXT,
  place TEXT,
  movable NUM,
  endangered NUM,
  escalated TEXT,
  review_at INT,
  state TEXT,
  paused NUM,
  assignment TEXT,
  assignee TEXT,
  assigned_team TEXT,
  pin_priority INT,
  pin_position INT,
  holder TEXT,
  hold_credential INT,
  held_at INT,
  heartbeat_at INT,
  worked_seconds INT,
  created_at INT,
  finished_at INT,
  finished_by TEXT,
  outcome TEXT,
  release_id INT,
  slot TEXT,
  barred TEXT,
  for_admins NUM,
  depth INT,
  sla TEXT,
  takes TEXT,
  base_amount TEXT,
  opens_at INT,
  due_at INT,
  start_by INT,
  kind TEXT,
  title TEXT,
  reference TEXT,
  subject_type TEXT,
  subject_id TEXT,
  subject_sub_id TEXT,
  contract_type TEXT,
  contract_id TEXT,
  order_id TEXT,
  customer TEXT,
  message_type TEXT,
  message_sender TEXT,
  "action" TEXT,
  amount TEXT,
  currency TEXT,
  given_sla TEXT,
  received_at INT,
  given_due_at INT,
  given_takes TEXT,
  team TEXT,
  not_before TEXT,
  order_sla TEXT,
  order_due_at INT,
  description TEXT,
  words TEXT
, revision BIGINT NOT NULL DEFAULT 1, past_values TEXT, paused_by TEXT, waiting TEXT, clock_stopped_at BIGINT, waits TEXT, moved_due_at BIGINT, original_due_at BIGINT, stops_clock BOOLEAN NOT NULL DEFAULT FALSE, fields TEXT, case_id BIGINT, first_action TEXT, amount_to_sign TEXT);
INSERT INTO finished_items VALUES(2,1,'hamburg',3,NULL,X'ffffffff81a37a6c1280fffffffffc6c78fe81a3701f5a80000000000002',NULL,NULL,0,0,'green',NULL,'done',0,'creation','clerk-1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1801472400000,1801472400000,'clerk-1',NULL,1,NULL,NULL,0,0,'Z','45m','600000.00',NULL,1801645200000,1801642500000,'incoming','Credit',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'credit-open','600000.00','EUR',NULL,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,' credit',2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO finished_items VALUES(3,1,'hamburg',3,1,X'0000fffffffffffffc6c78fe81a37a6c128081a3701f5a80000000000003',NULL,NULL,0,0,'green',NULL,'done',0,'creation','lead-1',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1801472400000,1801472400000,'lead-1','signed',1,'{"signer":{"level":"C"},"later":["A"],"makers":["clerk-1"],"completed_by":"clerk-1","signed":[]}',' clerk-1 ',0,0,'Z','10m','600000.00',NULL,1801645200000,1801644600000,'release','Credit',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'credit-open','600000.00','EUR',NULL,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,' credit',2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,2,NULL,NULL);
CREATE TABLE item_words (
    org BIGINT NOT NULL,
    word TEXT NOT NULL,
    item BIGINT NOT NULL,
    PRIMARY KEY (org, word, item)
) WITHOUT ROWID;
INSERT INTO item_words VALUES(1,'1',1);
INSERT INTO item_words VALUES(1,'@',6);
INSERT INTO item_words VALUES(1,'acme',6);
INSERT INTO item_words VALUES(1,'ann',6);
INSERT INTO item_words VALUES(1,'confidential',1);
INSERT INTO item_words VALUES(1,'confidential',5);
INSERT INTO item_words VALUES(1,'confidential',6);
INSERT INTO item_words VALUES(1,'credit',2);
INSERT INTO item_words VALUES(1,'credit',3);
INSERT INTO item_words VALUES(1,'credit',4);
INSERT INTO item_words VALUES(1,'erased',7);
INSERT INTO item_words VALUES(1,'example',6);
INSERT INTO item_words VALUES(1,'hello',6);
INSERT INTO item_words VALUES(1,'mail',6);
INSERT INTO item_words VALUES(1,'zoe',1);
INSERT INTO item_words VALUES(1,'zoee',1);
INSERT INTO item_words VALUES(1,'🚢',1);
CREATE TABLE results (
    org BIGINT NOT NULL,
    entity TEXT NOT NULL,
    grouped_by TEXT NOT NULL,
    day TEXT NOT NULL, -- in the entity's zone
    key TEXT NOT NULL, -- '' for none
    done BIGINT NOT NULL,
    late BIGINT NOT NULL,
    cancelled BIGINT NOT NULL,
    timed BIGINT NOT NULL,
    worked_seconds BIGINT NOT NULL,
    expected_seconds BIGINT NOT NULL,
    backlog BIGINT NOT NULL, originally_late BIGINT NOT NULL DEFAULT 0, waited_for_others BIGINT NOT NULL DEFAULT 0, waited_for_others_seconds BIGINT NOT NULL DEFAULT 0, reviewed BIGINT NOT NULL DEFAULT 0, returned BIGINT NOT NULL DEFAULT 0, backlog_age_seconds BIGINT NOT NULL DEFAULT 0, oldest_seconds BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (org, entity, grouped_by, day, key)
) WITHOUT ROWID;
INSERT INTO results VALUES(1,'hamburg','action','2027-02-01','',0,0,0,0,0,0,2,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','action','2027-02-01','credit-open',2,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','customer','2027-02-01','',2,0,0,0,0,0,3,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','sla','2027-02-01','Z',2,0,0,0,0,0,3,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','team','2027-02-01','credits',1,0,0,0,0,0,2,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','team','2027-02-01','guarantees',1,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','user','2027-02-01','clerk-1',1,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','user','2027-02-01','lead-1',1,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO results VALUES(1,'hamburg','user','2027-02-01','lead-2',0,0,0,0,0,0,1,0,0,0,0,0,0,0);
CREATE TABLE orders (
    org BIGINT NOT NULL,
    entity TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    customer TEXT,
    sla TEXT,
    due_at BIGINT,
    received_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    PRIMARY KEY (org, entity, id)
);
INSERT INTO orders VALUES(1,'hamburg','1','confidential',NULL,NULL,NULL,1801472400000,1801472400000);
CREATE TABLE item_data (
    item INTEGER PRIMARY KEY,
    data TEXT NOT NULL
);
INSERT INTO item_data VALUES(1,'{"a":[1]}');
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    org BIGINT NOT NULL,
    entity TEXT, -- empty for what concerns the whole organisation
    item BIGINT,
    at BIGINT NOT NULL,
    event TEXT NOT NULL,
    actor TEXT, -- empty for the manager and the operator
    via TEXT, -- the service that called on the actor's behalf
    credential BIGINT,
    detail TEXT
);
INSERT INTO history VALUES(1,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"key":"harbour","name":"Harbour Trade Bank","currency":"EUR","time_zone":"Europe/Berlin","calendar":"de","hours":{"mon-fri":["09:00-17:00"]},"default_takes":"15m","rates":{"JPY":"0.006","USD":"0.90"},"four_eyes":[]},"setting":"organisation","version":1,"effect":"added"}');
INSERT INTO history VALUES(2,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"every":"1m","target":"user","kinds":["*"],"reexamine":true,"overload_percent":20,"help":true,"help_within":"2h","triage":"by-patience","patience":"0h","learn_takes":false,"hold_timeout":"30m","rules":[{"kinds":["release"],"priority":1,"sort":"amount"},{"due_within":"60m","priority":2,"sort":"due"},{"sla":"gold","priority":3,"sort":"due"}]},"setting":"balancing","version":1,"effect":"added"}');
INSERT INTO history VALUES(3,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"weekend":[],"holidays":[]},"setting":"calendars.always","version":1,"effect":"added"}');
INSERT INTO history VALUES(4,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"weekend":["sat","sun"],"holidays":["2026-01-01","2026-04-03","2026-04-06","2026-05-01","2026-05-14","2026-05-25","2026-12-24","2026-12-25","2026-12-31","2027-01-01","2027-03-26","2027-03-29","2027-05-06","2027-05-17","2027-05-31","2027-12-24","2027-12-31","2099-01-01"]},"setting":"calendars.de","version":1,"effect":"added"}');
INSERT INTO history VALUES(5,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"weekend":["fri","sat"],"holidays":["2027-01-07","2027-04-25","2099-01-07"]},"setting":"calendars.eg","version":1,"effect":"added"}');
INSERT INTO history VALUES(6,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"weekend":["sat","sun"],"holidays":[]},"setting":"calendars.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(7,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Cairo","time_zone":"Africa/Cairo","calendar":"eg","hours":{"sun-thu":["09:00-13:00","14:00-18:00"]}},"setting":"entities.cairo","version":1,"effect":"added"}');
INSERT INTO history VALUES(8,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Hamburg"},"setting":"entities.hamburg","version":1,"effect":"added"}');
INSERT INTO history VALUES(9,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Round-the-clock hub","calendar":"always","hours":{"mon-sun":["00:00-24:00"]}},"setting":"entities.hub","version":1,"effect":"added"}');
INSERT INTO history VALUES(10,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{},"setting":"entities.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(11,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Documentary credits"},"setting":"teams.credits","version":1,"effect":"added"}');
INSERT INTO history VALUES(12,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Guarantees"},"setting":"teams.guarantees","version":1,"effect":"added"}');
INSERT INTO history VALUES(13,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{},"setting":"teams.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(14,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Open a letter of credit","takes":"45m","release_takes":"10m","url":"https://trade.example/credits/{reference}","signatures":[{"up_to":"10000","levels":[]},{"up_to":"500000","levels":["C"]},{"levels":["C","A"]}]},"setting":"actions.credit-open","version":1,"effect":"added"}');
INSERT INTO history VALUES(15,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Answer an enquiry","takes":"30m"},"setting":"actions.enquiry","version":1,"effect":"added"}');
INSERT INTO history VALUES(16,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{},"setting":"actions.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(17,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"within":"16h"},"setting":"slas.Z","version":1,"effect":"added"}');
INSERT INTO history VALUES(18,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"within":"2h","buffer":"15m","actions":{"credit-open":{"within":"4h","takes":"60m"}}},"setting":"slas.gold","version":1,"effect":"added"}');
INSERT INTO history VALUES(19,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"within_days":1,"cut_off":"15:00"},"setting":"slas.standard","version":1,"effect":"added"}');
INSERT INTO history VALUES(20,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{},"setting":"slas.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(21,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"Acme Shipping","sla":"gold"},"setting":"customers.acme","version":1,"effect":"added"}');
INSERT INTO history VALUES(22,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{},"setting":"customers.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(23,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"interactive":true},"setting":"kinds.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(24,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["admin"],"entities":["hamburg","cairo","hub"],"actions":[],"plannable_percent":100,"enabled":true},"setting":"users.admin","version":1,"effect":"added"}');
INSERT INTO history VALUES(25,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["auditor"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true},"setting":"users.auditor","version":1,"effect":"added"}');
INSERT INTO history VALUES(26,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["clerk"],"entities":["hamburg","cairo","hub"],"team":"credits","actions":["*"],"plannable_percent":100,"enabled":true},"setting":"users.clerk-1","version":1,"effect":"added"}');
INSERT INTO history VALUES(27,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["clerk"],"entities":["hamburg"],"team":"credits","actions":["*"],"hours":{"mon-thu":["09:00-13:00"]},"plannable_percent":80,"release":{"level":"C","limit":"250000","currency":"USD"},"enabled":true},"setting":"users.clerk-2","version":1,"effect":"added"}');
INSERT INTO history VALUES(28,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["service"],"entities":["hamburg","cairo","hub"],"actions":[],"plannable_percent":100,"enabled":true},"setting":"users.gateway","version":1,"effect":"added"}');
INSERT INTO history VALUES(29,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["lead"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true},"setting":"users.lead","version":1,"effect":"added"}');
INSERT INTO history VALUES(30,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["clerk","lead"],"entities":["hamburg","cairo","hub"],"team":"guarantees","actions":["*"],"plannable_percent":100,"release":{"level":"A"},"enabled":true},"setting":"users.lead-1","version":1,"effect":"added"}');
INSERT INTO history VALUES(31,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["clerk","lead"],"entities":["hamburg"],"team":"credits","actions":["credit-open"],"plannable_percent":100,"release":{"level":"A","limit":"5000000","currency":"EUR"},"enabled":true},"setting":"users.lead-2","version":1,"effect":"added"}');
INSERT INTO history VALUES(32,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["clerk","lead","auditor","admin"],"entities":["cairo"],"actions":["*"],"plannable_percent":100,"enabled":true},"setting":"users.neighbour","version":1,"effect":"added"}');
INSERT INTO history VALUES(33,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"roles":["clerk"],"entities":["hamburg"],"actions":[],"plannable_percent":100,"enabled":true},"setting":"users.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(34,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"mail_to":[]},"setting":"alerts","version":1,"effect":"added"}');
INSERT INTO history VALUES(35,1,'hamburg',NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"confidential","entity":"hamburg","schedule":{"every":"day"},"step":{"task":"nothing"},"each_entity":false,"on_error":"continue","draft":false},"setting":"jobs.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(36,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"wake_every":"20s","wake_on_request":true,"checkout_limit":"15m","on_limit":"retry","keep_for":"30d","ordered":false,"max_attempts":5,"backoff":"10s","suspended":false,"quiet":[]},"setting":"queues.other","version":1,"effect":"added"}');
INSERT INTO history VALUES(37,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"wake_every":"20s","wake_on_request":true,"checkout_limit":"15m","on_limit":"retry","keep_for":"30d","ordered":false,"max_attempts":5,"backoff":"10s","suspended":false,"quiet":[]},"setting":"queues.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(38,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"queue":"other","enabled":true},"setting":"requestors.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(39,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"step":{"task":"nothing"},"concurrency":4,"per":"execution","on_failure":"continue"},"setting":"managers.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(40,1,NULL,NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"on":"job-failed","queue":"x"},"setting":"triggers.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(41,1,'hamburg',NULL,1801472400000,'setting-changed',NULL,NULL,NULL,'{"after":{"name":"confidential","entity":"hamburg"},"setting":"mailboxes.x","version":1,"effect":"added"}');
INSERT INTO history VALUES(42,1,NULL,NULL,1801472400000,'token-created',NULL,NULL,NULL,'{"grants":[],"token":"1","user":"admin"}');
INSERT INTO history VALUES(43,1,'hamburg',NULL,1801472400000,'order-changed','admin',NULL,1,'{"after":{"id":"1","entity":"hamburg","title":"confidential","received_at":"2027-02-01T09:00:00Z"},"order":"1"}');
INSERT INTO history VALUES(44,1,'hamburg',1,1801472400000,'created','admin',NULL,1,NULL);
INSERT INTO history VALUES(45,1,'hamburg',1,1801472400000,'attached','admin',NULL,1,'{"name":"letter.txt","attachment":"1"}');
INSERT INTO history VALUES(46,1,NULL,NULL,1801472400000,'token-created',NULL,NULL,NULL,'{"grants":[],"token":"2","user":"gateway"}');
INSERT INTO history VALUES(47,1,'hamburg',2,1801472400000,'created','gateway',NULL,2,'{"amount":"600000.00"}');
INSERT INTO history VALUES(48,1,NULL,NULL,1801472400000,'token-created',NULL,NULL,NULL,'{"grants":[],"token":"3","user":"clerk-1"}');
INSERT INTO history VALUES(49,1,'hamburg',2,1801472400000,'claimed','clerk-1',NULL,3,NULL);
INSERT INTO history VALUES(50,1,'hamburg',2,1801472400000,'completed','clerk-1',NULL,3,NULL);
INSERT INTO history VALUES(51,1,'hamburg',2,1801472400000,'release-started','clerk-1',NULL,3,'{"currency":"EUR","release":"1","levels":["C","A"],"makers":["clerk-1"],"amount":"600000.00"}');
INSERT INTO history VALUES(52,1,'hamburg',3,1801472400000,'created','clerk-1',NULL,3,'{"amount":"600000.00","release":"1"}');
INSERT INTO history VALUES(53,1,NULL,NULL,1801472400000,'token-created',NULL,NULL,NULL,'{"grants":[],"token":"4","user":"lead-1"}');
INSERT INTO history VALUES(54,1,'hamburg',3,1801472400000,'claimed','lead-1',NULL,4,NULL);
INSERT INTO history VALUES(55,1,'hamburg',3,1801472400000,'signed','lead-1',NULL,4,'{"level":"C","release":"1"}');
INSERT INTO history VALUES(56,1,'hamburg',4,1801472400000,'created','lead-1',NULL,4,'{"amount":"600000.00","release":"1"}');
INSERT INTO history VALUES(57,1,'hamburg',5,1801472400000,'created','admin',NULL,1,'{"import":"1"}');
INSERT INTO history VALUES(58,1,'hamburg',NULL,1801472400000,'absence-recorded','admin',NULL,1,'{"absence":{"id":"1","user":"clerk-2","from":"2027-03-01","until":"2027-03-05","substitute":"clerk-1"}}');
INSERT INTO history VALUES(59,1,'hamburg',6,1801472400000,'created','gateway',NULL,2,'{"mailbox":"x"}');
INSERT INTO history VALUES(60,1,'hamburg',NULL,1801472400000,'job-started','admin',NULL,1,'{"run":"1","job":"x"}');
INSERT INTO history VALUES(61,1,'hamburg',1,1801472400000,'dealt',NULL,NULL,NULL,'{"cause":"unassigned","assignee":"clerk-1","free_seconds":25200,"runner_up":"lead-1","runner_up_free_seconds":25200}');
INSERT INTO history VALUES(62,1,'hamburg',4,1801472400000,'dealt',NULL,NULL,NULL,'{"cause":"unassigned","assignee":"lead-2","free_seconds":25200}');
INSERT INTO history VALUES(63,1,'hamburg',6,1801472400000,'dealt',NULL,NULL,NULL,'{"cause":"unassigned","assignee":"lead-1","free_seconds":25200,"runner_up":"x","runner_up_free_seconds":25200}');
INSERT INTO history VALUES(64,1,'hamburg',7,1801472400000,'created','gateway',NULL,2,NULL);
INSERT INTO history VALUES(65,1,'hamburg',7,1801472400000,'noted','admin',NULL,1,'{"note":"(erased)"}');
INSERT INTO history VALUES(66,1,'hamburg',7,1801472400000,'claimed','clerk-1',NULL,3,NULL);
INSERT INTO history VALUES(67,1,'hamburg',7,1801472400000,'completed','clerk-1',NULL,3,NULL);
INSERT INTO history VALUES(68,1,'hamburg',7,1801472400000,'erased','admin',NULL,1,NULL);
CREATE TABLE tallies (
    org BIGINT NOT NULL,
    place TEXT NOT NULL,
    lane TEXT NOT NULL,
    items BIGINT NOT NULL,
    seconds BIGINT NOT NULL,
    movable BIGINT NOT NULL,
    shortest BIGINT NOT NULL,
    PRIMARY KEY (org, place, lane)
) WITHOUT ROWID;
INSERT INTO tallies VALUES(1,'user/clerk-1','hamburg///',1,900,1,900);
INSERT INTO tallies VALUES(1,'user/clerk-1','hamburg/credit-open//',0,0,0,9223372036854775807);
INSERT INTO tallies VALUES(1,'user/lead-1','hamburg///',1,900,1,900);
INSERT INTO tallies VALUES(1,'user/lead-2','hamburg/credit-open//A:>250000',1,600,1,600);
INSERT INTO tallies VALUES(1,'waiting','hamburg///',0,0,0,900);
INSERT INTO tallies VALUES(1,'waiting','hamburg/credit-open//',0,0,0,2700);
INSERT INTO tallies VALUES(1,'waiting','hamburg/credit-open//A:>250000',0,0,0,600);
INSERT INTO tallies VALUES(1,'waiting','hamburg/credit-open//C:>250000',0,0,0,600);
CREATE TABLE lanes (
    org BIGINT NOT NULL,
    lane TEXT NOT NULL,
    PRIMARY KEY (org, lane)
) WITHOUT ROWID;
INSERT INTO lanes VALUES(1,'hamburg///');
INSERT INTO lanes VALUES(1,'hamburg/credit-open//A:>250000');
CREATE TABLE manager_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL REFERENCES organisations (id),
    started_at BIGINT NOT NULL,
    milliseconds BIGINT NOT NULL,
    counts TEXT NOT NULL
);
INSERT INTO manager_runs VALUES(1,1,1801472400000,28,'{"hamburg":{"opened":0,"holds_freed":0,"archived":2,"purged":0,"reranked":0,"deadlines_recomputed":0,"dealt":3,"moved":0,"unassigned":0}}');
CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder BIGINT NOT NULL,
    expires_at BIGINT NOT NULL -- by the database's clock
);
CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL REFERENCES organisations (id),
    entity TEXT NOT NULL,
    hash BLOB NOT NULL,
    state TEXT NOT NULL,
    actor TEXT NOT NULL,
    credential BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    touched_at BIGINT NOT NULL,
    progress TEXT NOT NULL
, terms TEXT);
INSERT INTO imports VALUES(1,1,'hamburg',X'2fa8c554171eecdeb3e5b1849a860b2d1fec46e1c369006af4c2e887b4b460da','live','admin',1,1801472400000,1801472400000,'{"rows":1,"created":1,"duplicates":0,"skipped":0,"problems":[],"changed":0,"unchanged":0,"notes":[],"created_items":["5"],"undone_at":null}','{"matches_references":false,"is_by_lead":false}');
CREATE TABLE import_rows (
    import BIGINT NOT NULL,
    line BIGINT NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (import, line)
);
CREATE TABLE releases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    entity TEXT NOT NULL,
    kind TEXT NOT NULL,
    of_settings BOOLEAN NOT NULL,
    state TEXT NOT NULL,
    item BIGINT,
    work BIGINT,
    subject_type TEXT,
    subject_id TEXT,
    subject_sub_id TEXT, -- '' for none
    action TEXT,
    title TEXT NOT NULL,
    amount TEXT,
    currency TEXT,
    maker TEXT NOT NULL,
    makers TEXT NOT NULL,
    levels TEXT NOT NULL,
    signatures TEXT NOT NULL,
    reason TEXT,
    created_at BIGINT NOT NULL,
    finished_at BIGINT
, past_values TEXT, highest TEXT, highest_currency TEXT, unacknowledged BOOLEAN NOT NULL DEFAULT FALSE, outcome TEXT, next_action TEXT);
INSERT INTO releases VALUES(1,1,'hamburg','release',0,'pending',4,2,NULL,NULL,NULL,'credit-open','Credit','600000.00','EUR','clerk-1','["clerk-1"]','["C","A"]','[{"by":"lead-1","via":null,"at":"2027-02-01T09:00:00Z","item":"3"}]',NULL,1801472400000,NULL,NULL,NULL,NULL,0,NULL,NULL);
CREATE TABLE follow_ups (
    id INTEGER PRIMARY KEY,
    release_id BIGINT NOT NULL,
    subject TEXT,
    item TEXT NOT NULL
);
CREATE TABLE proposals (
    release_id INTEGER PRIMARY KEY,
    org BIGINT NOT NULL,
    proposal TEXT NOT NULL
);
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at BIGINT NOT NULL, -- by the database's clock
    loops TEXT NOT NULL
);
CREATE TABLE job_agendas (
    org BIGINT NOT NULL,
    job TEXT NOT NULL,
    next_slot BIGINT,
    wakes_at BIGINT,
    paused BOOLEAN NOT NULL,
    stopped BOOLEAN NOT NULL,
    edited BOOLEAN NOT NULL,
    current_run BIGINT,
    last_run BIGINT, planned_at BIGINT,
    PRIMARY KEY (org, job)
);
INSERT INTO job_agendas VALUES(1,'x',1801522800000,1801522800000,0,0,0,NULL,1,1801472400000);
CREATE TABLE job_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    job TEXT NOT NULL,
    state TEXT NOT NULL,
    slot BIGINT,
    skipped BIGINT NOT NULL,
    last_slot BIGINT,
    actor TEXT,
    entity TEXT,
    attempts BIGINT NOT NULL,
    node TEXT,
    node_id BIGINT,
    cancelling BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    started_at BIGINT,
    ended_at BIGINT,
    error TEXT
, entities TEXT);
INSERT INTO job_runs VALUES(1,1,'x','finished',NULL,0,NULL,'admin','hamburg',1,'node',-5173392801170447257,0,1801472400000,1801472400000,1801472400000,NULL,'["hamburg"]');
CREATE TABLE job_output (
    run BIGINT NOT NULL,
    ends BIGINT NOT NULL, -- how many bytes the run had printed with these
    bytes BLOB NOT NULL,
    PRIMARY KEY (run, ends)
);
CREATE TABLE alerts (
    org BIGINT NOT NULL,
    cause TEXT NOT NULL,
    raised_at BIGINT NOT NULL,
    item BIGINT,
    PRIMARY KEY (org, cause)
);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recipient TEXT NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL
, thread TEXT);
CREATE TABLE queues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    line TEXT, -- empty once it is removed, while its processed requests are being purged
    added BIGINT NOT NULL DEFAULT 0,
    passed BIGINT NOT NULL DEFAULT 0,
    queued BIGINT NOT NULL DEFAULT 0,
    checked_out BIGINT NOT NULL DEFAULT 0,
    processed BIGINT NOT NULL DEFAULT 0,
    dead BIGINT NOT NULL DEFAULT 0,
    largest BIGINT NOT NULL DEFAULT 0,
    wakes_at BIGINT,
    last_out BIGINT,
    last_out_at BIGINT,
    node TEXT,
    node_wakes_at BIGINT
, shares TEXT, round BIGINT, recent_check_outs TEXT);
INSERT INTO queues VALUES(1,1,'queue/other',0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO queues VALUES(2,1,'queue/x',3,2,1,1,1,0,1,NULL,2199023255554,1801472400000,NULL,NULL,NULL,NULL,NULL);
INSERT INTO queues VALUES(3,1,'manager/x',0,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    queue BIGINT NOT NULL,
    key TEXT,
    requestor TEXT,
    entity TEXT NOT NULL,
    depth BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    not_before BIGINT,
    payload TEXT NOT NULL
, private_to TEXT, priority BIGINT, group_name TEXT, source TEXT);
INSERT INTO requests VALUES(2199023255553,2,'k',NULL,'hamburg',0,1801472400000,NULL,'1',NULL,NULL,NULL,NULL);
INSERT INTO requests VALUES(2199023255554,2,NULL,NULL,'hamburg',0,1801472400000,NULL,'2',NULL,NULL,NULL,NULL);
INSERT INTO requests VALUES(2199023255555,2,NULL,NULL,'hamburg',0,1801472400000,NULL,'3',NULL,NULL,NULL,NULL);
CREATE TABLE request_turns (
    id INTEGER PRIMARY KEY,
    queue BIGINT NOT NULL,
    state TEXT NOT NULL,
    due_at BIGINT,
    nonce BIGINT,
    node BIGINT,
    attempts BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    started_at BIGINT,
    errors TEXT
, private_to TEXT, level BIGINT, group_name TEXT, is_held_back BOOLEAN, round BIGINT);
INSERT INTO request_turns VALUES(2199023255554,2,'checked-out',1801473300000,1661317131124215305,NULL,1,0,1801472400000,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE request_ends (
    id INTEGER PRIMARY KEY,
    attempts BIGINT NOT NULL,
    started_at BIGINT,
    ended_at BIGINT NOT NULL,
    errors TEXT,
    result TEXT
);
INSERT INTO request_ends VALUES(2199023255553,1,1801472400000,1801472400000,NULL,'"booked"');
CREATE TABLE event_groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    entity TEXT NOT NULL,
    state TEXT NOT NULL,
    depth BIGINT NOT NULL,
    created_by TEXT,
    created_at BIGINT NOT NULL,
    dispatched_at BIGINT,
    ended_at BIGINT
);
INSERT INTO event_groups VALUES(1,1,'hamburg','written',0,'admin',1801472400000,NULL,NULL);
CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    group_id BIGINT NOT NULL,
    manager TEXT NOT NULL,
    parent BIGINT,
    depth BIGINT NOT NULL,
    request BIGINT
);
INSERT INTO batches VALUES(1,1,'x',NULL,0,NULL);
CREATE TABLE executions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    entity TEXT NOT NULL,
    group_id BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    step_transaction TEXT,
    source_type TEXT,
    source_id TEXT,
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    not_before BIGINT,
    error TEXT,
    started_at BIGINT,
    ended_at BIGINT,
    created_by TEXT,
    created_at BIGINT NOT NULL,
    changed_by TEXT,
    changed_at BIGINT NOT NULL,
    payload TEXT,
    result TEXT
);
INSERT INTO executions VALUES(1,1,'hamburg',1,1,1,'confidential',NULL,NULL,'waiting',0,NULL,NULL,NULL,NULL,'admin',1801472400000,'admin',1801472400000,NULL,NULL);
CREATE TABLE suspensions (
    org BIGINT NOT NULL REFERENCES organisations (id),
    account TEXT NOT NULL,
    PRIMARY KEY (org, account)
);
CREATE TABLE customer_words (
    org BIGINT NOT NULL,
    word TEXT NOT NULL,
    customer TEXT NOT NULL,
    PRIMARY KEY (org, word, customer)
) WITHOUT ROWID;
INSERT INTO customer_words VALUES(1,'acme','acme');
INSERT INTO customer_words VALUES(1,'shipping','acme');
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    sha256 TEXT,
    size BIGINT NOT NULL,
    unused_since BIGINT
);
INSERT INTO files VALUES(1,1,'3151084286f59511ce11d4fd234b6485012514587a1968fa55afff83b05e213e',12,NULL);
INSERT INTO files VALUES(2,1,'e11d84aee9c4d484b33544badeffe98b7d4fee17ef7303e0fed9c11f99dee100',51,NULL);
CREATE TABLE file_pieces (
    file BIGINT NOT NULL,
    position BIGINT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (file, position)
);
INSERT INTO file_pieces VALUES(1,0,X'636f6e666964656e7469616c');
INSERT INTO file_pieces VALUES(2,0,X'46726f6d3a20616e6e4061636d652e6578616d706c650a5375626a6563743a20636f6e666964656e7469616c0a0a48656c6c6f');
CREATE TABLE attachments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id BIGINT NOT NULL,
    item BIGINT NOT NULL,
    after_the_end BOOLEAN NOT NULL,
    file BIGINT NOT NULL,
    name TEXT NOT NULL,
    content_type TEXT NOT NULL,
    added_at BIGINT NOT NULL,
    added_by TEXT,
    withdrawal TEXT
);
INSERT INTO attachments VALUES(1,1,1,0,1,'letter.txt','text/plain',1801472400000,'admin',NULL);
INSERT INTO attachments VALUES(2,6,6,0,2,'message.eml','message/rfc822',1801472400000,'gateway',NULL);
CREATE TABLE mails (
    id INTEGER PRIMARY KEY,
    org BIGINT NOT NULL,
    entity TEXT NOT NULL,
    mailbox TEXT NOT NULL,
    fingerprint TEXT,
    message_id TEXT,
    case_id BIGINT NOT NULL,
    item BIGINT NOT NULL,
    correspondent TEXT,
    reply_to TEXT,
    subject TEXT NOT NULL,
    automatic BOOLEAN NOT NULL
);
INSERT INTO mails VALUES(1,1,'hamburg','x','3cc53bd343d15fdd1efb17de2b726c1860a11ba0da747ed1ae8fad9c058a07ef',NULL,6,6,'ann@acme.example',NULL,'confidential',0);
CREATE TABLE mailboxes (
    org BIGINT NOT NULL,
    key TEXT NOT NULL,
    secret TEXT,
    progress TEXT,
    PRIMARY KEY (org, key)
);
CREATE TABLE notifications (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    account TEXT NOT NULL,
    entity TEXT NOT NULL,
    topic TEXT NOT NULL,
    item BIGINT,
    text TEXT,
    cause TEXT,
    actor TEXT,
    absent_colleague TEXT,
    at BIGINT NOT NULL,
    unread BOOLEAN NOT NULL,
    to_mail BOOLEAN NOT NULL
);
INSERT INTO notifications VALUES(1,1,'lead-2','hamburg','signature',4,NULL,'signature/4','lead-1',NULL,1801472400000,1,0);
CREATE TABLE work_times (
    org BIGINT NOT NULL,
    action TEXT NOT NULL,
    is_signature BOOLEAN NOT NULL,
    finished_at BIGINT NOT NULL,
    item BIGINT NOT NULL,
    sla TEXT NOT NULL,
    seconds BIGINT NOT NULL,
    PRIMARY KEY (org, action, is_signature, finished_at, item)
) WITHOUT ROWID;
CREATE TABLE arrivals (
    org BIGINT NOT NULL,
    at BIGINT NOT NULL,
    lane TEXT NOT NULL,
    usual_items BIGINT NOT NULL, -- those that took their action's time, which may have changed since
    seconds BIGINT NOT NULL, -- of the others
    PRIMARY KEY (org, at, lane)
) WITHOUT ROWID;
INSERT INTO arrivals VALUES(1,1801472400000,'hamburg/credit-open//',1,0);
INSERT INTO arrivals VALUES(1,1801472400000,'hamburg/credit-open//C:0',1,0);
CREATE TABLE request_inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    queue TEXT NOT NULL,
    entity TEXT NOT NULL,
    requestor TEXT,
    key TEXT,
    not_before BIGINT,
    priority BIGINT,
    group_name TEXT,
    payload TEXT NOT NULL
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org BIGINT NOT NULL,
    position BIGINT,
    entity TEXT NOT NULL,
    type TEXT NOT NULL,
    at BIGINT NOT NULL,
    data TEXT NOT NULL
, source TEXT);
INSERT INTO events VALUES(1,1,NULL,'hamburg','item-created',1801472400000,'{"id":"1","version":1,"entity":"hamburg","kind":"incoming","title":"confidential Zoë 🚢","reference":null,"description":null,"subject":{"type":"c","id":"1","sub_id":null},"contract":{"type":"c","id":"1"},"order":"1","customer":null,"message":null,"action":null,"url":null,"amount":null,"currency":null,"base_amount":null,"highest":null,"fields":{},"case":"1","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:45:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"15m","team":null,"assignee":null,"assigned_team":null,"assignment":"creation","priority":null,"position":null,"state":"open","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":null,"finished_by":null,"outcome":null,"level":null}','item/1');
INSERT INTO events VALUES(2,1,NULL,'hamburg','item-created',1801472400000,'{"id":"2","version":1,"entity":"hamburg","kind":"incoming","title":"Credit","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":"credit-open","url":"https://trade.example/credits/","amount":"600000.00","currency":"EUR","base_amount":"600000.00","highest":null,"fields":{},"case":"2","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:15:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"45m","team":null,"assignee":null,"assigned_team":null,"assignment":"creation","priority":null,"position":null,"state":"open","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":null,"finished_by":null,"outcome":null,"level":null}','item/2');
INSERT INTO events VALUES(3,1,NULL,'hamburg','item-completed',1801472400000,'{"id":"2","version":2,"entity":"hamburg","kind":"incoming","title":"Credit","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":"credit-open","url":"https://trade.example/credits/","amount":"600000.00","currency":"EUR","base_amount":"600000.00","highest":null,"fields":{},"case":"2","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:15:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"45m","team":null,"assignee":"clerk-1","assigned_team":null,"assignment":"creation","priority":null,"position":null,"state":"done","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":"2027-02-01T09:00:00Z","finished_by":"clerk-1","outcome":null,"level":null}','item/2');
INSERT INTO events VALUES(4,1,NULL,'hamburg','item-created',1801472400000,'{"id":"3","version":1,"entity":"hamburg","kind":"release","title":"Credit","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":"credit-open","url":"https://trade.example/credits/","amount":"600000.00","currency":"EUR","base_amount":"600000.00","highest":null,"fields":{},"case":"2","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:50:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"10m","team":null,"assignee":null,"assigned_team":null,"assignment":"creation","priority":1,"position":null,"state":"open","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":null,"finished_by":null,"outcome":null,"level":"C"}','item/3');
INSERT INTO events VALUES(5,1,NULL,'hamburg','item-completed',1801472400000,'{"id":"3","version":2,"entity":"hamburg","kind":"release","title":"Credit","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":"credit-open","url":"https://trade.example/credits/","amount":"600000.00","currency":"EUR","base_amount":"600000.00","highest":null,"fields":{},"case":"2","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:50:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"10m","team":null,"assignee":"lead-1","assigned_team":null,"assignment":"creation","priority":1,"position":null,"state":"done","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":"2027-02-01T09:00:00Z","finished_by":"lead-1","outcome":"signed","level":"C"}','item/3');
INSERT INTO events VALUES(6,1,NULL,'hamburg','item-created',1801472400000,'{"id":"4","version":1,"entity":"hamburg","kind":"release","title":"Credit","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":"credit-open","url":"https://trade.example/credits/","amount":"600000.00","currency":"EUR","base_amount":"600000.00","highest":null,"fields":{},"case":"2","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:50:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"10m","team":null,"assignee":null,"assigned_team":null,"assignment":"creation","priority":1,"position":null,"state":"open","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":null,"finished_by":null,"outcome":null,"level":"A"}','item/4');
INSERT INTO events VALUES(7,1,NULL,'hamburg','item-created',1801472400000,'{"id":"5","version":1,"entity":"hamburg","kind":"diary","title":"confidential","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":null,"url":null,"amount":null,"currency":null,"base_amount":null,"highest":null,"fields":{},"case":"5","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":"2028-01-03","opens_at":"2028-01-03T08:00:00Z","start_by":"2028-01-04T15:45:00Z","due_at":"2028-01-04T16:00:00Z","deadline_moved":false,"original_due_at":"2028-01-04T16:00:00Z","urgency":"green","takes":"15m","team":null,"assignee":null,"assigned_team":null,"assignment":"creation","priority":null,"position":null,"state":"scheduled","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":null,"finished_by":null,"outcome":null,"level":null}','item/5');
INSERT INTO events VALUES(8,1,NULL,'hamburg','item-created',1801472400000,'{"id":"6","version":1,"entity":"hamburg","kind":"incoming","title":"confidential","reference":null,"description":"Hello","subject":null,"contract":null,"order":null,"customer":null,"message":{"type":"mail","sender":"ann@acme.example"},"action":null,"url":null,"amount":null,"currency":null,"base_amount":null,"highest":null,"fields":{},"case":"6","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:45:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"15m","team":null,"assignee":null,"assigned_team":null,"assignment":"creation","priority":null,"position":null,"state":"open","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":null,"finished_by":null,"outcome":null,"level":null}','item/6');
INSERT INTO events VALUES(9,1,NULL,'hamburg','item-created',1801472400000,'{"id":"7","version":1,"entity":"hamburg","kind":"incoming","title":"(erased)","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":null,"url":null,"amount":null,"currency":null,"base_amount":null,"highest":null,"fields":{},"case":"7","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:45:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"15m","team":null,"assignee":null,"assigned_team":null,"assignment":"creation","priority":null,"position":null,"state":"open","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":null,"finished_by":null,"outcome":null,"level":null}','item/7');
INSERT INTO events VALUES(10,1,NULL,'hamburg','item-completed',1801472400000,'{"id":"7","version":2,"entity":"hamburg","kind":"incoming","title":"(erased)","reference":null,"description":null,"subject":null,"contract":null,"order":null,"customer":null,"message":null,"action":null,"url":null,"amount":null,"currency":null,"base_amount":null,"highest":null,"fields":{},"case":"7","ahead":[],"sla":"Z","received_at":"2027-02-01T09:00:00Z","not_before":null,"opens_at":null,"start_by":"2027-02-03T08:45:00Z","due_at":"2027-02-03T09:00:00Z","deadline_moved":false,"original_due_at":"2027-02-03T09:00:00Z","urgency":"green","takes":"15m","team":null,"assignee":"clerk-1","assigned_team":null,"assignment":"creation","priority":null,"position":null,"state":"done","paused":false,"waiting":null,"holder":null,"held_at":null,"worked_seconds":0,"waited_for_others_seconds":0,"created_at":"2027-02-01T09:00:00Z","finished_at":"2027-02-01T09:00:00Z","finished_by":"clerk-1","outcome":null,"level":null}','item/7');
CREATE TABLE feeds (
    org INTEGER PRIMARY KEY,
    last_position BIGINT NOT NULL,
    expired_through BIGINT NOT NULL
);
CREATE TABLE dead_nodes (
    name TEXT PRIMARY KEY,
    id BIGINT NOT NULL,
    version TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    loops TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
CREATE TABLE import_skips (
    import BIGINT NOT NULL,
    line BIGINT NOT NULL,
    PRIMARY KEY (import, line)
);
CREATE TABLE import_mappings (
    org BIGINT NOT NULL REFERENCES organisations (id),
    entity TEXT NOT NULL,
    headers BLOB NOT NULL, -- their hash
    options TEXT NOT NULL,
    PRIMARY KEY (org, entity, headers)
);
CREATE TABLE unindexed_items (
    item INTEGER PRIMARY KEY,
    org BIGINT NOT NULL
);
CREATE TABLE history_seals (
    position INTEGER PRIMARY KEY,
    entry BIGINT NOT NULL,
    hash BLOB NOT NULL,
    at_upgrade BOOLEAN NOT NULL,
    salt BLOB, -- while the entry has personal text
    text_digest BLOB, -- once that has been erased
    entry_digest BLOB, -- once the entry has been removed
    removed_by BIGINT -- the entry that records the removal
);
INSERT INTO history_seals VALUES(1,1,X'53410db4992408989e410983311cbeb5a5d2bf76bac440b31fc5013a9b7be386',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(2,2,X'43a7d6627ec1d7ab031c374a6984966f93e0dca1ac2ca080cb6533e830c56917',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(3,3,X'fc48b7d8f4a661a9b581dbc313ff23d6b28b92ea3eff56e11ea0377715bd2b50',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(4,4,X'e6ce1a2f05e4024d78eaea646b03740779e5f0a8043878f2e9e092398fe67e5c',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(5,5,X'ac840f2a69be8c5df9eb4f50e6556cec2d455089cbe1ff07cffc4d580e2f92ab',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(6,6,X'e473ff0ad435ded6302ada74011ab6cd556e3d4b1c9bd4d7f6853318790ed5ed',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(7,7,X'5316b77d0690b718aeca45a25241eb9e547534e54a3b160c23cde8b52d435087',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(8,8,X'b454d2a8ded9e4545afb47aad0cdd95cc57daf7e6eb0bb2aff01c67084e6ea64',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(9,9,X'90b61c107ea1f3e590442ef46c2083323f0b8133c25cf7ac276a96899a620735',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(10,10,X'16d264f5c5b8c77a03b40e78f583c6eecee97e416fd0e653584cf2d7bf3f7042',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(11,11,X'a36d257f8cfe0351b30a68689bd9bcaec9c2080b892a02dea9f84dfd66b9dafc',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(12,12,X'119e34ffa43adbf628c6ecda0e8b0dc5330be7e390f40a03433b52e571aa9dea',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(13,13,X'1ad1b60ada8e12707a6ed91be4f7fdab9c79ce56801ce8ee7bb7d86600ad6d70',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(14,14,X'5896cef2c650a8d640132bf20a92ba744bcb787750938bf38d46430dc8f48b79',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(15,15,X'7bd834841c44e9362a0df9c79e620f4762ca152ccec26d0fca7a7b7a314649d1',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(16,16,X'1cb000ab41f79f89a601586c6cb4c3c1eb90fb83b398f53fca687a014e047adc',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(17,17,X'b96969985b19307bec2bd060208eb3db50d820b5c751facc4380df2bdd501450',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(18,18,X'79e5838bfbd53baf244b39169e71c91d739b45bd6734131e7367dcb398292add',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(19,19,X'bae0605b1246b17e3bbaa3471299186b8ba40fffa48565853bb0faf01dc09e55',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(20,20,X'600fe8a7ea466a358b00eef39ddf3d6ff8df136751bd8e83d6f6b69a1260854d',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(21,21,X'e44a8aa3bcc6c5ea0dc977588f50c51f1f8ed236cca08ae07d547be1f5c7c396',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(22,22,X'a294ac0f1a36578d79db9d2844eae0c7a09b84d2aada15236e4e2f5664b0321c',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(23,23,X'd8774b25da96ec73236655efb38b2ed0057c90afc73285b7cbeaf3230bea1e94',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(24,24,X'02038fdffedf76a48fb9ffa87a48601378704c7c5b30f7cba03dbade65f444ef',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(25,25,X'372e080c3ab42fec351f0faf4c7de1817dfcf3939c355946a456931356a0a309',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(26,26,X'37bdb73d45e62e8ab11c1d32a9c087f0d3fa631aea985383faacf391eacd65e1',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(27,27,X'963d56b190b50e122d6660f73a7bdc86f6f1d1e945c28f597b6306483b008147',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(28,28,X'690fcdcc929ea7adcaadcc7f19e59f176b7aa91e70d79032bff97c7f4b884799',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(29,29,X'a2edc0d71dc1d0fd4605bc44c1f14df7fc68393a3c9b6abb72794b27c1032e29',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(30,30,X'2b808b73657f46b8f62cfa598d339dddfabe4c431475d8f59f6f926c936cfd26',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(31,31,X'89875b60831bdfc9b69793f06c59056b63fb925858e3e8841169c0c4f692db70',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(32,32,X'88cba98f9aec0ce93452e956a909acd411a53290ebea0b040c8e9bcecd370bef',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(33,33,X'476258b28476765906a5753211ed1bb73f7b6c07d051d7a20614c78e05409d4f',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(34,34,X'84dc4fda67626c519d39c1ba3f43ffea151667c3034b99073318a32d36cd803d',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(35,35,X'ad8b4a63e3edaab10626b0414d8bcf34236a0e045f64d60243d7b513f5f06603',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(36,36,X'ad417d9484bc103f7529f429c01b61685a5ef1a4842932f97a7acb79d4a852c7',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(37,37,X'e9b7c8718787eec080b6fdbe445c25f4ac868663ba32846a2d4096ab5059323f',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(38,38,X'5dcad52adbb2b162555e204041ca6c6cfcf2e2ad0762a391c7e7288bab88e613',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(39,39,X'b4313ee8e591c04247f9671902f9cefa7d76aef6fe2259b32fd1fb5f19d9f4b6',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(40,40,X'b754dfd7197f16f064c42fad70cb25c2185238f510471807cdd0b450a3ee751b',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(41,41,X'd271904e4b400feb91a8dcbec92bf92a3f249c9995506c4702493460d2ff5e8e',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(42,42,X'06f6ed292b27b4eb11d41271375f3dacbf9079b894bb5048c65d051a9a40ecc6',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(43,43,X'0e65588d0b637cfd761bbe08a80dc78e3daa5318659114667cbb46d09ae095f9',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(44,44,X'8a3cd44a9282c870bdf07e269bd6396af7a13c31414cac6c0d4cf262f9fcab2b',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(45,45,X'b187f24ae2fce0f3a3a4df95c42c4e95a5b89fa42561d254041419d9bab4f321',0,X'fd5ae4be29ef4b80ebc09ae40b9e9214',NULL,NULL,NULL);
INSERT INTO history_seals VALUES(46,46,X'87892bd23fff3f1d17d7d2ab79dbb9887493726c7cf79aaf5c4698b5273a7178',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(47,47,X'b8f14ac9731320b707a198d48d8088ef335325fb0efdb68ba8a5fb73281f0b2f',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(48,48,X'6cdb3e7cd03227cc0e0fb6f5916caf84f00c4d6ed8aa8ab07e3e2437ffe567c9',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(49,49,X'af0efab60d92056b79bc7dd781ac553829a8f95a3d6bb9e7e059f508aa69408f',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(50,50,X'967934ebc9751f20a73745233b2805c13c38244b2068468c5dfe33d62dcb5a3a',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(51,51,X'fa185ecddd7119b1d1f224296774b68018a90a449d0521d2ef574338278a1516',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(52,52,X'08268c16660fa01022ecb48ef28cd13a1c659366eb2711f37edb55ca3dfcfa90',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(53,53,X'b93fbec2621f8fb7e529e20a001ba112962a6df212f77bb4ef0bd0ad640cc899',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(54,54,X'6117da3cc75f0c5f1e88e1b76997dbb0c4da482c2460d36d810fb63e4e9a1fcf',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(55,55,X'88f72d4cddd88cb31d623b0924fc88ed7fb84c11bbe41fb9d8f7cc736ae5982a',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(56,56,X'a4399a75491cb26dd6dc8a5695814ffeb3e3d018036939836c9832ca8f3ee7e0',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(57,57,X'db9b6902e50bf9fe9adaac2bb17303dbfae98b0686aa0a323906da5ee222f70b',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(58,58,X'f792a03b932fd2f4e6eb7521eb0ee4a9ddf71fe63804dde739da94aa5dbc7cd6',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(59,59,X'cabfe1a4e75fd67852064e4958372f957f0eb4e82c3f9d05eb89f673185467cd',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(60,60,X'f162c6490d296da119ab69424124738c575767716cd31995d102c5b08ee9ed92',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(61,61,X'83b9aacf8279d1280a072a8c311c396e8092032652d8e7d9cd94d1ea1220ca5c',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(62,62,X'e314101e1fa9598a40800103b4fac55817f0c0bd5495b0bb366b78ba78e74f40',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(63,63,X'f412ce31adc4cd2634ef3e628124b2116604d6506a91a5e2e636e69bb566b607',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(64,64,X'9c5f57819497e64243cb8a0b1a57d9640dfe2b31d1a7b2dab8b8a5c72696ff59',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(65,65,X'a493d176be4862b777c9f50bbe2e7fd49d8fb86e32992938d71a244ca44166ba',0,NULL,X'23af62a68c90e8ad708e78abb10d831cd01dd65cb19e26a3789733cb93627b01',NULL,NULL);
INSERT INTO history_seals VALUES(66,66,X'0371e6d7b9dbf69d0b5ac577945bf2ed8f8e15556fa759f50ab26a5336015c47',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(67,67,X'0ee7cd32565255888c2967f707d2ecdd3460471dbc93ac8b62f2c2a0341282ee',0,NULL,NULL,NULL,NULL);
INSERT INTO history_seals VALUES(68,68,X'6a39ce13bda13bfd116838225dda21e7485f90fe94a786bfeb023c288ece0edb',0,NULL,NULL,NULL,NULL);
CREATE TABLE unsealed_entries (
    entry INTEGER PRIMARY KEY
);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('credentials',4);
INSERT INTO sqlite_sequence VALUES('absences',1);
INSERT INTO sqlite_sequence VALUES('files',2);
INSERT INTO sqlite_sequence VALUES('attachments',2);
INSERT INTO sqlite_sequence VALUES('manager_runs',1);
INSERT INTO sqlite_sequence VALUES('imports',1);
INSERT INTO sqlite_sequence VALUES('releases',1);
INSERT INTO sqlite_sequence VALUES('job_runs',1);
INSERT INTO sqlite_sequence VALUES('notifications',1);
INSERT INTO sqlite_sequence VALUES('queues',3);
INSERT INTO sqlite_sequence VALUES('events',10);
INSERT INTO sqlite_sequence VALUES('event_groups',1);
INSERT INTO sqlite_sequence VALUES('batches',1);
INSERT INTO sqlite_sequence VALUES('executions',1);
CREATE INDEX credentials_of_account ON credentials (account);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (at);
CREATE INDEX absences_by_end ON absences (org, ends_at);
CREATE INDEX absences_by_substitute ON absences (substitute, ends_at) WHERE substitute IS NOT NULL;
CREATE UNIQUE INDEX finished_items_by_id ON finished_items (id);
CREATE INDEX finished_items_by_end ON finished_items (org, finished_at, id);
CREATE INDEX finished_items_of_contract ON finished_items (contract_id, contract_type, org, entity) WHERE contract_id IS NOT NULL;
CREATE INDEX finished_items_of_order ON finished_items (order_id, org, entity) WHERE order_id IS NOT NULL;
CREATE INDEX items_by_rank ON items (org, entity, rank) WHERE finished_at IS NULL;
CREATE INDEX items_by_assignee ON items (assignee, rank, lane) WHERE assignee IS NOT NULL AND finished_at IS NULL;
CREATE INDEX items_to_review ON items (org, review_at) WHERE review_at IS NOT NULL;
CREATE INDEX items_scheduled ON items (org, entity, opens_at, id) WHERE state = 'scheduled';
CREATE INDEX items_held ON items (org, id) WHERE holder IS NOT NULL;
CREATE INDEX items_finished ON items (org, finished_at, id) WHERE finished_at IS NOT NULL;
CREATE INDEX items_of_contract ON items (contract_id, contract_type, org, entity, rank) WHERE contract_id IS NOT NULL;
CREATE INDEX items_of_order ON items (order_id, org, entity, rank) WHERE order_id IS NOT NULL;
CREATE UNIQUE INDEX items_by_subject ON items (subject_id, subject_type, subject_sub_id, org, entity)
    WHERE subject_id IS NOT NULL AND finished_at IS NULL;
CREATE INDEX orders_by_change ON orders (org, changed_at);
CREATE INDEX history_of_item ON history (item, id);
CREATE INDEX history_by_time ON history (org, at, id);
CREATE INDEX manager_runs_of_org ON manager_runs (org, id);
CREATE UNIQUE INDEX imports_by_hash ON imports (org, entity, hash) WHERE state IN ('staged', 'live');
CREATE INDEX imports_unfinished ON imports (id) WHERE state <> 'live';
CREATE UNIQUE INDEX releases_by_subject ON releases (subject_id, subject_type, subject_sub_id, org, entity)
    WHERE subject_id IS NOT NULL AND finished_at IS NULL;
CREATE INDEX releases_of_subject ON releases (subject_id, id) WHERE subject_id IS NOT NULL;
CREATE INDEX releases_by_state ON releases (org, state, id);
CREATE INDEX releases_by_end ON releases (org, finished_at) WHERE finished_at IS NOT NULL;
CREATE UNIQUE INDEX follow_ups_of_release ON follow_ups (release_id, subject);
CREATE INDEX proposals_of_org ON proposals (org);
CREATE INDEX job_agendas_by_time ON job_agendas (wakes_at) WHERE wakes_at IS NOT NULL;
CREATE UNIQUE INDEX job_runs_by_slot ON job_runs (org, job, slot);
CREATE UNIQUE INDEX job_runs_unfinished ON job_runs (org, job) WHERE ended_at IS NULL;
CREATE INDEX job_runs_of_job ON job_runs (org, job, id);
CREATE INDEX job_runs_by_end ON job_runs (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX outbox_by_time ON outbox (due_at);
CREATE UNIQUE INDEX queues_by_line ON queues (org, line);
CREATE UNIQUE INDEX requests_by_key ON requests (queue, key) WHERE key IS NOT NULL;
CREATE INDEX request_turns_by_time ON request_turns (queue, state, due_at);
CREATE INDEX request_turns_of_node ON request_turns (node, queue) WHERE node IS NOT NULL;
CREATE INDEX event_groups_by_state ON event_groups (org, state, id);
CREATE INDEX batches_of_group ON batches (group_id, id);
CREATE INDEX batches_offered ON batches (group_id) WHERE request IS NOT NULL;
CREATE UNIQUE INDEX executions_in_order ON executions (batch, seq);
CREATE INDEX executions_of_group ON executions (group_id, id);
CREATE INDEX executions_of_transaction ON executions (step_transaction, id) WHERE step_transaction IS NOT NULL;
CREATE INDEX executions_of_source ON executions (source_id, id) WHERE source_id IS NOT NULL;
CREATE INDEX items_of_release ON items (release_id) WHERE release_id IS NOT NULL;
CREATE INDEX finished_items_of_release ON finished_items (release_id) WHERE release_id IS NOT NULL;
CREATE INDEX releases_unacknowledged ON releases (org, id) WHERE unacknowledged;
CREATE INDEX items_cancelled ON items (subject_id) WHERE subject_id IS NOT NULL AND state = 'cancelled';
CREATE INDEX finished_items_cancelled ON finished_items (subject_id) WHERE subject_id IS NOT NULL AND state = 'cancelled';
CREATE INDEX requests_private ON requests (private_to, id) WHERE private_to IS NOT NULL;
CREATE INDEX job_agendas_by_plan ON job_agendas (planned_at) WHERE planned_at IS NOT NULL;
CREATE INDEX customer_words_of_customer ON customer_words (customer, org);
CREATE INDEX items_of_case ON items (case_id) WHERE case_id IS NOT NULL;
CREATE INDEX finished_items_of_case ON finished_items (case_id) WHERE case_id IS NOT NULL;
CREATE INDEX items_steps ON items (subject_id) WHERE subject_id IS NOT NULL AND first_action IS NOT NULL;
CREATE INDEX finished_items_steps ON finished_items (subject_id) WHERE subject_id IS NOT NULL AND first_action IS NOT NULL;
CREATE UNIQUE INDEX files_by_content ON files (org, sha256) WHERE sha256 IS NOT NULL;
CREATE INDEX files_unused ON files (unused_since) WHERE unused_since IS NOT NULL;
CREATE INDEX attachments_of_case ON attachments (case_id, id);
CREATE INDEX attachments_of_file ON attachments (file);
CREATE UNIQUE INDEX mails_by_fingerprint ON mails (fingerprint, org, entity, mailbox) WHERE fingerprint IS NOT NULL;
CREATE INDEX mails_by_message_id ON mails (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX mails_of_case ON mails (case_id, id);
CREATE INDEX notifications_of_account ON notifications (account, id);
CREATE INDEX notifications_unread ON notifications (account, entity) WHERE unread;
CREATE INDEX notifications_unread_of_item ON notifications (item) WHERE unread;
CREATE INDEX notifications_to_mail ON notifications (org, account, at) WHERE to_mail;
CREATE INDEX notifications_by_age ON notifications (at);
CREATE INDEX notifications_stranded ON notifications (org, cause) WHERE topic = 'stranded' AND cause IS NOT NULL;
CREATE UNIQUE INDEX notifications_by_cause ON notifications (account, cause) WHERE cause IS NOT NULL;
CREATE INDEX items_by_start ON items (assignee, start_by) WHERE assignee IS NOT NULL AND finished_at IS NULL;
CREATE INDEX request_turns_in_line ON request_turns (queue, level, round, id) WHERE round IS NOT NULL;
CREATE INDEX request_turns_of_free_group ON request_turns (queue, group_name, level, round)
    WHERE round IS NOT NULL AND is_held_back IS NULL;
CREATE INDEX request_turns_of_capped_group ON request_turns (queue, group_name, is_held_back, id)
    WHERE is_held_back IS NOT NULL;
CREATE INDEX request_inbox_by_queue ON request_inbox (org, queue, id);
CREATE INDEX events_in_order ON events (org, position, entity) WHERE position IS NOT NULL;
CREATE INDEX events_to_number ON events (org, id) WHERE position IS NULL;
CREATE INDEX items_by_reference ON items (reference) WHERE reference IS NOT NULL;
CREATE INDEX finished_items_by_reference ON finished_items (reference) WHERE reference IS NOT NULL;
CREATE INDEX items_unassigned ON items (org, place, lane, rank, barred, amount_to_sign)
    WHERE assignee IS NULL AND place IS NOT NULL;
CREATE INDEX items_dealt ON items (org, lane, endangered, rank, barred, amount_to_sign)
    WHERE assignment = 'automatic' AND state = 'open';
CREATE INDEX items_to_sign ON items (org, id) WHERE slot IS NOT NULL;
CREATE INDEX items_of_customer ON items (customer, id) WHERE customer IS NOT NULL;
CREATE INDEX history_by_event ON history (org, event, (coalesce(entity, '')), at, id);
CREATE INDEX history_by_actor ON history (actor, event, at, id) WHERE actor IS NOT NULL;
CREATE INDEX history_by_service ON history (via, event, at, id) WHERE via IS NOT NULL;
CREATE INDEX request_turns_queued ON request_turns (queue, id) WHERE state = 'queued';
CREATE INDEX history_seals_of_entry ON history_seals (entry);
CREATE INDEX history_seals_removed ON history_seals (removed_by, entry) WHERE removed_by IS NOT NULL;
CREATE INDEX events_of_source ON events (source) WHERE source IS NOT NULL;
CREATE INDEX requests_of_source ON requests (source) WHERE source IS NOT NULL;
COMMIT;
