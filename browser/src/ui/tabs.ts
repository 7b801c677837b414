/** Locks the wallet in every tab. Its key is only in memory, so a reload is a lock. */

const channel = new BroadcastChannel("vdp-wallet");
channel.onmessage = () => location.reload();

/** Reloads this tab and all the wallet's others. */
export function lockEverywhere(): void {
  channel.postMessage("lock");
  location.reload();
}
