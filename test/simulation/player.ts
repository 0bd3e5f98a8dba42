import "../support/no-real-cloud.ts";
import { simulate } from "./simulate.ts";

// One core's share of `npm run bench:simulation`. It is sent a seed at a time.
process.on("message", async ({ seed, traced }) => {
  const before = process.cpuUsage();
  const { trace, ...result } = await simulate(seed);
  const { user, system } = process.cpuUsage(before);
  process.send({ ...result, trace: traced ? trace : [], cpuSeconds: (user + system) / 1e6 });
});
