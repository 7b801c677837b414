/** How protocol 1's `Surveys` contract lays out a survey and a response. */

import { parseAbi } from "viem";
import { PUBLIC_RESPONSE, publicNullifier, SURVEYS } from "../abi.ts";
import type { Layout, SurveysAbi } from "../layout.ts";
import { lists1 } from "./lists.ts";

export const LAYOUT_1: Layout = {
  surveys: parseAbi([
    "struct Terms { uint256 issuerId; address token; uint128 reward; uint128 relayerFee; uint24 maxResponses; uint40 closesAt; uint256 eligibility; uint256[4] questions; }",
    "struct Survey { uint256 issuerKeyHash; uint256 statusRoot; uint256 scope; uint256[4] questions; uint128 reward; uint128 relayerFee; address token; uint40 closesAt; uint24 maxResponses; uint24 responses; bool refunded; address surveyor; }",
    "struct Response { uint256[8] proof; uint256 nullifier; uint32 answers; address recipient; address relayer; }",
    PUBLIC_RESPONSE,
    ...SURVEYS,
  ]),
  batchVerifier: parseAbi(["function verifyingKey() view returns (uint256[34] key)"]),
  lists: (sources) => lists1(LAYOUT_1.surveys as SurveysAbi, sources),
  readWords: ({
    eligibility,
    questions,
  }: {
    eligibility: bigint;
    questions: readonly bigint[];
  }) => ({
    eligibility,
    questions,
    furtherRanges: 0n,
    slots: [],
  }),
  readNullifier: publicNullifier,
};
