/**
 * node amsterdam.mjs PORT: a local chain under Amsterdam's rules, which neither anvil nor Hardhat has.
 *
 * EthereumJS runs each transaction, in a block of its own. This file adds only the JSON-RPC methods
 * that vdp-chain, its tests and its gas benchmark use.
 */

import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createBlock } from "@ethereumjs/block";
import { createCustomCommon, Hardfork, Mainnet } from "@ethereumjs/common";
import { createEVM, RustBN254 } from "@ethereumjs/evm";
import { Caches, MerkleStateManager } from "@ethereumjs/statemanager";
import { createLegacyTx, createTxFromRLP } from "@ethereumjs/tx";
import { bytesToHex, createAddressFromString, hexToBytes } from "@ethereumjs/util";
import { createVM, runTx } from "@ethereumjs/vm";
import { initRustBN } from "rustbn-wasm";

const CHAIN_ID = 31337;
const BLOCK_GAS = 60_000_000n;
/** What geth gives a simulation by default. */
const SIMULATION_GAS = 50_000_000n;
const BASE_FEE = 10n ** 9n;
const TIP = 10n ** 8n;
/** The first account of anvil's and Hardhat's default mnemonic. */
const FUNDED = "0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266";
const NOBODY = `0x${"0".repeat(40)}`;

const common = createCustomCommon({ chainId: CHAIN_ID }, Mainnet, { hardfork: Hardfork.Amsterdam });
const state = new MerkleStateManager({ common, caches: new Caches() });
const evm = await createEVM({ common, stateManager: state });
// `createEVM` has no option for it, and its own curve is several times slower.
evm._bn254 = remembering(new RustBN254(await initRustBN()));
const vm = await createVM({ common, stateManager: state, evm });

const blocks = [];
let secondsAhead = 0;

const hex = (number) => `0x${number.toString(16)}`;
const mined = () => blocks.flatMap((block) => block.mined);
const findMined = (hash) => mined().find(({ transaction }) => transaction.hash === hash);

/** An estimate runs one call many times, and nearly all of its time goes to the curve. */
function remembering(curve) {
  const known = new Map();
  const remembered = (name) => (input) => {
    const key = name + bytesToHex(input);
    if (!known.has(key)) known.set(key, curve[name](input));
    return known.get(key).slice();
  };
  return { add: (input) => curve.add(input), mul: remembered("mul"), pairing: remembered("pairing") };
}

function nextHeader() {
  const now = Math.floor(Date.now() / 1000) + secondsAhead;
  return { number: blocks.length, timestamp: Math.max(now, blocks.at(-1)?.timestamp ?? 0) };
}

async function seal(header = nextHeader()) {
  const hash = bytesToHex(randomBytes(32));
  blocks.push({ ...header, hash, root: await state.getStateRoot(), mined: [] });
  return blocks.at(-1);
}

function findBlock(which = "latest") {
  if (which.blockHash) return blocks.find(({ hash }) => hash === which.blockHash);
  if (which === "pending") return { ...blocks.at(-1), ...nextHeader(), hash: null, mined: [] };
  return which.startsWith("0x") ? blocks[Number(which)] : blocks.at(-1);
}

function shownBlock(block, inFull) {
  if (!block) return null;
  return {
    number: hex(block.number),
    hash: block.hash,
    timestamp: hex(block.timestamp),
    gasLimit: hex(BLOCK_GAS),
    gasUsed: block.mined[0]?.receipt.gasUsed ?? "0x0",
    baseFeePerGas: hex(BASE_FEE),
    transactions: block.mined.map(({ transaction }) => (inFull ? transaction : transaction.hash)),
  };
}

/** Runs `read` on a block's state, and undoes whatever it changes. */
async function at(which, read) {
  const [block, head] = [findBlock(which), blocks.at(-1)];
  if (!block) throw new Error("header not found");
  if (block.root !== head.root) await state.setStateRoot(block.root);
  await state.checkpoint();
  try {
    return await read(block);
  } finally {
    await state.revert();
    if (block.root !== head.root) await state.setStateRoot(head.root);
  }
}

async function edit(change) {
  await change();
  blocks.at(-1).root = await state.getStateRoot();
  return true;
}

function run(tx, { number, timestamp }, baseFeePerGas) {
  const header = { number, timestamp, baseFeePerGas, gasLimit: BLOCK_GAS };
  return runTx(vm, { tx, block: createBlock({ header }, { common }) });
}

async function accountOf(address) {
  return (await state.getAccount(createAddressFromString(address))) ?? { nonce: 0n, balance: 0n };
}

async function unsigned({ from = NOBODY, to, data, value }, gasLimit, gasPrice) {
  const { nonce } = await accountOf(from);
  const fields = { to: to ?? undefined, data, value, nonce, gasLimit, gasPrice };
  const tx = createLegacyTx(fields, { common, freeze: false });
  tx.getSenderAddress = () => createAddressFromString(from);
  return tx;
}

async function mine(tx, hash) {
  const header = nextHeader();
  const result = await run(tx, header, BASE_FEE);
  const block = await seal(header);
  const place = { blockNumber: hex(block.number), blockHash: block.hash, transactionIndex: "0x0" };
  const parties = { from: tx.getSenderAddress().toString(), to: tx.to?.toString() ?? null };
  const logs = result.receipt.logs.map(([address, topics, data], index) => ({
    ...place,
    transactionHash: hash,
    logIndex: hex(index),
    address: bytesToHex(address),
    topics: topics.map(bytesToHex),
    data: bytesToHex(data),
  }));
  const sent = { hash, nonce: hex(tx.nonce), gas: hex(tx.gasLimit), input: bytesToHex(tx.data) };
  const outcome = {
    transactionHash: hash,
    status: hex(result.receipt.status),
    gasUsed: hex(result.totalGasSpent),
    contractAddress: result.createdAddress?.toString() ?? null,
  };
  block.mined.push({
    transaction: { ...place, ...parties, ...sent },
    receipt: { ...place, ...parties, ...outcome, logs },
  });
  return hash;
}

/** Throws as geth does if the call fails. */
function simulate(call, gas, which) {
  return at(which, async (block) => {
    const result = await run(await unsigned(call, gas, 0n), block, 0n);
    const { exceptionError, returnValue } = result.execResult;
    if (exceptionError?.error === "revert") {
      const revert = { code: 3, data: bytesToHex(returnValue) };
      throw Object.assign(new Error("execution reverted"), revert);
    }
    if (exceptionError) throw new Error(exceptionError.error);
    return result;
  });
}

/** As in geth: never less than the call uses when it has plenty, and at most 1/64 too much. */
async function estimate(call) {
  let enough = BigInt(call.gas ?? SIMULATION_GAS);
  let tooLittle = (await simulate(call, enough, "pending")).totalGasSpent - 1n;
  for (let step = 1n; enough - tooLittle > enough / 64n; step = tooLittle / 8n) {
    const half = (enough - tooLittle) / 2n;
    const gas = tooLittle + (step < half ? step : half);
    await simulate(call, gas, "pending").then(
      () => (enough = gas),
      () => (tooLittle = gas),
    );
  }
  return hex(enough);
}

function logsFor({ address, topics = [], fromBlock, toBlock, blockHash }) {
  const among = (wanted, found) =>
    wanted == null || [wanted].flat().some((each) => each.toLowerCase() === found);
  const searched = blockHash
    ? [findBlock({ blockHash })]
    : blocks.slice(Number(fromBlock), Number(toBlock) + 1);
  return searched
    .flatMap((block) => block.mined.flatMap(({ receipt }) => receipt.logs))
    .filter((log) => among(address, log.address))
    .filter((log) => topics.every((topic, index) => among(topic, log.topics[index])));
}

const snapshots = [];

const METHODS = {
  eth_chainId: () => hex(CHAIN_ID),
  eth_blockNumber: () => hex(blocks.length - 1),
  eth_gasPrice: () => hex(BASE_FEE + TIP),
  eth_maxPriorityFeePerGas: () => hex(TIP),
  eth_getBlockByNumber: (which, inFull) => shownBlock(findBlock(which), inFull),
  eth_getBlockByHash: (blockHash, inFull) => shownBlock(findBlock({ blockHash }), inFull),
  eth_getBalance: (address, which) => at(which, async () => hex((await accountOf(address)).balance)),
  eth_getTransactionCount: (address, which) =>
    at(which, async () => hex((await accountOf(address)).nonce)),
  eth_getCode: (address, which) =>
    at(which, async () => bytesToHex(await state.getCode(createAddressFromString(address)))),
  eth_call: async (call, which) =>
    bytesToHex(
      (await simulate(call, BigInt(call.gas ?? SIMULATION_GAS), which)).execResult.returnValue,
    ),
  eth_estimateGas: estimate,
  eth_getLogs: logsFor,
  eth_sendRawTransaction: (raw) => {
    const tx = createTxFromRLP(hexToBytes(raw), { common });
    return mine(tx, bytesToHex(tx.hash()));
  },
  // From any account, with no signature.
  eth_sendTransaction: async (call) =>
    mine(await unsigned(call, call.gas ?? BLOCK_GAS, BASE_FEE), bytesToHex(randomBytes(32))),
  eth_getTransactionByHash: (hash) => findMined(hash)?.transaction,
  eth_getTransactionReceipt: (hash) => findMined(hash)?.receipt,
  eth_getTransactionByBlockNumberAndIndex: (which, index) =>
    findBlock(which)?.mined[Number(index)]?.transaction,

  evm_increaseTime: (seconds) => {
    secondsAhead += seconds;
  },
  evm_mine: async () => hex((await seal()).number),
  evm_snapshot: () => hex(snapshots.push({ ...blocks.at(-1) }) - 1),
  evm_revert: async (id) => {
    const head = snapshots[Number(id)];
    blocks.splice(head.number, Number.POSITIVE_INFINITY, { ...head });
    await state.setStateRoot(head.root);
    return true;
  },
  // Anvil and Hardhat's node both know these by these names.
  hardhat_setCode: (address, code) =>
    edit(() => state.putCode(createAddressFromString(address), hexToBytes(code))),
  hardhat_setBalance: (address, wei) =>
    edit(() => state.modifyAccountFields(createAddressFromString(address), { balance: BigInt(wei) })),
  hardhat_setStorageAt: (address, place, word) =>
    edit(() => state.putStorage(createAddressFromString(address), hexToBytes(place), hexToBytes(word))),
};

let turn = Promise.resolve();

/** One request at a time, since they share the state. */
function answer({ id, method, params = [] }) {
  const known = Object.hasOwn(METHODS, method) ? METHODS[method] : null;
  turn = turn
    .then(() => (known ? known(...params) : Promise.reject(new Error(`no method ${method}`))))
    .then(
      (result) => ({ jsonrpc: "2.0", id, result: result ?? null }),
      ({ code = -32000, message, data }) => ({ jsonrpc: "2.0", id, error: { code, message, data } }),
    );
  return turn;
}

await seal();
await METHODS.hardhat_setBalance(FUNDED, 10n ** 24n);

const server = createServer(async (request, response) => {
  const body = await json(request).catch(() => ({}));
  const reply = await (Array.isArray(body) ? Promise.all(body.map(answer)) : answer(body));
  response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
});
// Never close an idle connection, which a client could be just about to use.
server.keepAliveTimeout = 0;
server.listen(Number(process.argv[2]), "127.0.0.1");
