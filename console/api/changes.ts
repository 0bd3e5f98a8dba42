import { type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { useLocation } from "wouter";
import { noteApplied } from "../file/drafts.ts";
import { planLink, tasksetLink } from "../links.ts";
import { ApiError, path, send } from "./client.ts";
import { tasksetKey } from "./following.ts";
import { whereOf } from "./queries.ts";
import type { Applied, Place, Plan, Scaling, Taskset, Upgrade } from "./types.ts";

// Everything that the console changes. Whatever starts a taskset is first stored as a plan, and shown.

export type Request<Input = void, Output = unknown> = UseMutationResult<Output, Error, Input>;

/** Leads to the page of the plan or taskset that a request gives, unless the user has gone elsewhere meanwhile. */
function useLeading<Input, Output extends Plan | Applied>(
  mutationFn: (input: Input) => Promise<Output>,
): Request<Input, Output> {
  const [, go] = useLocation();
  const request = useMutation({ mutationFn });
  const onSuccess = (made: Output): void => {
    if (made.id) go("steps" in made ? planLink(made.id) : tasksetLink(made.id));
  };
  return { ...request, mutate: (...[input, options]) => request.mutate(input as Input, { ...options, onSuccess }) };
}

/** A refusal is shown in the form, where it can be put right. */
async function planFor(place: Place, group: string, change: "scale" | "upgrade", wish: object): Promise<Plan> {
  const sending = { query: whereOf(place), body: { ...wish, dryRun: true } };
  const plan = await send<Plan>(path`clusters/${place.name}/nodegroups/${group}/${change}`, sending);
  if (plan.refusals.length > 0) throw new Error(plan.refusals.map(({ message }) => message).join(" "));
  return plan;
}

export const useScalingPlan = (place: Place, group: string): Request<Scaling> =>
  useLeading((sizes) => planFor(place, group, "scale", sizes));

export const useUpgradePlan = (place: Place, group: string): Request<Upgrade> =>
  useLeading((goal) => planFor(place, group, "upgrade", goal));

export const useRetryPlan = (id: string): Request =>
  useLeading(() => send<Plan | Taskset>(path`tasksets/${id}/retry`, { body: { dryRun: true } }));

/** If the answer is lost, sending it again gives the taskset that it has made. `onStopped` gets a newer forecast. */
export function useApply(id: string, onStopped: (plan: Plan) => void): Request<readonly string[], Applied> {
  const client = useQueryClient();
  return useLeading(async (accept) => {
    try {
      const applied = await send<Applied>(path`plans/${id}/apply`, {
        body: { accept },
        idempotencyKey: `console ${id}`,
      });
      noteApplied(id);
      return applied;
    } catch (error) {
      if (error instanceof ApiError && error.failure.plan) onStopped(error.failure.plan);
      // Somebody else may have applied it.
      else if (error instanceof ApiError) await client.invalidateQueries({ queryKey: ["plan", id] });
      throw error;
    } finally {
      void client.invalidateQueries({ queryKey: ["held plans"] });
    }
  });
}

export const useNewForecast = (id: string, onSuccess: (plan: Plan) => void): Request =>
  useMutation({ mutationFn: () => send<Plan>(path`plans/${id}`, { query: { refresh: true } }), onSuccess });

function useSteering<Input>(id: string, mutationFn: (input: Input) => Promise<Taskset>): Request<Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn, onSettled: () => void client.invalidateQueries({ queryKey: tasksetKey(id) }) });
}

export const useCancel = (id: string): Request =>
  useSteering(id, () => send(path`tasksets/${id}/cancel`, { body: {} }));

export const useResume = (id: string): Request<readonly string[]> =>
  useSteering(id, (accept) => send(path`tasksets/${id}/resume`, { body: { accept } }));
