/** Each deployment's prover, and the work that it can do while the person is still reading. */

import { type Address, zeroAddress } from "viem";
import { VERSIONS } from "../../chain/versions.ts";
import { expect } from "../../errors.ts";
import { middleOf } from "../../protocol/questions/slot.ts";
import { type LiveSurvey, partsFilledBy } from "../../protocol/survey/survey.ts";
import { Prover } from "../../proving/prover.ts";
import { pinnedAt, type Settings } from "../../settings.ts";
import type { Connection } from "../connection.ts";
import { entryFor } from "../records/state.ts";
import type { Store } from "../records/store.ts";
import type { Review } from "../review/review.ts";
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
    const { proving, protocol } = pinnedAt(this.#settings, contract);
    expect(proving, "a deployment that the page proves for");
    const drawFresh = () => VERSIONS[protocol].encoding.freshInputs?.() ?? {};
    const prover = this.#provers.get(contract) ?? new Prover(proving, drawFresh);
    this.#provers.set(contract, prover);
    return prover;
  }

  /** While the consent is read, gives each part its head start. That makes no proof. */
  async startOn({ survey, consents }: Review): Promise<void> {
    const tasks = await this.#tasks(survey, { accept: consents, values: [] }, zeroAddress);
    if (tasks) this.proverFor(survey).workAhead(tasks, 0);
  }

  /**
   * Starts on the proofs that `Responses.proveAndStore` will probably need.
   *
   * `choices` has the values of the first `answered` self-reported questions. The parts that those
   * fill are proved, and the rest get a head start.
   */
  async workAhead(survey: LiveSurvey, choices: Choices, answered: number): Promise<void> {
    const payee = this.#connection.knownPayee(choices.route, survey);
    const tasks = await this.#tasks(survey, choices, payee ?? zeroAddress);
    // A proof names its relayer, so until that is known there can only be head starts.
    if (tasks) this.proverFor(survey).workAhead(tasks, payee ? partsFilledBy(survey, answered) : 0);
  }

  /**
   * Works out each part's task from the last overview, with stand-ins for the values still to come.
   * It stores nothing and makes no request, since a request now would show how long the questions
   * took, or that an answer was changed.
   */
  async #tasks(survey: LiveSurvey, choices: Omit<Choices, "route">, relayer: Address) {
    const finding = this.#lastSeen(survey);
    const contents = await this.#store.read();
    if (!finding || entryFor(contents.state, survey.opening.scope)) return undefined;
    const values = survey.reported
      .flatMap((question) => question.slots)
      .map((slot, place) => choices.values[place] ?? (slot.isDependent ? middleOf(slot) : 0));
    const order = { ...choices, values, relayer };
    return (await prepareResponse(this.#connection, finding, contents, order)).tasks;
  }
}
