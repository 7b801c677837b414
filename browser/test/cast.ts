/** The issuer, holders and surveys that the vectors are about. */

import { decodeEventLog, encodeEventTopics, type Hex } from "viem";
import vectors from "../../tests/data/wallet_vectors.json";
import { SURVEYS } from "../src/chain/abi.ts";
import type { Point } from "../src/crypto/eddsa.ts";
import { StatusList } from "../src/crypto/status_list.ts";
import { at } from "../src/errors.ts";
import { CREDENTIAL } from "../src/protocol/credential.ts";
import { readDocument } from "../src/protocol/documents.ts";
import { readSchema } from "../src/protocol/schema.ts";
import type { Opening } from "../src/protocol/scope.ts";

export const schema = readSchema(vectors.schema);
export const issuerKey: Point = [
  BigInt(at(vectors.issuer_key, 0)),
  BigInt(at(vectors.issuer_key, 1)),
];
export const status = new StatusList(vectors.status.issued, vectors.status.revoked);
export const holders = vectors.holders.map(({ secret, credential, details }) => ({
  secret: BigInt(secret),
  credential: readDocument(CREDENTIAL, credential),
  details,
}));
export const first = at(holders, 0);

export function openingOf({ event }: { event: string }): Opening {
  const named = { abi: SURVEYS, eventName: "SurveyOpened" } as const;
  const topics = encodeEventTopics({ ...named, args: { surveyId: 1n } }) as [Hex, Hex];
  return decodeEventLog({ ...named, topics, data: event as Hex }).args;
}
