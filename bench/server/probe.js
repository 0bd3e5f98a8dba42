// Asks for one taskset at a steady rate, whatever the answers take. It has a thread of its own, since the sandbox keeps
// the main one busy.
import { parentPort, workerData } from "node:worker_threads";

const EVERY_MS = 100;

let target;
let turn = 0;
parentPort.on("message", (change) => {
  target = { ...target, ...change };
});

setInterval(async () => {
  const { urls, taskset, phase } = target ?? {};
  if (!phase) return;
  const url = urls[turn++ % urls.length];
  const began = performance.now();
  const isAnswered = await fetch(`${url}/api/v1/tasksets/${taskset}`, {
    headers: { authorization: `Bearer ${workerData}` },
  })
    .then(async (reply) => (await reply.json()).id === taskset)
    .catch(() => false);
  parentPort.postMessage({ phase, isAnswered, ms: performance.now() - began });
}, EVERY_MS);
