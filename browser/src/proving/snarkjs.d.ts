/** The part of snarkjs that the wallet uses. The package has no types of its own. */
declare module "snarkjs" {
  interface Logger {
    debug(message: string): void;
  }

  export interface Group {
    add(one: Uint8Array, other: Uint8Array): Uint8Array;
    sub(one: Uint8Array, other: Uint8Array): Uint8Array;
    /** The sum of each point times its scalar. */
    multiExpAffine(
      points: Uint8Array,
      scalars: Uint8Array,
      logger?: Logger,
      name?: string,
    ): Promise<Uint8Array>;
  }

  /** It builds the curve once, and every proof then uses that one. */
  export const curves: { getCurveFromName(name: "bn128"): Promise<{ G1: Group; G2: Group }> };

  export const groth16: {
    fullProve(
      inputs: object,
      witnessProgram: Uint8Array,
      key: Uint8Array,
      logger: Logger,
    ): Promise<{ proof: object; publicSignals: string[] }>;
    verify(verifyingKey: object, publicSignals: string[], proof: object): Promise<boolean>;
  };
}
