/** Proves in a worker, with the pinned key, and lets only a verified proof out. */

import { Refusal } from "../errors.ts";
import { type CircuitInputs, type Proven, provenShape } from "../protocol/statement.ts";
import type { DeploymentSettings } from "../settings.ts";
import { startWorker, workerFailed } from "../workers.ts";
import { loadPinned } from "./pinned.ts";
import type { Job, Report } from "./prover.worker.ts";

/** Hears which stage is under way, and the share of it that is done. */
export type Progress = (stage: "downloading" | "proving", share: number) => void;

export class Prover {
  readonly #settings: DeploymentSettings;
  #files: Promise<[Uint8Array, Uint8Array]> | undefined;
  #worker: Worker | undefined;
  #onDownload: Progress | undefined;

  constructor(settings: DeploymentSettings) {
    this.#settings = settings;
  }

  /** Starts the downloads and the worker ahead of need. Any failure shows when `prove` tries again. */
  prepare(): void {
    this.#load().catch(() => undefined);
    this.#started();
  }

  /** Makes no request. */
  warmUp(): void {
    this.#worker?.postMessage("warm up");
  }

  async prove(inputs: CircuitInputs, verifyingKey: readonly bigint[], progress: Progress) {
    this.#onDownload = progress;
    const [key, witnessProgram] = await this.#load();
    const worker = this.#started();
    progress("proving", 0);
    try {
      return await run(worker, { inputs, witnessProgram, key, verifyingKey }, progress);
    } finally {
      // Its memory holds the witness.
      worker.terminate();
      this.#worker = undefined;
    }
  }

  #started(): Worker {
    if (!this.#worker) {
      this.#worker = startWorker("prover");
      this.#worker.onerror = () => {
        this.#worker = undefined;
      };
    }
    return this.#worker;
  }

  #load(): Promise<[Uint8Array, Uint8Array]> {
    const { key, witness_program: program } = this.#settings;
    let received = 0;
    const onBytes = (count: number) => {
      received += count;
      this.#onDownload?.("downloading", received / (key.bytes + program.bytes));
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

function run(worker: Worker, job: Job, progress: Progress): Promise<Proven> {
  return new Promise((resolve, reject) => {
    worker.onerror = () => reject(workerFailed());
    worker.onmessage = ({ data }: MessageEvent<Report>) => {
      if ("share" in data) progress("proving", data.share);
      else if ("proven" in data) resolve(provenShape.parse(data.proven));
      else reject(data.failure === "invalid" ? invalidProof() : workerFailed());
    };
    worker.postMessage(job);
  });
}

function invalidProof(): Refusal {
  return new Refusal(
    "invalid-proof",
    "The survey system wouldn't accept the answer that this page made, so nothing was sent. Tell the organiser.",
  );
}
