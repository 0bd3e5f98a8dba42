import prettyMs from "pretty-ms";
import type { ReactNode } from "react";
import { duration } from "../../src/model/phrases.ts";
import { useNow } from "../api/clock.ts";

const MINUTE_MS = 60_000;
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

export const Moment = ({ at }: { at: string }): ReactNode => <time dateTime={at}>{exact.format(new Date(at))}</time>;

export function Ago({ at }: { at: string }): ReactNode {
  const ms = useNow(MINUTE_MS / 4) - Date.parse(at);
  return (
    <time dateTime={at} title={exact.format(new Date(at))}>
      {ms < MINUTE_MS ? "just now" : `${prettyMs(ms, { compact: true })} ago`}
    </time>
  );
}

const Running = ({ from }: { from: string }): ReactNode => duration(useNow() - Date.parse(from));

/** With no end, it counts on. */
export const Elapsed = ({ from, to }: { from: string; to: string | null }): ReactNode =>
  to ? duration(Date.parse(to) - Date.parse(from)) : <Running from={from} />;
