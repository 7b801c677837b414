/** Makes proofs with snarkjs. It is handed all that it needs, and makes no request. */

import { curves, groth16 } from "snarkjs";
import { expect } from "../errors.ts";
import type { CircuitInputs } from "../protocol/encoding/statement.ts";
import { reuseSums, type Sums } from "./head_start.ts";

export interface Task {
  inputs: CircuitInputs;
  /** The key that the proof must satisfy, as the deployed verifier holds it. */
  verifyingKey: readonly bigint[];
}

export type Files = [key: Uint8Array, witnessProgram: Uint8Array];

interface Job extends Task {
  /** A job with a higher one takes its place. */
  number: number;
  /** Which part of the response it is for. Each part has sums of its own to reuse. */
  part: number;
  /** Only the worker's first job brings them. */
  files: Files | undefined;
  /** Whether to stop at the sums that a later job can reuse, and so give no proof. */
  isHeadStart: boolean;
}

export type Order = Job | "warm up" | "forget";

/** A head start ends with `proven` null. */
type News = { share: number } | { proven: unknown } | { failure: "invalid" | "crashed" };

export type Report = News & { number: number };

/** Roughly how much of the work is done when snarkjs logs each line. */
const MILESTONES: Record<string, number> = {
  "Reading Wtns": 0.15,
  "Join ABC": 0.35,
  "Reading B1 Points": 0.45,
  "Reading B2 Points": 0.52,
  "Reading C Points": 0.72,
  "Reading H Points": 0.82,
};

const AFTER_REUSABLE_SUMS = "Reading H Points";

// snarkjs gives each core a thread with its own memory, and phones have more cores than room.
const MOST_THREADS = 4;
Object.defineProperty(navigator, "hardwareConcurrency", {
  value: Math.min(navigator.hardwareConcurrency || 1, MOST_THREADS),
});

const sumsByPart = new Map<number, Sums>();
/** The sums of the latest job's part. */
let sums: Sums = new Map();
let files: Files | undefined;
let turn: Promise<unknown> | undefined;
let latest = 0;

self.onmessage = ({ data }: MessageEvent<Order>) => {
  // Building the curve's code and threads takes a while, and can go on while the person reads.
  turn ??= curves.getCurveFromName("bn128").then(
    ({ G1, G2 }) => [G1, G2].map((group) => reuseSums(group, () => sums)),
    () => undefined,
  );
  if (data === "warm up") return;
  latest = data === "forget" ? 0 : data.number;
  if (data !== "forget") files ??= data.files;
  turn = turn.then(() => (data === "forget" ? forget() : prove(data)));
};

function forget(): void {
  sumsByPart.clear();
  sums = new Map();
}

async function prove(job: Job): Promise<void> {
  const { number, part, inputs, verifyingKey } = job;
  const report = (news: News) => self.postMessage({ ...news, number });
  // Starting a new worker instead would make a request, and so show that an answer was changed.
  const reached = (share: number) => {
    if (number !== latest) throw new Error("a later job has taken its place");
    report({ share });
  };
  // A new part starts from another's sums, since all parts have the same wires for the credential.
  sums = sumsByPart.get(part) ?? new Map(sums);
  sumsByPart.set(part, sums);
  try {
    reached(0.05);
    expect(files, "the files with the first job");
    const [key, witnessProgram] = files;
    const proven = await groth16.fullProve(inputs, witnessProgram, key, {
      debug(line) {
        const share = MILESTONES[line];
        if (share) reached(share);
        if (job.isHeadStart && line === AFTER_REUSABLE_SUMS) throw new Error("that is far enough");
      },
    });
    reached(0.95);
    const { publicSignals, proof } = proven;
    const isValid = await groth16.verify(inSnarkjsForm(verifyingKey), publicSignals, proof);
    report(isValid ? { proven } : { failure: "invalid" });
  } catch {
    // The cause stays here: it could quote the witness.
    report(job.isHeadStart ? { proven: null } : { failure: "crashed" });
  }
}

function inSnarkjsForm(key: readonly bigint[]): object {
  const words = key.map(String);
  const g1 = (start: number) => [...words.slice(start, start + 2), "1"];
  // The EVM has the two halves of each coordinate the other way round.
  const swapped = (start: number) => words.slice(start, start + 2).reverse();
  const g2 = (start: number) => [swapped(start), swapped(start + 2), ["1", "0"]];
  const IC = Array.from({ length: (words.length - 14) / 2 }, (_, index) => g1(14 + 2 * index));
  return {
    protocol: "groth16",
    curve: "bn128",
    nPublic: IC.length - 1,
    vk_alpha_1: g1(0),
    vk_beta_2: g2(2),
    vk_gamma_2: g2(6),
    vk_delta_2: g2(10),
    IC,
  };
}
