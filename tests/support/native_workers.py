"""Does the jobs of the page's two workers natively, in a fraction of the browser's time.

The proofs are real, and are of the inputs that the page made. The page still starts and ends each
worker, and checks each file that it pins. A test marked `own_workers` does without this.
"""

import functools
import hashlib
from concurrent.futures import Future, ThreadPoolExecutor

from vdp_chain.proving.circuits import CIRCUIT_2, CIRCUIT_3
from vdp_chain.proving.groth16 import NativeProver, VerifyingKey
from vdp_chain.proving.witness import WitnessProgram
from vdp_chain.proving.witness_path import witness_path

_DIVERT_JOBS = """{
  const { postMessage, terminate } = Worker.prototype;
  const latest = new WeakMap();
  const texts = (numbers) => numbers.map(String);
  const reply = (worker, data) => worker.dispatchEvent(new MessageEvent("message", { data }));

  async function stretch(worker, { passphrase, salt, logCost }) {
    const key = await stretchNatively([...passphrase], [...salt], logCost);
    reply(worker, Uint8Array.from(key));
  }

  // Playwright answers on the test's own thread, so the page polls and never holds that up.
  async function prove(worker, { inputs, verifyingKey, number }) {
    const spelled = Object.entries(inputs).map(([name, values]) => [name, texts(values)]);
    let job;
    for (;;) {
      // The pause comes first, so that a job that is replaced at once is never started.
      await new Promise((wake) => setTimeout(wake, 300));
      if (latest.get(worker) !== number) return;
      job ??= await startProof(spelled, texts(verifyingKey));
      const news = await newsOfProof(job);
      if (news) return reply(worker, { ...news, number });
    }
  }

  Worker.prototype.postMessage = function (order) {
    if (order.passphrase) {
      return order.logCost > 10 ? stretch(this, order) : postMessage.call(this, order);
    }
    if (order === "warm up") return;
    latest.set(this, order.number);
    if (order.isHeadStart === false) prove(this, order);
    else if (order.isHeadStart) reply(this, { proven: null, number: order.number });
  };
  Worker.prototype.terminate = function () {
    latest.delete(this);
    terminate.call(this);
  };
}"""


class NativeWorkers:
    """Serves every tab of one browser context, until it is closed."""

    def __init__(self, context):
        self._thread = ThreadPoolExecutor(1)
        self._proofs: list[Future] = []
        context.expose_function("stretchNatively", _stretch)
        context.expose_function("startProof", self._start_proof)
        context.expose_function("newsOfProof", self._news_of_proof)
        context.add_init_script(_DIVERT_JOBS)

    def close(self):
        self._thread.shutdown(cancel_futures=True)

    def _start_proof(self, inputs, verifying_key):
        numbers = {name: list(map(int, values)) for name, values in inputs}
        key = VerifyingKey(tuple(map(int, verifying_key)))
        self._proofs.append(self._thread.submit(_prove, numbers, key))
        return len(self._proofs) - 1

    def _news_of_proof(self, job):
        return self._proofs[job].result() if self._proofs[job].done() else None


def _stretch(passphrase, salt, log_cost):
    return list(_scrypt(bytes(passphrase), bytes(salt), log_cost))


@functools.cache
def _scrypt(passphrase, salt, log_cost):
    return hashlib.scrypt(passphrase, salt=salt, n=2**log_cost, r=8, p=1, maxmem=2**30, dklen=32)


@functools.cache
def _loaded(is_sealed):
    circuit = CIRCUIT_3 if is_sealed else CIRCUIT_2
    program = WitnessProgram(circuit.witness_program.checked_path())
    return program, NativeProver(circuit.development_key.checked_path())


def _prove(inputs, verifying_key):
    """Give the last report that browser/src/proving/prover.worker.ts would make of this job."""
    program, prover = _loaded("trusteeKeys" in inputs)
    witness = program.run(inputs)
    with witness_path(witness.to_wtns()) as file:
        proof = prover.prove(file.path)
    signals = [witness[1 + place] for place in range(verifying_key.to_snarkjs()["nPublic"])]
    if not verifying_key.accepts(proof, signals):
        return {"failure": "invalid"}
    proven = {"proof": proof.model_dump(mode="json"), "publicSignals": list(map(str, signals))}
    return {"proven": proven}
