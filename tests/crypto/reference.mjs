// Answers, with circomlibjs, the questions that test_against_circomlibjs.py puts on standard input.
import { readFileSync } from "node:fs";
import { buildEddsa } from "circomlibjs";

const asked = JSON.parse(readFileSync(0, "utf8"));
const eddsa = await buildEddsa();
const { F, poseidon, babyJub } = eddsa;
const point = (coordinates) => coordinates.map((value) => F.e(value));
const text = (element) => F.toObject(element).toString();

const seed = Buffer.alloc(32, 7);
const theirs = eddsa.signPoseidon(seed, F.e(asked.message));
console.log(
  JSON.stringify({
    hashes: asked.hashes.map(([tag, ...inputs]) => text(poseidon(inputs, F.e(tag)))),
    multiples: asked.scalars.map((scalar) => babyJub.mulPointEscalar(babyJub.Base8, BigInt(scalar)).map(text)),
    accepts: eddsa.verifyPoseidon(
      F.e(asked.message),
      { R8: point(asked.signature.slice(0, 2)), S: BigInt(asked.signature[2]) },
      point(asked.key),
    ),
    key: eddsa.prv2pub(seed).map(text),
    signature: [...theirs.R8.map(text), theirs.S.toString()],
  }),
);
