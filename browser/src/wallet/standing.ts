/** Whether a credential counts on a given list and day, and whether it may answer a survey. */

import type { StatusList } from "../crypto/status_list.ts";
import { at, Refusal } from "../errors.ts";
import type { Credential } from "../protocol/credential.ts";
import { MISSING } from "../protocol/schema.ts";
import type { Eligibility } from "../protocol/scope.ts";
import type { Survey } from "../protocol/survey.ts";

export type Standing = "valid" | "unpublished" | "revoked" | "expired";

const CAUSES = {
  unpublished: "It opened before the organiser added you to its list.",
  revoked: "The organiser ended your membership before it opened. Ask for a new invitation.",
  expired: "Your membership ran out before it opened. Ask the organiser for a new invitation.",
};

export function standingOf(credential: Credential, status: StatusList, day: number): Standing {
  if (credential.serial >= status.issued) return "unpublished";
  // First, because an issuer also takes expired credentials off its list.
  if (credential.expiry_day < day) return "expired";
  return status.has(credential.serial) ? "valid" : "revoked";
}

/** Why the circuit would have no witness for this credential, if it wouldn't. */
export function credentialObstacle(
  credential: Credential,
  survey: Survey,
  status: StatusList,
): Refusal | null {
  const standing = standingOf(credential, status, survey.openingDay);
  if (standing !== "valid") return new Refusal(`credential-${standing}`, CAUSES[standing]);

  const { restriction } = survey;
  const admits = ({ attribute, lower, upper }: Eligibility) => {
    const code = at(credential.attributes, attribute);
    return lower <= code && code <= upper;
  };
  if (restriction && !restriction.ranges.every(admits)) {
    return new Refusal("ineligible", `It is only for people whose ${restriction.meaning}.`);
  }
  const lacking = survey.signed.find(
    ({ word: { bucketing } }) =>
      credential.attributes[bucketing.attribute] === MISSING && !bucketing.missingBucket,
  );
  if (!lacking) return null;
  const { name } = lacking.attribute;
  return new Refusal("missing-value", `It asks about “${name}”, which your details don't have.`);
}
