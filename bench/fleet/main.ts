// The built program against the sandbox. Arguments name the parts to run; by default, all.
import { cpus } from "node:os";
import { describe, list } from "./groups.ts";
import { plan } from "./plan.ts";
import { LATENCY_MS } from "./program.ts";
import { status } from "./status.ts";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const PARTS = { list, describe, plan, status };
const held = [];
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS))
  held.push(...(await PARTS[name]()));
console.log(`${LATENCY_MS} ms to each call, Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
process.exitCode = held.every(Boolean) ? 0 : 1;
