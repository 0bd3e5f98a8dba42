import { useState } from "react";
import { isWaived, waiverFor } from "../../src/model/finding.ts";
import type { Finding } from "../api/types.ts";

export interface Waiving {
  /** What is to be sent. */
  readonly accept: readonly string[];
  readonly waived: readonly Finding[];
  readonly unwaived: readonly Finding[];
  /** Undefined for a finding that needs no waiver. */
  stateOf(finding: Finding): boolean | undefined;
  set(finding: Finding, isWaived: boolean): void;
}

/** One that has become worse, or has come to name more, is another finding. */
const identityOf = ({ code, severity, objects }: Finding): string => [code, severity, ...objects].join(" ");

/** The user's waivers of some findings that stop a change. Each is given by itself, though one waiver may fit several. */
export function useWaiving(stopping: readonly Finding[]): Waiving {
  const [ticked, setTicked] = useState<readonly string[]>([]);
  const states = new Map(stopping.map(identityOf).map((identity) => [identity, ticked.includes(identity)]));
  const stateOf = (finding: Finding): boolean | undefined => states.get(identityOf(finding));
  const [waived, unwaived] = [stopping.filter(stateOf), stopping.filter((finding) => !stateOf(finding))];
  const isNarrow = (waiver: string): boolean => !unwaived.some((finding) => isWaived(finding, [waiver]));
  return {
    accept: [...new Set(waived.map(waiverFor))].filter(isNarrow),
    waived,
    unwaived,
    stateOf,
    set: (finding, isOn) =>
      setTicked([...ticked.filter((each) => each !== identityOf(finding)), ...(isOn ? [identityOf(finding)] : [])]),
  };
}
