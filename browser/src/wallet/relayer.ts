/** The wallet's side of a relayer. */

import { type Address, zeroAddress } from "viem";
import * as z from "zod/mini";
import { jsonOf } from "../chain/http.ts";
import { writeDocument } from "../protocol/documents.ts";
import { deploymentPath } from "../protocol/link.ts";
import { RESPONSE, type SurveyResponse } from "../protocol/statement.ts";
import type { Survey } from "../protocol/survey.ts";
import { address, uint256 } from "../protocol/values.ts";
import { Service, ServiceRefused } from "./service.ts";

const offerShape = z.object({
  address,
  chain_id: z.number(),
  contract: address,
  least_fee: z.nullable(uint256),
  tokens: z.array(z.object({ token: address, least_fee: uint256 })),
  longest_wait: z.nullish(z.number().check(z.gte(0))),
});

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

  /** The seconds for which it says that it may hold a response, to fill a batch. */
  get longestWait(): number {
    return this.#offer.longest_wait ?? 0;
  }

  takes({ opening: { terms } }: Survey): boolean {
    const { least_fee, tokens } = this.#offer;
    const inToken = tokens.find(({ token }) => token === terms.token)?.least_fee ?? null;
    const least = terms.token === zeroAddress ? least_fee : inToken;
    return least !== null && terms.relayerFee >= least;
  }

  /** Throws if it would refuse this survey's fee, before any privacy is spent on finding out. */
  checkTakes(survey: Survey): void {
    if (!this.takes(survey)) {
      throw this.#service.refusal("won't work for this survey's fee. Choose another in Settings.");
    }
  }

  /** Hands it over. Whether it was counted is for the chain to say. */
  async send(response: SurveyResponse): Promise<void> {
    await this.#service.request("/responses", writeDocument(RESPONSE, response));
  }
}

async function offerOf(service: Service): Promise<Offer> {
  const text = await service.request("/relayer");
  const offer = offerShape.safeParse(jsonOf({ status: 200, text })).data;
  if (!offer) throw service.refusal("stated terms that can't be read.");
  return offer;
}
