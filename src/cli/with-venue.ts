import { type GlobalFlags, serverUrlOf } from "./flags.ts";
import type { Planner, Tasksets } from "./venue.ts";

// Only one side is loaded, so a server's client does without the AWS SDK and the database.

export async function withPlanner<T>(flags: GlobalFlags, use: (planner: Planner) => Promise<T>): Promise<T> {
  if (serverUrlOf(flags)) return use((await import("./remote/planner.ts")).remotePlanner(flags));
  return (await import("./local/planner.ts")).withLocalPlanner(flags, use);
}

export async function withTasksets<T>(flags: GlobalFlags, use: (tasksets: Tasksets) => Promise<T>): Promise<T> {
  if (serverUrlOf(flags)) return use((await import("./remote/tasksets.ts")).remoteTasksets(flags));
  return (await import("./local/tasksets.ts")).withLocalTasksets(flags, use);
}
