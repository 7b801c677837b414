// SPDX-License-Identifier: GPL-3.0-only
pragma circom 2.2.0;

include "noise.circom";
include "unpack.circom";

// With probability threshold / 2^24: bucket + uniform(width). Otherwise uniform(buckets + width - 1).
// With two buckets, width 1 and a fair coin, this is the paper's Algorithm 1.
//
// Preconditions: threshold < 2^24; 1 <= width; 1 <= buckets; buckets + width <= 256.
template Window() {
    signal input bucket;
    signal input buckets;
    signal input threshold;
    signal input width;
    signal input bits[NOISE_BITS()];
    signal output out;

    signal near <== Coin(0)(bits, threshold);
    signal choices <== width + (1 - near) * (buckets - 1);

    // uniform(m) = floor(u * m / 2^32), the top part of a 40-bit product.
    signal u <== Draw(24, 32)(bits);
    signal product[2] <== Unpack(2, [32, 8])(u * choices);
    _ <== product[0];

    out <== near * bucket + product[1];
}
