/** The wallet's side of a relayer. */

import { type Address, zeroAddress } from "viem";
import * as z from "zod/mini";
import { jsonOf } from "../chain/http.ts";
import { holdFor, leastFeeFor, waitFor } from "../protocol/batching.ts";
import { writeDocument } from "../protocol/documents.ts";
import { deploymentPath } from "../protocol/link.ts";
import { RESPONSE, type SurveyResponse } from "../protocol/statement.ts";
import type { LiveSurvey, Survey } from "../protocol/survey.ts";
import { address, id, natural, uint256 } from "../protocol/values.ts";
import { Service, ServiceRefused } from "./service.ts";

const seconds = z.number().check(z.gte(0));

const offerShape = z.object({
  address,
  chain_id: z.number(),
  contract: address,
  least_fee: z.nullable(uint256),
  tokens: z.array(z.object({ token: address, least_fee: uint256 })),
  // The first release's relayer states none of these.
  shortest_wait: z._default(seconds, 0),
  longest_wait: z._default(seconds, 0),
  batch_size: z._default(id, 1),
  batch_discount: z._default(natural.check(z.lte(100)), 0),
  shuffles: z._default(z.boolean(), false),
});

const ticketShape = z.object({ send_by: natural });

type Offer = z.output<typeof offerShape>;

export class Relayer {
  readonly #service: Service;
  readonly #offer: Offer;

  /** Asks for its terms for one deployment. That request says nothing about the holder. */
  static async at(url: string, chainId: number, contract: Address): Promise<Relayer> {
    const isOurs = (offer: Offer) => offer.chain_id === chainId && offer.contract === contract;
    const root = new Service(url, "relayer");
    const first = await offerOf(root);
    if (isOurs(first)) return new Relayer(root, first);

    const further = new Service(url, "relayer", deploymentPath(contract));
    const second = await offerOf(further).catch((error) => {
      if (!(error instanceof ServiceRefused)) throw error;
    });
    if (second && isOurs(second)) return new Relayer(further, second);
    throw root.refusal("serves other surveys than these.");
  }

  private constructor(service: Service, offer: Offer) {
    this.#service = service;
    this.#offer = offer;
  }

  /** Whom a response must name for its fee. */
  get address(): Address {
    return this.#offer.address;
  }

  /** The seconds over which it says that it would gather a shuffled batch. 0 if it has none. */
  shufflesOver(survey: LiveSurvey): number {
    const offer = this.#offer;
    return offer.shuffles && offer.batch_size > 1 ? holdFor(survey, offer) : 0;
  }

  takes(survey: Survey): boolean {
    const { terms } = survey.opening;
    const { least_fee, tokens } = this.#offer;
    const inToken = tokens.find(({ token }) => token === terms.token)?.least_fee ?? null;
    const least = terms.token === zeroAddress ? least_fee : inToken;
    return least !== null && terms.relayerFee >= leastFeeFor(survey, this.#offer, least);
  }

  /** Throws if it would refuse this survey's fee, before any privacy is spent on finding out. */
  checkTakes(survey: Survey): void {
    if (!this.takes(survey)) {
      throw this.#service.refusal("won't work for this survey's fee. Choose another in Settings.");
    }
  }

  /**
   * Hands it over. Whether it was counted is for the chain to say.
   *
   * Gives the seconds within which it will be sent. The wallet tries again only after those, so a
   * promise counts for no more than the relayer's own terms allow.
   */
  async send(response: SurveyResponse, survey: LiveSurvey): Promise<number> {
    const text = await this.#service.request("/responses", writeDocument(RESPONSE, response));
    const promised = ticketShape.safeParse(jsonOf({ status: 200, text })).data?.send_by ?? 0;
    const left = Math.min(promised, survey.closesAt) - survey.now;
    return Math.max(0, Math.min(left, waitFor(survey, this.#offer)));
  }
}

async function offerOf(service: Service): Promise<Offer> {
  const text = await service.request("/relayer");
  const offer = offerShape.safeParse(jsonOf({ status: 200, text })).data;
  if (!offer) throw service.refusal("stated terms that can't be read.");
  return offer;
}
