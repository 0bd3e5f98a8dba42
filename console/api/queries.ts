import {
  type InfiniteData,
  onlineManager,
  QueryClient,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import { MAX_PAGE } from "../../src/api/paging.ts";
import { ApiError, Outage, path, type Sending, send } from "./client.ts";
import type {
  Addon,
  Cluster,
  Gapped,
  Member,
  NodeGroup,
  NodeGroupDetails,
  Page,
  Place,
  Plan,
  Principal,
  Taskset,
} from "./types.ts";

// Everything that the console reads, and how often.

/** For what the server answers from its database, and for what it has to ask AWS. */
const [STORED_MS, LIVE_MS] = [5000, 60_000];
const NODES_MS = 3000;

export const newQueryClient = (): QueryClient =>
  new QueryClient({
    defaultOptions: {
      queries: {
        staleTime: 2000,
        retry: (failures, error) => error instanceof Outage && (failures < 1 || !onlineManager.isOnline()),
        retryDelay: 500,
      },
      // A change is sent when it is asked for, or not at all: never later, when the server is back.
      mutations: { networkMode: "always" },
    },
  });

export const whereOf = ({ region, account }: Place): Sending["query"] => ({ region, account });
export const keyOf = ({ name, region, account }: Place): string[] => ["cluster", account, region, name];

async function allOf<Item>(route: string, { query, signal }: Sending): Promise<Gapped<{ items: Item[] }>> {
  const [items, errors]: [Item[], Set<string>] = [[], new Set()];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: Gapped<Page<Item>> = await send(route, { query: { ...query, limit: MAX_PAGE, cursor }, signal });
    items.push(...page.items);
    for (const error of page.errors ?? []) errors.add(error);
    cursor = page.next;
  }
  return { items, errors: [...errors] };
}

export const useMe = (): UseQueryResult<Principal> =>
  useQuery({ queryKey: ["me"], queryFn: ({ signal }) => send("me", { signal }), staleTime: LIVE_MS });

/** Whether the token may change clusters. */
export function useMayOperate(): boolean {
  const role = useMe().data?.role;
  return role === "operator" || role === "admin";
}

export const useFleet = (): UseQueryResult<Cluster[]> =>
  useQuery({
    queryKey: ["fleet"],
    queryFn: async ({ signal }) => (await allOf<Cluster>("clusters", { signal })).items,
    refetchInterval: 2 * STORED_MS,
  });

export const useHeldPlans = (): UseQueryResult<Plan[]> =>
  useQuery({
    queryKey: ["held plans"],
    queryFn: async ({ signal }) => (await allOf<Plan>("plans", { query: { awaitsApproval: true }, signal })).items,
    refetchInterval: 3 * STORED_MS,
  });

export const useCluster = (place: Place): UseQueryResult<Cluster> =>
  useQuery({
    queryKey: keyOf(place),
    queryFn: ({ signal }) => send(path`clusters/${place.name}`, { query: whereOf(place), signal }),
    refetchInterval: LIVE_MS,
  });

export const useNodeGroups = (place: Place): UseQueryResult<Gapped<{ items: NodeGroup[] }>> =>
  useQuery({
    queryKey: [...keyOf(place), "groups"],
    queryFn: ({ signal }) =>
      allOf<NodeGroup>(path`clusters/${place.name}/nodegroups`, { query: whereOf(place), signal }),
    refetchInterval: LIVE_MS,
  });

export const useAddons = (place: Place): UseQueryResult<Gapped<{ items: Addon[] }>> =>
  useQuery({
    queryKey: [...keyOf(place), "add-ons"],
    queryFn: ({ signal }) => allOf<Addon>(path`clusters/${place.name}/addons`, { query: whereOf(place), signal }),
    refetchInterval: LIVE_MS,
  });

/** For a form, which starts from what is so now and is not to change under the user's hands. */
const ONCE = { gcTime: 0, staleTime: Infinity } as const;

export const useNodeGroup = (place: Place, name: string): UseQueryResult<NodeGroupDetails> =>
  useQuery({
    queryKey: ["group", place, name],
    queryFn: ({ signal }) => send(path`clusters/${place.name}/nodegroups/${name}`, { query: whereOf(place), signal }),
    ...ONCE,
  });

export const usePlan = (id: string): UseQueryResult<Plan> =>
  useQuery({ queryKey: ["plan", id], queryFn: ({ signal }) => send(path`plans/${id}`, { signal }), ...ONCE });

type Nodes = Gapped<{ nodes: readonly Member[] }>;

export const useNodes = (place: Place, group: string): UseQueryResult<Nodes> =>
  useQuery({
    queryKey: ["nodes", place, group],
    queryFn: ({ signal }) =>
      send<Nodes>(path`clusters/${place.name}/nodegroups/${group}/nodes`, { query: whereOf(place), signal }).catch(
        (error: unknown) => {
          // The group has yet to be made, or has just gone.
          if (error instanceof ApiError && error.status === 404) return { nodes: [] };
          throw error;
        },
      ),
    // Each look lists all of the cluster's nodes, so a large group is looked at less often.
    refetchInterval: ({ state }) => NODES_MS + 20 * (state.data?.nodes.length ?? 0),
    gcTime: 0,
  });

export type Tasksets = UseInfiniteQueryResult<InfiniteData<Page<Taskset>>>;

export const useTasksets = (query: Sending["query"]): Tasksets =>
  useInfiniteQuery({
    queryKey: ["tasksets", query],
    queryFn: ({ pageParam: cursor, signal }) =>
      send<Page<Taskset>>("tasksets", { query: { ...query, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    refetchInterval: STORED_MS,
  });
