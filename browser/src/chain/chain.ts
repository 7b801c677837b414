/** The page's deployment, seen through one node. */

import { type Address, keccak256 } from "viem";
import { Refusal, unlessMalformed } from "../errors.ts";
import type { Currency } from "../protocol/amounts.ts";
import type { Schema } from "../protocol/schema.ts";
import { deriveScope, type Opening } from "../protocol/scope.ts";
import { type LiveSurvey, readSurvey, type Survey, type SurveyState } from "../protocol/survey.ts";
import type { Settings } from "../settings.ts";
import { BATCH_VERIFIER, SURVEYS } from "./abi.ts";
import { Contract } from "./contract.ts";
import { LogReader } from "./logs.ts";
import { type Block, Node, smallQuantity } from "./node.ts";
import { Registry } from "./registry.ts";
import { currencyAt } from "./tokens.ts";

/** One block, at which everything in a view is read, and the chain's time. */
export interface Moment {
  head: Block;
  now: number;
}

export class Chain {
  readonly node: Node;
  readonly registry: Registry;
  readonly surveys: Contract<typeof SURVEYS>;
  /** alpha; beta, gamma and delta; then a point for 1 and for each input. In the EVM's order. */
  readonly verifyingKey: readonly bigint[];
  readonly #settings: Settings;
  readonly #logs: LogReader;
  // By scope, because after a reorg the same id can be another survey.
  readonly #known = new Map<bigint, (Survey & { currency: Currency }) | null>();

  /** Refuses a node on another chain, and contracts other than those that the page pins. */
  static async connect(url: string, settings: Settings): Promise<Chain> {
    const node = new Node(url);
    if ((await node.request(smallQuantity, "eth_chainId")) !== settings.chain_id) {
      throw new Refusal(
        "wrong-chain",
        `${node.host} serves another network than the one that these surveys are on.`,
      );
    }
    for (const { address, hash } of settings.code) {
      if (keccak256(await node.code(address)) !== hash) {
        throw new Refusal(
          "unknown-contract",
          `The survey system that ${node.host} shows isn't the one that this page was made for, so it isn't safe to use.`,
        );
      }
    }
    const verifier = new Contract(node, BATCH_VERIFIER, settings.batch_verifier);
    const key = await verifier.read("verifyingKey", []);
    const [gamma, delta] = [key.slice(6, 10), key.slice(10, 14)];
    if (gamma.join() === delta.join()) {
      throw new Refusal("forgeable-key", "Anyone could forge answers in this survey system.");
    }
    return new Chain(node, settings, key);
  }

  private constructor(node: Node, settings: Settings, verifyingKey: readonly bigint[]) {
    this.node = node;
    this.verifyingKey = verifyingKey;
    this.#settings = settings;
    this.#logs = new LogReader(node, settings.first_block);
    this.registry = new Registry(node, this.#logs, settings);
    this.surveys = new Contract(node, SURVEYS, settings.surveys);
  }

  async moment(): Promise<Moment> {
    const head = await this.node.head();
    // A local chain makes no blocks while idle, so its head's time is old.
    return { head, now: this.#settings.is_local ? await this.node.pendingTime() : head.timestamp };
  }

  /** Every survey's opening event, each checked to give its own scope. */
  async openings(head: Block): Promise<Opening[]> {
    const count = Number(await this.surveys.read("surveyCount", [], head));
    const { chain_id, surveys } = this.#settings;
    const filter = this.surveys.events("SurveyOpened");
    const decode: (...log: Parameters<typeof filter.decode>) => Opening | null = (log) => {
      const opening = filter.decode(log);
      const scope = unlessMalformed(() => deriveScope(chain_id, surveys, opening));
      return scope === opening.scope ? opening : null;
    };
    return this.#logs.read({ ...filter, decode }, head, "a survey", (events) => {
      const sound = events.filter((event, index) => event?.surveyId === BigInt(index + 1));
      return sound.length === count ? (sound as Opening[]) : null;
    });
  }

  /** Null for one that makes no sense beside its issuer's schema. Anyone may open a survey. */
  async survey(opening: Opening, schema: Schema, moment: Moment): Promise<LiveSurvey | null> {
    const state = await this.#state(opening, moment);
    if (!this.#known.has(opening.scope)) {
      const survey = unlessMalformed(() => readSurvey(opening, schema));
      const currency = await currencyAt(this.node, opening.terms.token);
      this.#known.set(opening.scope, survey && { ...survey, currency });
    }
    const survey = this.#known.get(opening.scope);
    return survey ? { ...survey, ...state } : null;
  }

  /** Whom each nullifier paid. Asking about just one would tell the node whose response it is. */
  payments(survey: LiveSurvey, head: Block): Promise<Map<bigint, Address>> {
    const filter = this.surveys.events("ResponseAccepted", survey.id);
    const decode = (log: Parameters<typeof filter.decode>[0]) => {
      const { position, response } = filter.decode(log);
      return [Number(position), response.nullifier, response.recipient] as const;
    };
    return this.#logs.read({ ...filter, decode }, head, "some answers", (events) =>
      events.length === survey.responses && events.every(([position], index) => position === index)
        ? new Map(events.map(([, nullifier, recipient]) => [nullifier, recipient]))
        : null,
    );
  }

  async #state(opening: Opening, { head, now }: Moment): Promise<SurveyState> {
    const stored = await this.surveys.read("getSurvey", [opening.surveyId], head);
    if (stored.scope !== opening.scope) throw this.node.incomplete("a survey");
    const { responses, closesAt, maxResponses } = stored;
    const status = responses === maxResponses ? "full" : now < closesAt ? "open" : "closed";
    return { status, responses, closesAt, now };
  }
}
