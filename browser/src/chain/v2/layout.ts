/** How Questionnaires.sol lays out a survey and a response. */

import { parseAbi } from "viem";
import { joinFurtherRanges } from "../../protocol/encoding/v2/encoding.ts";
import { PUBLIC_RESPONSE, publicNullifier, SURVEYS } from "../abi.ts";
import type { Layout } from "../layout.ts";
import { LISTS, lists2 } from "./lists.ts";

interface Logged {
  eligibility: readonly [bigint, bigint, bigint];
  questions: readonly bigint[];
  slots: readonly bigint[];
}

export const LAYOUT_2: Layout = {
  surveys: parseAbi([
    "struct Terms { uint256 issuerId; address token; uint128 reward; uint128 relayerFee; uint24 maxResponses; uint40 closesAt; uint256[3] eligibility; uint256[4] questions; uint256[8] slots; }",
    "struct Survey { uint256 issuerKeyHash; uint256 statusRoot; uint256 scope; uint256[4] questions; uint256 furtherRanges; uint256[8] slots; uint128 reward; uint128 relayerFee; address token; uint40 closesAt; uint24 maxResponses; uint24 responses; bool refunded; bytes24 nullifierDigest; uint48 lastResponseBlock; uint64 issuerId; bool isAmended; address surveyor; uint48 openedBlock; uint40 openedAt; }",
    "struct Response { uint256[8] proof; uint256 nullifier; uint32 answers; uint192[2] reports; address recipient; address relayer; }",
    PUBLIC_RESPONSE,
    ...SURVEYS,
    ...LISTS,
  ]),
  batchVerifier: parseAbi(["function verifyingKey() view returns (uint256[56] key)"]),
  lists: lists2,
  readWords: ({ eligibility: [first, ...further], questions, slots }: Logged) => ({
    eligibility: first,
    furtherRanges: joinFurtherRanges(further),
    questions,
    slots,
  }),
  readNullifier: publicNullifier,
};
