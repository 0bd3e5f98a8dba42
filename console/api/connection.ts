import { onlineManager } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";

// Whether the server answers. While it does not, queries wait; when it is back, they all run again.

const PROBE_MS = 1000;
const PROBE_PATIENCE_MS = 5000;

export const noteOutage = (): void => onlineManager.setOnline(false);

export function watchConnection(): void {
  // The browser's own word is not taken: a server on loopback needs no network, and one may be down with it up.
  onlineManager.setEventListener(() => undefined);
  const probe = async (): Promise<void> => {
    if (!onlineManager.isOnline()) {
      const reply = await fetch("/readyz", { signal: AbortSignal.timeout(PROBE_PATIENCE_MS) }).catch(() => undefined);
      if (reply?.ok) onlineManager.setOnline(true);
    }
    setTimeout(probe, PROBE_MS);
  };
  void probe();
}

const subscribe = (listener: () => void): (() => void) => onlineManager.subscribe(listener);

export const useIsConnected = (): boolean => useSyncExternalStore(subscribe, () => onlineManager.isOnline());
