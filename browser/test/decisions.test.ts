/** Python decided each of these cases, and a test of its own checks that it still does. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Address, Hex } from "viem";
import decisions from "../../tests/data/wallet_decisions.json";
import vectors from "../../tests/data/wallet_vectors.json";
import { at, Refusal } from "../src/errors.ts";
import { ETHER } from "../src/protocol/amounts.ts";
import { readDocument } from "../src/protocol/documents.ts";
import type { LiveSurvey } from "../src/protocol/survey/survey.ts";
import { merged } from "../src/wallet/records/merge.ts";
import { STATE, stateFile, totalOf, type WalletState } from "../src/wallet/records/state.ts";
import { assess } from "../src/wallet/review/review.ts";
import { first, issuerKey, schema, status, surveyAt } from "./cast.ts";

const SOMEONE = at(vectors.statements, 0).recipient as Address;
const RECEIPT = { recipient: SOMEONE, transaction: "0x" } as const;
const issuer = {
  ref: first.credential.issuer,
  key: issuerKey,
  schema,
  schemaHash: decisions.schema_hash as Hex,
  publisher: SOMEONE,
  publications: 1,
  statusRoot: 0n,
  issued: 0,
};

function wallet(wanted: string): WalletState {
  const file = decisions.wallets.find(({ name }) => name === wanted)?.file;
  return readDocument(STATE, JSON.stringify(file));
}

test("budgets, charges, consents, warnings and obstacles", () => {
  for (const { expected, ...given } of decisions.reviews) {
    const asked = surveyAt(given.survey);
    const survey: LiveSurvey = {
      ...asked,
      status: given.status as LiveSurvey["status"],
      responses: given.responses,
      maxResponses: 100,
      closesAt: given.seconds_left,
      now: 0,
      currency: given.in_token ? { address: SOMEONE, symbol: "X", decimals: 6 } : ETHER,
    };
    const receipt = given.is_counted ? RECEIPT : null;
    const facts = { survey, issuer, status, receipt, isCopy: given.is_copy };
    const { review, member } = assess(facts, {
      ...wallet(given.wallet),
      least_crowd: given.least_crowd,
    });
    const found = {
      serial: member?.credential.serial ?? null,
      charges: review.charges.map(({ epsilon }) => epsilon.toFixed(9)),
      cost: review.cost.toFixed(9),
      budget_left: review.budgetLeft.toFixed(9),
      consents: review.consents,
      warnings: review.warnings.map(({ code }) => code),
      obstacle: review.obstacle?.code ?? null,
    };
    assert.deepEqual({ given, ...found }, { given, ...expected });
  }
});

function outcome(own: string, backup: string) {
  try {
    const both = merged(wallet(own), wallet(backup));
    return {
      limits: [both.budget, both.question_limit, both.response_limit].map((limit) =>
        limit.toFixed(9),
      ),
      crowd: both.least_crowd,
      renewals: both.holdings.map(({ renewals = [] }) => renewals.length),
      successions: both.successions.length,
      holdings: both.holdings.map(({ secret, credential }) => [
        Number(secret % 1000n),
        credential && Number(credential.signature[2] % 1000n),
      ]),
      ledger: both.ledger.map(({ scope, charges, response, true_values }) => [
        Number(scope >> 243n),
        totalOf(charges).toFixed(9),
        response !== null,
        true_values !== undefined,
      ]),
    };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.code };
    throw error;
  }
}

test("a wallet is written in the version that Python gives it", () => {
  for (const { name, file } of decisions.wallets) {
    assert.equal(JSON.parse(stateFile(wallet(name))).version, file.version, name);
  }
});

test("merges", () => {
  for (const { own, backup, expected } of decisions.merges) {
    assert.deepEqual({ own, backup, ...outcome(own, backup) }, { own, backup, ...expected });
  }
});
