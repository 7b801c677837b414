/** What the consent screen says of a sealed survey, in place of a public one's privacy. */

import { Decimal } from "../../privacy/decimal.ts";
import { plainName } from "../../protocol/identity/schema.ts";
import { epsilonWithFollowUps } from "../../protocol/questions/reported_question.ts";
import type { Seal } from "../../protocol/sealing/seal.ts";
import { counted } from "../../text.ts";
import type { Review } from "../../wallet/review/review.ts";
import type { TrusteeCheck } from "../../wallet/review/trustees.ts";
import { Facts, Theirs } from "../parts.tsx";
import { Closing, certainty, TakingPart } from "./consent_parts.tsx";
import { TrusteeList } from "./trustees.tsx";

interface Props {
  review: Review;
  seal: Seal;
}

/** Says who the trustees are, what they will see, and who gets the results. */
export function SealedPrivacy({
  review,
  seal,
  trustees,
}: Props & { trustees: readonly TrusteeCheck[] }) {
  return (
    <>
      <h2 class="group">Your answers are sealed</h2>
      <p>
        Two trustees hold the keys. Nobody sees your answers, not even the organiser, unless both
        trustees cheat.
      </p>
      <TrusteeList checks={trustees} />
      <p class="aside">Go on only if you trust a confirmed one, and know that site as theirs.</p>
      {seal.groupings.length > 0 && (
        <>
          <h2 class="group">What the trustees see</h2>
          <p>
            They see your groups, but not your name. From these they may guess that you took part.
          </p>
          <Facts
            rows={seal.groupings.map(({ attribute }, place) => [
              plainName(attribute.name),
              <Theirs key={place} text={review.groups[place] ?? "not stated"} />,
            ])}
          />
        </>
      )}
      <h2 class="group">What happens next</h2>
      <ul class="points">
        <li>
          When the survey ends, the trustees open only totals, each of at least{" "}
          {counted(seal.minGroup, "person", "people")}.
        </li>
        <li>
          {seal.hasPublicResults
            ? "The totals go to the account that is asking, which promises to publish them."
            : "The totals go to the account that is asking, which may keep or publish them."}
        </li>
        <TakingPart review={review} />
      </ul>
    </>
  );
}

/** The limits of a seal, for whoever opens them. */
export function SealedInFull({ review: { survey } }: Pick<Props, "review">) {
  const { signed, reported } = survey;
  const each = [...signed, ...reported, ...epsilonWithFollowUps(reported)];
  const highest = Decimal.max(...each.map(({ epsilon }) => epsilon));
  return (
    <details>
      <summary>What could still give you away</summary>
      <p>
        Each answer is also blurred by chance before it is sealed. If both trustees cheated, someone
        torn 50:50 about one of your answers could become {certainty(highest)}. A total can tell as
        much, if everyone in it answered alike, or if the organiser made the others up.
      </p>
      <p>
        When you answer, your internet address, or where your reward goes could show that you took
        part. So could the results, if all of your group did. The sealed answers are kept for good.
      </p>
      <Closing survey={survey} />
    </details>
  );
}
