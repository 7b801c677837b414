/** One self-reported answer of a response: its mechanism, and the values that it allows. */

import type { Window } from "../../privacy/mechanisms.ts";

export const REPORTED_SLOTS = 48;

export interface Slot {
  window: Window;
  /** Whether it follows a yes/no slot for "stated", and must hold its middle if that is no. */
  isDependent: boolean;
}

/** Gives the value that a dependent slot must hold when its question wasn't stated. */
export function middleOf({ window }: Slot): number {
  return Math.floor((window.buckets - 1) / 2);
}
