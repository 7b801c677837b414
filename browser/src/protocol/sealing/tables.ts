/**
 * Checks a sealed survey's tables against the words that are groups.
 *
 * Both trustees see each such word's bucket, so a word may be no finer than its attribute's tables
 * need. vdp_chain/protocol/sealing/tables.py accepts the same ones.
 */

import { at, expect } from "../../errors.ts";
import { folded } from "../../text.ts";
import type { GroupWord } from "../encoding/encoding.ts";
import { lastCode, type Schema } from "../identity/schema.ts";
import { type Bucketing, bucketOf } from "../questions/question_word.ts";
import type { AsOf } from "../questions/ranges.ts";
import { NOT_STATED } from "../questions/specs.ts";
import { divide, type Run } from "./division.ts";
import { type TableSpec, tableName } from "./spec.ts";

/** A label is one byte, and a missing value takes one of its buckets. */
const MOST_VALUE_BUCKETS = 254;
const MOST_GROUPS = 4096;

interface Table {
  groups: string[];
  /** The places in the schema of the attributes that it reads. */
  attributes: number[];
}

/** Throws a RangeError unless the words settle every table's groups, and show no more than that. */
export function checkTables(
  specs: readonly TableSpec[],
  words: readonly GroupWord[],
  schema: Schema,
  asOf: AsOf,
): void {
  const tables = new Map<string, Table>();
  const cuts = new Map<number, number[]>();
  for (const spec of specs) {
    if (!spec.attribute) continue;
    const wanted = folded(spec.attribute);
    const index = schema.attributes.findIndex(({ name }) => folded(name) === wanted);
    const word = words.find(({ bucketing }) => bucketing.attribute === index)?.bucketing;
    expect(word, "a signed word for each table");
    const attribute = at(schema.attributes, index);
    const { runs, names } = divide(spec, attribute, asOf);
    checkSettles(word, runs, lastCode(attribute));
    const isAdded = word.missingBucket && !names.map(folded).includes(NOT_STATED);
    const groups = isAdded ? [...names, NOT_STATED] : names;
    tables.set(tableName(spec), { groups, attributes: [index] });
    cuts.set(index, [...(cuts.get(index) ?? []), ...runs.slice(1).map((run) => run.firstCode)]);
  }

  expect(cuts.size === words.length, "a table for each attribute that the trustees see");
  for (const { bucketing, isQuestion } of words) {
    const coarsest = coarsestWord(bucketing.attribute, cuts.get(bucketing.attribute) ?? [], schema);
    const keys = Object.keys(coarsest) as (keyof Bucketing)[];
    // A question's own word may serve as the group, when a survey has no word to spare.
    expect(
      isQuestion || keys.every((key) => bucketing[key] === coarsest[key]),
      "groups no finer than the tables need",
    );
  }
  for (const spec of specs) {
    if (spec.cross) tables.set(tableName(spec), crossed(spec.cross, tables));
  }
}

/** Throws unless each bucket of values lies within one group, and holds some value. */
function checkSettles(word: Bucketing, runs: readonly Run[], last: number): void {
  const edges = Array.from({ length: word.buckets }, (_, n) => word.lower + n * word.step);
  const groupByBucket = new Map<number | null, string>();
  for (const [place, { firstCode, group }] of runs.entries()) {
    const end = (runs[place + 1]?.firstCode ?? last + 1) - 1;
    for (const code of [firstCode, ...edges].filter((each) => firstCode <= each && each <= end)) {
      const bucket = bucketOf(word, code);
      expect((groupByBucket.get(bucket) ?? group) === group, "each bucket within one group");
      groupByBucket.set(bucket, group);
    }
  }
  expect(groupByBucket.size + Number(word.missingBucket) === word.buckets, "no empty bucket");
}

/** Gives the word with the widest steps whose buckets start at every cut. */
function coarsestWord(attribute: number, cuts: readonly number[], schema: Schema): Bucketing {
  const word = { attribute, isRange: false, missingBucket: true };
  if (at(schema.attributes, attribute).type === "yes-no") {
    return { ...word, buckets: 3, lower: 1, step: 1, isRange: true };
  }
  const [first, last] = [Math.min(...cuts), Math.max(...cuts)];
  const widest = cuts.reduce((step, cut) => gcd(step, cut - first), 0) || 1;
  // The first bucket starts one step before the first cut, and no code is negative.
  const step = widest > first ? gcd(widest, first) : widest;
  const buckets = (last - first) / step + 2;
  expect(buckets <= MOST_VALUE_BUCKETS, `at most ${MOST_VALUE_BUCKETS} equal steps`);
  return { ...word, buckets: buckets + 1, lower: first - step, step };
}

function crossed(ids: readonly [string, string], tables: ReadonlyMap<string, Table>): Table {
  const [first, second] = ids.map((id) => tables.get(id));
  expect(first && second, "a cross of two known tables");
  const attributes = [...first.attributes, ...second.attributes];
  expect(new Set(attributes).size === attributes.length, "no attribute crossed with itself");
  expect(first.groups.length * second.groups.length <= MOST_GROUPS, "fewer groups in a cross");
  const groups = first.groups.flatMap((one) => second.groups.map((other) => `${one} × ${other}`));
  expect(new Set(groups).size === groups.length, "a different name for each group");
  return { groups, attributes };
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
