import { type Content, imagesOf } from "./manifest.ts";

export interface Device {
  readonly id: string;
  readonly tags?: object;
  /**
   * By default `healthy`, which reports success. `failing` reports failure, `silent` is connected but has not
   * reported, and `offline` keeps its last report and answers no direct method.
   */
  readonly state?: "healthy" | "failing" | "silent" | "offline";
  /** By module. Without them, it makes up a few lines for each module that it runs. */
  readonly logs?: Record<string, string>;
}

export interface Assignment {
  readonly id: string;
  readonly content: Content;
}

/** A device, and what the hub knows of it. */
export class EdgeDevice {
  description: Device;
  describedAt: number;
  /** It outlives the deployment, as the desired properties of a twin do. */
  given: (Assignment & { readonly at: number }) | undefined;
  /** For each deployment that targets it. */
  statuses: Record<string, { readonly status: "Applied" | "Targeted" }> = {};
  #desiredVersion = 1;
  #reported: object = {};

  constructor(description: Device, now: number) {
    this.description = description;
    this.describedAt = now;
  }

  redescribe(description: Device, now: number): void {
    this.description = description;
    this.describedAt = now;
    this.#report();
  }

  give({ id, content }: Assignment, at: number): void {
    if (this.given?.content === content) return;
    this.given = { id, content, at };
    this.#desiredVersion++;
    this.#report();
  }

  /** Target conditions read the device's own twin, to which an edge device reports nothing. */
  twin(): object {
    return { deviceId: this.description.id, tags: this.description.tags };
  }

  /** Those of the two system modules, which every edge device has. */
  moduleTwins(): object[] {
    const shared = { deviceId: this.description.id, configurations: this.statuses };
    const properties = { desired: { $version: this.#desiredVersion }, reported: this.#reported };
    return [
      { ...shared, moduleId: "$edgeAgent", properties },
      { ...shared, moduleId: "$edgeHub" },
    ];
  }

  /** The log of each module that it has. */
  logs(): Record<string, string> {
    const { given, description } = this;
    if (!given) return description.logs ?? {};
    const stamp = `${new Date(given.at).toISOString().replace("T", " ").replace("Z", "")} +00:00`;
    const madeUp = (name: string, image: string): string =>
      [
        `<6> ${stamp} Starting ${name} from ${image}\n`,
        `<6> ${stamp} Connected as ${description.id}/${name}\n`,
        description.state === "failing" ? `<3> ${stamp} Exited with status 1\n` : `<6> ${stamp} Running\n`,
      ].join("");
    const running = Object.entries(imagesOf(given.content));
    return {
      ...Object.fromEntries(running.map(([name, image]) => [name, description.logs ? "" : madeUp(name, image)])),
      ...description.logs,
    };
  }

  #report(): void {
    const { state = "healthy" } = this.description;
    if (state === "offline" || !this.given) return;
    const lastDesiredStatus = { code: state === "healthy" ? 200 : 500 };
    this.#reported = state === "silent" ? {} : { lastDesiredVersion: this.#desiredVersion, lastDesiredStatus };
  }
}
