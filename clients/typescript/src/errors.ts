// The error that a call can end in.

import type { Reply } from "./http.js";
import type { FieldError, Problem } from "./schema.js";

/** A call failed. Unless its `code` is `unavailable`, it changed nothing. */
export class DuelineError extends Error {
  override readonly name = "DuelineError";
  readonly status: number;
  /** A name for the cause that never changes, such as `invalid` or `not-found`. */
  readonly code: string;
  /** Everything that is wrong with the input. */
  readonly errors: FieldError[];

  constructor(problem: Problem, options?: ErrorOptions) {
    super(problem.detail, options);
    this.status = problem.status;
    this.code = problem.code;
    this.errors = problem.errors ?? [];
  }

  /** Whether the server was busy or could not be reached, so that the call may succeed later. */
  get isTemporary(): boolean {
    return this.status === 429 || this.status === 503;
  }

  /** Whether the input was wrong or too large. */
  get isInvalid(): boolean {
    return [400, 413, 422].includes(this.status);
  }
}

export function errorOf({ status, statusText, headers, body }: Reply): DuelineError {
  if (headers["content-type"] === "application/problem+json") {
    return new DuelineError(JSON.parse(body.toString()) as Problem);
  }

  // This is a proxy's response, or that of another program.
  const detail = `the response was ${status} ${statusText}, and not Dueline's`;
  if (status >= 500) return noResponse(detail);
  return new DuelineError({ title: statusText, status, code: "unexpected", detail });
}

export function noResponse(detail: string, cause?: unknown): DuelineError {
  const problem = { title: "Service Unavailable", status: 503, code: "unavailable", detail };
  return new DuelineError(problem, { cause });
}
