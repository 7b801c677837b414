/** Money, from base units to the way that people write it. */

import { type Address, formatUnits, zeroAddress } from "viem";

const ROUGH_DIGITS = 4;

/** Ether, or an ERC-20 token. A token's symbol and decimals are its own word. */
export interface Currency {
  address: Address;
  symbol: string;
  decimals: number;
}

export const ETHER: Currency = { address: zeroAddress, symbol: "ether", decimals: 18 };

/** Writes base units exactly, as in "1,234.5 ether". */
export function formatAmount(amount: bigint, { symbol, decimals }: Currency): string {
  const grouped = (whole: string) => BigInt(whole).toLocaleString("en");
  return `${formatUnits(amount, decimals).replace(/^\d+/, grouped)} ${symbol}`;
}

/** Writes an amount cut to a few digits, for one that a network fee has made ragged. */
export function formatRoughly(amount: bigint, currency: Currency): string {
  const cut = amount % 10n ** BigInt(Math.max(`${amount}`.length - ROUGH_DIGITS, 0));
  return (cut ? "about " : "") + formatAmount(amount - cut, currency);
}
