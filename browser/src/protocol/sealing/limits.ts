/** What one sealed response can hold, as in vdp_chain/protocol/sealing/limits.py. */

export const MAX_PARTS = 4;
export const COUNTERS_A_PART = 252;
export const MAX_SEALED_RESPONSES = 2 ** 20 - 1;
export const LEAST_MIN_GROUP = 5;
export const MAX_TABLES = 8;
