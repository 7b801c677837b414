/** Python wrote these vectors, and a test of its own checks that it still gives them. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Address, zeroAddress } from "viem";
import vectors from "../../tests/data/wallet_vectors.json";
import { isValidKey, keyHash, type Point } from "../src/crypto/eddsa.ts";
import { SCALAR_ORDER } from "../src/crypto/field.ts";
import { poseidon } from "../src/crypto/poseidon.ts";
import { StatusList } from "../src/crypto/status_list.ts";
import { at, unlessMalformed } from "../src/errors.ts";
import { epsilonOf } from "../src/privacy/mechanisms.ts";
import { formatAmount } from "../src/protocol/amounts.ts";
import { codeHash, commitmentTo, isSignedBy, normalisedCode } from "../src/protocol/credential.ts";
import { spelled } from "../src/protocol/documents.ts";
import { unpackWord } from "../src/protocol/question_word.ts";
import { deriveScope } from "../src/protocol/scope.ts";
import { circuitInputs, nullifierOf } from "../src/protocol/statement.ts";
import { readSurvey } from "../src/protocol/survey.ts";
import { detailsOf } from "../src/wallet/enrolment.ts";
import { payoutAccount } from "../src/wallet/payouts.ts";
import { credentialObstacle } from "../src/wallet/standing.ts";
import { DEFAULTS } from "../src/wallet/state.ts";
import { first, holders, issuerKey, openingOf, schema, status } from "./cast.ts";

function spelt(value: unknown): unknown {
  return JSON.parse(spelled(value));
}

test("a new wallet's limits", () => assert.deepEqual(DEFAULTS, vectors.defaults));

test("Poseidon", () => {
  for (const { tag, inputs, hash } of vectors.hashes) {
    assert.equal(poseidon(BigInt(tag), ...inputs.map(BigInt)), BigInt(hash));
  }
});

test("status lists", () => {
  for (const { issued, revoked, serial, ...expected } of vectors.status_lists) {
    const list = new StatusList(issued, revoked);
    assert.deepEqual(
      spelt({ size: list.size, root: list.root, path: list.path(serial) }),
      expected,
    );
  }
});

test("which question words are valid, and their exact ε", () => {
  for (const { word, epsilon } of vectors.words) {
    const found = unlessMalformed(() => unpackWord(BigInt(word)));
    assert.equal(found && epsilonOf(found.mechanism).toFixed(9), epsilon, word);
  }
});

test("invitation codes", () => {
  for (const { text, ...expected } of vectors.codes) {
    const code = normalisedCode(text);
    assert.deepEqual({ code, hash: code && codeHash(code) }, expected);
  }
});

test("amounts", () => {
  for (const { amount, decimals, text } of vectors.amounts) {
    assert.equal(
      formatAmount(BigInt(amount), { address: zeroAddress, symbol: "X", decimals }),
      text,
    );
  }
});

test("credentials", () => {
  assert.equal(keyHash(issuerKey), BigInt(vectors.issuer_key_hash));
  for (const { secret, credential, details } of holders) {
    assert.equal(commitmentTo(secret), credential.commitment);
    assert.ok(isSignedBy(credential, issuerKey));
    assert.ok(!isSignedBy({ ...credential, serial: credential.serial + 1 }, issuerKey));
    assert.deepEqual(detailsOf(credential, schema), details);
  }
});

test("keys of small order, or off the curve, are unsound", () => {
  const unsound: Point[] = [
    [0n, 1n],
    [0n, SCALAR_ORDER - 1n],
    [issuerKey[0] + 1n, issuerKey[1]],
    [issuerKey[0] + SCALAR_ORDER, issuerKey[1]],
  ];
  assert.deepEqual(unsound.filter(isValidKey), []);
});

test("what each survey asks, who may answer it, and where its reward goes", () => {
  for (const { event, ...expected } of vectors.surveys) {
    const opening = openingOf({ event });
    assert.equal(
      deriveScope(vectors.chain_id, vectors.contract as Address, opening),
      opening.scope,
    );
    const survey = readSurvey(opening, schema);
    const found = {
      title: survey.title,
      questions: survey.questions.map(({ meaning, epsilon, isFaithful }) => ({
        meaning,
        epsilon: epsilon.toFixed(9),
        isFaithful,
      })),
      restriction: survey.restriction && [survey.restriction.meaning, survey.restriction.isNarrow],
      obstacles: holders.map(
        ({ credential }) => credentialObstacle(credential, survey, status)?.code ?? null,
      ),
      nullifier: `${nullifierOf(first.secret, opening.scope)}`,
      payout: payoutAccount(first.secret, opening.scope).address,
    };
    assert.deepEqual(found, expected);
  }
});

test("the circuit's inputs", () => {
  const { recipient, relayer, inputs } = vectors.statement;
  const found = circuitInputs({
    ...first,
    opening: openingOf(at(vectors.surveys, 0)),
    issuerKey,
    recipient: recipient as Address,
    relayer: relayer as Address,
    statusPath: status.path(first.credential.serial),
  });
  assert.deepEqual(spelt(found), inputs);
});
