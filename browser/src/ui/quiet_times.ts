/** Holds back work until a round of requests has just ended. */
export class QuietTimes {
  readonly #pauseMs: number;
  /** Until when, on the clock of `performance.now`, work may start. */
  #quietUntil = 0;
  #waiting: (() => void)[] = [];

  /** `pauseMs` is the time from the start of one round of requests to the start of the next. */
  constructor(pauseMs: number) {
    this.#pauseMs = pauseMs;
  }

  /** Runs one regular round of requests. No work starts until it has ended. */
  async round(requests: () => Promise<void>): Promise<void> {
    const started = performance.now();
    this.#quietUntil = 0;
    await requests();
    this.#quietUntil = started + this.#pauseMs / 2;
    for (const start of this.#waiting.splice(0)) start();
  }

  /** Starts `work` now if half the pause is left for it, and otherwise when the next round ends. */
  whenQuiet(work: () => void): void {
    if (performance.now() < this.#quietUntil) work();
    else this.#waiting.push(work);
  }
}
