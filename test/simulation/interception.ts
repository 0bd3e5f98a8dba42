import crypto from "node:crypto";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import { Server } from "node:net";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { SqliteDriver } from "kysely";
import Database from "libsql";

/**
 * Hands everything that could differ between two runs to the simulation: time, timers, chance, the network and turns
 * at the database. Gives what puts it all back.
 */
export function intercept(scheduler, network, random) {
  const originals = [];
  const replace = (owner, name, replacement) => {
    const original = owner[name];
    originals.push(() => (original === undefined ? delete owner[name] : Object.assign(owner, { [name]: original })));
    owner[name] = replacement(original);
  };

  replace(globalThis, "Date", (RealDate) => {
    function SimulatedDate(...given) {
      return given.length > 0 ? new RealDate(...given) : new RealDate(scheduler.now);
    }
    return Object.assign(Object.setPrototypeOf(SimulatedDate, RealDate), {
      prototype: RealDate.prototype,
      now: () => scheduler.now,
    });
  });
  replace(performance, "now", () => () => scheduler.now);

  const timer =
    (repeats) =>
    (real) =>
    (callback, ms, ...values) => {
      const process = scheduler.running;
      if (!process) return real(callback, ms, ...values);
      const handle = { ref: () => handle, unref: () => handle, cancel: undefined };
      const arm = () => {
        handle.cancel = scheduler.after(ms ?? 0, { kind: "timer", process, run });
      };
      const run = () => {
        if (repeats) arm();
        callback(...values);
      };
      arm();
      return handle;
    };
  const clear = (real) => (handle) => (handle?.cancel ? handle.cancel() : real(handle));
  replace(globalThis, "setTimeout", timer(false));
  replace(globalThis, "setInterval", timer(true));
  replace(globalThis, "clearTimeout", clear);
  replace(globalThis, "clearInterval", clear);

  const bytes = (length) => Buffer.from(Array.from({ length }, () => random.between(0, 255)));
  // Otherwise the key would be read from a file.
  replace(process.env, "DAYTWO_KEY", () => "simulation".repeat(4));
  replace(Math, "random", () => random.fraction);
  replace(crypto, "randomBytes", () => bytes);
  replace(crypto, "randomUUID", () => () => uuid(bytes(16).toString("hex")));

  replace(
    Server.prototype,
    "listen",
    (listen) =>
      function (...given) {
        network.servers.push(this);
        return listen.apply(this, given);
      },
  );
  replace(NodeHttpHandler.prototype, "handle", () => (request) => network.toAws(request));
  replace(https, "request", () => (url, options, onResponse) => network.toKubernetes(url, options, onResponse));

  // A statement or a transaction then runs whole, as SQLite's locks would have it.
  replace(
    SqliteDriver.prototype,
    "acquireConnection",
    (acquire) =>
      async function () {
        if (scheduler.running) await scheduler.block(1, "database");
        return acquire.call(this);
      },
  );

  // Only for speed: Kysely prepares a statement anew each time, and no power is cut here.
  const statements = new Map();
  replace(
    Database.prototype,
    "prepare",
    (prepare) =>
      function (sql) {
        if (!statements.has(this)) this.exec("PRAGMA journal_mode = MEMORY");
        const own = statements.get(this) ?? statements.set(this, new Map()).get(this);
        return own.get(sql) ?? own.set(sql, prepare.call(this, sql)).get(sql);
      },
  );

  syncBuiltinESMExports();
  return () => {
    for (const restore of originals) restore();
    syncBuiltinESMExports();
  };
}

const uuid = (hex) => hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
