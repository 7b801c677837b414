/** One deployment's surveys contract, of either protocol. */

import { type Address, type Hex, keccak256 } from "viem";
import { Refusal, unlessMalformed } from "../errors.ts";
import type { Currency } from "../protocol/amounts.ts";
import type { Encoding } from "../protocol/encoding.ts";
import type { Schema } from "../protocol/schema.ts";
import type { Opening } from "../protocol/scope.ts";
import { type LiveSurvey, readSurvey, type Survey, type SurveyState } from "../protocol/survey.ts";
import type { DeploymentSettings } from "../settings.ts";
import { Contract } from "./contract.ts";
import type { Layout, SurveysAbi, VerifierAbi } from "./layout.ts";
import { LogReader } from "./logs.ts";
import type { Block, Moment, Node } from "./node.ts";
import { checkedOpening } from "./openings.ts";
import { currencyAt } from "./tokens.ts";
import { VERSIONS } from "./versions.ts";

/** Whom a counted response paid, and where that is on the chain. */
export interface Payment {
  recipient: Address;
  block: number;
  transaction: Hex;
}

export class Deployment {
  readonly settings: DeploymentSettings;
  readonly encoding: Encoding;
  /** alpha; beta, gamma and delta; then a point for 1 and for each input. In the EVM's order. */
  readonly verifyingKey: readonly bigint[];
  readonly #node: Node;
  readonly #chainId: number;
  readonly #layout: Layout;
  readonly #surveys: Contract<SurveysAbi>;
  readonly #logs: LogReader;
  // By scope, because after a reorg the same id can be another survey.
  readonly #known = new Map<bigint, (Survey & { currency: Currency }) | null>();

  /** Refuses contracts other than those that the page pins. */
  static async connect(node: Node, chainId: number, settings: DeploymentSettings) {
    for (const { address, hash } of settings.code) {
      if (keccak256(await node.code(address)) !== hash) {
        throw new Refusal(
          "unknown-contract",
          `The survey system that ${node.host} shows isn't the one that this page was made for, so it isn't safe to use.`,
        );
      }
    }
    const abi = VERSIONS[settings.protocol].layout.batchVerifier as VerifierAbi;
    const key = await new Contract(node, abi, settings.batch_verifier).read("verifyingKey", []);
    const [gamma, delta] = [key.slice(6, 10), key.slice(10, 14)];
    if (gamma.join() === delta.join()) {
      throw new Refusal("forgeable-key", "Anyone could forge answers in this survey system.");
    }
    return new Deployment(node, chainId, settings, key);
  }

  private constructor(
    node: Node,
    chainId: number,
    settings: DeploymentSettings,
    verifyingKey: readonly bigint[],
  ) {
    const { encoding, layout } = VERSIONS[settings.protocol];
    this.settings = settings;
    this.encoding = encoding;
    this.verifyingKey = verifyingKey;
    this.#node = node;
    this.#chainId = chainId;
    this.#layout = layout;
    this.#surveys = new Contract(node, layout.surveys as SurveysAbi, settings.surveys);
    this.#logs = new LogReader(node, settings.first_block);
  }

  /** Every survey's opening event, each checked to give its own scope. */
  async openings(head: Block): Promise<Opening[]> {
    const count = Number(await this.#surveys.read("surveyCount", [], head));
    const filter = this.#surveys.events("SurveyOpened");
    const decode = (log: Parameters<typeof filter.decode>[0]) =>
      checkedOpening(this.#layout, this.#chainId, this.settings.surveys, filter.decode(log));
    return this.#logs.read({ ...filter, decode }, head, "a survey", (events) => {
      const sound = events.filter((event, index) => event?.surveyId === BigInt(index + 1));
      return sound.length === count ? (sound as Opening[]) : null;
    });
  }

  /** Null for one that makes no sense beside its issuer's schema. Anyone may open a survey. */
  async survey(opening: Opening, schema: Schema, moment: Moment): Promise<LiveSurvey | null> {
    const state = await this.#state(opening, moment);
    if (!this.#known.has(opening.scope)) {
      const survey = unlessMalformed(() => readSurvey(opening, schema, this.encoding));
      const currency = await currencyAt(this.#node, opening.terms.token);
      this.#known.set(opening.scope, survey && { ...survey, currency });
    }
    const survey = this.#known.get(opening.scope);
    return survey ? { ...survey, ...state } : null;
  }

  /** By nullifier. Asking about just one would tell the node whose response it is. */
  payments(survey: LiveSurvey, head: Block): Promise<Map<bigint, Payment>> {
    const filter = this.#surveys.events("ResponseAccepted", survey.id);
    const decode = (log: Parameters<typeof filter.decode>[0]) => {
      const { position, response } = filter.decode(log);
      const { blockNumber: block, transactionHash: transaction } = log;
      const payment = { recipient: response.recipient, block, transaction };
      return [Number(position), response.nullifier, payment] as const;
    };
    return this.#logs.read({ ...filter, decode }, head, "some answers", (events) =>
      events.length === survey.responses && events.every(([position], index) => position === index)
        ? new Map(events.map(([, nullifier, payment]) => [nullifier, payment]))
        : null,
    );
  }

  /** A payment that failed, and waits for `withdraw`. */
  credit(token: Address, owner: Address): Promise<bigint> {
    return this.#surveys.read("creditOf", [token, owner]);
  }

  async #state(opening: Opening, { head, now }: Moment): Promise<SurveyState> {
    const stored = await this.#surveys.read("getSurvey", [opening.surveyId], head);
    if (stored.scope !== opening.scope) throw this.#node.incomplete("a survey");
    const { responses, closesAt, maxResponses } = stored;
    const status = responses === maxResponses ? "full" : now < closesAt ? "open" : "closed";
    return { status, responses, maxResponses, closesAt, now };
  }
}
