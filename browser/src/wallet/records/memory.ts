/** What this browser has read of the chain. It is encrypted, and losing it costs only time. */

import * as z from "zod/mini";
import { hex } from "../../chain/node.ts";
import { formatOf } from "../../protocol/documents.ts";
import { natural } from "../../protocol/values.ts";

const anchorShape = z.nullable(z.object({ number: natural, hash: hex, timestamp: natural }));

const cursorShape = z.object({
  /** How the survey stood when its nullifiers were last searched. */
  responses: natural,
  maxResponses: natural,
  closesAt: natural,
  digest: z.nullable(hex),
  /** Where this wallet's nullifier is among them, and its low bytes. */
  own: z.nullable(z.object({ position: natural, tag: hex })),
  /** How many are known to be in finalized blocks. */
  final: natural,
  /** Whether it has ended beyond the reach of a reorg, so that it needn't be asked about again. */
  isFinished: z.boolean(),
});

export const memoryShape = z.object({
  /** Another node gets a fresh start, which leaves a false history behind. */
  rpc: z.string(),
  /** The notes' era when the cursors were made. A later one has secrets that they didn't look for. */
  era: natural,
  records: z._default(z.record(z.string(), z.array(hex)), {}),
  /** How far each survey has been searched, by its scope. */
  cursors: z._default(z.record(z.string(), cursorShape), {}),
  /** The cursors hold while the chain has these. */
  head: z._default(anchorShape, null),
  finalized: z._default(anchorShape, null),
});

export const MEMORY = formatOf("history", memoryShape);

export type Memory = z.output<typeof memoryShape>;
export type Cursor = z.output<typeof cursorShape>;
