import { pageSchema } from "../../api/paging.ts";
import {
  acceptance,
  checkSchema,
  forecastQuestion,
  forecastSchema,
  newPlanQuery,
  planQuery,
  planSchema,
  plansQuery,
} from "../../api/plans.ts";
import { byId } from "../../api/values.ts";
import { checkBundle, draftFrom, shown } from "../../service/drafts.ts";
import { forecastFor } from "../../service/forecasts.ts";
import { applyPlan, keepPlan, listPlans, showPlan } from "../../service/plans.ts";
import { VIEWER } from "../access.ts";
import { API, type App } from "../app.ts";
import { FILES, FILES_LIMIT } from "../bodies.ts";
import { APPLYING, sendOutcome } from "../outcomes.ts";

const tags = ["plans"];

export function planRoutes(app: App): void {
  app.post(
    `${API}/forecasts`,
    {
      schema: {
        ...VIEWER,
        tags,
        operationId: "forecast",
        summary: "What a change to some nodes would do to every pod",
        body: forecastQuestion,
        response: { 200: forecastSchema },
      },
    },
    (request) => forecastFor(request.call(request.body), request.body),
  );
  app.post(
    `${API}/checks`,
    {
      ...FILES_LIMIT,
      schema: {
        ...VIEWER,
        ...FILES,
        tags,
        operationId: "check",
        summary: "Read a cluster file as a plan would, with no call to AWS",
        response: { 200: checkSchema },
      },
    },
    (request) => checkBundle(request.call(), request.body),
  );
  app.post(
    `${API}/plans`,
    {
      ...FILES_LIMIT,
      schema: {
        ...VIEWER,
        ...FILES,
        tags,
        operationId: "createPlan",
        summary: "Plan a cluster file",
        querystring: newPlanQuery,
        response: { 200: planSchema, 201: planSchema },
      },
    },
    async (request, reply) => {
      const call = request.call();
      const draft = await draftFrom(call, request.body, request.query);
      if (request.query.keep === false) return shown(call, draft);
      const kept = await keepPlan(call, draft);
      return reply.code(201).header("location", `${API}/plans/${kept.id}`).send(kept);
    },
  );
  app.get(
    `${API}/plans`,
    {
      schema: {
        ...VIEWER,
        tags,
        operationId: "listPlans",
        summary: "Stored plans, newest first and without their pods",
        querystring: plansQuery,
        response: { 200: pageSchema(planSchema) },
      },
    },
    (request) => listPlans(request.call(), request.query),
  );
  app.get(
    `${API}/plans/:id`,
    {
      schema: {
        ...VIEWER,
        tags,
        operationId: "getPlan",
        summary: "A stored plan",
        params: byId,
        querystring: planQuery,
        response: { 200: planSchema },
      },
    },
    (request) => showPlan(request.call(), request.params.id, request.query.refresh),
  );
  app.post(
    `${API}/plans/:id/apply`,
    {
      schema: {
        ...APPLYING,
        tags,
        operationId: "applyPlan",
        summary: "Apply a stored plan, or approve one that git sync holds",
        params: byId,
        body: acceptance,
      },
    },
    (request, reply) =>
      sendOutcome(request, reply, (call, once) => applyPlan(call, request.params.id, { ...request.body, once })),
  );
}
