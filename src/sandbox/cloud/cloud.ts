import type { Clock } from "../../model/clock.ts";
import { AddonCatalog } from "../catalog/addons.ts";
import type { Cluster } from "../eks/records.ts";
import { Faults } from "../faults.ts";
import type { InstanceProfile, OidcProvider, Role } from "../iam/records.ts";
import { Sessions } from "../sts/sessions.ts";
import { Region } from "./region.ts";
import { Timeline } from "./timeline.ts";

/** All of the sandbox's state: one account, in as many regions as are asked for. */
export class Cloud {
  readonly account: string;
  readonly updateTimeMs: number;
  /** How long AWS takes to catch up with itself: for a status to show, or a role to reach EKS. */
  readonly lagMs: number;
  readonly timeline: Timeline;
  readonly faults = new Faults();
  readonly sessions = new Sessions();
  readonly addonCatalog = new AddonCatalog();
  /** By ARN, since a seed may name a role of another account. */
  readonly roles = new Map<string, Role>();
  /** By name. */
  readonly instanceProfiles = new Map<string, InstanceProfile>();
  readonly oidcProviders = new Map<string, OidcProvider>();
  readonly #regions = new Map<string, Region>();

  constructor(account: string, clock: Clock, updateTimeMs: number) {
    this.account = account;
    this.updateTimeMs = updateTimeMs;
    this.lagMs = updateTimeMs / 10;
    this.timeline = new Timeline(clock);
  }

  now(): Date {
    return new Date(this.timeline.now());
  }

  get regions(): Region[] {
    return [...this.#regions.values()];
  }

  region(name: string): Region {
    const region = this.#regions.get(name) ?? new Region(name, this.account);
    this.#regions.set(name, region);
    return region;
  }

  clusters(): { region: Region; cluster: Cluster }[] {
    return [...this.#regions.values()].flatMap((region) =>
      [...region.clusters.values()].map((cluster) => ({ region, cluster })),
    );
  }

  /** The clusters of that name in every region. Throws if there is none. */
  clustersNamed(name: string): Cluster[] {
    const clusters = this.regions.flatMap((region) => region.clusters.get(name) ?? []);
    if (clusters.length === 0) throw new Error(`The sandbox has no cluster named ${name}`);
    return clusters;
  }

  /**
   * Starts work that AWS does after it has replied. This is where `fail-update` and `stall-update` strike. Work that
   * keeps its own time gives a `headStartMs`, and is called that much sooner unless it is struck.
   */
  begin(
    action: string,
    finish: (sabotaged: boolean, at: Date) => void,
    durationMs = this.updateTimeMs,
    headStartMs = 0,
  ): void {
    const strike = this.faults.strikeUpdate(action);
    this.timeline.after(
      strike ? durationMs : durationMs - headStartMs,
      (at) => finish(strike?.kind === "fail-update", at),
      () => strike?.kind === "stall-update" && strike.lasts(),
    );
  }
}
