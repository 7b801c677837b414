/**
 * What a provider's error means. Providers share no error codes, so this goes by their words.
 *
 * tests/data/provider_errors.json holds this and Python's provider_errors.py to the same readings.
 */

import * as z from "zod/mini";
import { parseJson } from "../protocol/documents.ts";
import type { Reply } from "./http.ts";

const TOO_MANY_REQUESTS = 429;

const RATE_LIMITED =
  /rate.?limit|too many requests|request (rate|count|limit)|(per |\/)second|compute units|throughput/i;
const REVERT_DATA = /^(Reverted )?0x([\da-fA-F]{2})*$/;
const PRUNED = /\bprun(ed|ing)\b/i;
const READS_HISTORY = /^eth_get(Logs|Block|TransactionBy|TransactionReceipt)/;
const STATED_LIMIT =
  /(?:range.{0,30}limit of|up to a|limited to a|max(?:imum)?(?: block)? range:?(?: is)?) (\d[\d,]{0,14})(k?)/i;
const SUGGESTED_RANGE = /\[(0x[\da-f]{1,16}), ?(0x[\da-f]{1,16})\]/i;

const errorShape = z.object({
  error: z.union([
    z.string(),
    z.object({ message: z.optional(z.unknown()), data: z.optional(z.unknown()) }),
  ]),
});
const nestedShape = z.object({ data: z.string() });

interface Failure {
  kind: "rate-limited" | "reverted" | "refused";
  /** The provider's own words, which may hold an API key. They are never shown. */
  reason: string;
}

/** Says what kind of failure a reply reports, or gives null if it reports none. */
export function failureIn(reply: Reply): Failure | null {
  // Megabytes of logs aren't parsed just to find no error.
  if (reply.status < 400 && !reply.text.includes('"error"')) return null;
  const error = errorShape.safeParse(parseJson(reply.text)).data?.error;
  if (error === undefined && reply.status < 400) return null;
  const reason = typeof error === "object" ? String(error.message) : (error ?? reply.text);
  // A contract chooses the words that it reverts with, so they never count as a rate limit.
  if (typeof error === "object" && (isRevertData(error.data) || /revert/i.test(reason))) {
    return { kind: "reverted", reason };
  }
  const isRateLimit = reply.status === TOO_MANY_REQUESTS || RATE_LIMITED.test(reason);
  return { kind: isRateLimit ? "rate-limited" : "refused", reason };
}

/** The most blocks that the provider says it ever gives logs for at once. */
export function statedSpan(reason: string): number | null {
  const [, digits, thousands] = STATED_LIMIT.exec(reason) ?? [];
  return digits ? Number(digits.replaceAll(",", "")) * (thousands ? 1000 : 1) : null;
}

/** How many blocks the provider suggests for this one query. */
export function suggestedSpan(reason: string): number | null {
  const [, first, last] = SUGGESTED_RANGE.exec(reason) ?? [];
  return first && last ? Number(last) - Number(first) + 1 : null;
}

/**
 * Whether an error says that old blocks, transactions or logs were pruned. Old state doesn't count,
 * since only an archive node keeps that.
 */
export function meansMissingHistory(method: string, reason: string): boolean {
  return READS_HISTORY.test(method) && PRUNED.test(reason);
}

function isRevertData(data: unknown): boolean {
  const inner = nestedShape.safeParse(data).data?.data ?? data;
  return typeof inner === "string" && REVERT_DATA.test(inner);
}
