import { openSqlite } from "../../src/tasksets/sqlite.ts";
import { scratch } from "../support/files.ts";
import { storeTests } from "./suite.ts";

storeTests(async () => {
  const { path } = scratch();
  return () => openSqlite(path);
});
