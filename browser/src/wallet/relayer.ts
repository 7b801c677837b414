/** The wallet's side of a relayer. */

import { type Address, zeroAddress } from "viem";
import * as z from "zod/mini";
import { jsonOf } from "../chain/http.ts";
import { writeDocument } from "../protocol/documents.ts";
import { RESPONSE, type SurveyResponse } from "../protocol/statement.ts";
import type { Survey } from "../protocol/survey.ts";
import { address, uint256 } from "../protocol/values.ts";
import type { Settings } from "../settings.ts";
import { Service } from "./service.ts";

const offerShape = z.object({
  address,
  chain_id: z.number(),
  contract: address,
  least_fee: z.nullable(uint256),
  tokens: z.array(z.object({ token: address, least_fee: uint256 })),
});

export class Relayer {
  readonly #service: Service;
  readonly #offer: z.output<typeof offerShape>;

  /** Asks for its terms. That request says nothing about the holder. */
  static async at(url: string, settings: Settings): Promise<Relayer> {
    const service = new Service(url, "relayer");
    const text = await service.request("/relayer");
    const offer = offerShape.safeParse(jsonOf({ status: 200, text })).data;
    if (!offer) throw service.refusal("stated terms that can't be read.");
    if (
      offer.chain_id !== settings.chain_id ||
      offer.contract !== settings.deployments[0].surveys
    ) {
      throw service.refusal("serves other surveys than these.");
    }
    return new Relayer(service, offer);
  }

  private constructor(service: Service, offer: z.output<typeof offerShape>) {
    this.#service = service;
    this.#offer = offer;
  }

  /** Whom a response must name for its fee. */
  get address(): Address {
    return this.#offer.address;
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
