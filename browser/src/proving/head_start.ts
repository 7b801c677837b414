/**
 * Lets a proof reuse the sums of points that an earlier witness needed.
 *
 * Four of Groth16's five sums are linear in the witness, and the answers change few of its
 * wires. So the earlier sum, plus each changed wire's difference times its point, is the very same
 * point. The blinding is added afterwards, and is drawn afresh for each proof.
 */

import type { Group } from "snarkjs";
import { at } from "../errors.ts";

const SCALAR_BYTES = 32;
/** The fifth sum is of the quotient polynomial, which changes everywhere with any wire. */
const NOT_LINEAR = "multiexp H";

/** The last of each sum, by snarkjs's name for it. Its points are the key's, so they never change. */
export type Sums = Map<string, { scalars: Uint8Array; sum: Uint8Array }>;

/** One wire's change, as a scalar that is never negative. */
interface Change {
  place: number;
  size: Uint8Array;
  hasFallen: boolean;
}

/** Patches a curve group so that it keeps each sum in `sums()`, and later only adds what changed. */
export function reuseSums(group: Group, sums: () => Sums): void {
  const sumOf = group.multiExpAffine.bind(group);
  group.multiExpAffine = async (points, scalars, _logger, name) => {
    const kept = sums();
    const earlier = name === undefined ? undefined : kept.get(name);
    let sum: Uint8Array;
    if (earlier) {
      const pointBytes = (points.length * SCALAR_BYTES) / scalars.length;
      const pointOf = ({ place }: Change) =>
        points.subarray(place * pointBytes, (place + 1) * pointBytes);
      const total = (some: Change[]) =>
        sumOf(joined(some.map(pointOf)), joined(some.map(({ size }) => size)));
      // Most wires are bits, and adding −1 would cost as much as adding the largest scalar.
      const changes = changesBetween(earlier.scalars, scalars);
      const [added, removed] = await Promise.all([
        total(changes.filter(({ hasFallen }) => !hasFallen)),
        total(changes.filter(({ hasFallen }) => hasFallen)),
      ]);
      sum = group.sub(group.add(earlier.sum, added), removed);
    } else {
      sum = await sumOf(points, scalars);
    }
    if (name !== undefined && name !== NOT_LINEAR) kept.set(name, { scalars, sum });
    return sum;
  };
}

function changesBetween(before: Uint8Array, after: Uint8Array): Change[] {
  const changes: Change[] = [];
  for (let place = 0; place < after.length / SCALAR_BYTES; place++) {
    const [start, end] = [place * SCALAR_BYTES, (place + 1) * SCALAR_BYTES];
    let top = end - 1;
    while (top >= start && before[top] === after[top]) top--;
    if (top < start) continue;
    // The scalars are little-endian, so the last byte that differs says which is greater.
    const hasFallen = at(after, top) < at(before, top);
    const [greater, lesser] = hasFallen ? [before, after] : [after, before];
    const size = difference(greater.subarray(start, end), lesser.subarray(start, end));
    changes.push({ place, size, hasFallen });
  }
  return changes;
}

function difference(greater: Uint8Array, lesser: Uint8Array): Uint8Array {
  let borrow = 0;
  return greater.map((byte, place) => {
    const left = byte - at(lesser, place) - borrow;
    borrow = Number(left < 0);
    return left + 256 * borrow;
  });
}

function joined(items: readonly Uint8Array[]): Uint8Array {
  const size = items[0]?.length ?? 0;
  const found = new Uint8Array(items.length * size);
  for (const [place, item] of items.entries()) found.set(item, place * size);
  return found;
}
