/** The part of snarkjs that the wallet uses. The package has no types of its own. */
declare module "snarkjs" {
  interface Logger {
    debug(message: string): void;
  }

  export const curves: { getCurveFromName(name: "bn128"): Promise<unknown> };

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
