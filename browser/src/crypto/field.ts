/** The field that the circuit computes in, and packing integers into an element. */

import { bytesToBigInt } from "viem";
import { at, expect } from "../errors.ts";

export const SCALAR_ORDER =
  21888242871839275222246405745257275088548364400416034343698204186575808495617n;

/** Draws a field element from the system's secure randomness. */
export function randomElement(): bigint {
  return randomBelow(SCALAR_ORDER);
}

/** Draws a number below a bound of at most 256 bits, from the system's secure randomness. */
export function randomBelow(bound: bigint): bigint {
  // 512 bits reduced to 256 or fewer leave no bias that could be measured.
  return bytesToBigInt(crypto.getRandomValues(new Uint8Array(64))) % bound;
}

/** Joins fields of the given widths in bits, the first in the lowest bits. */
export function pack(values: readonly (bigint | number)[], widths: readonly number[]): bigint {
  return widths.reduceRight((word, width, index) => {
    const value = BigInt(at(values, index));
    expect(value === BigInt.asUintN(width, value), `a value of at most ${width} bits`);
    return (word << BigInt(width)) | value;
  }, 0n);
}

/** Undoes `pack`, and refuses a word with any bit beyond the last field. */
export function split(word: bigint, widths: readonly number[]): bigint[] {
  let rest = word;
  const fields = widths.map((width) => {
    const field = BigInt.asUintN(width, rest);
    rest >>= BigInt(width);
    return field;
  });
  expect(rest === 0n, "no bits beyond the fields");
  return fields;
}

/** Gives a word's fields in turn, from the lowest bits. */
export class Bits {
  #rest: bigint;

  constructor(word: bigint) {
    this.#rest = word;
  }

  /** Takes the next field as a number, so `width` must be at most 53. */
  take(width: number): number {
    const value = BigInt.asUintN(width, this.#rest);
    this.#rest >>= BigInt(width);
    return Number(value);
  }

  /** Takes the next bit as a boolean. */
  flag(): boolean {
    return this.take(1) === 1;
  }

  /** The bits that haven't been taken yet. */
  get rest(): bigint {
    return this.#rest;
  }
}
