import { type UseQueryResult, useQuery, useQueryClient } from "@tanstack/react-query";
import { createParser } from "eventsource-parser";
import { useEffect, useSyncExternalStore } from "react";
import { isActive } from "../../src/model/taskset.ts";
import { open, path, send } from "./client.ts";
import { useIsConnected } from "./connection.ts";
import type { Taskset } from "./types.ts";

/** The server speaks every ten seconds, so after this long its replica is gone, or a proxy is holding the events back. */
const SILENCE_MS = 25_000;
const AGAIN_MS = 3000;
/** Beside the events, for when a proxy holds those back. */
const POLL_MS = 15_000;

export const tasksetKey = (id: string): string[] => ["taskset", id];

/** Hears a taskset's events until the stream ends in any way. EventSource cannot send a token. */
async function listen(id: string, stop: AbortSignal, hear: (taskset: Taskset) => void): Promise<void> {
  const silence = new AbortController();
  const parser = createParser({ onEvent: ({ event, data }) => event === "taskset" && hear(JSON.parse(data)) });
  let timer = setTimeout(() => silence.abort(), SILENCE_MS);
  const write = (text: string): void => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), SILENCE_MS);
    parser.feed(text);
  };
  try {
    const { body } = await open(path`tasksets/${id}/events`, { signal: AbortSignal.any([stop, silence.signal]) });
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
  } catch {
    // The plain request is told why.
  } finally {
    clearTimeout(timer);
  }
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** A taskset, kept up to date for as long as it is active. */
export function useTaskset(id: string): UseQueryResult<Taskset> {
  const client = useQueryClient();
  const query = useQuery({
    queryKey: tasksetKey(id),
    queryFn: ({ signal }) => send<Taskset>(path`tasksets/${id}`, { signal }),
    refetchInterval: ({ state }) => (state.data && !isActive(state.data.status) ? false : POLL_MS),
  });
  // A browser has six connections to a server, so a tab that is hidden gives its own up.
  const isVisible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const isWanted = useIsConnected() && isVisible && !!query.data && isActive(query.data.status);

  useEffect(() => {
    if (!isWanted) return undefined;
    const stop = new AbortController();
    const hear = (taskset: Taskset): void => {
      // A reply that is on its way may be older than this.
      void client.cancelQueries({ queryKey: tasksetKey(id) }).then(() => client.setQueryData(tasksetKey(id), taskset));
    };
    const follow = async (): Promise<void> => {
      while (!stop.signal.aborted) {
        await listen(id, stop.signal, hear);
        await new Promise((resolve) => setTimeout(resolve, AGAIN_MS));
      }
    };
    void follow();
    return () => stop.abort();
  }, [client, id, isWanted]);
  return query;
}
