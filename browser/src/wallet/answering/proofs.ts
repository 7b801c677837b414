/** Each deployment's prover, and the work that it can do while the person is still reading. */

import type { Address } from "viem";
import { expect } from "../../errors.ts";
import { middleOf } from "../../protocol/questions/slot.ts";
import type { LiveSurvey } from "../../protocol/survey/survey.ts";
import { Prover } from "../../proving/prover.ts";
import { pinnedAt, type Settings } from "../../settings.ts";
import type { Connection } from "../connection.ts";
import { entryFor } from "../records/state.ts";
import type { Store } from "../records/store.ts";
import type { Consent } from "../review/review.ts";
import { type Choices, type LastSeen, prepareResponse } from "./preparing.ts";

/** Keeps the provers, and starts them ahead of need. */
export class Proofs {
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #connection: Connection;
  readonly #lastSeen: LastSeen;
  readonly #provers = new Map<Address, Prover>();

  constructor(store: Store, settings: Settings, connection: Connection, lastSeen: LastSeen) {
    this.#store = store;
    this.#settings = settings;
    this.#connection = connection;
    this.#lastSeen = lastSeen;
  }

  /** Gives the prover of the survey's deployment. */
  proverFor({ opening: { contract } }: LiveSurvey): Prover {
    const { proving } = pinnedAt(this.#settings, contract);
    expect(proving, "a deployment that the page proves for");
    const prover = this.#provers.get(contract) ?? new Prover(proving);
    this.#provers.set(contract, prover);
    return prover;
  }

  /** While the person reads, starts the part of the proof that is the same for any answers. */
  async startOn(survey: LiveSurvey, accept: readonly Consent[]): Promise<void> {
    const slots = survey.reported.flatMap((question) => question.slots);
    const values = slots.map((slot) => (slot.isDependent ? middleOf(slot) : 0));
    const task = await this.#taskAhead(survey, { accept, values, route: null });
    if (task) this.proverFor(survey).startOn(task);
  }

  /** Starts the proof that `Responses.proveAndStore` will probably need. */
  async proveAhead(survey: LiveSurvey, choices: Choices): Promise<void> {
    const task = await this.#taskAhead(survey, choices);
    if (task) this.proverFor(survey).proveAhead(task);
  }

  /**
   * Works out what to prove ahead, from the last overview. It stores nothing and makes no request,
   * since a request now would show how long the questions took, or that an answer was changed.
   */
  async #taskAhead(survey: LiveSurvey, choices: Choices) {
    const finding = this.#lastSeen(survey);
    const relayer = finding && this.#connection.knownPayee(choices.route, finding.survey);
    const contents = await this.#store.read();
    if (!finding || !relayer || entryFor(contents.state, survey.opening.scope)) return undefined;
    return (await prepareResponse(this.#connection, finding, contents, { ...choices, relayer }))
      .task;
  }
}
