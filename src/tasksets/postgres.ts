import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient } from "kysely";
import pg from "pg";
import { DaytwoError, messageOf, StorageError } from "../model/errors.ts";
import { LEASE_MS } from "./lease.ts";
import { migrate } from "./migrations.ts";
import { type Tables, withoutNul } from "./schema.ts";

const CONNECTIONS = 10;
/** What `create table if not exists` fails with when another connection makes the table at the same moment. */
const MADE_MEANWHILE = ["23505", "42710", "42P07"];

/** What every pool of daytwo's has in common. */
export const poolSettings = (url: string): pg.PoolConfig => ({
  connectionString: url,
  application_name: "daytwo",
  keepAlive: true,
  connectionTimeoutMillis: 10_000,
  // After a failover, an old connection may never answer.
  query_timeout: 15_000,
  // A process that freezes in a transaction would keep its taskset's row from the one that takes over.
  idle_in_transaction_session_timeout: LEASE_MS,
});

/** Without the password. */
function placeOf(url: string): string {
  const parsed = URL.parse(url);
  if (parsed && /^postgres(ql)?:$/.test(parsed.protocol)) return `${parsed.host}${parsed.pathname}`;
  throw new DaytwoError(
    "DAYTWO_DATABASE_URL is no PostgreSQL URL. Write postgres://USER:PASSWORD@HOST:5432/DATABASE, with any of /?#@ in the password percent-encoded.",
  );
}

/** Every column of numbers holds whole ones, and a duration such as `0.01h` need not give one. */
const storable = (value: unknown): unknown => (typeof value === "number" ? Math.round(value) : withoutNul(value));

function connect(url: string, settings: pg.PoolConfig): Kysely<Tables> {
  const place = placeOf(url);
  const fail = (error: unknown): never => {
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, "");
    throw new StorageError(
      `daytwo cannot use its database, ${place}: ${cause}. Check that PostgreSQL is up, and DAYTWO_DATABASE_URL.`,
      { cause: error },
    );
  };
  const types = new pg.TypeOverrides();
  // Times and counts are far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({ ...poolSettings(url), ...settings, types });
  // A connection that breaks says so to its next query. Unheard, the event would end the process.
  pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));

  const explaining: PostgresPool = {
    async connect() {
      const client = await Promise.resolve()
        .then(() => pool.connect())
        .catch(fail);
      let broken: unknown;
      const query = async (text: string, values: readonly unknown[]): Promise<unknown> => {
        if (broken) fail(broken);
        return client.query(text, values.map(storable)).catch((error: unknown) => {
          // It may be stuck in a transaction, so the connection is dropped, which also rolls that back.
          broken = error;
          fail(error);
        });
      };
      return { query, release: () => client.release(!!broken) } as PostgresPoolClient;
    },
    end: () => pool.end(),
  };
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: explaining }) });
}

/** Opens the database and brings its tables up to date. Whatever goes wrong with it is a `StorageError`. */
export async function openPostgres(url: string): Promise<Kysely<Tables>> {
  // A migration of a long history, or the wait for another replica's, takes as long as it takes.
  const patient = connect(url, { max: 1, query_timeout: undefined });
  await migrate(patient)
    .catch((error: Error) => {
      if (!(error.cause instanceof pg.DatabaseError && MADE_MEANWHILE.includes(`${error.cause.code}`))) throw error;
      return migrate(patient);
    })
    .finally(() => patient.destroy());
  return connect(url, { max: CONNECTIONS });
}
