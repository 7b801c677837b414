/**
 * How many public responses must be shuffled together to hide who wrote each.
 *
 * vdp_chain/protocol/relaying/mixing.py has the argument, and vectors hold this to its results.
 */

import { type Fraction, type Mechanism, narrowingOf } from "../../privacy/mechanisms.ts";

const HIDE_AMONG = 20;
/** The last mix leaves this many seconds before the deadline. */
export const LAST_MIX_LEAD = 3600;

/** What a survey with self-reported questions asks of relayers. */
export interface Mixing {
  /** The best guess at an author is to be right at most once in this many. 1 turns mixing off. */
  hideAmong: number;
  /** The factor by which a response's signed answers can narrow that guess. */
  narrowing: Fraction;
}

/** Works out a survey's mixing from its signed questions' mechanisms and its `hide_among`. */
export function mixingOf(signed: readonly Mechanism[], hideAmong?: number | null): Mixing {
  const narrowing = signed
    .map(narrowingOf)
    .reduce<Fraction>(([above, below], [n, d]) => [above * n, below * d], [1n, 1n]);
  return { hideAmong: hideAmong ?? HIDE_AMONG, narrowing };
}

/** Whether a survey's responses wait to be shuffled with others. */
export function isMixed({ mixing }: { mixing: Mixing | null }): boolean {
  return mixing !== null && mixing.hideAmong > 1;
}

/** The fewest responses that a relayer sends together, unless no more can come. */
export function leastMix({ hideAmong, narrowing: [above, below] }: Mixing): number {
  return hideAmong > 1 ? Number((BigInt(hideAmong) * above + below - 1n) / below) : 1;
}

/**
 * Gives the n for which, among so many responses, the best guess at an author is right once in n.
 * It is rounded down.
 */
export function hiddenAmong({ narrowing: [above, below] }: Mixing, responses: number): number {
  return Math.max(Number((BigInt(responses) * below) / above), 1);
}
