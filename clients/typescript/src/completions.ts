// Collects the leases of the requests that a worker has finished without a result, so that one call
// reports many. That call is the worker's next check-out if it can be, which saves a commit.

import { setImmediate as nextTurn } from "node:timers/promises";

export class Completions {
  #leases: string[] = [];
  /** The reports that have been started and have not ended. */
  readonly #reports = new Set<Promise<void>>();
  #isAboutToReport = false;

  /** `report` completes leases in a call of their own, and doesn't throw. */
  constructor(private readonly report: (leases: string[]) => Promise<void>) {}

  add(lease: string): void {
    this.#leases.push(lease);
  }

  /** Removes the collected leases and returns them, for a check-out to complete. */
  take(): string[] {
    return this.#leases.splice(0);
  }

  /** Reports the collected leases, with any others that are added in this turn of the event loop. */
  reportSoon(): void {
    if (this.#isAboutToReport) return;
    this.#isAboutToReport = true;

    const report = this.#reportInNextTurn().finally(() => this.#reports.delete(report));
    this.#reports.add(report);
  }

  /** Reports the collected leases, and returns once all reports have ended. */
  async finish(): Promise<void> {
    this.reportSoon();
    await Promise.all(this.#reports);
  }

  async #reportInNextTurn(): Promise<void> {
    await nextTurn();
    this.#isAboutToReport = false;

    const leases = this.take();
    if (leases.length > 0) await this.report(leases);
  }
}
