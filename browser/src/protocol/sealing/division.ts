/** How one table divides an attribute into groups, as in vdp_chain/protocol/sealing/tables.py. */

import { at, expect } from "../../errors.ts";
import { Decimal, ZERO } from "../../privacy/decimal.ts";
import { folded } from "../../text.ts";
import { type Attribute, optionsOf, positionOf, unitOf } from "../identity/schema.ts";
import { lastDateAtAge, OLDEST_BY_DEFAULT, optionCode } from "../questions/faithful.ts";
import type { AsOf } from "../questions/ranges.ts";
import { decimal } from "../values.ts";
import type { TableSpec } from "./spec.ts";

/** A number with no `groups` is cut at round values into at most this many bands. */
const USUAL_BANDS = 13;

type Groups = NonNullable<TableSpec["groups"]>;

/** Neighbouring codes of one group. Runs start at 0, and each ends where the next starts. */
export interface Run {
  firstCode: number;
  group: string;
}

/** The values that bands can be cut from. For a date they are completed years. */
interface Scale {
  least: Decimal;
  most: Decimal;
  unit: Decimal;
}

/** Gives the runs of an attribute's codes and the groups' names, or throws a RangeError. */
export function divide(spec: TableSpec, attribute: Attribute, asOf: AsOf) {
  const groups = spec.groups ?? [];
  const isOptions = attribute.type === "choice" || attribute.type === "yes-no";
  const { runs, names } = isOptions
    ? byOptions(groups, attribute)
    : byBands(groups, attribute, asOf);
  expect(names.length >= 2, "at least two groups");
  expect(new Set(names.map(folded)).size === names.length, "a different name for each group");
  return { runs, names };
}

/** Puts each option in its named group. One that no group has stands alone. */
function byOptions(groups: Groups, attribute: Attribute) {
  const named = new Map<number, string>();
  for (const [name, members] of groups) {
    for (const member of members) {
      const text = typeof member === "boolean" ? (member ? "yes" : "no") : `${member}`;
      const code = optionCode(attribute, folded(text));
      expect((named.get(code) ?? name) === name, "each option in only one group");
      named.set(code, name);
    }
  }
  const options = optionsOf(attribute);
  const runs = options
    .map((option, code): Run => ({ firstCode: code, group: named.get(code) ?? option }))
    .filter(({ group }, code, every) => group !== every[code - 1]?.group);
  const alone = options.filter((_, code) => !named.has(code));
  return { runs, names: [...groups.map(([name]) => name), ...alone] };
}

/** Cuts a number, or a date's completed years, into bands. A run between named ones stands alone. */
function byBands(groups: Groups, attribute: Attribute, asOf: AsOf) {
  const scale: Scale =
    attribute.type === "number"
      ? { least: attribute.min, most: attribute.max, unit: unitOf(attribute) }
      : { least: ZERO, most: OLDEST_BY_DEFAULT, unit: new Decimal(1) };
  const { least, most, unit } = scale;
  const named = groups.map(([name, ends]) => ({ name, ...bandOf(ends, scale) }));
  const cuts = named.length
    ? named.flatMap(({ start, end }) => [start, end.plus(unit)])
    : roundStarts(scale);
  const starts = [least, ...cuts]
    .sort((a, b) => a.cmp(b))
    .filter((start, place, all) => start.lte(most) && !all[place - 1]?.eq(start));
  const bands = starts.map((start, place) => {
    const end = starts[place + 1]?.minus(unit) ?? most;
    return (
      named.find((band) => band.start.eq(start) && band.end.eq(end)) ?? { start, end, name: null }
    );
  });
  expect(
    named.every((band) => bands.includes(band)),
    "bands that don't overlap",
  );
  const names = bands.map(({ start, end, name }) => {
    const [from, to] = [start.toFixed(unit.dp()), end.toFixed(unit.dp())];
    if (name !== null) return name;
    if (attribute.type === "date" && end.eq(most)) return `${from} or more`;
    return from === to ? from : `${from} to ${to}`;
  });

  if (attribute.type === "number") {
    const codes = starts.map((start) => positionOf(attribute, start).toNumber());
    return { runs: runsOf(codes, names), names };
  }
  // Dates rise as ages fall, so the first run is the oldest, and takes in all earlier dates.
  const codes = [...starts.slice(1), most].map((age) => lastDateAtAge(age.toNumber(), asOf) + 1);
  return { runs: runsOf([...codes.slice(0, -1), 0], names).reverse(), names };
}

function runsOf(codes: readonly number[], names: readonly string[]): Run[] {
  return codes.map((firstCode, place) => ({ firstCode, group: at(names, place) }));
}

function bandOf(ends: readonly unknown[], { least, most, unit }: Scale) {
  const [low, high] = ends.map((end) => decimal.safeParse(end).data);
  expect(low && high && ends.length === 2, "a least and a greatest value");
  const start = Decimal.max(low, least).div(unit).ceil().times(unit);
  const end = Decimal.min(high, most).div(unit).floor().times(unit);
  expect(start.lte(end), "a value within each band");
  return { start, end };
}

/** Gives the multiples of the finest of 1, 2, 5, 10… units that makes few enough bands. */
function roundStarts({ least, most, unit }: Scale): Decimal[] {
  for (let power = unit; ; power = power.times(10)) {
    for (const step of [1, 2, 5].map((digit) => power.times(digit))) {
      const first = least.div(step).floor().plus(1);
      const length = most.div(step).floor().minus(first).toNumber() + 1;
      if (length < USUAL_BANDS) return Array.from({ length }, (_, n) => first.plus(n).times(step));
    }
  }
}
