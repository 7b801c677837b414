/** When a relayer sends held responses, as in vdp_chain/protocol/relaying/batching.py. Times are in seconds. */

import type { LiveSurvey, Survey } from "../survey/survey.ts";
import { SECONDS_A_DAY } from "../values.ts";
import { isMixed, LAST_MIX_LEAD } from "./mixing.ts";

/** With less time than this left in a survey, nothing waits. */
const DEADLINE_HEADROOM = 300;

/** A relayer's terms, by the names in its offer. */
interface Batching {
  shortest_wait: number;
  longest_wait: number;
  batch_size: number;
  /** The percentage of a least fee that pays for a transaction, and so is shared within a batch. */
  batch_discount: number;
}

/** Gives the seconds for which a relayer holds a response: the survey's wish, within its own terms. */
export function waitFor({ batchWait }: Survey, terms: Batching): number {
  return Math.max(terms.shortest_wait, Math.min(batchWait ?? 0, terms.longest_wait));
}

/** When a relayer sends all that it holds, by the survey's deadline of this moment. */
export function lastSendAt(survey: LiveSurvey): number {
  return survey.closesAt - (isMixed(survey) ? LAST_MIX_LEAD : DEADLINE_HEADROOM);
}

/** Until when a response is held. `promised` may date from before the deadline was moved. */
export function heldUntil(survey: LiveSurvey, promised: number): number {
  return isMixed(survey) ? lastSendAt(survey) : Math.min(promised, lastSendAt(survey));
}

/**
 * Gives the least fee that a relayer takes for this survey, allowing for its likely batches.
 * `alone` is the least for a response that shares its transaction with no other.
 */
export function leastFeeFor(survey: Survey, terms: Batching, alone: bigint): bigint {
  if (!survey.batchWait) return alone;
  const { maxResponses, closesAt } = survey.opening.terms;
  const length = Math.max(closesAt - survey.openingDay * SECONDS_A_DAY, 1);
  const arrivals = Math.floor((maxResponses * Math.floor(waitFor(survey, terms))) / length);
  const others = BigInt(Math.min(arrivals, Math.floor(maxResponses / 2), terms.batch_size - 1));
  return alone - (alone * BigInt(terms.batch_discount) * others) / (100n * (others + 1n));
}
