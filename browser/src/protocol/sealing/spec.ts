/** The `sealed` key of a survey's wording, and a trustee's card. */

import * as z from "zod/mini";
import { areDistinct } from "../../text.ts";
import { formatOf } from "../documents.ts";
import { memberShape, nameShape, textShape } from "../questions/specs.ts";
import { address } from "../values.ts";
import { LEAST_MIN_GROUP, MAX_SEALED_RESPONSES, MAX_TABLES } from "./limits.ts";

/** Where a trustee publishes its card, below its `url`. */
export const CARD_PATH = "/.well-known/vdp-trustee.json";

const SITE_URL = /^https?:\/\/[^\s/?#@\\]+(\/[^\s?#\\]*)?$/;

const trusteeShape = z.strictObject({
  name: textShape.check(z.refine((name) => [...name].length <= 200)),
  address,
  url: z.nullish(z.string().check(z.regex(SITE_URL), z.maxLength(500))),
});

// The groups are read as pairs, because a record would drop one that is named "__proto__".
const groupsShape = z.pipe(
  z.pipe(
    z.custom<object>((value) => typeof value === "object" && !Array.isArray(value)),
    z.transform((groups): unknown => Object.entries(groups)),
  ),
  z.array(z.tuple([textShape, z.array(memberShape).check(z.minLength(1))])),
);

const tableShape = z
  .strictObject({
    id: z.nullish(nameShape),
    attribute: z.nullish(nameShape),
    groups: z.nullish(groupsShape),
    cross: z.nullish(z.tuple([nameShape, nameShape])),
  })
  .check(
    z.refine(({ id, attribute, groups, cross }) =>
      cross ? id && !attribute && !groups : attribute,
    ),
  );

export const sealingShape = z
  .strictObject({
    by: z._default(z.array(tableShape).check(z.maxLength(MAX_TABLES)), []),
    public_results: z._default(z.boolean(), false),
    min_group: z.int().check(z.gte(LEAST_MIN_GROUP), z.lte(MAX_SEALED_RESPONSES)),
    /** The version of the rule by which the trustees fold small groups together. */
    folding: z.literal(1),
    /** Only a survey that is still being planned has none. */
    trustees: z.nullish(z.tuple([trusteeShape, trusteeShape])),
  })
  .check(z.refine(({ by }) => areDistinct(by.map(tableName))));

export const CARD = formatOf("trustee-card", trusteeShape);

/** Who a trustee says that it is. Only its card, at its own site, can confirm that. */
export type NamedTrustee = z.output<typeof trusteeShape>;
export type TableSpec = z.output<typeof tableShape>;

/** Gives the id by which results and other tables name a table. */
export function tableName({ id, attribute }: TableSpec): string {
  return id ?? attribute ?? "";
}
