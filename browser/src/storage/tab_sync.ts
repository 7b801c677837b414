/** How the wallet's tabs wait for one another, and hear of one another's changes. */

/** Runs `work` while no other tab holds this lock. The browser lets go if the tab is closed or reloaded. */
export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  return await navigator.locks.request(name, work);
}

/** Runs `work` and keeps `withLock` waiting meanwhile. If the lock is taken, it runs `ifLocked` instead. */
export async function unlessLocked<T>(
  name: string,
  work: () => Promise<T>,
  ifLocked: () => T,
): Promise<T> {
  const options = { mode: "shared", ifAvailable: true } as const;
  return await navigator.locks.request(name, options, async (lock) => (lock ? work() : ifLocked()));
}

/** Resolves once no tab is inside `withLock` for this name. */
export async function untilUnlocked(name: string): Promise<void> {
  await navigator.locks.request(name, { mode: "shared" }, () => undefined);
}

/** Tells every listener, in this tab too, that the thing of this name has changed. */
export function announce(name: string): void {
  const channel = new BroadcastChannel(name);
  channel.postMessage(null);
  channel.close();
}

/** Calls `listener` at each announcement of this name. Gives the function that stops that. */
export function onAnnounced(name: string, listener: () => void): () => void {
  const channel = new BroadcastChannel(name);
  channel.onmessage = listener;
  return () => channel.close();
}
