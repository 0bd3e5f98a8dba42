import type { Finding } from "../../model/finding.ts";
import { FATES, type Fate } from "../../model/forecast.ts";
import { remembered } from "../../model/maps.ts";
import type { Resident } from "../census/census.ts";
import type { Workload } from "../census/kinds.ts";

/** Something that went wrong for some pods, in words. `text` follows their names. */
export interface Incident extends Pick<Finding, "code" | "severity" | "fix"> {
  readonly text: string;
  /** What it names besides the workload and its pods. */
  readonly objects?: readonly string[];
  /** Whether it stops the change, or only may. */
  readonly stalls?: "surely" | "perhaps";
}

export interface Entry extends Incident {
  readonly workload: Workload;
  readonly residents: Set<Resident>;
}

/** What happened in one play. */
export class Ledger {
  /** They stay as they were when the drain was first blocked. */
  readonly fates = new Map<Resident, { readonly fate: Fate; readonly reason: string }>();
  /** The play goes on past a block as if it had been mended, so that one forecast shows all that needs mending. */
  readonly entries = new Map<string, Entry>();
  /** The pods that were taken off their nodes. */
  readonly displaced = new Set<Resident>();
  /** The names of the snapshot's nodes, as they were drained. */
  readonly drained: string[] = [];
  /** The fewest Ready pods that each touched workload had whenever daytwo would look. */
  readonly leastReady = new Map<Workload, number>();
  blocked = false;

  /** A pod keeps the worst fate that it meets. */
  befall(resident: Resident, fate: Fate, reason: string): void {
    const earlier = this.fates.get(resident);
    if (this.blocked || (earlier && FATES.indexOf(earlier.fate) <= FATES.indexOf(fate))) return;
    this.fates.set(resident, { fate, reason });
  }

  report(resident: Resident | undefined, incident: Incident, fate?: Fate): void {
    if (!resident) return;
    const { workload } = resident.kind;
    const key = `${incident.code} ${workload.type} ${workload.name}`;
    remembered(this.entries, key, () => ({ ...incident, workload, residents: new Set<Resident>() })).residents.add(
      resident,
    );
    if (fate) this.befall(resident, fate, incident.text);
  }
}
