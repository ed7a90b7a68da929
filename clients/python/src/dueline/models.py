# Generated from the OpenAPI document by clients/generate. Do not edit.

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


Amount: TypeAlias = str


Assignment: TypeAlias = Literal["creation", "automatic", "manual", "urgent", "free"]


class Cancel(TypedDict):
    reason: NotRequired[str | None]


Cause: TypeAlias = Literal["unassigned", "away", "ineligible", "overloaded"]


CheckoutRate: TypeAlias = str


ClockTime: TypeAlias = str


Collection: TypeAlias = Literal[
    "organisation",
    "balancing",
    "calendars",
    "entities",
    "teams",
    "actions",
    "slas",
    "customers",
    "kinds",
    "users",
    "alerts",
    "jobs",
    "queues",
    "requestors",
    "managers",
    "triggers",
    "mailboxes",
]


class Contract(TypedDict):
    type: str
    id: str


Currency: TypeAlias = str


Data: TypeAlias = Any


DateOrder: TypeAlias = Literal["day-first", "month-first"]


Day: TypeAlias = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


DayOfMonth: TypeAlias = int | str


DecimalSign: TypeAlias = Literal["point", "comma"]


class Done(TypedDict):
    opened: NotRequired[int]
    holds_freed: NotRequired[int]
    archived: NotRequired[int]
    purged: NotRequired[int]
    reranked: NotRequired[int]
    deadlines_recomputed: NotRequired[int]
    dealt: NotRequired[int]
    moved: NotRequired[int]
    unassigned: NotRequired[int]


DueTime: TypeAlias = Literal["same-time", "close"]


Duration: TypeAlias = str


Effect: TypeAlias = Literal["added", "changed", "removed"]


Event: TypeAlias = Literal[
    "created",
    "changed",
    "deadline-changed",
    "opened",
    "dealt",
    "assigned",
    "freed",
    "claimed",
    "taken-over",
    "unclaimed",
    "hold-broken",
    "hold-expired",
    "paused",
    "waiting",
    "resumed",
    "noted",
    "handed-over",
    "attached",
    "attachment-withdrawn",
    "mail-received",
    "mail-sent",
    "mail-refused",
    "deadline-moved",
    "completed",
    "cancelled",
    "release-started",
    "rate-arrived",
    "signed",
    "returned",
    "rejected",
    "released",
    "acknowledged",
    "order-changed",
    "setting-changed",
    "absence-recorded",
    "absence-removed",
    "password-set",
    "token-created",
    "token-revoked",
    "user-suspended",
    "suspension-lifted",
    "webhook-secret-changed",
    "mailbox-secret-set",
    "job-started",
    "job-paused",
    "job-resumed",
    "run-cancelled",
    "requests-requeued",
    "requests-discarded",
    "execution-changed",
    "group-discarded",
    "erased",
    "history-purged",
]


Every: TypeAlias = Literal[
    "manual",
    "once",
    "minutes",
    "working-day-minutes",
    "hour",
    "day",
    "working-day",
    "days",
    "week",
    "month",
    "quarter",
    "half-year",
    "year",
    "cron",
]


ExecutionState: TypeAlias = Literal[
    "waiting", "running", "finished", "failed", "timed-out", "skipped", "cancelled", "bypassed"
]


class ExpectedWork(TypedDict):
    arrivals: float
    backlog: float
    diary: float
    waiting: float


class Failure(TypedDict):
    attempt: int
    at: str
    error: str


class FieldError(TypedDict):
    line: NotRequired[int | None]
    field: str
    message: str


FieldType: TypeAlias = Literal["text", "number", "date", "choice", "yes-no"]


class Figures(TypedDict):
    done: int
    late: int
    cancelled: int
    timed: int
    worked_seconds: int
    expected_seconds: int
    backlog: int
    originally_late: int
    waited_for_others: int
    waited_for_others_seconds: int
    reviewed: int
    returned: int
    backlog_age_seconds: int
    oldest_seconds: int


FileFormat: TypeAlias = Literal["csv", "xlsx"]


class ForecastRemedy3(TypedDict):
    remedy: Literal["triage"]


class ForecastTotals(TypedDict):
    late: int
    unfinished: int
    missing_seconds: int


Grant: TypeAlias = Literal["on-behalf", "sign"]


GroupState: TypeAlias = Literal["written", "running", "finished", "failed"]


Grouping: TypeAlias = Literal["action", "sla", "team", "user", "customer"]


Hours: TypeAlias = dict[str, list[str]]


Id: TypeAlias = str


class ImportColumn(TypedDict):
    name: str
    field: NotRequired[str | None]
    kept: NotRequired[bool]
    left_out: NotRequired[bool]


ImportState: TypeAlias = Literal["staged", "live"]


Importable: TypeAlias = Literal["items", "users", "absences", "customers", "rates"]


class ItemFacts(TypedDict):
    title: NotRequired[str]
    reference: NotRequired[str | None]
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]


JobState: TypeAlias = Literal["never-run", "draft", "edited", "running", "finished", "failed", "cancelled"]


class JobStatus(TypedDict):
    status: JobState
    paused: bool
    stopped: bool
    next_start_at: NotRequired[str | None]
    last_started_at: NotRequired[str | None]
    last_ended_at: NotRequired[str | None]
    last_run: NotRequired[Id | None]
    node: NotRequired[str | None]
    warning: NotRequired[str | None]


Key: TypeAlias = str


class Kind(TypedDict):
    name: NotRequired[str | None]
    interactive: NotRequired[bool]


class LateItem(TypedDict):
    id: Id
    title: str
    action: NotRequired[Key | None]
    due_at: str
    user: NotRequired[Key | None]
    finishes_at: NotRequired[str | None]
    late_seconds: NotRequired[int | None]
    missing_seconds: int


class Learned(TypedDict):
    takes: Duration
    low_seconds: int
    high_seconds: int
    cases: int
    left_out: int


class LearnedTakes(TypedDict):
    action: Key
    signature: bool
    configured: Duration
    learned: Learned


Lease: TypeAlias = str


class Leased(TypedDict):
    id: Id
    lease: Lease
    payload: Data
    attempt: int
    entity: Key
    group: NotRequired[str | None]


class Leases(TypedDict):
    leases: list[Lease]


Level: TypeAlias = Literal["A", "B", "C", "D", "E"]


class Loop(TypedDict):
    last_turn_at: str
    failed: bool


class MailRule(TypedDict):
    sender: NotRequired[str | None]
    subject: NotRequired[str | None]
    action: NotRequired[Key | None]
    team: NotRequired[Key | None]


class MailboxSecret(TypedDict):
    secret: str


MarkRead = TypedDict(
    "MarkRead",
    {
        "from": NotRequired[Id | None],
        "until": NotRequired[Id | None],
    },
)


MatchOn: TypeAlias = Literal["reference"]


class Measure1(TypedDict):
    user: Key
    action: Key
    remedy: Literal["allow"]


class Measure2(TypedDict):
    user: Key
    longer: Duration
    remedy: Literal["stay-longer"]


class Measure3(TypedDict):
    remedy: Literal["triage"]


Measure: TypeAlias = Measure1 | Measure2 | Measure3


class Mend(TypedDict):
    group: str


class Mended(TypedDict):
    freed: int
    asked: list[Key]


class Message(TypedDict):
    type: NotRequired[str | None]
    sender: NotRequired[str | None]


Moment: TypeAlias = str


class MoveDeadline(TypedDict):
    due_at: str | None
    reason: str


NewAbsence = TypedDict(
    "NewAbsence",
    {
        "user": NotRequired[Key | None],
        "from": Moment,
        "until": Moment,
        "substitute": NotRequired[Key | None],
    },
)


class NewAttachment(TypedDict):
    file: bytes


class NewMail(TypedDict):
    to: NotRequired[str | None]
    subject: NotRequired[str | None]
    text: str
    wait: NotRequired[bool]
    until: NotRequired[Moment | None]


class NewNote(TypedDict):
    text: str


class NewOrder(TypedDict):
    title: str
    customer: NotRequired[str | None]
    sla: NotRequired[Key | None]
    due_at: NotRequired[str | None]
    received_at: NotRequired[str | None]


class NewPassword(TypedDict):
    password: str
    current: NotRequired[str | None]
    one_time: NotRequired[bool]


class NewRequest(TypedDict):
    payload: Data
    key: NotRequired[str | None]
    not_before: NotRequired[str | None]
    priority: NotRequired[int | None]
    group: NotRequired[str | None]


class NewRequests(TypedDict):
    requests: list[NewRequest]


class NewToken(TypedDict):
    user: Key
    name: NotRequired[str | None]
    expires_in: NotRequired[Duration | None]
    grants: NotRequired[list[Grant]]
    requestor: NotRequired[Key | None]


class Node(TypedDict):
    name: str
    version: str
    started_at: str
    silent_milliseconds: int
    loops: dict[str, Loop]


class Note(TypedDict):
    id: Id
    item: NotRequired[Id | None]
    at: str
    author: NotRequired[Key | None]
    via: NotRequired[Key | None]
    text: str
    mail_from: NotRequired[str | None]
    mail_to: NotRequired[str | None]


class NotificationPreferences(TypedDict):
    handed: NotRequired[bool]
    returned: NotRequired[bool]
    rejected: NotRequired[bool]
    wait_ended: NotRequired[bool]
    signature: NotRequired[bool]
    stranded: NotRequired[bool]
    late: NotRequired[bool]
    summary: NotRequired[bool]
    by_mail: NotRequired[bool]


NotificationTopic: TypeAlias = Literal[
    "summary", "stranded", "late", "signature", "returned", "rejected", "handed", "wait-ended"
]


class OAuth(TypedDict):
    token_url: str
    client_id: str
    scope: str


Obstacle: TypeAlias = Literal["nobody-eligible", "all-away", "no-signer", "back-too-late"]


Occasion: TypeAlias = Literal[
    "item-created",
    "item-completed",
    "item-cancelled",
    "item-yellow",
    "item-red",
    "item-waiting",
    "item-resumed",
    "release-released",
    "release-returned",
    "release-rejected",
    "job-failed",
    "request-died",
    "group-finished",
    "group-failed",
]


OnError: TypeAlias = Literal["continue", "stop"]


OnFailure: TypeAlias = Literal["continue", "skip"]


OnHoliday: TypeAlias = Literal["run", "skip", "previous", "next"]


OnLimit: TypeAlias = Literal["retry", "alert"]


class OrderHead(TypedDict):
    id: str
    entity: Key
    title: str
    customer: NotRequired[str | None]
    sla: NotRequired[Key | None]
    due_at: NotRequired[str | None]
    received_at: str


class Outcome(TypedDict):
    name: NotRequired[str | None]
    next: NotRequired[Key | None]
    usual: NotRequired[bool]
    no_signature: NotRequired[bool]


class PageNode(TypedDict):
    data: list[Node]
    next: str | None


class PageNote(TypedDict):
    data: list[Note]
    next: str | None


class Datum(TypedDict):
    id: Id
    at: str
    topic: NotificationTopic
    entity: Key
    item: NotRequired[Id | None]
    text: str
    due_at: NotRequired[str | None]
    by: NotRequired[Key | None]
    absent_colleague: NotRequired[Key | None]
    read: bool
    settled: bool


class PageNotification(TypedDict):
    data: list[Datum]
    next: str | None


class PageOrderHead(TypedDict):
    data: list[OrderHead]
    next: str | None


class Pause(TypedDict):
    data: NotRequired[Data | None]
    note: NotRequired[str | None]


Per: TypeAlias = Literal["execution", "batch"]


PlanBy: TypeAlias = Literal["action", "team"]


class PlanGroup(TypedDict):
    key: NotRequired[Key | None]
    work_seconds: int
    sources: ExpectedWork
    time_seconds: int
    missing_seconds: int


Presence: TypeAlias = Literal["away", "day-ended", "working"]


class PreviewTimes(TypedDict):
    times: list[str]
    words: str
    warning: NotRequired[str | None]


class Problem(TypedDict):
    title: str
    status: int
    code: str
    detail: str
    field: NotRequired[str | None]
    errors: NotRequired[list[FieldError]]


Progress: TypeAlias = Literal["open", "finished"]


class Prospect(TypedDict):
    user: Key
    items: int
    runs_dry_at: NotRequired[str | None]


class PutItem(TypedDict):
    id: Id
    created: bool


class PutItems(TypedDict):
    data: list[PutItem]


class PutOff(TypedDict):
    until: Moment


Rate: TypeAlias = str


class Reasoned(TypedDict):
    reason: str


ReleaseState: TypeAlias = Literal["waiting-for-rate", "pending", "returned", "released", "rejected", "cancelled"]


class ReportGroup(Figures):
    key: NotRequired[Key | None]


class RequestCounts(TypedDict):
    queued: int
    checked_out: int
    processed: int
    dead: int


RequestState: TypeAlias = Literal["queued", "checked-out", "processed", "dead"]


class Requestor(TypedDict):
    name: NotRequired[str | None]
    queue: Key
    enabled: NotRequired[bool]


Role: TypeAlias = Literal["clerk", "lead", "service", "auditor", "admin"]


class RunOutput(TypedDict):
    text: str
    dropped: int
    next: int
    ended: bool


RunState: TypeAlias = Literal["waiting", "running", "interrupted", "finished", "failed", "timed-out", "cancelled", "skipped"]


class SavedItem(TypedDict):
    id: Id
    title: str


class Seal(TypedDict):
    head: NotRequired[str | None]


class Selected(TypedDict):
    ids: NotRequired[list[Id] | None]


Selection: TypeAlias = list[str]


class SettingVersion(TypedDict):
    version: int
    at: str
    by: NotRequired[Key | None]
    signed_by: NotRequired[Key | None]
    body: NotRequired[Any]


class ShortDay(TypedDict):
    date: str
    missing_seconds: int


class Shortfall(TypedDict):
    action: NotRequired[Key | None]
    late: int
    missing_seconds: int


class Signature(TypedDict):
    by: Key
    via: NotRequired[Key | None]
    at: str
    item: Id


class SlaTerms(TypedDict):
    within: NotRequired[Duration | None]
    within_days: NotRequired[int | None]
    due: NotRequired[DueTime | None]
    cut_off: NotRequired[ClockTime | None]
    buffer: NotRequired[Duration | None]
    takes: NotRequired[Duration | None]


Sort: TypeAlias = Literal["due", "amount"]


class Source(TypedDict):
    type: str
    id: str


class Stale(TypedDict):
    stale: list[Lease]


State: TypeAlias = Literal["scheduled", "open", "held", "done", "cancelled"]


class StepAhead(TypedDict):
    action: Key
    level: NotRequired[Level | None]
    takes: Duration


StuckRemedy: TypeAlias = Literal["any-team", "rights", "rate"]


class Subject(TypedDict):
    type: str
    id: str
    sub_id: NotRequired[str | None]


class Suspension(TypedDict):
    user: Key
    cancelled_releases: list[Id]
    jobs: list[Key]
    warning: NotRequired[str | None]


Target: TypeAlias = Literal["none", "user", "team"]


TaskName: TypeAlias = Literal["balance", "create-item", "enqueue", "start-executions", "backup", "mail-report", "nothing"]


class Team(TypedDict):
    name: NotRequired[str | None]


class TeamDesk(TypedDict):
    team: Key
    items: int
    items_by_entity: dict[str, int]
    load_seconds: int


Triage: TypeAlias = Literal["by-patience", "by-size"]


class Uncovered(TypedDict):
    entity: Key
    action: Key
    level: NotRequired[Level | None]
    days: list[str]


Urgency: TypeAlias = Literal["green", "yellow", "red"]


class Wait(TypedDict):
    reason: str
    until: NotRequired[Moment | None]


class Waiting(TypedDict):
    reason: str
    since: str
    until: str
    stops_clock: bool


class WebhookSecret(TypedDict):
    secret: str


class Withdraw(TypedDict):
    reason: str


class Withdrawal(TypedDict):
    at: str
    by: Key
    reason: str


Zone: TypeAlias = str


class JobCall(TypedDict):
    job: Key
    run: Id
    slot: str | None
    entity: Key


Absence = TypedDict(
    "Absence",
    {
        "id": Id,
        "user": Key,
        "from": Moment,
        "until": Moment,
        "substitute": NotRequired[Key | None],
    },
)


class AcceptTakes(TypedDict):
    signature: NotRequired[bool]
    takes: NotRequired[Duration | None]
    configured: NotRequired[Duration | None]


class Address(TypedDict):
    collection: Collection
    key: NotRequired[Key | None]


class AffectedItem(TypedDict):
    id: Id
    title: str
    due_at: NotRequired[str | None]


class AffectedItems(TypedDict):
    count: int
    first: list[AffectedItem]


class Alerts(TypedDict):
    entity: NotRequired[Key | None]
    team: NotRequired[Key | None]
    mail_to: NotRequired[list[str]]


class AllLearnedTakes(TypedDict):
    data: list[LearnedTakes]


class Assign(TypedDict):
    assignee: NotRequired[Key | None]
    team: NotRequired[Key | None]
    free: NotRequired[bool]
    any_team: NotRequired[bool]
    urgent: NotRequired[bool]
    priority: NotRequired[int | None]
    position: NotRequired[int | None]


class Attachment(TypedDict):
    id: Id
    name: str
    size: int
    content_type: str
    sha256: str
    added_at: str
    added_by: NotRequired[Key | None]
    later: bool
    withdrawn: NotRequired[Withdrawal | None]


class AuthorityOverride(TypedDict):
    level: NotRequired[Level | None]
    limit: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]


class Band(TypedDict):
    up_to: NotRequired[Amount | None]
    levels: list[Level]


class Batch(TypedDict):
    id: Id
    group: Id
    manager: Key
    parent: NotRequired[Id | None]
    depth: int


class BatchView(Batch):
    counts: dict[Literal["waiting", "running", "finished", "failed", "timed-out", "skipped", "cancelled", "bypassed"], int]


class Bypass(TypedDict):
    result: NotRequired[Data | None]


class Calendar(TypedDict):
    weekend: NotRequired[list[Day]]
    holidays: NotRequired[list[str]]
    working_days: NotRequired[list[str]]
    short_days: NotRequired[dict[str, list[str]]]


class CheckedOut(TypedDict):
    id: Id
    at: str


class Checkout(TypedDict):
    max: NotRequired[int | None]
    wait: NotRequired[Duration | None]
    complete: NotRequired[list[Lease]]


class Colleague(TypedDict):
    user: Key
    presence: Presence
    free_seconds: int


class Colleagues(TypedDict):
    data: list[Colleague]


class Completion(TypedDict):
    leases: list[Lease]
    result: NotRequired[Data | None]


class CreatedIds(TypedDict):
    ids: list[Id]


class Credential(TypedDict):
    id: Id
    user: Key
    name: NotRequired[str | None]
    grants: list[Grant]
    requestor: NotRequired[Key | None]
    created_at: str
    expires_at: NotRequired[str | None]
    revoked_at: NotRequired[str | None]


class Customer(TypedDict):
    name: NotRequired[str | None]
    sla: NotRequired[Key | None]
    mail_from: NotRequired[list[str]]


class Delivered(TypedDict):
    item: Id
    duplicate: bool


class Desk(TypedDict):
    user: Key
    presence: Presence
    capacity_seconds: int
    load_seconds: int
    overloaded: bool
    items: int
    items_by_entity: dict[str, int]
    fixed: int
    in_hand: list[Id]
    completed_today: int
    absence: NotRequired[Absence | None]


class Difference(Address):
    effect: Effect
    before: NotRequired[Any]
    after: NotRequired[Any]


class Enqueued(TypedDict):
    id: Id
    duplicate: bool


class Entity(TypedDict):
    name: NotRequired[str | None]
    time_zone: NotRequired[Zone | None]
    calendar: NotRequired[Key | None]
    hours: NotRequired[Hours | None]


class Erase(TypedDict):
    item: NotRequired[Id | None]
    customer: NotRequired[str | None]
    reason: NotRequired[str | None]


class Erasure(TypedDict):
    cases: list[Id]
    items: int
    documents: int
    unfinished_cases: int
    further_cases: int


class Excluded(TypedDict):
    user: Key
    reason: str


class Execution(TypedDict):
    id: Id
    entity: Key
    group: Id
    batch: Id
    seq: int
    step_transaction: NotRequired[str | None]
    source: NotRequired[Source | None]
    state: ExecutionState
    attempts: int
    not_before: NotRequired[str | None]
    error: NotRequired[str | None]
    started_at: NotRequired[str | None]
    ended_at: NotRequired[str | None]
    created_by: NotRequired[Key | None]
    created_at: str
    changed_by: NotRequired[Key | None]
    changed_at: str
    payload: NotRequired[Data | None]
    result: NotRequired[Data | None]


class FailureReport(TypedDict):
    leases: list[Lease]
    error: NotRequired[str | None]
    retry_after: NotRequired[Duration | None]


class FieldDefinition(TypedDict):
    name: NotRequired[str | None]
    type: FieldType
    required: NotRequired[bool]
    choices: NotRequired[list[str]]


class Forecast(ForecastTotals):
    at: str
    until: str
    items: int
    truncated: bool
    unchanged: NotRequired[ForecastTotals | None]
    late_items: list[LateItem]
    people: list[Prospect]
    actions: list[Shortfall]


class ForecastRemedy1(TypedDict):
    user: Key
    action: Key
    remedy: Literal["allow"]


class ForecastRemedy2(TypedDict):
    user: Key
    longer: Duration
    remedy: Literal["stay-longer"]


class ForecastRemedy4(TypedDict):
    saves: int
    costs: int
    saved_items: list[SavedItem]


class ForecastRemedy5(ForecastRemedy1, ForecastRemedy4):
    pass


class ForecastRemedy6(ForecastRemedy2, ForecastRemedy4):
    pass


class ForecastRemedy7(ForecastRemedy3, ForecastRemedy4):
    pass


ForecastRemedy: TypeAlias = ForecastRemedy5 | ForecastRemedy6 | ForecastRemedy7


Grounds = TypedDict(
    "Grounds",
    {
        "cause": Cause,
        "from": NotRequired[Key | None],
        "assignee": NotRequired[Key | None],
        "assigned_team": NotRequired[Key | None],
        "free_seconds": NotRequired[int | None],
        "runner_up": NotRequired[Key | None],
        "runner_up_free_seconds": NotRequired[int | None],
    },
)


class Group(TypedDict):
    id: Id
    entity: Key
    state: GroupState
    created_by: NotRequired[Key | None]
    created_at: str
    dispatched_at: NotRequired[str | None]
    ended_at: NotRequired[str | None]


HandOn = TypedDict(
    "HandOn",
    {
        "from": Key,
        "items": list[Id],
        "to": NotRequired[Key | None],
    },
)


class HandOver(TypedDict):
    to: Key
    note: NotRequired[str | None]


class HandedOn(TypedDict):
    handed_on: list[Id]
    not_eligible: list[Id]


class Handout(TypedDict):
    requests: list[Leased]
    stale: list[Lease]
    lease_seconds: int


class HighestAmount(TypedDict):
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    changed_by: NotRequired[Key | None]


class HistoryEntry(ItemFacts):
    id: Id
    at: str
    event: Event
    entity: NotRequired[Key | None]
    item: NotRequired[Id | None]
    actor: NotRequired[Key | None]
    via: NotRequired[Key | None]
    credential: NotRequired[Id | None]
    detail: dict[str, Any]
    sealed_at_upgrade: NotRequired[bool]


class Imap(TypedDict):
    host: str
    port: NotRequired[int | None]
    user: str
    folder: NotRequired[str | None]
    every: NotRequired[Duration | None]
    oauth: NotRequired[OAuth | None]


class Import(TypedDict):
    id: Id
    entity: Key
    state: ImportState
    repeated: bool
    created_at: str
    rows: int
    created: int
    changed: NotRequired[int]
    unchanged: NotRequired[int]
    duplicates: int
    skipped: int
    errors: list[FieldError]
    notes: NotRequired[list[FieldError]]
    by: NotRequired[Key | None]
    can_be_undone: NotRequired[bool]
    undone_at: NotRequired[str | None]


class IssuedToken(Credential):
    token: str


class ItemPatch(TypedDict):
    kind: NotRequired[Key]
    title: NotRequired[str]
    reference: NotRequired[str | None]
    description: NotRequired[str | None]
    subject: NotRequired[Subject | None]
    contract: NotRequired[Contract | None]
    order: NotRequired[str | None]
    customer: NotRequired[str | None]
    message: NotRequired[Message | None]
    action: NotRequired[Key | None]
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    sla: NotRequired[Key | None]
    received_at: NotRequired[str | None]
    due_at: NotRequired[str | None]
    takes: NotRequired[Duration | None]
    team: NotRequired[Key | None]
    not_before: NotRequired[Moment | None]
    fields: NotRequired[dict[str, Any] | None]
    data: NotRequired[Data | None]


class ItemTemplate(TypedDict):
    title: str
    kind: NotRequired[Key | None]
    action: NotRequired[Key | None]
    team: NotRequired[Key | None]
    sla: NotRequired[Key | None]
    takes: NotRequired[Duration | None]


class JobRun(TypedDict):
    id: Id
    job: Key
    state: RunState
    slot: NotRequired[str | None]
    skipped: int
    last_slot: NotRequired[str | None]
    by: NotRequired[Key | None]
    entity: NotRequired[Key | None]
    attempts: int
    node: NotRequired[str | None]
    cancelling: bool
    created_at: str
    started_at: NotRequired[str | None]
    ended_at: NotRequired[str | None]
    error: NotRequired[str | None]


class LeaveEffect(TypedDict):
    short_days: list[ShortDay]
    uncovered: list[Uncovered]


class Mailbox(TypedDict):
    name: NotRequired[str | None]
    entity: Key
    address: NotRequired[str | None]
    action: NotRequired[Key | None]
    team: NotRequired[Key | None]
    sla: NotRequired[Key | None]
    rules: NotRequired[list[MailRule]]
    imap: NotRequired[Imap | None]


class NewExecution(TypedDict):
    step_transaction: NotRequired[str | None]
    source: NotRequired[Source | None]
    seq: NotRequired[int | None]
    payload: NotRequired[Data | None]


class NewItem(TypedDict):
    kind: Key
    title: NotRequired[str]
    reference: NotRequired[str | None]
    description: NotRequired[str | None]
    subject: NotRequired[Subject | None]
    contract: NotRequired[Contract | None]
    order: NotRequired[str | None]
    customer: NotRequired[str | None]
    message: NotRequired[Message | None]
    action: NotRequired[Key | None]
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    sla: NotRequired[Key | None]
    received_at: NotRequired[str | None]
    due_at: NotRequired[str | None]
    takes: NotRequired[Duration | None]
    team: NotRequired[Key | None]
    assignee: NotRequired[Key | None]
    not_before: NotRequired[Moment | None]
    fields: NotRequired[dict[str, Any] | None]
    data: NotRequired[Data | None]


class NewItems(TypedDict):
    items: list[NewItem]


class NewRelease(TypedDict):
    kind: NotRequired[Key | None]
    subject: Subject
    action: NotRequired[Key | None]
    title: NotRequired[str]
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    maker: Key
    releaser: NotRequired[Key | None]
    reference: NotRequired[str | None]
    description: NotRequired[str | None]
    contract: NotRequired[Contract | None]
    order: NotRequired[str | None]
    customer: NotRequired[str | None]
    sla: NotRequired[Key | None]
    due_at: NotRequired[str | None]
    fields: NotRequired[dict[str, Any] | None]
    data: NotRequired[Data | None]


class NewReleases(TypedDict):
    releases: list[NewRelease]


class Notifications(PageNotification):
    unread: int


class Organisation(TypedDict):
    key: Key
    name: NotRequired[str | None]
    currency: Currency
    time_zone: Zone
    calendar: NotRequired[Key | None]
    hours: NotRequired[Hours]
    default_takes: NotRequired[Duration]
    wait_days: NotRequired[int | None]
    keep_events: NotRequired[Duration | None]
    rates: NotRequired[dict[str, Rate]]
    four_eyes: NotRequired[Selection]


class PageAbsence(TypedDict):
    data: list[Absence]
    next: str | None


class PageAttachment(TypedDict):
    data: list[Attachment]
    next: str | None


class PageCredential(TypedDict):
    data: list[Credential]
    next: str | None


class PageExecution(TypedDict):
    data: list[Execution]
    next: str | None


class PageGroup(TypedDict):
    data: list[Group]
    next: str | None


class PageHistoryEntry(TypedDict):
    data: list[HistoryEntry]
    next: str | None


class PageJobRun(TypedDict):
    data: list[JobRun]
    next: str | None


class PageSettingVersion(TypedDict):
    data: list[SettingVersion]
    next: str | None


class PlanDay(TypedDict):
    date: str
    work_seconds: int
    time_seconds: int
    missing_seconds: int
    groups: list[PlanGroup]


class PlannedMove(Grounds):
    item: Id


class QueueStatus(TypedDict):
    counts: RequestCounts
    last_checked_out: NotRequired[CheckedOut | None]
    oldest_seconds: NotRequired[int | None]
    is_quiet: bool
    is_behind_other_entity: bool
    node: NotRequired[str | None]
    next_wake_at: NotRequired[str | None]


Quiet = TypedDict(
    "Quiet",
    {
        "days": NotRequired[list[Day]],
        "from": ClockTime,
        "until": ClockTime,
        "time_zone": NotRequired[Zone | None],
    },
)


class Release(TypedDict):
    id: Id
    entity: Key
    kind: Key
    of_settings: bool
    state: ReleaseState
    item: Id | None
    work: NotRequired[Id | None]
    subject: NotRequired[Subject | None]
    action: NotRequired[Key | None]
    outcome: NotRequired[str | None]
    next_action: NotRequired[Key | None]
    title: str
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    highest: NotRequired[HighestAmount | None]
    maker: Key
    makers: list[Key]
    levels: list[Level]
    signatures: list[Signature]
    reason: NotRequired[str | None]
    created_at: str
    finished_at: NotRequired[str | None]
    unacknowledged: NotRequired[bool]


class Remedies(TypedDict):
    late: int
    remedies: list[ForecastRemedy]


class ReportDay(Figures):
    date: str
    groups: list[ReportGroup]


class Request(TypedDict):
    id: Id
    state: RequestState
    key: NotRequired[str | None]
    priority: NotRequired[int | None]
    group: NotRequired[str | None]
    requestor: NotRequired[Key | None]
    entity: Key
    private_to: NotRequired[Key | None]
    created_at: str
    not_before: NotRequired[str | None]
    due_at: NotRequired[str | None]
    attempts: int
    started_at: NotRequired[str | None]
    processed_at: NotRequired[str | None]
    errors: list[Failure]
    payload: NotRequired[Data | None]
    result: NotRequired[Data | None]


class Rule(TypedDict):
    kinds: NotRequired[Selection | None]
    sla: NotRequired[Key | None]
    due_within: NotRequired[Duration | None]
    priority: int
    sort: NotRequired[Sort]


class RunReport(Done):
    id: NotRequired[Id | None]
    dry_run: bool
    started_at: str
    duration_milliseconds: int
    moves: NotRequired[list[PlannedMove] | None]


Schedule = TypedDict(
    "Schedule",
    {
        "every": Every,
        "at": NotRequired[Moment | None],
        "minutes": NotRequired[int | None],
        "days": NotRequired[int | None],
        "from": NotRequired[Moment | None],
        "weekday": NotRequired[Day | None],
        "working_day": NotRequired[int | None],
        "day": NotRequired[DayOfMonth | None],
        "month": NotRequired[int | None],
        "expression": NotRequired[str | None],
        "earliest": NotRequired[ClockTime | None],
        "latest": NotRequired[ClockTime | None],
        "on_holiday": NotRequired[OnHoliday | None],
        "calendar": NotRequired[str | None],
        "time_zone": NotRequired[Zone | None],
    },
)


class Sla(TypedDict):
    name: NotRequired[str | None]
    within: NotRequired[Duration | None]
    within_days: NotRequired[int | None]
    due: NotRequired[DueTime | None]
    cut_off: NotRequired[ClockTime | None]
    buffer: NotRequired[Duration | None]
    stops_clock: NotRequired[bool]
    actions: NotRequired[dict[str, SlaTerms]]


class StaffingPlan(TypedDict):
    by: PlanBy
    history_weeks: int
    too_little_history: bool
    days: list[PlanDay]


class Step(TypedDict):
    command: NotRequired[list[str] | None]
    http: NotRequired[str | None]
    headers: NotRequired[dict[str, str]]
    secret_headers: NotRequired[dict[str, str]]
    task: NotRequired[TaskName | None]
    args: NotRequired[dict[str, Any] | None]


class Stuck(TypedDict):
    group: str
    entity: Key
    action: NotRequired[Key | None]
    team: NotRequired[Key | None]
    assignee: NotRequired[Key | None]
    back_at: NotRequired[str | None]
    items: int
    cause: Obstacle
    reason: str
    remedy: StuckRemedy


class SubjectItems(TypedDict):
    items: list[NewItem]


class Trigger(TypedDict):
    name: NotRequired[str | None]
    on: Occasion
    action: NotRequired[Key | None]
    kind: NotRequired[Key | None]
    outcome: NotRequired[str | None]
    entity: NotRequired[Key | None]
    queue: NotRequired[Key | None]
    manager: NotRequired[Key | None]
    step_transaction: NotRequired[str | None]
    item: NotRequired[ItemTemplate | None]


class WhatIf(TypedDict):
    days: NotRequired[int | None]
    absent: NotRequired[list[Key]]
    longer: NotRequired[list[str]]
    allow: NotRequired[list[str]]
    help: NotRequired[bool | None]
    patience: NotRequired[Duration | None]
    triage: NotRequired[Triage | None]
    absences: NotRequired[list[NewAbsence]]
    rules: NotRequired[list[Rule] | None]


class Why(TypedDict):
    rank: str
    rule: NotRequired[int | None]
    assignment: str
    grounds: NotRequired[Grounds | None]
    excluded: list[Excluded]


class Data1(Release):
    reference: str | None
    contract: Contract | None
    customer: str | None
    fields: dict[str, Any]


class ReleaseFeedEvent(TypedDict):
    id: str
    type: Literal["release-released", "release-returned", "release-rejected"]
    timestamp: str
    entity: Key
    data: Data1


class JobFeedEvent(TypedDict):
    id: str
    type: Literal["job-failed"]
    timestamp: str
    entity: Key
    data: JobRun


class Data2(Request):
    queue: Key


class RequestFeedEvent(TypedDict):
    id: str
    type: Literal["request-died"]
    timestamp: str
    entity: Key
    data: Data2


class Data3(Group):
    source: Source | None
    failure: Execution | None


class GroupFeedEvent(TypedDict):
    id: str
    type: Literal["group-finished", "group-failed"]
    timestamp: str
    entity: Key
    data: Data3


class Data4(Release):
    reference: str | None
    contract: Contract | None
    customer: str | None
    fields: dict[str, Any]


class ReleaseWebhookEvent(TypedDict):
    trigger: Key
    type: Literal["release-released", "release-returned", "release-rejected"]
    timestamp: str
    entity: Key
    data: Data4


class JobWebhookEvent(TypedDict):
    trigger: Key
    type: Literal["job-failed"]
    timestamp: str
    entity: Key
    data: JobRun


class Data5(Request):
    queue: Key


class RequestWebhookEvent(TypedDict):
    trigger: Key
    type: Literal["request-died"]
    timestamp: str
    entity: Key
    data: Data5


class Data6(Group):
    source: Source | None
    failure: Execution | None


class GroupWebhookEvent(TypedDict):
    trigger: Key
    type: Literal["group-finished", "group-failed"]
    timestamp: str
    entity: Key
    data: Data6


class Action(TypedDict):
    name: NotRequired[str | None]
    takes: NotRequired[Duration | None]
    release_takes: NotRequired[Duration | None]
    url: NotRequired[str | None]
    signatures: NotRequired[list[Band]]
    fields: NotRequired[dict[str, FieldDefinition]]
    outcomes: NotRequired[dict[str, Outcome]]


class Applied(TypedDict):
    dry_run: bool
    changes: list[Difference]
    deadlines_recomputed: int
    needs_signature: bool
    release: NotRequired[Release | None]
    warnings: NotRequired[list[str]]


class Authority(TypedDict):
    level: NotRequired[Level | None]
    limit: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    actions: NotRequired[dict[str, AuthorityOverride]]


class Balancing(TypedDict):
    every: NotRequired[Duration]
    target: NotRequired[Target]
    kinds: NotRequired[Selection]
    reexamine: NotRequired[bool]
    overload_percent: NotRequired[int]
    help: NotRequired[bool]
    help_within: NotRequired[Duration]
    triage: NotRequired[Triage]
    patience: NotRequired[Duration]
    learn_takes: NotRequired[bool]
    hold_timeout: NotRequired[Duration]
    retention: NotRequired[Duration | None]
    rules: NotRequired[list[Rule]]


class Board(TypedDict):
    items: int
    unassigned: int
    completed_today: int
    people: list[Desk]
    teams: list[TeamDesk]
    stuck: list[Stuck]


class Complete(TypedDict):
    outcome: NotRequired[str | None]
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    fields: NotRequired[dict[str, Any] | None]
    releaser: NotRequired[Key | None]
    follow_ups: NotRequired[list[NewItem]]


class EventGroup(Group):
    batches: list[BatchView]


class Impact(LeaveEffect):
    user: Key
    stranded: AffectedItems
    late: AffectedItems
    to_hand_on: list[Id]
    warnings: list[str]
    truncated: bool


class Imported(TypedDict):
    sheet: NotRequired[str | None]
    sheets: NotRequired[list[str]]
    columns: list[ImportColumn]
    sample: list[Any]
    rows: int
    added: int
    changed: int
    unchanged: int
    skipped: int
    errors: list[FieldError]
    notes: NotRequired[list[FieldError]]
    left_out: NotRequired[int]
    finished: NotRequired[int]
    references_are_unique: NotRequired[bool]
    release: NotRequired[Release | None]


class Item(TypedDict):
    id: Id
    version: int
    entity: Key
    kind: Key
    title: str
    reference: NotRequired[str | None]
    description: NotRequired[str | None]
    subject: NotRequired[Subject | None]
    contract: NotRequired[Contract | None]
    order: NotRequired[str | None]
    customer: NotRequired[str | None]
    message: NotRequired[Message | None]
    action: NotRequired[Key | None]
    url: NotRequired[str | None]
    amount: NotRequired[Amount | None]
    currency: NotRequired[Currency | None]
    base_amount: NotRequired[Amount | None]
    highest: NotRequired[HighestAmount | None]
    fields: dict[str, Any]
    case: Id
    ahead: list[StepAhead]
    sla: Key
    received_at: str
    not_before: NotRequired[Moment | None]
    opens_at: NotRequired[str | None]
    start_by: NotRequired[str | None]
    due_at: NotRequired[str | None]
    deadline_moved: bool
    original_due_at: NotRequired[str | None]
    urgency: Urgency
    takes: Duration
    team: NotRequired[Key | None]
    assignee: NotRequired[Key | None]
    assigned_team: NotRequired[Key | None]
    assignment: Assignment
    priority: NotRequired[int | None]
    position: NotRequired[int | None]
    state: State
    paused: bool
    waiting: NotRequired[Waiting | None]
    holder: NotRequired[Key | None]
    held_at: NotRequired[str | None]
    worked_seconds: int
    waited_for_others_seconds: int
    created_at: str
    finished_at: NotRequired[str | None]
    finished_by: NotRequired[Key | None]
    outcome: NotRequired[str | None]
    level: NotRequired[Level | None]
    release: NotRequired[Release | None]
    data: NotRequired[Any]


class Job(TypedDict):
    name: NotRequired[str | None]
    entity: NotRequired[Key | None]
    schedule: Schedule
    step: Step
    owner: NotRequired[Key | None]
    skip_after: NotRequired[Duration | None]
    max_runtime: NotRequired[Duration | None]
    each_entity: NotRequired[bool]
    on_error: NotRequired[OnError]
    draft: NotRequired[bool]


class Manager(TypedDict):
    name: NotRequired[str | None]
    step: Step
    concurrency: NotRequired[int]
    per: NotRequired[Per]
    on_failure: NotRequired[OnFailure]
    max_runtime: NotRequired[Duration | None]


class NewBatch(TypedDict):
    manager: Key
    executions: list[NewExecution]


class NewGroup(TypedDict):
    batches: NotRequired[list[NewBatch]]
    dispatch: NotRequired[bool]


class OrderStep(Item):
    opened_at: str
    waiting_seconds: int
    office_waiting_seconds: int


class PageItem(TypedDict):
    data: list[Item]
    next: str | None


class PageRelease(TypedDict):
    data: list[Release]
    next: str | None


class PageRequest(TypedDict):
    data: list[Request]
    next: str | None


class PageRunReport(TypedDict):
    data: list[RunReport]
    next: str | None


class Preview(TypedDict):
    schedule: Schedule
    after: NotRequired[Moment | None]
    count: NotRequired[int | None]


class Proposed(TypedDict):
    release: Release
    token: NotRequired[str | None]


class Queue(TypedDict):
    name: NotRequired[str | None]
    processor: NotRequired[Step | None]
    wake_every: NotRequired[Duration]
    wake_on_request: NotRequired[bool]
    checkout_limit: NotRequired[Duration]
    on_limit: NotRequired[OnLimit]
    keep_for: NotRequired[Duration]
    ordered: NotRequired[bool]
    concurrency: NotRequired[int | None]
    group_concurrency: NotRequired[int | None]
    rate: NotRequired[CheckoutRate | None]
    max_attempts: NotRequired[int]
    backoff: NotRequired[Duration]
    suspended: NotRequired[bool]
    quiet: NotRequired[list[Quiet]]


class Report(TypedDict):
    by: Grouping
    total: Figures
    groups: list[ReportGroup]
    days: list[ReportDay]


class Steps(TypedDict):
    state: Progress
    finished_at: NotRequired[str | None]
    worked_seconds: int
    waiting_seconds: int
    office_waiting_seconds: int
    waited_for_others_seconds: int
    steps: list[OrderStep]
    truncated: bool


class User(TypedDict):
    name: NotRequired[str | None]
    email: NotRequired[str | None]
    identity: NotRequired[str | None]
    roles: list[Role]
    entities: list[Key]
    team: NotRequired[Key | None]
    actions: NotRequired[Selection]
    hours: NotRequired[Hours | None]
    plannable_percent: NotRequired[int]
    release: NotRequired[Authority | None]
    enabled: NotRequired[bool]


class ItemFeedEvent(TypedDict):
    id: str
    type: Literal[
        "item-created", "item-completed", "item-cancelled", "item-yellow", "item-red", "item-waiting", "item-resumed"
    ]
    timestamp: str
    entity: Key
    data: Item


class ItemWebhookEvent(TypedDict):
    trigger: Key
    type: Literal[
        "item-created", "item-completed", "item-cancelled", "item-yellow", "item-red", "item-waiting", "item-resumed"
    ]
    timestamp: str
    entity: Key
    data: Item


WebhookEvent: TypeAlias = ItemWebhookEvent | ReleaseWebhookEvent | JobWebhookEvent | RequestWebhookEvent | GroupWebhookEvent


FeedEvent: TypeAlias = ItemFeedEvent | ReleaseFeedEvent | JobFeedEvent | RequestFeedEvent | GroupFeedEvent


class FeedPage(TypedDict):
    data: list[FeedEvent]
    next: str


class OfficeDocument(TypedDict):
    organisation: Organisation
    balancing: NotRequired[Balancing]
    calendars: NotRequired[dict[str, Calendar]]
    entities: NotRequired[dict[str, Entity]]
    teams: NotRequired[dict[str, Team]]
    actions: NotRequired[dict[str, Action]]
    slas: NotRequired[dict[str, Sla]]
    customers: NotRequired[dict[str, Customer]]
    kinds: NotRequired[dict[str, Kind]]
    users: NotRequired[dict[str, User]]
    alerts: NotRequired[Alerts]
    jobs: NotRequired[dict[str, Job]]
    queues: NotRequired[dict[str, Queue]]
    requestors: NotRequired[dict[str, Requestor]]
    managers: NotRequired[dict[str, Manager]]
    triggers: NotRequired[dict[str, Trigger]]
    mailboxes: NotRequired[dict[str, Mailbox]]


class Order(OrderHead, Steps):
    pass
