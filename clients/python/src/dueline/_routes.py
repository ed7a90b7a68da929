# Generated from the OpenAPI document by clients/generate. Do not edit.

CREATING_ROUTES = [
    "/absences",
    "/event-groups",
    "/event-groups/{id}/batches",
    "/items",
    "/items/bulk",
    "/items/{id}/mails",
    "/items/{id}/notes",
    "/jobs/{key}/run",
    "/queues/{key}/requests",
    "/queues/{key}/requests/bulk",
    "/releases",
    "/releases/bulk",
    "/tokens"
]
