// The TypeScript client of Dueline.

export { Dueline, type Options } from "./client.js";
export { DuelineError } from "./errors.js";
export type * as Models from "./schema.js";
export { BadSignature, verifyWebhook } from "./webhooks.js";
export { RetryAfter, type Handler, type WorkOptions } from "./worker.js";
