import { groupBy } from "../../src/model/maps.ts";

const SHOWN = 5;

const line = (name, text) => console.log(`${name.padEnd(18)} ${text}`);
const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

function spread(values, show = (ms) => `${ms.toFixed(1)} ms`) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share) => show(sorted[Math.ceil(sorted.length * share) - 1]);
  return sorted.length > 0 ? `p50 ${at(0.5)}, p99 ${at(0.99)}, longest ${at(1)}, of ${sorted.length}` : "none";
}

export function report(run, logged) {
  const { size, faults, applies, before, after, endedMs } = run;
  const rate = (count, ms = endedMs) => `${((count * 1000) / ms).toFixed(1)} a second`;
  const used = (key) => sum(after.usage, key) - sum(before.usage, key);
  const calls = (key) => after.calls[key] - before.calls[key];
  const cpuSeconds = ({ cpu }) => (cpu.user + cpu.system) / 1e6;
  const [lost, doubled] = ["lost", "doubled"].map((kind) => faults.filter((fault) => fault.kind === kind).length);

  for (const fault of faults.slice(0, SHOWN)) console.error(JSON.stringify(fault));
  const messages = groupBy(logged, (text) => /"(?:message|msg)":"(.{0,100})/.exec(text)?.[1] ?? text);
  for (const [text, all] of [...messages].slice(0, SHOWN)) console.error(`logged ${all.length} times: ${text}`);

  line("tasksets", `${size}, ${run.atOnce} rolling at once; ${lost} lost, ${doubled} doubled`);
  line("kills", `${run.kills}; ${sum(applies, "attempts") - size} applies were sent again`);
  line("handover", spread(run.handoverMs, seconds));
  line("late calls", `${run.noticed} tasksets had to wait out a notice, whose 17 minutes the sandbox's clock skipped`);
  line("all applied", `${seconds(run.appliedMs)}, ${rate(size, run.appliedMs)}`);
  line("all rolling", seconds(run.rollingMs));
  line("all ended", `${seconds(endedMs)}, ${rate(size)}`);
  line("turns", `${used("turns")}, ${rate(used("turns"))}`);
  line("calls", `${calls("all")}, ${rate(calls("all"))}; ${calls("rolls")} asked EKS for a roll`);
  const applyMs = applies.map(({ ms }) => ms);
  line("apply", spread(applyMs, seconds));
  for (const [phase, samples] of groupBy(run.probes, (sample) => sample.phase)) {
    const answered = samples.filter(({ isAnswered }) => isAnswered).map(({ ms }) => ms);
    line(`read, ${phase}`, `${spread(answered)}; ${samples.length - answered.length} not answered`);
  }
  const peaks = [...groupBy(after.usage, ({ place }) => place)].sort(([a], [b]) => a - b);
  const [spared, ...killed] = peaks.map(([, all]) => `${Math.max(...all.map(({ peakMb }) => peakMb)).toFixed(0)} MB`);
  line("peak memory", `${spared} in the replica that was spared, ${killed.join(" and ")} in the others`);
  const ofSandbox = cpuSeconds(after) - cpuSeconds(before);
  line(
    "CPU",
    `${used("cpuSeconds").toFixed(0)} s in the replicas, ${ofSandbox.toFixed(0)} s in the sandbox and clients`,
  );
  line("left in the queue", `${run.jobs} jobs`);
}
