/** The order of a survey's screens: consents, questions, checking, and the proof. */

import { useState } from "preact/hooks";
import type { Address } from "viem";
import type { Refusal } from "../errors.ts";
import { type Replies, slotValues } from "../protocol/replies.ts";
import type { Progress } from "../proving/prover.ts";
import { readAddress, type TypedAddress } from "../wallet/addresses.ts";
import type { Draft } from "../wallet/notes.ts";
import type { Choices } from "../wallet/responses.ts";
import type { Review } from "../wallet/review.ts";
import { type BackupSource, SavingBackup } from "./backups.tsx";
import { Checking } from "./checking.tsx";
import { FurtherConsent, MainConsent } from "./consents.tsx";
import { asRefusal, useAction, useLoaded } from "./hooks.ts";
import { firstUnfinished, pagesOf, shownPages } from "./pages.ts";
import { Button, Field, Form, Problem, Screen } from "./parts.tsx";
import { QuestionPage } from "./questions.tsx";

/** All that these screens ask of a wallet. A preview has one that keeps and sends nothing. */
export interface Desk {
  route: string | null;
  /** The seconds over which that route gathers a shuffled batch, if that is known. */
  shufflesOver: number | undefined;
  draft(): Promise<Draft | undefined>;
  keep(draft: Draft | undefined): Promise<void>;
  checkRecipient(to: Address): void;
  /** The consents are given, and questions are on the screen. */
  begin(accept: Choices["accept"]): void;
  /** These are likely to be sent. */
  expect(choices: Choices): void;
  /** Where to get a backup, if a reward paid to the wallet would be lost without one. */
  neededBackup(): Promise<BackupSource | undefined>;
  send(choices: Choices, progress: Progress): Promise<void>;
  leave(): void;
}

interface Props {
  review: Review;
  desk: Desk;
}

export function Answering(props: Props) {
  const { value: stored, problem } = useLoaded(async () => ({ draft: await props.desk.draft() }));
  return stored ? <Steps {...props} stored={stored.draft} /> : <Problem of={problem} />;
}

function Steps({ review, desk, stored }: Props & { stored: Draft | undefined }) {
  const { survey } = review;
  const questions = survey.reported;
  const pages = pagesOf(questions);
  const blank = { accept: [], replies: questions.map(() => null), page: 0 };
  const [draft, setDraft] = useState<Omit<Draft, "closes_at">>(stored ?? blank);
  const [hasAgreed, setAgreed] = useState(stored !== undefined);
  const [isChanging, setChanging] = useState(false);
  const [to, setTo] = useState<TypedAddress>();
  const [isChoosingPayout, setChoosingPayout] = useState(false);
  const [backup, setBackup] = useState<BackupSource>();
  const [unsaved, setUnsaved] = useState<Refusal>();
  const [done, setDone] = useState<Parameters<Progress>>(["proving", 0]);
  const { run, isBusy, problem } = useAction();

  function change(changes: Partial<Draft>): void {
    const next = { ...draft, ...changes };
    setDraft(next);
    desk.keep({ ...next, closes_at: survey.closesAt }).then(
      () => setUnsaved(undefined),
      (error) => setUnsaved(asRefusal(error)),
    );
  }
  const decline = () =>
    void desk.keep(undefined).then(desk.leave, (error) => setUnsaved(asRefusal(error)));

  if (isBusy) return <Working stage={done[0]} share={done[1]} />;
  if (!hasAgreed)
    return (
      <MainConsent
        review={review}
        shufflesOver={desk.shufflesOver}
        onAgree={() => setAgreed(true)}
        onDecline={decline}
      />
    );
  const consent = review.consents.find((each) => !draft.accept.includes(each));
  if (consent) {
    const agree = () => setDraft({ ...draft, accept: [...draft.accept, consent] });
    return (
      <FurtherConsent
        key={consent}
        consent={consent}
        review={review}
        onAgree={agree}
        onDecline={decline}
      />
    );
  }

  const { replies } = draft;
  const shown = shownPages(pages, questions, replies);
  const unfinished = firstUnfinished(pages, questions, replies);
  // A changed reply can hide a page, or show a question on one that was finished.
  const place = Math.min(shown.find((each) => each >= draft.page) ?? pages.length, unfinished);
  const back = () => {
    const earlier = shown.filter((each) => each < place).pop();
    setChanging(false);
    if (earlier === undefined) setAgreed(false);
    else change({ page: earlier });
  };
  const page = pages[place];
  if (page) {
    return (
      <QuestionPage
        key={place}
        page={page}
        part={[shown.indexOf(place) + 1, shown.length]}
        questions={questions}
        replies={replies}
        problem={unsaved}
        onward={isChanging ? "Done" : "Next"}
        onShown={() => desk.begin(draft.accept)}
        onReplies={(changed: Replies) => change({ replies: [...changed], page: place })}
        onNext={() => change({ page: isChanging ? pages.length : place + 1 })}
        onBack={back}
      />
    );
  }

  if (isChoosingPayout) {
    const choose = (typed: string) => {
      const found = typed.trim() ? readAddress(typed) : undefined;
      if (found) desk.checkRecipient(found.address);
      setTo(found);
      setChoosingPayout(false);
    };
    return (
      <Payout typed={to?.typed ?? ""} onChoose={choose} onBack={() => setChoosingPayout(false)} />
    );
  }
  const values = slotValues(questions, replies);
  const choices = { accept: draft.accept, values, to: to?.address, route: desk.route };
  function send(): void {
    setBackup(undefined);
    setDone(["proving", 0]);
    void run(() => desk.send(choices, (...progress) => setDone(progress)));
  }
  async function sendIfSafe(): Promise<void> {
    const needed = to ? undefined : await desk.neededBackup();
    if (needed) setBackup(needed);
    else send();
  }
  if (backup) {
    const choosePayout = () => {
      setBackup(undefined);
      setChoosingPayout(true);
    };
    return (
      <Safekeeping
        source={backup}
        onSafe={send}
        onChoosePayout={choosePayout}
        onBack={() => setBackup(undefined)}
      />
    );
  }
  return (
    <Checking
      review={review}
      pages={shown.map((each) => [each, pages[each]] as const)}
      replies={replies}
      choices={choices}
      to={to}
      problem={problem ?? unsaved}
      onShown={desk.expect}
      onChange={(chosen) => {
        setChanging(true);
        change({ page: chosen });
      }}
      onChoosePayout={() => setChoosingPayout(true)}
      onSend={() => sendIfSafe().catch((error) => setUnsaved(asRefusal(error)))}
      onBack={back}
      onDecline={decline}
    />
  );
}

interface SafekeepingProps {
  source: BackupSource;
  onSafe: () => void;
  onChoosePayout: () => void;
  onBack: () => void;
}

/** The step of Send that keeps a reward from depending on this browser's storage. */
function Safekeeping({ source, onSafe, onChoosePayout, onBack }: SafekeepingProps) {
  const others = (
    <>
      <Button isQuiet onClick={onChoosePayout}>
        Pay my own address instead
      </Button>
      <Button isQuiet onClick={onBack}>
        Back
      </Button>
    </>
  );
  return (
    <SavingBackup
      source={source}
      title="First, keep your reward safe"
      confirmation="I have it. Send"
      onConfirmed={onSafe}
      others={others}
    >
      Your answers aren’t sent yet. Your reward may take days to come, and by then this browser may
      have cleared your wallet.
    </SavingBackup>
  );
}

function Payout(props: { typed: string; onChoose: (typed: string) => void; onBack: () => void }) {
  const back = (
    <Button isQuiet onClick={props.onBack}>
      Back
    </Button>
  );
  return (
    <Screen title="Where should the reward go?">
      <p>
        This wallet is the most private place, but moving the reward on from it costs a fee in
        ether. An address of your own needs no fee, but is shown in public beside your blurred
        answers.
      </p>
      <Form
        submit="Continue"
        busy="Checking…"
        onSubmit={(text) => props.onChoose(text("address"))}
        others={back}
      >
        <Field
          label="Your Ethereum address"
          name="address"
          hint="Leave it empty to keep the reward in this wallet."
          value={props.typed}
          isOptional
        />
      </Form>
    </Screen>
  );
}

function Working({ stage, share }: { stage: Parameters<Progress>[0]; share: number }) {
  const label =
    stage === "downloading"
      ? "Downloading what keeps your answers private. This happens only once."
      : "Blurring your answers, and proving that it was done fairly.";
  return (
    <Screen title="Sending your answers">
      <p id="stage" role="status">
        {label}
      </p>
      <progress aria-labelledby="stage" max={100} value={Math.round(100 * share)} />
      <p class="aside">Keep this page open for a few seconds.</p>
    </Screen>
  );
}
