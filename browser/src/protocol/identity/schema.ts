/** An issuer's schema: which attributes its credentials hold, and what their codes mean. */

import * as z from "zod/mini";
import { at, expect } from "../../errors.ts";
import { Decimal } from "../../privacy/decimal.ts";
import { areDistinct } from "../../text.ts";
import { damaged, formatOf, readDocument } from "../documents.ts";
import { decimal, isDuration, isoDate } from "../values.ts";

export const MAX_ATTRIBUTES = 16;
/** The code for a value that the issuer doesn't have. Every real code is below it. */
export const MISSING = 2 ** 32 - 1;
/** A date's code is YYYYMMDD, so the same day a year later is this much more. */
export const YEAR = 10_000;
const MAX_OPTIONS = 1000;

const optional = z._default(z.boolean(), false);
const numberAttribute = z.strictObject({
  optional,
  type: z.literal("number"),
  min: decimal,
  max: decimal,
  decimals: z._default(z.int().check(z.gte(0), z.lte(9)), 0),
});
const attributeShape = z.discriminatedUnion("type", [
  numberAttribute,
  z.strictObject({ optional, type: z.literal("yes-no") }),
  z.strictObject({
    optional,
    type: z.literal("choice"),
    options: z.array(z.string()).check(z.minLength(2), z.maxLength(MAX_OPTIONS)),
  }),
  z.strictObject({ optional, type: z.literal("date") }),
]);
const schemaShape = z.strictObject({
  name: z.string().check(z.refine((name) => isOfLength(name, 200))),
  valid_for: z.optional(z.string().check(z.refine(isDuration))),
  attributes: z.object({}),
});
const SCHEMA = formatOf("schema", schemaShape);

type NumberAttribute = z.output<typeof numberAttribute>;
export type Attribute = z.output<typeof attributeShape> & { name: string };

export interface Schema {
  name: string;
  attributes: Attribute[];
}

/** Reads a published schema with its attributes in order, and refuses one that is unsound. */
export function readSchema(text: string): Schema {
  const { name } = readDocument(SCHEMA, text);
  const found = new Map(Object.entries(JSON.parse(text).attributes));
  const attributes = namesInOrder(text).map((name) => {
    const attribute = attributeShape.safeParse(found.get(name)).data;
    if (!attribute || !isSound({ ...attribute, name })) throw damaged("schema");
    return { ...attribute, name };
  });
  const fits = attributes.length >= 1 && attributes.length <= MAX_ATTRIBUTES;
  // A roster's ids go by "id", so no attribute may.
  const names = ["id", ...attributes.map((each) => each.name)];
  if (!fits || !areDistinct(names)) throw damaged("schema");
  return { name, attributes };
}

/**
 * Reads the attributes' names in the order in which they were written. JavaScript moves keys such
 * as "2024" to the front of an object, which would give every attribute another's meaning. With a
 * mark before each key, none looks like a number. /
 */
function namesInOrder(text: string): string[] {
  const marked = text.replace(/"((?:[^"\\]|\\.)*)"(\s*:)?/g, (token, content, colon) =>
    colon ? `"~${content}":` : token,
  );
  return Object.keys(JSON.parse(marked)["~attributes"]).map((key) => key.slice(1));
}

function isOfLength(text: string, most: number): boolean {
  return text !== "" && [...text].length <= most;
}

function isSound(attribute: Attribute): boolean {
  if (!isOfLength(attribute.name, 64)) return false;
  if (attribute.type === "choice") return areDistinct(attribute.options);
  if (attribute.type !== "number") return true;
  const { min, max, decimals } = attribute;
  return min.lt(max) && Math.max(min.dp(), max.dp()) <= decimals && lastCode(attribute) < MISSING;
}

/** An attribute's name, as people would write it. */
export function plainName(name: string): string {
  return name.replaceAll("_", " ");
}

/** Gives the greatest code that a real value of this attribute can have. */
export function lastCode(attribute: Attribute): number {
  if (attribute.type === "number") return positionOf(attribute, attribute.max).toNumber();
  return attribute.type === "date" ? dateCode("9999-12-31") : optionsOf(attribute).length - 1;
}

/** Gives a choice's options, or those of a yes/no, in the order of their codes. */
export function optionsOf(attribute: Attribute): readonly string[] {
  return attribute.type === "choice" ? attribute.options : ["no", "yes"];
}

/** Gives the difference between two neighbouring values of a number. */
export function unitOf(attribute: NumberAttribute): Decimal {
  return new Decimal(`1e-${attribute.decimals}`);
}

/** Where a number lies among the codes, even between two or beyond them all. */
export function positionOf(attribute: NumberAttribute, value: Decimal): Decimal {
  return value.minus(attribute.min).div(unitOf(attribute));
}

/** Turns YYYY-MM-DD into its code, YYYYMMDD. */
export function dateCode(day: string): number {
  return Number(day.replaceAll("-", ""));
}

/**
 * Writes the value that a code stands for. It needn't be a real one: as a bound, 1999-12-32 lies
 * between two dates.
 */
export function spell(attribute: Attribute, code: number): string {
  if (attribute.type === "number") {
    return attribute.min.plus(unitOf(attribute).times(code)).toFixed(attribute.decimals);
  }
  if (attribute.type !== "date") return at(optionsOf(attribute), code);
  return `${code}`.padStart(8, "0").replace(/(\d\d)(\d\d)$/, "-$1-$2");
}

/** A credential's value, or null if it is missing. */
export function readValue(attribute: Attribute, code: number): string | null {
  if (code === MISSING) return null;
  expect(code <= lastCode(attribute), "a value within the schema");
  const value = spell(attribute, code);
  expect(attribute.type !== "date" || isoDate.safeParse(value).success, "a day of the calendar");
  return value;
}
