/** How finely one question may be asked, which is less in a sealed survey than in a public one. */

import { MAX_BUCKETS } from "../../privacy/mechanisms.ts";

export interface AnswerLimits {
  /** A number with no step gets at most this many values. */
  usualValues: number;
  /** How many different noisy answers a slot may have. */
  mostAnswers: number;
}

export const PUBLIC_LIMITS: AnswerLimits = {
  usualValues: MAX_BUCKETS,
  mostAnswers: 2 * MAX_BUCKETS - 1,
};
export const SEALED_LIMITS: AnswerLimits = { usualValues: 48, mostAnswers: 64 };
