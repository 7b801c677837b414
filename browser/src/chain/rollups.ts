/**
 * What rollups charge for a small transfer, beyond the gas that it would take on Ethereum.
 *
 * The OP Stack and Scroll take their fees from the sender's balance, apart from the gas. Arbitrum
 * charges its fee as more gas. Each oracle is shown a sample, never the transfer itself.
 */

import { type Address, bytesToHex, concatBytes, keccak256, parseAbi, zeroAddress } from "viem";
import { Contract } from "./contract.ts";
import { type Node, NodeRefused } from "./node.ts";

const OP_ORACLE = "0x420000000000000000000000000000000000000F";
const SCROLL_ORACLE = "0x5300000000000000000000000000000000000002";
/** Arbitrum's nodes answer calls to NodeInterface, but it has no code. The precompile ArbSys has. */
const ARBITRUM_ORACLE = "0x00000000000000000000000000000000000000C8";
const ARBITRUM_SYSTEM = "0x0000000000000000000000000000000000000064";

const ORACLE_ABI = parseAbi([
  "function getL1Fee(bytes) view returns (uint256)",
  "function getL1FeeUpperBound(uint256) view returns (uint256)",
  "function getOperatorFee(uint256) view returns (uint256)",
  "function gasEstimateL1Component(address, bool, bytes) view returns (uint64, uint256, uint256)",
]);

/** A signed transfer of a token takes about 180, and one of ether about 110. */
const LARGEST_TRANSFER_BYTES = 200;

interface RollupCharge {
  /** The wei that is taken from the balance, apart from the gas. */
  fee: bigint;
  /** Gas that pays for publishing the transfer. A node's estimate includes it. */
  dataGas: bigint;
}

/** Gives what a transfer with this gas limit is charged just now. */
type Rollup = (node: Node, gas: bigint) => Promise<RollupCharge>;

const opStack: Rollup = async (node, gas) => {
  const oracle = new Contract(node, ORACLE_ABI, OP_ORACLE);
  const data = await oracle.read("getL1FeeUpperBound", [BigInt(LARGEST_TRANSFER_BYTES)]);
  // There was no such fee, or function, before the Isthmus upgrade.
  const operator = await oracle.read("getOperatorFee", [gas]).catch((error) => {
    if (error instanceof NodeRefused) return 0n;
    throw error;
  });
  return { fee: data + operator, dataGas: 0n };
};

const scroll: Rollup = async (node) => {
  const oracle = new Contract(node, ORACLE_ABI, SCROLL_ORACLE);
  return { fee: await oracle.read("getL1Fee", [noise(LARGEST_TRANSFER_BYTES)]), dataGas: 0n };
};

const arbitrum: Rollup = async (node) => {
  const oracle = new Contract(node, ORACLE_ABI, ARBITRUM_ORACLE);
  const [dataGas] = await oracle.read("gasEstimateL1Component", [zeroAddress, false, "0x"]);
  return { fee: 0n, dataGas };
};

const onlyGas: Rollup = async () => ({ fee: 0n, dataGas: 0n });

/** The kinds of rollup, each with an address that has code on that kind of chain alone. */
const KINDS: [Address, Rollup][] = [
  [OP_ORACLE, opStack],
  [SCROLL_ORACLE, scroll],
  [ARBITRUM_SYSTEM, arbitrum],
];

const found = new WeakMap<Node, Rollup>();

/**
 * Gives what this chain charges for a transfer, beyond its gas. It finds out the kind of chain only
 * once.
 */
export async function rollupCharge(node: Node, gas: bigint): Promise<RollupCharge> {
  const rollup = found.get(node) ?? (await rollupOf(node));
  found.set(node, rollup);
  return rollup(node, gas);
}

async function rollupOf(node: Node): Promise<Rollup> {
  for (const [address, rollup] of KINDS) {
    if ((await node.code(address)) !== "0x") return rollup;
  }
  return onlyGas;
}

/** Fixed bytes that don't compress, since a fee can go by compressed size. */
function noise(length: number) {
  const words = Array.from({ length: Math.ceil(length / 32) }, (_, place) =>
    keccak256(Uint8Array.of(place), "bytes"),
  );
  return bytesToHex(concatBytes(words).slice(0, length));
}
