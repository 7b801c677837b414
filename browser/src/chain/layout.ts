/** What differs between the protocols' contracts. */

import type { Abi, ParseAbi } from "viem";
import type { Words } from "../protocol/encoding/scope.ts";
import type { DeploymentSettings } from "../settings.ts";
import type { SURVEYS } from "./abi.ts";
import type { Feed } from "./history/feeds.ts";
import type { History } from "./history/history.ts";
import type { Lists } from "./listing.ts";
import type { Node } from "./node.ts";

export interface Layout {
  surveys: Abi;
  batchVerifier: Abi;
  /** Reads what a survey asks from the terms in the event of its opening. */
  readWords(logged: object): Words;
  /** Reads the nullifier in the event of a response. */
  readNullifier(logged: object): bigint;
  lists(sources: Sources): Lists;
}

/** What a deployment reads its lists from. */
export interface Sources {
  node: Node;
  settings: DeploymentSettings;
  history: History;
  listings: Feed;
  nullifiers: Feed;
}

/** The fields that every layout has, and so all that the type checker lets be read by name. */
export type SurveysAbi = ParseAbi<
  [
    "struct Terms { uint256 issuerId; address token; uint128 reward; uint128 relayerFee; uint24 maxResponses; uint40 closesAt; }",
    "struct Survey { uint256 issuerKeyHash; uint256 scope; uint128 reward; address token; uint40 closesAt; uint24 maxResponses; uint24 responses; }",
    "event ResponseAccepted(uint256 indexed surveyId, uint256 position)",
    ...typeof SURVEYS,
  ]
>;

export type VerifierAbi = ParseAbi<["function verifyingKey() view returns (uint256[] key)"]>;
