import type { Clock } from "../model/clock.ts";

/** Hands out tasksets' ids when their time has come. It may lose one, or hand it out twice: the lease sees to that. */
export interface Queue {
  /** An id that is waiting already keeps its place. In a queue that replicas share, the urgent go first. */
  send(ids: readonly string[], at: number, isUrgent?: boolean): Promise<void>;
  /** Some that are due, which leave the queue. */
  take(most: number): Promise<string[]>;
  close(): Promise<void>;
}

/** For a server that is the only one on its database. */
export function memoryQueue(clock: Clock): Queue {
  const waiting = new Map<string, number>();
  return {
    async send(ids, at) {
      for (const id of ids) waiting.set(id, Math.min(at, waiting.get(id) ?? at));
    },
    async take(most) {
      const due = [...waiting].filter(([, at]) => at <= clock.now()).slice(0, most);
      for (const [id] of due) waiting.delete(id);
      return due.map(([id]) => id);
    },
    close: async () => undefined,
  };
}
