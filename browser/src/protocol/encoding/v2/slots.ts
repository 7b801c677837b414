/** The self-reported slots' public parameters, six to a word. */

import { Bits, split } from "../../../crypto/field.ts";
import { expect } from "../../../errors.ts";
import { COIN_BITS } from "../../../privacy/mechanisms.ts";
import { REPORTED_SLOTS, type Slot } from "../../questions/slot.ts";

export const SLOT_WORDS = 8;
const COUNT_BITS = 7;
const WORD_WIDTHS: number[] = Array(6).fill(COIN_BITS + 2 * COUNT_BITS + 1);

/** Unpacks the slots that are in use. It accepts the words that contracts/v2/Slot.sol does. */
export function unpackSlots(words: readonly bigint[]): Slot[] {
  const packed = words.flatMap((word) => split(word, WORD_WIDTHS));
  expect(packed.length === REPORTED_SLOTS, `${REPORTED_SLOTS} slots`);
  const used = packed.filter(Boolean).map(unpackSlot);
  expect(!packed.slice(used.length).some(Boolean), "no slot in use after an unused one");
  checkOrder(used);
  return used;
}

/** Throws a RangeError for a dependent slot that has no yes/no slot to depend on. */
export function checkOrder(slots: readonly Slot[]): void {
  let canDepend = false;
  for (const { window, isDependent } of slots) {
    if (isDependent) expect(canDepend, "a yes/no slot before a dependent one");
    else canDepend = window.buckets === 2;
  }
}

function unpackSlot(packed: bigint): Slot {
  const bits = new Bits(packed);
  const threshold = bits.take(COIN_BITS);
  const [buckets, width] = [bits.take(COUNT_BITS) + 1, bits.take(COUNT_BITS) + 1];
  expect(threshold > 0 && buckets >= 2 && width <= buckets, "a threshold, and a width that fits");
  return { window: { name: "window", buckets, width, threshold }, isDependent: bits.flag() };
}
