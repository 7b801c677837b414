/** Stretches a passphrase, away from the page: it takes seconds and 128 MB. */

import { scrypt } from "@noble/hashes/scrypt.js";

export interface Stretching {
  passphrase: Uint8Array;
  salt: Uint8Array;
  logCost: number;
}

self.onmessage = ({ data }: MessageEvent<Stretching>) => {
  const options = { N: 2 ** data.logCost, r: 8, p: 1, dkLen: 32, maxmem: 2 ** 31 };
  self.postMessage(scrypt(data.passphrase, data.salt, options));
};
