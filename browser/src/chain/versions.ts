/** The protocols. This is the only place that tells them apart. */

import type { Encoding } from "../protocol/encoding/encoding.ts";
import { unpackSigned } from "../protocol/encoding/signed.ts";
import { ENCODING_2 } from "../protocol/encoding/v2/encoding.ts";
import { ENCODING_3 } from "../protocol/encoding/v3/encoding.ts";
import type { Protocol } from "../settings.ts";
import type { Layout } from "./layout.ts";
import { LAYOUT_1 } from "./v1/layout.ts";
import { LAYOUT_2 } from "./v2/layout.ts";
import { LAYOUT_3 } from "./v3/layout.ts";

export interface Version {
  encoding: Encoding;
  layout: Layout;
}

export const VERSIONS: Record<Protocol, Version> = {
  1: { encoding: { protocol: 1, unpack: unpackSigned }, layout: LAYOUT_1 },
  2: { encoding: ENCODING_2, layout: LAYOUT_2 },
  3: { encoding: ENCODING_3, layout: LAYOUT_3 },
};
