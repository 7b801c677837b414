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
import type { Filter } from "./logs.ts";
import type { Block, Node } from "./node.ts";

export class Contract<const Parts extends Abi> {
  readonly address: Address;
  readonly #node: Node;
  readonly #abi: Abi;

  constructor(node: Node, abi: Parts, address: Address) {
    this.#node = node;
    this.#abi = abi;
    this.address = address;
  }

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

  /** Of one issuer or survey, or without `id` of them all. */
  events<Name extends ContractEventName<Parts>>(
    name: Name,
    id?: number,
  ): Filter<DecodeEventLogReturnType<Parts, Name>["args"]> {
    const event = { abi: this.#abi, eventName: name as string };
    const signature = encodeEventTopics(event)[0] as Hex;
    return {
      address: this.address,
      topics: id === undefined ? [signature] : [signature, numberToHex(id, { size: 32 })],
      decode: ({ topics, data }) => decodeEventLog({ ...event, topics, data }).args as never,
    };
  }
}
