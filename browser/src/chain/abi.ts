/** The parts of the contracts that the wallet uses. A test holds them to the packaged ABIs. */

import { parseAbi } from "viem";

export const REGISTRY = parseAbi([
  "struct Issuer { uint256 keyHash; bytes32 schemaHash; uint256 statusRoot; address publisher; uint32 publications; uint32 issued; address nominee; }",
  "function issuerCount() view returns (uint256)",
  "function getIssuer(uint256 issuerId) view returns (Issuer)",
  "event IssuerRegistered(uint256 indexed issuerId, address publisher, uint256[2] key, uint256 keyHash, bytes schema)",
  "event StatusPublished(uint256 indexed issuerId, uint32 number, uint256 statusRoot, uint32 issued, bytes revoked)",
]);

/** Each protocol has its own Terms and Survey. */
export const SURVEYS = [
  "function surveyCount() view returns (uint256)",
  "function getSurvey(uint256 surveyId) view returns (Survey)",
  "function creditOf(address token, address owner) view returns (uint256)",
  "event SurveyOpened(uint256 indexed surveyId, address surveyor, Terms terms, uint256 issuerKeyHash, uint256 statusRoot, uint32 publication, bytes32 entropy, uint256 scope, bytes wording)",
] as const;

/** The event of a public response, whose protocol has its own Response. */
export const PUBLIC_RESPONSE =
  "event ResponseAccepted(uint256 indexed surveyId, uint256 position, Response response)";

/** Reads the nullifier in the event of a public response. */
export function publicNullifier({ response }: { response: { nullifier: bigint } }): bigint {
  return response.nullifier;
}
