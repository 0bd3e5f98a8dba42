import { z } from "zod";
import { byName } from "../../api/access.ts";
import { pageSchema, pagingShape } from "../../api/paging.ts";
import { newSyncSchema, syncDetailsSchema, syncSchema } from "../../api/syncs.ts";
import { addSync, listSyncs, removeSync, runSync, showSync } from "../../service/sync/syncs.ts";
import { OPERATOR, UNLIMITED_ADMIN, VIEWER } from "../access.ts";
import { API, type App } from "../app.ts";

const tags = ["syncs"];
const one = { tags, params: byName, response: { 200: syncDetailsSchema } };

export function syncRoutes(app: App): void {
  app.post(
    `${API}/syncs`,
    {
      schema: {
        ...UNLIMITED_ADMIN,
        tags,
        operationId: "createSync",
        summary: "Watch a folder of a git repository",
        body: newSyncSchema,
        response: { 201: syncDetailsSchema },
      },
    },
    async (request, reply) => {
      const added = await addSync(request.call(), request.body);
      return reply.code(201).header("location", `${API}/syncs/${added.name}`).send(added);
    },
  );
  app.get(
    `${API}/syncs`,
    {
      schema: {
        ...VIEWER,
        tags,
        operationId: "listSyncs",
        summary: "The watched repositories",
        querystring: z.strictObject(pagingShape),
        response: { 200: pageSchema(syncSchema) },
      },
    },
    (request) => listSyncs(request.call(), request.query),
  );
  app.get(
    `${API}/syncs/:name`,
    { schema: { ...VIEWER, ...one, operationId: "getSync", summary: "A sync, with the state of each file" } },
    (request) => showSync(request.call(), request.params.name),
  );
  app.post(
    `${API}/syncs/:name/run`,
    {
      schema: {
        ...OPERATOR,
        ...one,
        operationId: "runSync",
        summary: "Look for a commit and for drift now; `checking` is true until that is done",
        response: { 202: syncDetailsSchema },
      },
    },
    async (request, reply) => reply.code(202).send(await runSync(request.call(), request.params.name)),
  );
  app.delete(
    `${API}/syncs/:name`,
    {
      schema: {
        ...UNLIMITED_ADMIN,
        ...one,
        operationId: "removeSync",
        summary: "Stop watching, and withdraw the plans that it holds; nothing changes in AWS",
      },
    },
    (request) => removeSync(request.call(), request.params.name),
  );
}
