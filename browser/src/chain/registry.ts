/** IssuerRegistry: issuers' keys and schemas, and their status lists rebuilt from events. */

import { type Hex, hexToBytes, keccak256 } from "viem";
import { isValidKey, keyHash, type Point } from "../crypto/eddsa.ts";
import { StatusList } from "../crypto/status_list.ts";
import { at, Refusal } from "../errors.ts";
import type { IssuerRef } from "../protocol/credential.ts";
import { decodeText } from "../protocol/documents.ts";
import { readSchema, type Schema } from "../protocol/schema.ts";
import type { Settings } from "../settings.ts";
import { REGISTRY } from "./abi.ts";
import { Contract } from "./contract.ts";
import type { LogReader } from "./logs.ts";
import type { Block, Node } from "./node.ts";

/** The key is known to be sound, and to be the one behind its hash. */
export interface Issuer {
  ref: IssuerRef;
  key: Point;
  schema: Schema;
  schemaHash: Hex;
  publications: number;
}

export class Registry {
  readonly #contract: Contract<typeof REGISTRY>;
  readonly #logs: LogReader;
  readonly #chainId: number;
  readonly #lists = new Map<string, StatusList>();

  constructor(node: Node, logs: LogReader, settings: Settings) {
    this.#contract = new Contract(node, REGISTRY, settings.registry);
    this.#logs = logs;
    this.#chainId = settings.chain_id;
  }

  ref(id: number): IssuerRef {
    return { chain_id: this.#chainId, registry: this.#contract.address, id };
  }

  /** Null if there is none with this id. */
  async issuer(id: number, head: Block): Promise<Issuer | null> {
    if (id > (await this.#contract.read("issuerCount", [], head))) return null;
    const state = await this.#contract.read("getIssuer", [BigInt(id)], head);
    const { key, schema } = await this.#logs.read(
      this.#contract.events("IssuerRegistered", id),
      head,
      "an organiser's registration",
      (events) =>
        events.find(
          (event) =>
            event.keyHash === state.keyHash && keccak256(event.schema) === state.schemaHash,
        ) ?? null,
    );
    if (!isValidKey(key) || keyHash(key) !== state.keyHash) {
      throw new Refusal("invalid-issuer", "This organiser's signing key is unsound.");
    }
    const { schemaHash, publications } = state;
    return {
      ref: this.ref(id),
      key,
      schema: readSchema(decodeText(hexToBytes(schema))),
      schemaHash,
      publications,
    };
  }

  /** The list after that many publications. It is all downloaded, so no serial is asked about. */
  statusList(id: number, publication: number, head: Block): Promise<StatusList> {
    const filter = this.#contract.events("StatusPublished", id);
    return this.#logs.read(filter, head, "part of an organiser's list", (all) => {
      const events = all.slice(0, publication);
      if (events.length < publication) return null;
      if (events.some((event, index) => event.number !== index + 1)) return null;
      const issued = publication ? at(events, publication - 1).issued : 0;
      const revoked: Hex = `0x${events.map((event) => event.revoked.slice(2)).join("")}`;
      // A list keeps its tree once it is built, so surveys that froze the same one share it.
      const name = `${issued}:${keccak256(revoked)}`;
      const list = this.#lists.get(name) ?? new StatusList(issued, serialsIn(revoked));
      this.#lists.set(name, list);
      return list;
    });
  }
}

function serialsIn(revoked: Hex): number[] {
  return (revoked.slice(2).match(/.{6}/g) ?? []).map((serial) => Number.parseInt(serial, 16));
}
