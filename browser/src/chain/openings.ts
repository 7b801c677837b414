/** Reads the event of a survey's opening, in whichever layout its contract has. */

import {
  type Address,
  type DecodeEventLogReturnType,
  encodeAbiParameters,
  keccak256,
  parseAbiParameters,
} from "viem";
import { expect, unlessMalformed } from "../errors.ts";
import { type Opening, openingDayOf, scopeOf } from "../protocol/encoding/scope.ts";
import type { Layout, SurveysAbi } from "./layout.ts";

type Logged = DecodeEventLogReturnType<SurveysAbi, "SurveyOpened">["args"];

const BEFORE_TERMS = parseAbiParameters("uint256, address, uint256, address");
const AFTER_TERMS = parseAbiParameters("uint256, uint256, bytes32, bytes32");

/**
 * Reads a survey's opening. It gives null unless deriving the scope again, as the contract does,
 * gives the one that the event states.
 */
export function checkedOpening(
  layout: Layout,
  chainId: number,
  contract: Address,
  logged: Logged,
): Opening | null {
  const { surveyId, surveyor, terms, issuerKeyHash, statusRoot, wording, entropy } = logged;
  const encoded = encodeAbiParameters(
    [...BEFORE_TERMS, termsParameter(layout), ...AFTER_TERMS],
    [
      BigInt(chainId),
      contract,
      surveyId,
      surveyor,
      terms,
      issuerKeyHash,
      statusRoot,
      keccak256(wording),
      entropy,
    ],
  );
  return unlessMalformed(() => {
    const words = layout.readWords(terms);
    const scope = scopeOf(keccak256(encoded), openingDayOf(logged.scope), words.eligibility);
    expect(scope === logged.scope, "the scope that the terms give");
    return { ...logged, contract, terms: { ...terms, ...words } };
  });
}

function termsParameter({ surveys }: Layout) {
  const found = surveys
    .flatMap((entry) => (entry.type === "event" ? entry.inputs : []))
    .find(({ name }) => name === "terms");
  if (!found) throw new Error("every layout logs a survey's terms");
  return found;
}
