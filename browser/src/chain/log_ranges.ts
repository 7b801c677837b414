/** Learns how many blocks a provider will give logs for at once, as Python's log_ranges.py does. */

import { statedSpan, suggestedSpan } from "./provider_errors.ts";

const FIRST_SPAN = 10_000;
const FASTEST_GROWTH = 8;
const COMFORTABLE_LOGS = 2_000;
const SUCCESSES_BEFORE_TRYING_WIDER = 16;

/** Chooses how many blocks to ask for, from how the earlier requests went. */
export class RangeSizer {
  /** How many blocks to ask for next. */
  span = FIRST_SPAN;
  #limit = Number.MAX_SAFE_INTEGER;
  #growth = FASTEST_GROWTH;
  #hold = 0;

  /**
   * Narrows the span after a refusal. Providers word "too large" in too many ways to list, so any
   * refusal counts as that.
   */
  refused(span: number, reason: string): void {
    [this.#growth, this.#hold] = [2, SUCCESSES_BEFORE_TRYING_WIDER];
    this.span = Math.max(1, Math.floor(span / 2));
    const [stated, suggested] = [statedSpan(reason) ?? 0, suggestedSpan(reason) ?? 0];
    if (stated > 0 && stated < span) this.span = this.#limit = stated;
    else if (suggested > 0 && suggested < span) this.span = suggested;
  }

  /** Adjusts the span after a request for `span` blocks gave so many logs. */
  served(span: number, logs: number): void {
    if (logs > COMFORTABLE_LOGS) {
      this.span = Math.max(1, Math.floor((span * COMFORTABLE_LOGS) / logs));
    } else if (this.#hold) {
      this.#hold--;
    } else if (span === this.span) {
      const growth = Math.min(this.#growth, Math.floor(COMFORTABLE_LOGS / Math.max(logs, 1)));
      this.span = Math.min(span * growth, this.#limit);
    }
  }
}
