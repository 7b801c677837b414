/** Locks the wallet in every tab. Its key is only in memory, so a reload is a lock. */

const channel = new BroadcastChannel("vdp-wallet");
channel.onmessage = () => location.reload();

export function lockEverywhere(): void {
  channel.postMessage("lock");
  location.reload();
}
