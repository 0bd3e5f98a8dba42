import type { ReactNode } from "react";
import { plural } from "../../src/model/words.ts";
import type { Cluster } from "../api/types.ts";
import { BAD, GOOD, Sign, UNKNOWN, WARN } from "../parts/badge.tsx";
import { isSupportEnding } from "./filters.ts";

// How one cluster stands, in a few words each. What could not be read is never shown as good news.

type Of = (props: { of: Cluster }) => ReactNode;

const Unknown = (): ReactNode => <Sign look={UNKNOWN}>unknown</Sign>;

export const Support: Of = ({ of: cluster }) => {
  const { tier, daysRemaining } = cluster.support;
  if (tier === "unsupported") return <Sign look={BAD}>has ended</Sign>;
  if (daysRemaining === undefined) return <Unknown />;
  const days = `${plural(daysRemaining, "day")}${tier === "extended" ? ", extended" : ""}`;
  return isSupportEnding(cluster) ? <Sign look={WARN}>{days}</Sign> : days;
};

export const StaleAmis: Of = ({ of: { staleAmi, errors } }) => {
  const { behind, total, unknown, custom, oldestDays } = staleAmi;
  if (behind === 0)
    return unknown > 0 || (errors && total === 0) ? (
      <Unknown />
    ) : (
      <span className="faint">{custom ? `${custom} custom, unchecked` : "none"}</span>
    );
  return (
    <Sign look={WARN}>
      {behind} of {total}
      {oldestDays !== undefined && `, ${oldestDays}d old`}
    </Sign>
  );
};

export const Health: Of = ({ of: { health, errors, statusAt } }) => {
  if (health === "FAIL") return <Sign look={BAD}>failing</Sign>;
  if (health === "WARN") return <Sign look={WARN}>degraded</Sign>;
  if (health === "PASS" && !errors) return <Sign look={GOOD}>healthy</Sign>;
  return <Sign look={UNKNOWN}>{statusAt ? "unread" : "not read yet"}</Sign>;
};

export const DRIFTED = ["warn", "wave"] as const;
