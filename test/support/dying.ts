import { runTaskset } from "../../src/engine/tasksets.ts";

/** Works on a taskset until the `nth` call of an action has been taken, and stops without seeing the reply. */
export function dieAt(world, id, action, nth = 1) {
  const death = new AbortController();
  let calls = 0;
  world.onRequest((request) => {
    if (request.action !== action || ++calls !== nth) return;
    world.inject({ action, kind: "lose-reply", times: 1 });
    death.abort();
  });
  return runTaskset(world.context, id, { signal: death.signal });
}
