/** How a stored response leaves the wallet: to a relayer, or as a file. */

import { zeroAddress } from "viem";
import { responseFile } from "../../protocol/encoding/response.ts";
import { heldUntil } from "../../protocol/relaying/batching.ts";
import { isMixed } from "../../protocol/relaying/mixing.ts";
import type { LiveSurvey } from "../../protocol/survey/survey.ts";
import type { Connection } from "../connection.ts";
import { withItem } from "../records/notes.ts";
import type { Store } from "../records/store.ts";
import type { Responses } from "./responses.ts";

/** Sends responses on, but only those that are stored and charged already. */
export class Delivery {
  readonly #store: Store;
  readonly #connection: Connection;
  readonly #responses: Responses;

  constructor(store: Store, connection: Connection, responses: Responses) {
    this.#store = store;
    this.#connection = connection;
    this.#responses = responses;
  }

  /**
   * Hands the kept response to a relayer, which is free however often it is done.
   *
   * Gives the time until which the relayer may hold it, which follows the survey's deadline. It is
   * handed over again only after the wait that `Relayer.send` gave.
   */
  async handIn(survey: LiveSurvey, route: string): Promise<number> {
    const { scope } = survey.opening;
    const earlier = (await this.#store.read()).notes.handed_in[`${scope}`];
    const due = earlier?.route === route ? earlier.due : undefined;
    if (due !== undefined && due > Date.now() / 1000) return heldUntil(survey, due);

    const relayer = await this.#connection.relayer(route, survey);
    const response = await this.#responses.kept(survey, relayer.address);
    const wait = await relayer.send(response, survey);
    if (due !== undefined && !isMixed(survey)) return heldUntil(survey, due);
    const handedIn = { route, due: Math.floor(Date.now() / 1000 + wait) };
    await this.#store.change(({ notes }) => ({
      notes: { ...notes, handed_in: withItem(notes.handed_in, scope, handedIn) },
    }));
    return heldUntil(survey, handedIn.due);
  }

  /** Gives the kept response as a file, which `vdp submit` or any relayer takes. */
  async file(survey: LiveSurvey): Promise<string> {
    return responseFile(await this.#responses.kept(survey, zeroAddress), survey);
  }
}
