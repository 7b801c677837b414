/** One contract's views and events, typed by its ABI. */

import {
  type Abi,
  type Address,
  type ContractEventName,
  type ContractFunctionArgs,
  type ContractFunctionName,
  type ContractFunctionReturnType,
  type DecodeEventLogReturnType,
  decodeEventLog,
  decodeFunctionResult,
  encodeEventTopics,
  encodeFunctionData,
  type Hex,
  numberToHex,
} from "viem";
import type { Block, Node } from "./node.ts";

/** Calls the views of the contract at one address, and decodes its events. */
export class Contract<const Parts extends Abi> {
  readonly address: Address;
  readonly #node: Node;
  readonly #abi: Abi;
  readonly #topics = new Map<string, Hex>();

  constructor(node: Node, abi: Parts, address: Address) {
    this.#node = node;
    this.#abi = abi;
    this.address = address;
  }

  /** Calls a view at `block`, or else at the latest block. */
  async read<Name extends ContractFunctionName<Parts, "view">>(
    name: Name,
    args: ContractFunctionArgs<Parts, "view", Name>,
    block?: Block,
  ): Promise<ContractFunctionReturnType<Parts, "view", Name>> {
    const call = { abi: this.#abi, functionName: name as string, args: args as unknown[] };
    const data = await this.#node.call(this.address, encodeFunctionData(call), block);
    try {
      return decodeFunctionResult({ ...call, data }) as never;
    } catch {
      throw this.#node.nonsense();
    }
  }

  /** Gives the hash by which logs name this event. */
  topic(name: ContractEventName<Parts>): Hex {
    const topic =
      this.#topics.get(name) ??
      (encodeEventTopics({ abi: this.#abi, eventName: name as string })[0] as Hex);
    this.#topics.set(name, topic);
    return topic;
  }

  /** Decodes an event from a log's data and its one indexed argument. Throws if it is another's. */
  decode<Name extends ContractEventName<Parts>>(
    name: Name,
    subject: number,
    data: Hex,
  ): DecodeEventLogReturnType<Parts, Name>["args"] {
    const topics: [Hex, Hex] = [this.topic(name), numberToHex(subject, { size: 32 })];
    return decodeEventLog({ abi: this.#abi, eventName: name as string, topics, data })
      .args as never;
  }
}
