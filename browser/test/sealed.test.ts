/** How sealed surveys are read, and their trustees confirmed. Python wrote the vectors. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { stringToHex } from "viem";
import vectors from "../../tests/data/wallet_vectors.json";
import { at, unlessMalformed } from "../src/errors.ts";
import type { NamedTrustee } from "../src/protocol/sealing/spec.ts";
import { partsFilledBy, readSurvey } from "../src/protocol/survey/survey.ts";
import { cardAt } from "../src/wallet/review/trustee_cards.ts";
import { checkTrustees, trusteeObstacle } from "../src/wallet/review/trustees.ts";
import { schema, sealOf, surveyAt, surveys } from "./cast.ts";

test("which words and wordings make sense, and what their trustees would see", () => {
  const { opening, encoding } = at(surveys, vectors.first_sealed);
  for (const { expected, ...given } of vectors.sealed_words) {
    const used: Record<string, string | undefined> = given.slots;
    const slots = opening.terms.slots.map((_, place) => BigInt(used[place] ?? 0));
    const terms = { ...opening.terms, questions: given.questions.map(BigInt), slots };
    const changed = { ...opening, terms, wording: stringToHex(given.wording) };
    const survey = unlessMalformed(() => readSurvey(changed, schema, encoding, vectors.chain_id));
    assert.deepEqual({ given, found: survey && sealOf(survey) }, { given, found: expected });
  }
});

test("a part is filled once its last question is answered", () => {
  const sealed = surveyAt(vectors.first_sealed);
  const inFirst = at(sealed.seal?.partSizes ?? [], 0) - sealed.signed.length;
  const { length } = sealed.reported;
  const filled = [0, inFirst - 1, inFirst, length - 1, length].map((n) => partsFilledBy(sealed, n));
  assert.deepEqual(filled, [0, 0, 1, 3, 4]);

  const open = surveyAt(vectors.every_kind);
  const counts = [open.reported.length - 1, open.reported.length];
  assert.deepEqual(
    counts.map((n) => partsFilledBy(open, n)),
    [0, 1],
  );
});

test("what a card at each site confirms", () => {
  const refusals = { confirmed: undefined, contradicted: "wrong-trustee" };
  for (const { named, card, server, status } of vectors.cards) {
    const checks = checkTrustees([named as NamedTrustee], [card as NamedTrustee | null], [server]);
    assert.deepEqual([named, card, at(checks, 0).status], [named, card, status]);
    const expected = status in refusals ? refusals[status as "confirmed"] : "unconfirmed-trustees";
    assert.equal(trusteeObstacle(checks)?.code, expected);
  }
});

test("a card is fetched with no credentials, over https, and only if it is small", async (t) => {
  const { named } = at(vectors.cards, 0);
  let content = JSON.stringify({ format: "vdp-trustee-card", version: 1, ...named });
  const fetched = t.mock.method(globalThis, "fetch", async () => new Response(content));

  assert.equal(await cardAt("http://localhost:8000", false), null);
  assert.equal(await cardAt("http://union.example", true), null);
  assert.equal(fetched.mock.callCount(), 0);

  assert.deepEqual(await cardAt("https://union.example/staff/", false), named);
  const [url, options] = at(fetched.mock.calls, 0).arguments;
  assert.equal(url, "https://union.example/staff/.well-known/vdp-trustee.json");
  const { credentials, referrerPolicy, redirect } = options ?? {};
  assert.deepEqual([credentials, referrerPolicy, redirect], ["omit", "no-referrer", "error"]);

  content = content.padEnd(8 * 1024);
  assert.deepEqual(await cardAt("http://localhost:8000", true), named);
  content += " ";
  assert.equal(await cardAt("https://union.example", false), null);
});
