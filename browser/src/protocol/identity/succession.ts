/** The issuer's word that one entry follows another, and a longer schema, as in succession.py. */

import { concatHex, keccak256, numberToHex } from "viem";
import * as z from "zod/mini";
import { type Point, verify } from "../../crypto/eddsa.ts";
import { poseidon, Tag } from "../../crypto/poseidon.ts";
import { formatOf } from "../documents.ts";
import { fieldElement, hash, id } from "../values.ts";
import { type IssuerRef, isSameIssuer, issuerRefShape, remembered } from "./credential.ts";
import type { Attribute, Schema } from "./schema.ts";

const MAX_SUCCESSIONS = 32;

/** Entry `successor` of the same registry has the key and the list of `predecessor`. */
export const successionShape = z.strictObject({
  predecessor: issuerRefShape,
  predecessor_schema: hash,
  successor: id,
  successor_schema: hash,
  signature: z.tuple([fieldElement, fieldElement, fieldElement]),
});

export const SUCCESSIONS = formatOf(
  "succession",
  z.strictObject({ steps: z.array(successionShape).check(z.maxLength(MAX_SUCCESSIONS)) }),
);

export type Succession = z.output<typeof successionShape>;

/** One of an issuer's entries in the registry. */
export interface Linked {
  ref: IssuerRef;
  schemaHash: string;
}

/** Gives the two entries that a succession joins, the earlier first. */
export function endsOf(step: Succession): [Linked, Linked] {
  return [
    { ref: step.predecessor, schemaHash: step.predecessor_schema },
    { ref: { ...step.predecessor, id: step.successor }, schemaHash: step.successor_schema },
  ];
}

/** Gives the hash of a succession's fields, which is what its issuer signs. */
export function successionMessage(step: Succession): bigint {
  const { chain_id, id, registry } = step.predecessor;
  const hexes = [registry, step.predecessor_schema, step.successor_schema];
  const words = [chain_id, id, step.successor, ...hexes].map((each) =>
    numberToHex(BigInt(each), { size: 32 }),
  );
  const digest = BigInt(keccak256(concatHex(words)));
  return poseidon(Tag.succession, digest >> 128n, BigInt.asUintN(128, digest));
}

/** Whether this key signed the succession. */
export function isAuthorisedBy(step: Succession, key: Point): boolean {
  return remembered({ step, key }, () => verify(key, successionMessage(step), step.signature));
}

/** The other entries that these steps join to `start`. */
export function linkedTo(start: IssuerRef, steps: readonly Succession[]): Linked[] {
  const found: Linked[] = [{ ref: start, schemaHash: "" }];
  // The loop also visits what it adds.
  for (const { ref: known } of found) {
    const pairs = steps
      .map(endsOf)
      .filter((ends) => ends.some(({ ref }) => isSameIssuer(ref, known)));
    for (const end of pairs.flat()) {
      if (!found.some(({ ref }) => isSameIssuer(ref, end.ref))) found.push(end);
    }
  }
  return found.slice(1);
}

/**
 * Whether the entry came before a change of publisher, so that the issuer has no say in its lists.
 * An issuer keeps its schema in a succession only to get away from a publishing account.
 */
export function isAbandoned(entry: IssuerRef, steps: readonly Succession[]): boolean {
  const own = [entry, ...linkedTo(entry, steps).map(({ ref }) => ref)];
  return steps.some(
    (step) =>
      step.predecessor_schema === step.successor_schema &&
      entry.id < step.successor &&
      own.some((ref) => isSameIssuer(ref, step.predecessor)),
  );
}

/** Whether every code of `shorter` keeps its meaning. */
export function isExtension(shorter: Schema, longer: Schema): boolean {
  return shorter.attributes.every((before, place) => {
    const after = longer.attributes[place];
    return after !== undefined && keepsMeaning(before, after);
  });
}

function keepsMeaning(before: Attribute, after: Attribute): boolean {
  if (before.name !== after.name || (before.optional && !after.optional)) return false;
  if (before.type === "number" && after.type === "number") {
    return (
      before.min.eq(after.min) && before.decimals === after.decimals && before.max.lte(after.max)
    );
  }
  if (before.type === "choice" && after.type === "choice") {
    return before.options.every((option, place) => after.options[place] === option);
  }
  return before.type === after.type;
}
