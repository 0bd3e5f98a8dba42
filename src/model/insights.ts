import type { Insight } from "./catalog.ts";
import type { Finding } from "./finding.ts";

const SEVERITIES: Readonly<Record<string, Finding["severity"]>> = { PASSING: "note", WARNING: "note", ERROR: "risk" };

/** A plan answers this one itself: it moves each add-on straight after the hop that strands it, or is refused. */
export const isAboutAddons = ({ name }: Insight): boolean => /add-on version compatibility/i.test(name);

/** Anything but a note stops an upgrade. */
export const severityOf = (insight: Insight): Finding["severity"] =>
  isAboutAddons(insight) ? "note" : (SEVERITIES[insight.status] ?? "unknown");
