/** What every screen is built from. */

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Refusal } from "../errors.ts";
import { plainName } from "../protocol/identity/schema.ts";
import { printable } from "../text.ts";
import type { Details } from "../wallet/membership/enrolment.ts";
import { useAction } from "./hooks.ts";

interface Parent {
  children?: ComponentChildren;
}

/** Longer than the gap in a double tap. */
const SETTLING_MS = 500;
let settling: ReturnType<typeof setTimeout> | undefined;

interface ScreenProps extends Parent {
  title: string;
  /** Its number, and how many there are. */
  part?: [number, number];
}

/** A screen with its heading, which takes the focus so that a screen reader starts there. */
export function Screen({ title, part, children }: ScreenProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    // A browser's history keeps titles, and a section's would show which were skipped.
    document.title = part ? "Survey wallet" : `${title} · Survey wallet`;
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
    document.body.classList.add("settling");
    clearTimeout(settling);
    settling = setTimeout(() => document.body.classList.remove("settling"), SETTLING_MS);
  }, [title]);
  return (
    <>
      {part && (
        <p class="step part">
          <span id="part">
            Part {part[0]} of {part[1]}
          </span>
          <progress aria-labelledby="part" value={part[0]} max={part[1] + 1} />
        </p>
      )}
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {children}
    </>
  );
}

/** Someone else's words, which can't reorder or hide ours. */
export function Theirs({ text }: { text: string }) {
  return <bdi>{printable(text)}</bdi>;
}

/** Shows a refusal as an alert, or nothing if there is none. */
export function Problem({ of }: { of: Refusal | null | undefined }) {
  return of ? (
    <p class="notice problem" role="alert" data-code={of.code}>
      {printable(of.message)}
    </p>
  ) : null;
}

/** A notice that starts with "Take care." */
export function Warning({ children }: Parent) {
  return (
    <p class="notice warning">
      <strong>Take care.</strong> {children}
    </p>
  );
}

/** Says what is under way, in a status that a screen reader announces. */
export function Waiting({ children }: Parent) {
  return (
    <p class="waiting" role="status">
      {children}
    </p>
  );
}

/** Groups a screen's buttons and links. */
export function Actions({ children }: Parent) {
  return <div class="actions">{children}</div>;
}

/** A button that ignores the second half of a double click. */
export function Button(props: Parent & { onClick: () => unknown; isQuiet?: boolean }) {
  // The second half of a double click would agree to the next screen unread.
  const pressed = (event: MouseEvent) => event.detail < 2 && props.onClick();
  return (
    <button type="button" class={props.isQuiet ? "quiet" : "main"} onClick={pressed}>
      {props.children}
    </button>
  );
}

/** Links back to the list of surveys. */
export function Home({ children = "Back to your surveys" }: Parent) {
  return (
    <a class="quiet" href="#surveys">
      {children}
    </a>
  );
}

/** Lists names with their values. `isStacked` puts each value under its name, for whole sentences. */
export function Facts(props: { rows: [string, ComponentChildren][]; isStacked?: boolean }) {
  return (
    <dl class={props.isStacked ? "stacked" : undefined}>
      {props.rows.map(([name, value], place) => (
        <div key={place}>
          <dt>
            <Theirs text={name} />
          </dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Lists a credential's values by their attributes' plain names. */
export function DetailList({ details }: { details: Details }) {
  return (
    <Facts
      rows={details.map(([name, value]) => [
        plainName(name),
        <Theirs key={name} text={value ?? "not stated"} />,
      ])}
    />
  );
}

interface FieldProps {
  label: string;
  name: string;
  hint?: string;
  value?: string;
  kind?: "text" | "decimal" | "file" | "new-password" | "current-password";
  isOptional?: boolean;
}

/** A labelled input of a `Form`, which is required unless `isOptional`. */
export function Field({ label, name, hint, value = "", kind = "text", isOptional }: FieldProps) {
  const id = useId();
  const common = { id, name, required: !isOptional, "aria-describedby": hint && `${id}-hint` };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {hint && <small id={`${id}-hint`}>{hint}</small>}
      {kind === "file" && <input {...common} type="file" />}
      {kind.endsWith("password") && <input {...common} type="password" autocomplete={kind} />}
      {(kind === "text" || kind === "decimal") && (
        <input
          {...common}
          type="text"
          inputMode={kind}
          defaultValue={value}
          autocomplete="off"
          autocapitalize="none"
          spellcheck={false}
        />
      )}
    </div>
  );
}

interface FormProps extends Parent {
  submit: string;
  /** What is said while it works. */
  busy: string;
  onSubmit: (text: (name: string) => string, data: FormData) => unknown;
  /** The ways out, under the button. */
  others?: ComponentChildren;
}

/** A form that runs `onSubmit` once at a time, and shows its progress or its problem. */
export function Form({ submit, busy, onSubmit, others, children }: FormProps) {
  const { run, isBusy, problem } = useAction();
  function submitted(event: Event) {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    void run(() => onSubmit((name) => `${data.get(name) ?? ""}`, data));
  }
  return (
    <form onSubmit={submitted}>
      {children}
      <Problem of={problem} />
      <div role="status">{isBusy && <p class="waiting">{busy}</p>}</div>
      <Actions>
        <button type="submit" class="main" aria-disabled={isBusy}>
          {submit}
        </button>
        {others}
      </Actions>
    </form>
  );
}
