/** From a person's choices to a response: its draft, its proof, its charge and its delivery. */

import { type Address, zeroAddress } from "viem";
import { Refusal } from "../../errors.ts";
import { writeDocument } from "../../protocol/documents.ts";
import type { Opening } from "../../protocol/encoding/scope.ts";
import { nullifierOf, RESPONSE, type SurveyResponse } from "../../protocol/encoding/statement.ts";
import { middleOf } from "../../protocol/questions/slot.ts";
import { heldUntil } from "../../protocol/relaying/batching.ts";
import { isMixed } from "../../protocol/relaying/mixing.ts";
import type { LiveSurvey } from "../../protocol/survey/survey.ts";
import { type Progress, Prover } from "../../proving/prover.ts";
import { pinnedAt, type Settings } from "../../settings.ts";
import type { Connection } from "../connection.ts";
import { entryOf, type Finding } from "../overview.ts";
import { isBackedUp } from "../records/backup_coverage.ts";
import { withItem } from "../records/notes.ts";
import { entryFor, withEntry } from "../records/state.ts";
import type { Contents, Store } from "../records/store.ts";
import { valuesGone, valuesToProve } from "../records/true_values.ts";
import { checkUnlinked, noMixingRoute } from "../review/hiding.ts";
import { assess, type Consent, type Review, serialToRecord } from "../review/review.ts";
import { payoutAccount } from "../rewards/payouts.ts";
import { tooLate } from "./drafts.ts";
import type { Relayer } from "./relayer.ts";

export interface Choices {
  accept: readonly Consent[];
  /** The true value for each self-reported slot. */
  values: readonly number[];
  /** Without it, the reward goes to a fresh address whose key the wallet can derive. */
  to?: Address | undefined;
  /** The relayer that the person was told of; null to make a file for anyone to send. */
  route: string | null;
}

const UNWATCHED: Progress = () => undefined;

export class Responses {
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #connection: Connection;
  readonly #provers = new Map<Address, Prover>();
  #open: readonly Finding[] = [];

  constructor(store: Store, settings: Settings, connection: Connection) {
    this.#store = store;
    this.#settings = settings;
    this.#connection = connection;
  }

  /** Fetches the prover's files for every open survey. If only eligible people did, it would give them away. */
  prepareFor(findings: readonly Finding[]): void {
    this.#open = findings.filter(({ survey }) => survey.status === "open");
    for (const { survey } of this.#open) this.#prover(survey.opening).prepare();
  }

  /** Gets ready to prove, while the person reads. It makes no request. */
  warmUp({ opening }: LiveSurvey): void {
    this.#prover(opening).warmUp();
  }

  /** While the person reads, starts the part of the proof that is the same for any answers. */
  async startOn(survey: LiveSurvey, accept: readonly Consent[]): Promise<void> {
    const slots = survey.reported.flatMap((question) => question.slots);
    const values = slots.map((slot) => (slot.isDependent ? middleOf(slot) : 0));
    const task = await this.#taskAhead(survey, { accept, values, route: null });
    if (task) this.#prover(survey.opening).startOn(task);
  }

  /** Starts the proof that `give` will probably need. */
  async proveAhead(survey: LiveSurvey, choices: Choices): Promise<void> {
    const task = await this.#taskAhead(survey, choices);
    if (task) this.#prover(survey.opening).proveAhead(task);
  }

  /** Drops a proof that was started ahead, and won't be sent. */
  forget({ opening }: LiveSurvey): void {
    this.#prover(opening).forget();
  }

  /** Whether a reward paid to this wallet would be lost with the browser's storage. It makes no request. */
  async needsBackup(survey: LiveSurvey): Promise<boolean> {
    const finding = this.#lastSeen(survey);
    return finding !== undefined && isRewardAtRisk(finding, await this.#store.read());
  }

  /** Proves an answer to the very survey that was reviewed, charges its ε, and keeps it. */
  async give(survey: LiveSurvey, choices: Choices, progress: Progress): Promise<void> {
    const { route } = choices;
    if (route === null && isMixed(survey)) throw noMixingRoute();
    const relayer = route === null ? null : await this.#connection.relayer(route, survey);
    await relayer?.checkTakesToday(survey);
    if (relayer) await this.#checkNotHeld(survey, relayer, choices.accept);
    await this.#response(survey, relayer?.address ?? zeroAddress, choices, progress);
  }

  /**
   * Hands the kept response to a relayer, which is free however often it is done.
   *
   * Gives the time until which the relayer may hold it, which follows the survey's deadline. It is
   * handed over again only after the wait that `Relayer.send` gave.
   */
  async deliver(survey: LiveSurvey, route: string): Promise<number> {
    const { scope } = survey.opening;
    const earlier = (await this.#store.read()).notes.handed_in[`${scope}`];
    const due = earlier?.route === route ? earlier.due : undefined;
    if (due !== undefined && due > Date.now() / 1000) return heldUntil(survey, due);

    const relayer = await this.#connection.relayer(route, survey);
    const response = await this.#response(survey, relayer.address, null, UNWATCHED);
    const wait = await relayer.send(response, survey);
    if (due !== undefined && !isMixed(survey)) return heldUntil(survey, due);
    const handedIn = { route, due: Math.floor(Date.now() / 1000 + wait) };
    await this.#store.change(({ notes }) => ({
      notes: { ...notes, handed_in: withItem(notes.handed_in, scope, handedIn) },
    }));
    return heldUntil(survey, handedIn.due);
  }

  /** The kept response as a file, which `vdp submit` or any relayer takes. */
  async file(survey: LiveSurvey): Promise<string> {
    return writeDocument(RESPONSE, await this.#response(survey, zeroAddress, null, UNWATCHED));
  }

  /**
   * What to prove ahead, worked out from the last overview. It stores nothing and makes no request,
   * since a request now would show how long the questions took, or that an answer was changed.
   */
  async #taskAhead(survey: LiveSurvey, choices: Choices) {
    const finding = this.#lastSeen(survey);
    const relayer = finding && this.#connection.knownPayee(choices.route, finding.survey);
    const contents = await this.#store.read();
    if (!finding || !relayer || entryFor(contents.state, survey.opening.scope)) return undefined;
    return (await this.#planned(finding, contents, { ...choices, relayer })).task;
  }

  /** Without `choices` it only gives an answer that was consented to before. */
  async #response(
    survey: LiveSurvey,
    relayer: Address,
    choices: Choices | null,
    progress: Progress,
  ) {
    const { scope } = survey.opening;
    const stored = await this.#store.change(async (contents) => {
      const { state, notes } = contents;
      const earlier = entryFor(state, scope);
      const kept = earlier?.response;
      if (!earlier && !choices) throw new Refusal("not-answered", "You haven't answered this.");
      // A backup that was added since Send has brought a response, whose answers and address stand.
      if (kept && choices) throw tooLate();
      const values = valuesToProve(survey, earlier, choices?.values ?? null);
      if (kept && [relayer, zeroAddress].includes(kept.relayer)) return {};
      // Anyone may submit a response, whichever relayer it names.
      if (!values && kept && relayer === zeroAddress) return {};
      if (!values) throw valuesGone();

      const finding = this.#lastSeen(survey);
      if (!finding) {
        throw new Refusal("survey-changed", "This survey has ended, or another has its place.");
      }
      const order = { accept: choices?.accept ?? [], values, relayer };
      const to = kept?.recipient ?? choices?.to;
      const { task, recipient, entry } = await this.#planned(finding, contents, { ...order, to });
      if (!earlier) checkUnlinked(state, survey, recipient);
      if (!earlier && !to && isRewardAtRisk(finding, contents)) {
        throw new Refusal(
          "backup-needed",
          "No backup opens this reward yet, so nothing was sent. Press Send again to save one.",
        );
      }
      const proven = await this.#prover(survey.opening).prove(task, progress);
      const response: SurveyResponse = { survey: survey.id, recipient, relayer, ...proven };
      return {
        state: withEntry(state, { ...entry, response }),
        notes: { ...notes, drafts: withItem(notes.drafts, scope, undefined) },
      };
    });
    // From what was stored, so that no proof leaves before its charge and values are on disk.
    const response = entryFor(stored.state, scope)?.response;
    if (!response) throw new Error("the response was just stored");
    return response;
  }

  /** What to prove, and the ledger's line for it. Throws if the wallet's rules forbid it. */
  async #planned(
    finding: Finding,
    { state, notes }: Contents,
    { accept, values, to, relayer }: Omit<Choices, "route"> & { relayer: Address },
  ) {
    const { review, member } = assess(finding, state);
    checkMayAnswer(review, accept);
    if (!member || !finding.status) throw new Error("a review with no obstacle has both");

    const { survey, issuer, status } = finding;
    const { opening } = survey;
    const { secret, credential } = member;
    const recipient = to ?? payoutAccount(secret, opening.scope).address;
    const { encoding, verifyingKey } = (await this.#connection.chain(notes)).deploymentOf(opening);
    const inputs = encoding.circuitInputs({
      opening,
      issuerKey: issuer.key,
      statusPath: status.path(credential.serial),
      recipient,
      relayer,
      secret,
      credential,
      values,
    });
    const true_values = values.length
      ? { values: [...values], closes_at: survey.closesAt }
      : undefined;
    const serial = serialToRecord(member);
    const entry = { ...entryOf(survey, member), charges: review.charges, true_values, serial };
    return { task: { inputs, verifyingKey }, recipient, entry };
  }

  /** Throws if this would be a first response here, and the relayer has one from another copy. */
  async #checkNotHeld(survey: LiveSurvey, relayer: Relayer, accept: readonly Consent[]) {
    const [finding, { state }] = [this.#lastSeen(survey), await this.#store.read()];
    if (!finding || entryFor(state, survey.opening.scope)) return;
    const { review, member } = assess(finding, state);
    checkMayAnswer(review, accept);
    if (member)
      await relayer.checkHoldsNone(survey, nullifierOf(member.secret, survey.opening.scope));
  }

  #lastSeen({ opening }: LiveSurvey): Finding | undefined {
    return this.#open.find(({ survey }) => survey.opening.scope === opening.scope);
  }

  #prover({ contract }: Opening): Prover {
    const prover = this.#provers.get(contract) ?? new Prover(pinnedAt(this.#settings, contract));
    this.#provers.set(contract, prover);
    return prover;
  }
}

/** Whether the survey pays, and no backup has the secret that would answer it. */
function isRewardAtRisk(finding: Finding, { state, notes }: Contents): boolean {
  const { member } = assess(finding, state);
  const isPaid = finding.survey.opening.terms.reward > 0n;
  return isPaid && member !== undefined && !isBackedUp(notes, member, finding.issuer.ref);
}

function checkMayAnswer({ obstacle, consents }: Review, accept: readonly Consent[]): void {
  if (obstacle) throw obstacle;
  if (!consents.every((consent) => accept.includes(consent))) {
    throw new Refusal("consent-needed", "This survey needs an agreement that you haven't given.");
  }
}
