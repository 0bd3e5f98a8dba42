import { join } from "node:path";
import Database from "libsql";
import { Context } from "../../src/engine/context.ts";

const ACTIVE = ["pending", "running", "paused"];
let processes = 0;

/** A DAYTWO_HOME, and its tasksets as a connection of the simulation's own last saw them. */
export class Machine {
  tasksets = [];
  #settings;
  #contexts = [];
  #database;
  #query;

  constructor(name, settings) {
    this.name = name;
    this.#settings = settings;
  }

  /** The database is opened at once, since the scheduler cannot order what waits for the file system. */
  async newContext() {
    // daytwo caps a process's calls to each endpoint. The fragment keeps simulated processes from sharing one cap.
    const context = new Context({ ...this.#settings, endpoint: `${this.#settings.endpoint}#${++processes}` });
    this.#contexts.push(context);
    await context.store();
    this.#database ??= new Database(join(this.#settings.home, "daytwo.db"));
    this.#query ??= this.#database.prepare("select id, status, worker, ending from tasksets order by serial");
    return context;
  }

  /** Gives the tasksets that have changed, each with its row from before. */
  reread() {
    const before = this.tasksets;
    this.tasksets = this.#query.all();
    return this.tasksets
      .map((row, index) => ({ ...row, was: before[index] ?? {} }))
      .filter(
        ({ status, worker, ending, was }) => status !== was.status || worker !== was.worker || ending !== was.ending,
      );
  }

  get active() {
    return this.tasksets.filter(({ status }) => ACTIVE.includes(status));
  }

  async close() {
    for (const context of this.#contexts) await context.close();
    this.#database?.close();
  }
}
