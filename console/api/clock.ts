import { useEffect, useState } from "react";

// The server's time. It decides when a taskset expires, whatever this machine's clock says.

/** A reply's date is cut to the second, and takes a while to arrive. */
const NOISE_MS = 3000;

let ahead = 0;

export function noteServerTime(date: string | null): void {
  const difference = Date.parse(date ?? "") - Date.now();
  if (Math.abs(difference - ahead) > NOISE_MS) ahead = difference;
}

/** Renders again at each tick. */
export function useNow(tickMs = 1000): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), tickMs);
    return () => clearInterval(timer);
  }, [tickMs]);
  return Date.now() + ahead;
}
