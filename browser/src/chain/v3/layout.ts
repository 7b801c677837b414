/** How SealedSurveys.sol lays out a survey and a response. It lists them as protocol 2's does. */

import { parseAbi } from "viem";
import { joinFurtherRanges } from "../../protocol/encoding/v2/encoding.ts";
import { SURVEYS } from "../abi.ts";
import type { Layout } from "../layout.ts";
import { LISTS, lists2 } from "../v2/lists.ts";

interface Logged {
  eligibility: readonly [bigint, bigint, bigint];
  signedWords: readonly bigint[];
  slots: readonly bigint[];
}

export const LAYOUT_3: Layout = {
  surveys: parseAbi([
    "struct Acceptance { address trustee; uint256[2] key; uint256[3] knowledge; bytes32[2] signature; }",
    "struct Terms { uint256 issuerId; address token; uint128 reward; uint128 relayerFee; uint24 maxResponses; uint40 closesAt; uint256[3] eligibility; uint256[4] signedWords; uint256[32] slots; Acceptance[2] acceptances; }",
    "struct Survey { uint256 issuerKeyHash; uint256 statusRoot; uint256 scope; uint256[4] signedWords; uint256 furtherRanges; uint256[32] slots; uint256[4] trusteeKeys; uint128 reward; uint128 relayerFee; address token; uint40 closesAt; uint24 maxResponses; uint24 responses; bool refunded; bytes24 nullifierDigest; uint48 lastResponseBlock; uint64 issuerId; bool isAmended; address surveyor; uint48 openedBlock; uint40 openedAt; }",
    "event ResponseAccepted(uint256 indexed surveyId, uint256 position, uint256 nullifier, address recipient, address relayer, uint256[] parts)",
    ...SURVEYS,
    ...LISTS,
  ]),
  batchVerifier: parseAbi(["function verifyingKey() view returns (uint256[118] key)"]),
  lists: lists2,
  readWords: ({ eligibility: [first, ...further], signedWords, slots }: Logged) => ({
    eligibility: first,
    furtherRanges: joinFurtherRanges(further),
    questions: signedWords,
    slots,
  }),
  readNullifier: ({ nullifier }: { nullifier: bigint }) => nullifier,
};
