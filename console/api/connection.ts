import { onlineManager } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";

// Whether the server answers. While it does not, queries wait; when it is back, they all run again.

const PROBE_MS = 1000;
const PROBE_PATIENCE_MS = 5000;

/** One request that fails proves nothing: a proxy may have given up on a slow cluster. */
export async function probe(): Promise<void> {
  const reply = await fetch("/readyz", { signal: AbortSignal.timeout(PROBE_PATIENCE_MS) }).catch(() => undefined);
  onlineManager.setOnline(!!reply?.ok);
}

export function watchConnection(): void {
  // The browser's own word is not taken: a server on loopback needs no network, and one may be down with it up.
  onlineManager.setEventListener(() => undefined);
  const watch = async (): Promise<void> => {
    if (!onlineManager.isOnline()) await probe();
    setTimeout(watch, PROBE_MS);
  };
  void watch();
}

const subscribe = (listener: () => void): (() => void) => onlineManager.subscribe(listener);

export const useIsConnected = (): boolean => useSyncExternalStore(subscribe, () => onlineManager.isOnline());
