/** One page of a questionnaire. */

import { useEffect, useId, useState } from "preact/hooks";
import { at, type Refusal } from "../../errors.ts";
import {
  placesIn,
  type Replies,
  type Reply,
  shownAmong,
  unansweredAmong,
} from "../../protocol/questions/replies.ts";
import type { ReportedQuestion } from "../../protocol/questions/reported_question.ts";
import { printable } from "../../text.ts";
import { Actions, Button, Problem, Screen, Theirs } from "../parts.tsx";
import type { Page } from "./pages.ts";

const DECLINED = "Prefer not to say";
const NONE = "None of these";

interface PageProps {
  page: Page;
  /** Its number, and how many there are. */
  part: [number, number];
  questions: readonly ReportedQuestion[];
  replies: Replies;
  problem: Refusal | undefined;
  onward: string;
  onShown: () => void;
  onReply: (place: number, reply: Reply) => void;
  onNext: () => void;
  onBack: () => void;
}

/** Shows one page's questions, and goes on only once the required ones are answered. */
export function QuestionPage(props: PageProps) {
  const { page, part, questions, replies } = props;
  const [hasTried, setTried] = useState(false);
  useEffect(props.onShown, []);
  const shown = shownAmong(questions, replies);
  const lacking = unansweredAmong(questions, replies).filter((each) => page.places.includes(each));

  function next() {
    if (lacking.length === 0) return props.onNext();
    setTried(true);
    const question = document.querySelector(`[data-place="${lacking[0]}"]`);
    question?.querySelector<HTMLElement>("input, select")?.focus({ preventScroll: true });
    question?.scrollIntoView({ block: "center" });
  }
  return (
    <Screen title={printable(page.section ?? "Questions")} part={part}>
      {part[0] === 1 && <p class="aside">Answers stay on this device until you press Send.</p>}
      <Problem of={props.problem} />
      {page.places
        .filter((place) => shown[place])
        .map((place) => (
          <Question
            key={place}
            place={place}
            question={at(questions, place)}
            reply={replies[place] ?? null}
            isLacking={hasTried && lacking.includes(place)}
            onReply={(reply) => props.onReply(place, reply)}
          />
        ))}
      <Actions>
        <Button onClick={next}>{props.onward}</Button>
        <Button isQuiet onClick={props.onBack}>
          Back
        </Button>
      </Actions>
    </Screen>
  );
}

interface InputProps {
  question: ReportedQuestion;
  reply: Reply;
  onReply: (reply: Reply) => void;
}

function Question({
  place,
  isLacking,
  ...input
}: InputProps & { place: number; isLacking: boolean }) {
  const { text, hint, type } = input.question.spec;
  const id = useId();
  const Input = type === "number" ? Menu : type === "multiple" ? Ticks : OneOf;
  return (
    <fieldset data-place={place} aria-describedby={`${id}-notes`}>
      <legend>
        <Theirs text={text} />
      </legend>
      <div id={`${id}-notes`}>
        {hint && (
          <small>
            <Theirs text={hint} />
          </small>
        )}
        {type === "multiple" && <small>Tick all that apply.</small>}
        {isLacking && (
          <p class="notice problem" role="alert" data-code="answers-needed">
            This one needs an answer.
          </p>
        )}
      </div>
      <Input {...input} />
    </fieldset>
  );
}

function OneOf({ question, reply, onReply }: InputProps) {
  const name = useId();
  const places = [...question.choices.keys()];
  const replies: Reply[] = question.spec.type === "yes-no" ? places.reverse() : places;
  return (
    <>
      {[...replies, ...declining(question)].map((each) => (
        <Option
          key={each}
          type="radio"
          name={name}
          label={replyInWords(question, each)}
          isOn={reply === each}
          onPress={() => onReply(each)}
        />
      ))}
    </>
  );
}

function Ticks({ question, reply, onReply }: InputProps) {
  const ticked = placesIn(reply);
  const toggled = (place: number) => {
    const others = ticked?.filter((each) => each !== place) ?? [];
    if (!ticked?.includes(place)) return [...others, place].sort((a, b) => a - b);
    // Taking back the last tick isn't saying "none of these".
    return others.length ? others : null;
  };
  const exclusive = (label: string, isOn: boolean, whole: Reply) => (
    <Option
      type="checkbox"
      label={label}
      isOn={isOn}
      onPress={() => onReply(isOn ? null : whole)}
    />
  );
  return (
    <>
      {question.choices.map((choice, place) => (
        <Option
          key={choice}
          type="checkbox"
          label={choice}
          isOn={ticked?.includes(place) ?? false}
          onPress={() => onReply(toggled(place))}
        />
      ))}
      {exclusive(NONE, ticked?.length === 0, [])}
      {question.spec.optional && exclusive(DECLINED, reply === "declined", "declined")}
    </>
  );
}

function Menu({ question, reply, onReply }: InputProps) {
  const replies: Reply[] = [null, ...question.choices.keys(), ...declining(question)];
  return (
    <select
      aria-label={printable(question.spec.text)}
      autocomplete="off"
      onChange={({ currentTarget }) => onReply(replies[currentTarget.selectedIndex] ?? null)}
    >
      {replies.map((each) => (
        <option key={each} selected={each === reply}>
          {each === null ? "Choose…" : replyInWords(question, each)}
        </option>
      ))}
    </select>
  );
}

interface OptionProps {
  type: "radio" | "checkbox";
  name?: string;
  label: string;
  isOn: boolean;
  onPress: () => void;
}

function Option({ type, name, label, isOn, onPress }: OptionProps) {
  // Without autocomplete="off", a browser saves the form's state to disk, unencrypted.
  return (
    <label class="option">
      <input type={type} name={name} checked={isOn} onChange={onPress} autocomplete="off" />
      <Theirs text={label} />
    </label>
  );
}

function declining({ spec }: ReportedQuestion): Reply[] {
  return spec.optional ? ["declined"] : [];
}

/** Writes a reply as the person saw it among the choices. */
export function replyInWords({ spec, choices }: ReportedQuestion, reply: Reply): string {
  const places = placesIn(reply);
  if (!places) return DECLINED;
  if (spec.type === "yes-no") return places[0] ? "Yes" : "No";
  return places.map((place) => choices[place]).join(", ") || NONE;
}
