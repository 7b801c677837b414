/** The last screen before anything is charged or sent. */

import { useEffect } from "preact/hooks";
import { at, type Refusal } from "../../errors.ts";
import { spelled } from "../../protocol/documents.ts";
import { type Replies, shownAmong } from "../../protocol/questions/replies.ts";
import type { Choices } from "../../wallet/answering/preparing.ts";
import type { Review } from "../../wallet/review/review.ts";
import type { TypedAddress } from "../../wallet/rewards/addresses.ts";
import { Actions, Button, Facts, Problem, Screen, Theirs, Warning } from "../parts.tsx";
import type { Page } from "./pages.ts";
import { replyInWords } from "./questions.tsx";
import { rewardOf } from "./survey_parts.tsx";

/** The consent gave the others. These can have come true since, or have their remedy here. */
const LAST_WARNINGS = ["nearly-full", "closing-soon", "small-reward"];

interface Props {
  review: Review;
  /** The pages that were shown, each with its number. */
  pages: (readonly [number, Page | undefined])[];
  replies: Replies;
  choices: Choices;
  to: TypedAddress | undefined;
  problem: Refusal | undefined;
  /** Whether Send was pressed before, and stopped short of a response. */
  wasInterrupted: boolean;
  onShown: (choices: Choices) => void;
  onChange: (page: number) => void;
  onChoosePayout: () => void;
  onSend: () => void;
  onBack: () => void;
  onDecline: () => void;
}

/** Shows the answers and where the reward goes, with the Send button. */
export function Checking(props: Props) {
  const { review, replies, choices, to } = props;
  const { survey } = review;
  useEffect(() => props.onShown(choices), [spelled(choices)]);

  const shown = shownAmong(survey.reported, replies);
  const warnings = review.warnings
    .filter(({ code }) => LAST_WARNINGS.includes(code) && !(to && code === "small-reward"))
    .map(({ text }) => text);
  const isToken = review.warnings.some(({ code }) => code === "token-reward");
  if (isToken && !to)
    warnings.push("To move a token out of this wallet, you will need a little ether.");
  if (!choices.route) {
    warnings.push(
      "No delivery service takes this survey, so you will get a file to hand in yourself.",
    );
  }
  const hasQuestions = survey.reported.length > 0;
  return (
    <Screen title={hasQuestions ? "Check your answers" : "Send your answers?"}>
      <Problem of={props.problem} />
      {props.wasInterrupted && !props.problem && (
        <p class="notice warning" role="status">
          Sending was interrupted, so nothing was sent. Press Send again to finish.
        </p>
      )}
      {props.pages.map(([number, page]) => (
        <section key={number}>
          <div class="heading">
            <h2>
              <Theirs text={page?.section ?? "Questions"} />
            </h2>
            <Button isQuiet onClick={() => props.onChange(number)}>
              Change<span class="unseen"> {page?.section ?? `part ${number + 1}`}</span>
            </Button>
          </div>
          <Facts
            isStacked
            rows={(page?.places ?? [])
              .filter((place) => shown[place])
              .map((place) => {
                const question = at(survey.reported, place);
                const words = replyInWords(question, replies[place] ?? null);
                return [question.spec.text, <Theirs key={place} text={words} />];
              })}
          />
        </section>
      ))}
      <div class="heading">
        <h2>Your reward</h2>
        <Button isQuiet onClick={props.onChoosePayout}>
          Change<span class="unseen"> where it goes</span>
        </Button>
      </div>
      <Facts
        rows={[
          ["Amount", rewardOf(survey)],
          ["Paid to", to?.address ?? "this wallet"],
        ]}
      />
      {[...(to?.warnings ?? []), ...warnings].map((text) => (
        <Warning key={text}>{text}</Warning>
      ))}
      <p>
        {survey.seal
          ? "Your answers are sealed before they leave this device, and can’t be changed."
          : "Your blurred answers become public for good, and can’t be changed."}
        {choices.route && ` They go through ${new URL(choices.route).host}.`}
      </p>
      <Actions>
        <Button onClick={props.onSend}>Send</Button>
        <div class="row apart">
          <Button isQuiet onClick={props.onBack}>
            Back
          </Button>
          <Button isQuiet onClick={props.onDecline}>
            {hasQuestions ? "Delete my answers" : "No thanks"}
          </Button>
        </div>
      </Actions>
    </Screen>
  );
}
