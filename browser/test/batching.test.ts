/** Python's relayer and wallet are held to the same cases. */

import assert from "node:assert/strict";
import { test } from "node:test";
import cases from "../../tests/data/batching.json";
import { at } from "../src/errors.ts";
import { ETHER } from "../src/protocol/amounts.ts";
import { leastFeeFor } from "../src/protocol/relaying/batching.ts";
import type { LiveSurvey } from "../src/protocol/survey/survey.ts";
import { surveyAt } from "./cast.ts";

test("a relayer's least fee", () => {
  const opened = surveyAt(0);
  for (const given of cases) {
    const relayer = {
      shortest_wait: at(given.relayer, 0),
      longest_wait: at(given.relayer, 1),
      batch_size: at(given.relayer, 2),
      batch_discount: at(given.relayer, 3),
    };
    const size = {
      maxResponses: given.places,
      closesAt: (opened.openingDay + given.days) * 86_400,
    };
    const survey: LiveSurvey = {
      ...opened,
      ...size,
      opening: { ...opened.opening, terms: { ...opened.opening.terms, ...size } },
      batchWait: given.asked,
      status: "open",
      responses: 0,
      now: size.closesAt - given.left,
      currency: ETHER,
    };
    const fee = Number(leastFeeFor(survey, relayer, 1000n));
    assert.deepEqual({ ...given, fee }, given);
  }
});
