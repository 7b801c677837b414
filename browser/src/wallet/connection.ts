/** Whom a wallet talks to: its node, and the relayer for each survey. */

import { type Address, zeroAddress } from "viem";
import { Chain } from "../chain/chain.ts";
import { checkedUrl } from "../chain/http.ts";
import type { LiveSurvey, Survey } from "../protocol/survey.ts";
import type { DeploymentSettings, Settings } from "../settings.ts";
import type { Notes } from "./notes.ts";
import { Relayer } from "./relayer.ts";
import { ServiceRefused } from "./service.ts";
import type { Store } from "./store.ts";

/** A deployment's usual relayer: none if it refused to state terms, unknown if out of reach. */
interface Usual {
  url: string;
  relayer: Relayer | "none" | "unknown";
}

export class Connection {
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #usual = new Map<Address, Usual>();
  #connected: { url: string; chain: Chain } | undefined;

  constructor(store: Store, settings: Settings) {
    this.#store = store;
    this.#settings = settings;
  }

  async chain(notes: Notes): Promise<Chain> {
    const url = notes.rpc ?? this.#settings.rpc;
    if (this.#connected?.url === url) return this.#connected.chain;
    const chain = await Chain.connect(url, this.#settings);
    this.#connected = { url, chain };
    return chain;
  }

  async learnRelayers(notes: Notes): Promise<void> {
    for (const { surveys, server } of this.#settings.deployments) {
      const [url, known] = [notes.relayer ?? server, this.#usual.get(surveys)];
      if (known?.url === url && known.relayer instanceof Relayer) continue;
      const relayer = await Relayer.at(url, this.#settings.chain_id, surveys).catch((error) =>
        error instanceof ServiceRefused ? ("none" as const) : ("unknown" as const),
      );
      this.#usual.set(surveys, { url, relayer });
    }
  }

  /** The relayer for a survey. One that the surveyor names comes last, and isn't contacted yet. */
  route(survey: Survey): string | null {
    const usual = this.#usual.get(survey.opening.contract);
    if (!usual) return null;
    const { url, relayer } = usual;
    if (relayer === "unknown" || (relayer !== "none" && relayer.takes(survey))) return url;
    try {
      return checkedUrl(survey.relayerUrl ?? "");
    } catch {
      return null;
    }
  }

  /** Whom a response by this route would name for the fee, if that is known with no request. */
  knownPayee(route: string | null, survey: Survey): Address | undefined {
    return route === null ? zeroAddress : this.#known(route, survey)?.address;
  }

  /** The seconds over which its route gathers a shuffled batch, if that is known with no request. */
  shufflesOver(survey: LiveSurvey): number | undefined {
    const route = this.route(survey);
    return route === null ? 0 : this.#known(route, survey)?.shufflesOver(survey);
  }

  /** On its terms of this moment. */
  async relayer(route: string, survey: Survey): Promise<Relayer> {
    const relayer = await Relayer.at(route, this.#settings.chain_id, survey.opening.contract);
    relayer.checkTakes(survey);
    return relayer;
  }

  /** Null stands for the page's own. Each is tried before it is kept. */
  async change(rpc: string | null, relayer: string | null): Promise<void> {
    const changes = { rpc: rpc && checkedUrl(rpc), relayer: relayer && checkedUrl(relayer) };
    if (changes.rpc) await Chain.connect(changes.rpc, this.#settings);
    if (changes.relayer) await this.#checkServesAny(changes.relayer);
    await this.learnRelayers((await this.#store.note(changes)).notes);
  }

  #known(route: string, survey: Survey): Relayer | undefined {
    const usual = this.#usual.get(survey.opening.contract);
    return usual?.url === route && usual.relayer instanceof Relayer ? usual.relayer : undefined;
  }

  async #checkServesAny(url: string): Promise<void> {
    const { chain_id, deployments } = this.#settings;
    const terms = ({ surveys }: DeploymentSettings) => Relayer.at(url, chain_id, surveys);
    await Promise.any(deployments.map(terms)).catch(({ errors }) => Promise.reject(errors[0]));
  }
}
