import { readFileSync } from "node:fs";
import { startReplica } from "../../test/support/replicas.ts";

/** Three replicas behind what stands for a load balancer. `onChange` is told the URLs of those that serve. */
export async function startReplicas(env, token, onChange) {
  const flags = process.env.REPLICA_FLAGS?.split(" ");
  const serving = await Promise.all([0, 1, 2].map(() => startReplica(env, flags)));
  const started = [...serving];
  /** What each process had used when it was killed. */
  const usages = [];
  const urls = () => serving.filter(Boolean).map(({ url }) => url);
  const authorization = `Bearer ${token}`;
  let turn = 0;
  onChange(urls());

  async function usageOf({ url, pid }, place) {
    const metrics = await (await fetch(`${url}/metrics`, { headers: { authorization } })).text();
    const metric = (name) => Number(new RegExp(`^${name} (\\S+)`, "m").exec(metrics)[1]);
    return {
      place,
      turns: metric("daytwo_advance_duration_seconds_count"),
      cpuSeconds: metric("process_cpu_seconds_total"),
      peakMb: Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024,
    };
  }

  return {
    async send(method, path, body = undefined, headers = {}) {
      const url = `${urls()[turn++ % urls().length]}/api/v1/${path}`;
      const reply = await fetch(url, { method, body, headers: { authorization, ...headers } });
      return { status: reply.status, body: await reply.json() };
    },

    /** `whileDown` is given the dead one's process id. */
    async killAndRestart(place, whileDown) {
      const victim = serving[place];
      usages.push(await usageOf(victim, place));
      serving[place] = undefined;
      onChange(urls());
      victim.signal("SIGKILL");
      await victim.ended;
      await whileDown(victim.pid);
      serving[place] = await startReplica(env, flags);
      started.push(serving[place]);
      onChange(urls());
    },

    usage: async () => [...usages, ...(await Promise.all(serving.map(usageOf)))],
    logged: () => started.flatMap(({ log }) => log),

    async stop() {
      for (const replica of started) replica.signal("SIGTERM");
      await Promise.all(started.map(({ ended }) => ended));
    },
  };
}
