/** The ERC-20 tokens that rewards can be paid in. */

import { type Address, decodeFunctionResult, encodeFunctionData, erc20Abi } from "viem";
import { type Currency, ETHER } from "../protocol/amounts.ts";
import { Contract } from "./contract.ts";
import { type Node, NodeRefused } from "./node.ts";

/**
 * Reads a token's symbol and decimals, which it needn't state. Without decimals, amounts are base
 * units.
 */
export async function currencyAt(node: Node, address: Address): Promise<Currency> {
  if (address === ETHER.address) return ETHER;
  const decimals = await optional(node, address, "decimals");
  const symbol = await optional(node, address, "symbol");
  if (typeof decimals !== "number" || decimals > 255) {
    return { address, symbol: "base units", decimals: 0 };
  }
  // Anyone can make a token and call it ether.
  const isHonest =
    typeof symbol === "string" && /^(?!(eth|ether|gwei|wei)$)[a-z\d]{1,12}$/i.test(symbol);
  return { address, symbol: isHonest ? symbol : "tokens", decimals };
}

/** Reads how much of a token, or of ether, an address holds. */
export function balanceIn(node: Node, token: Address, owner: Address): Promise<bigint> {
  if (token === ETHER.address) return node.balance(owner);
  return new Contract(node, erc20Abi, token).read("balanceOf", [owner]);
}

/**
 * Calls a token's view, or gives null if that fails. A hostile token mustn't stop other surveys
 * from being read.
 */
async function optional(node: Node, token: Address, functionName: "decimals" | "symbol") {
  const call = { abi: erc20Abi, functionName };
  const data = await node.call(token, encodeFunctionData(call)).catch((error) => {
    if (error instanceof NodeRefused) return "0x" as const;
    throw error;
  });
  try {
    return decodeFunctionResult({ ...call, data });
  } catch {
    return null;
  }
}
