import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import type { Request } from "../api/changes.ts";
import { failureIn, send } from "../api/client.ts";
import { whereOf } from "../api/queries.ts";
import type { Check, Place, Plan } from "../api/types.ts";
import type { Draft } from "./drafts.ts";
import type { Annotation } from "./editor.tsx";

// What the server makes of a file: offline while it is typed, and against the cluster when it is planned.

const PAUSE_MS = 400;

/** A file that is pasted on the wrong page must not come to change the cluster that it names. */
async function check({ name, region, account }: Place, text: string, signal?: AbortSignal): Promise<Check> {
  const found = await send<Check>("checks", { body: text, signal });
  if (found.name === name && (found.region ?? region) === region && (found.account ?? account) === account)
    return found;
  const where = [found.name, found.region && `in ${found.region}`, found.account && `of account ${found.account}`];
  throw new Error(
    `This file describes ${where.filter(Boolean).join(" ")}, but this is the page of ${name} in ${region} of account ${account}. Correct the file, or open that cluster.`,
  );
}

export const usePlanning = (place: Place): Request<Draft, Plan> =>
  useMutation({
    async mutationFn({ text, options }: Draft) {
      await check(place, text);
      return send<Plan>("plans", { query: { ...options, ...whereOf(place), ifFree: true }, body: text });
    },
  });

function annotationsIn(error: Error | null): readonly Annotation[] | undefined {
  const { problems, unplanned } = failureIn(error) ?? {};
  return problems ?? (unplanned && [annotationOf(unplanned.refusal)]);
}

const annotationOf = ({ line, path, message }: Plan["refusals"][number]): Annotation => ({
  line,
  severity: "error",
  message: `${path}: ${message}`,
});

export interface Review {
  /** In the order of their lines. */
  readonly annotations: readonly Annotation[];
  /** What is wrong, if that has no line. */
  readonly error: Error | null;
  readonly isChecked: boolean;
}

/** Nothing is said of a text that has been edited since, as its lines may have moved. */
export function useReview(place: Place, draft: Draft, planning: Request<Draft, Plan>): Review {
  const { text } = draft;
  const [settled, settle] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => settle(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const checking = useQuery({
    queryKey: ["check", place, settled],
    queryFn: ({ signal }) => check(place, settled, signal),
    enabled: settled.trim() !== "",
    gcTime: 0,
    staleTime: Infinity,
  });
  const { data: checked, error: unsound = null } = settled === text ? checking : {};
  const { data: planned, error: unplanned = null } = planning.variables === draft ? planning : {};
  return useMemo(() => {
    const error = unplanned ?? unsound;
    const located = annotationsIn(error);
    const all = located ?? [...(planned?.refusals.map(annotationOf) ?? []), ...(checked?.warnings ?? [])];
    return {
      annotations: all.toSorted((a, b) => a.line - b.line),
      error: located ? null : error,
      isChecked: !!checked,
    };
  }, [checked, unsound, planned, unplanned]);
}
