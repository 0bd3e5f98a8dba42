import type { Taint as EksTaint, Issue, TaintEffect } from "@aws-sdk/client-eks";
import { TAINT_EFFECTS, type Taint, type TextMap } from "../model/desired.ts";
import { given } from "./errors.ts";

// Things that AWS spells differently from the model.

const EFFECTS: Readonly<Record<Taint["effect"], TaintEffect>> = {
  NoSchedule: "NO_SCHEDULE",
  PreferNoSchedule: "PREFER_NO_SCHEDULE",
  NoExecute: "NO_EXECUTE",
};

export const toEksTaint = ({ key, value, effect }: Taint): EksTaint => ({
  key,
  value: value || undefined,
  effect: EFFECTS[effect],
});

export const fromEksTaint = ({ key, value = "", effect }: EksTaint): Taint => ({
  key: given(key, "a taint's key"),
  value,
  effect: given(
    TAINT_EFFECTS.find((name) => EFFECTS[name] === effect),
    "a taint's effect",
  ),
});

export const toTagList = (tags: TextMap): { Key: string; Value: string }[] =>
  Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

export const fromTagList = (tags: readonly { Key?: string; Value?: string }[] = []): TextMap =>
  Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));

export function describeIssue({ code, message, resourceIds }: Omit<Issue, "code"> & { code?: string }): string {
  const resources = resourceIds?.length ? ` (${resourceIds.join(", ")})` : "";
  return `${code}: ${message?.replace(/\.$/, "")}${resources}.`;
}
