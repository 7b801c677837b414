/** One self-reported answer of a response: its mechanism, and the values that it allows. */

import type { Window } from "../../privacy/mechanisms.ts";

export const REPORTED_SLOTS = 48;

export interface Slot {
  window: Window;
  /** It follows a yes/no slot for whether its question was stated. If not, it holds its middle. */
  isDependent: boolean;
}

export function middleOf({ window }: Slot): number {
  return Math.floor((window.buckets - 1) / 2);
}
