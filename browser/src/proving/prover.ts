/** Proves in a worker, with the pinned key, and lets only a verified proof out. */

import { Refusal } from "../errors.ts";
import { spelled } from "../protocol/documents.ts";
import { type Proven, provenShape } from "../protocol/encoding/response.ts";
import type { ProvingFiles } from "../settings.ts";
import { startWorker, workerFailed } from "../workers.ts";
import { loadPinned } from "./pinned.ts";
import type { Order, Report, Task } from "./prover.worker.ts";

/** Hears which stage is under way, and the share of it that is done. */
export type Progress = (stage: "downloading" | "proving", share: number) => void;

/** Makes one deployment's proofs in prover.worker.ts. The circuit adds the noise as it proves. */
export class Prover {
  readonly #pinned: ProvingFiles;
  #files: Promise<[Uint8Array, Uint8Array]> | undefined;
  #worker: Worker | undefined;
  #jobs = 0;
  /** The latest proof, made or under way. */
  #attempt: { task: string; proven: Promise<Proven> } | undefined;
  #done: Parameters<Progress> = ["proving", 0];
  /** The listener of whoever waits in `prove`, if anyone does. */
  #watcher: Progress | undefined;
  #hasBegun = false;

  constructor(pinned: ProvingFiles) {
    this.#pinned = pinned;
  }

  /** Starts the downloads and the worker ahead of need. Any failure shows when `prove` tries again. */
  prepare(): void {
    this.#load().catch(() => undefined);
    this.#started();
  }

  /** Has the worker get ready to prove, if it is running already. It makes no request. */
  warmUp(): void {
    this.#worker?.postMessage("warm up" satisfies Order);
  }

  /** Does the part of the work that this task shares with the one to come. It makes no proof. */
  startOn(task: Task): void {
    if (this.#isFree && !this.#hasBegun) this.#run(task, true).catch(() => undefined);
  }

  /** Starts a proof that `prove` may take up. It replaces any earlier one of another task. */
  proveAhead(task: Task): void {
    if (this.#isFree) this.#attemptAt(task).catch(() => undefined);
  }

  /**
   * Gives a verified proof, taking up one that was started ahead if that is of exactly this task.
   * Only one call may be under way.
   */
  async prove(task: Task, progress: Progress): Promise<Proven> {
    this.#watcher = progress;
    try {
      const proven = this.#attemptAt(task);
      progress(...this.#done);
      return await proven;
    } finally {
      this.#watcher = undefined;
      this.forget();
      // The worker is ended because its memory holds the witness, and so the true answers.
      this.#end();
    }
  }

  /**
   * Drops the work that was done ahead, unless someone waits in `prove`. The worker keeps running,
   * because starting another would be a request that the server could time.
   */
  forget(): void {
    if (this.#watcher) return;
    this.#jobs++;
    this.#attempt = undefined;
    this.#hasBegun = false;
    this.#worker?.postMessage("forget" satisfies Order);
  }

  /** Whether work ahead of need would make no request, and hold nobody up. */
  get #isFree(): boolean {
    return Boolean(this.#files && this.#worker && !this.#watcher);
  }

  #attemptAt(task: Task): Promise<Proven> {
    if (this.#attempt?.task === spelled(task)) return this.#attempt.proven;
    const proven = this.#run(task, false).catch((error) => {
      if (this.#attempt?.proven === proven) this.#attempt = undefined;
      throw error;
    });
    this.#attempt = { task: spelled(task), proven };
    return proven;
  }

  /** Gives the worker a job. It never resolves for a head start, or if a later job takes its place. */
  async #run(task: Task, isHeadStart: boolean): Promise<Proven> {
    const number = ++this.#jobs;
    this.#hasBegun = true;
    this.#report("proving", 0);
    const [key, witnessProgram] = await this.#load();
    return new Promise((resolve, reject) => {
      if (number !== this.#jobs) return;
      this.#report("proving", 0);
      const worker = this.#started();
      worker.onerror = () => {
        this.#end();
        reject(workerFailed());
      };
      worker.onmessage = ({ data }: MessageEvent<Report>) => {
        if (data.number !== number) return;
        if ("share" in data) this.#report("proving", data.share);
        else if ("proven" in data) resolve(provenShape.parse(data.proven));
        else reject(data.failure === "invalid" ? invalidProof() : workerFailed());
      };
      worker.postMessage({ ...task, number, key, witnessProgram, isHeadStart } satisfies Order);
    });
  }

  #report(...done: Parameters<Progress>): void {
    this.#done = done;
    this.#watcher?.(...done);
  }

  #started(): Worker {
    if (!this.#worker) {
      this.#worker = startWorker("prover");
      this.#worker.onerror = () => this.#end();
    }
    return this.#worker;
  }

  #end(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #load(): Promise<[Uint8Array, Uint8Array]> {
    const { key, witness_program: program } = this.#pinned;
    let received = 0;
    const onBytes = (count: number) => {
      received += count;
      this.#report("downloading", received / (key.bytes + program.bytes));
    };
    this.#files ??= Promise.all([loadPinned(key, onBytes), loadPinned(program, onBytes)]).catch(
      (error) => {
        this.#files = undefined;
        throw error;
      },
    );
    return this.#files;
  }
}

function invalidProof(): Refusal {
  return new Refusal(
    "invalid-proof",
    "The survey system wouldn't accept the answer that this page made, so nothing was sent. Tell the organiser.",
  );
}
