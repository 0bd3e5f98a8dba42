import { setTimeout } from "node:timers/promises";

/** How much longer each new attempt waits for quiet. */
const PATIENCE = [1, 4, 16];

/**
 * Counts round trips. Give `hold` to a sandbox, with a `latencyMs` (0 will do) so that pages have AWS's sizes. While
 * `measure` runs, requests are held until the client has gone quiet, and then answered together, as one wave.
 *
 * A call that needs another's answer is always in a later wave, so a count is never too low. It is too high if a slow
 * client was taken for a quiet one.
 */
export function roundCounter() {
  let current: ReturnType<typeof lockstep> | undefined;

  /** Gives what `run` gave, and the waves. Kubernetes is answered at once, unless it is counted too. */
  async function measure(run, { quietMs = 20, kubernetes = false } = {}) {
    current = lockstep(quietMs, kubernetes);
    const { waves } = current;
    try {
      return { result: await run(), waves, depth: waves.length, calls: waves.flat().length };
    } finally {
      current = undefined;
    }
  }

  /** Measures again, with more patience, while the count is above `limit`. That cannot hide a real excess. */
  async function measureWithin(limit, run, { quietMs = 20, kubernetes = false } = {}) {
    let measured: Awaited<ReturnType<typeof measure>>;
    for (const times of PATIENCE) {
      measured = await measure(run, { quietMs: quietMs * times, kubernetes });
      if (measured.depth <= limit) break;
    }
    return measured;
  }

  return { hold: async (request) => current?.hold(request), measure, measureWithin };
}

function lockstep(quietMs, kubernetes) {
  const waves = [];
  let quiet = 0;
  let release: Promise<void> | undefined;

  // Quiet is counted in turns of the event loop, so a client in this process gets as many however busy the machine is.
  async function untilQuiet() {
    while (quiet++ < quietMs) await setTimeout(1);
    release = undefined;
  }

  function hold({ service, action }) {
    quiet = 0;
    // Signing in is no read, and most ways of doing that never come here.
    if ((service === "kubernetes" && !kubernetes) || action === "AssumeRole") return undefined;
    if (!release) waves.push([]);
    waves.at(-1).push({ service, action });
    release ??= untilQuiet();
    return release;
  }
  return { waves, hold };
}

/** A line for each wave, such as `2. eks:DescribeNodegroup ×30, ec2:DescribeSubnets`. */
export function describeWaves(waves) {
  const lines = waves.map((wave, at) => {
    const counts = new Map();
    for (const { service, action } of wave) {
      const name = `${service}:${action}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    return `${at + 1}. ${[...counts].map(([name, count]) => (count > 1 ? `${name} ×${count}` : name)).join(", ")}`;
  });
  return lines.join("\n");
}
