import { z } from "zod";
import { APPLY_PATCH, type ApiReply, type ApiRequest, contentTypeOf } from "../api.ts";
import { SCALABLE_KINDS } from "../kinds.ts";
import { isMap, merged } from "../merge-patch.ts";
import { type KubeObject, nodeSchema, podSchema, replicatedSchema } from "../schemas.ts";
import { noSuchPath, notFound, StatusError } from "../status.ts";
import { actionOf, type Target, targetOf } from "../target.ts";
import { addBuiltIns } from "./admission.ts";
import { applied } from "./applying.ts";
import { checkEviction } from "./budgets.ts";
import { kindsIn } from "./custom-kinds.ts";
import { discover } from "./discovery.ts";
import { listPage } from "./listing.ts";
import { reconcile } from "./reconcile.ts";
import { Store } from "./store.ts";
import { create, patched, remove, replace, type Write } from "./writing.ts";

interface Settings {
  /** Keeps the uids of different clusters apart. */
  readonly cluster: string;
  readonly maxPageSize: number;
  now(): Date;
  minor(): number;
}

const SUCCESS = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success" };
const ok = (body: unknown): ApiReply => ({ status: 200, body });

/** A small Kubernetes in which everything happens at once. */
export class MemoryApiServer {
  readonly #settings: Settings;
  readonly #store: Store;
  #reconciledAt = 0;
  #creating: "nodes" | "workloads" | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#store = new Store(settings.cluster, settings.now);
    addBuiltIns(this.#store);
  }

  send(request: ApiRequest): ApiReply {
    try {
      return this.#answer(request, targetOf(request));
    } catch (error) {
      if (error instanceof StatusError) return error.reply;
      throw error;
    }
  }

  #reconcile(): void {
    if (this.#reconciledAt !== this.#store.version) reconcile(this.#store);
    this.#reconciledAt = this.#store.version;
  }

  #answer(request: ApiRequest, target: Target): ApiReply {
    const { verb, namespace, name, resource } = target;
    const store = this.#store;
    const kinds = kindsIn(store);
    const document = verb === "get" && discover(target.pathname, this.#settings.minor(), kinds);
    if (document) return ok(document);
    const kind = kinds.find((each) => each.resource === resource && each.apiVersion === target.apiVersion);
    if (!kind || (namespace ? !kind.namespaced : kind.namespaced && request.method !== "GET")) throw noSuchPath();
    const write = { store, kind, target };
    // Controllers wait for a run of creations to end, so that new nodes, or new workloads, are dealt with together.
    const creating = verb === "create" && !name ? (kind.kind === "Node" ? "nodes" : "workloads") : undefined;
    if (!creating || creating !== this.#creating) this.#reconcile();
    this.#creating = creating;

    if (creating) return { status: 201, body: create(write, request.body) };
    if (verb === "list") return ok(listPage(store, kind, target, this.#settings.maxPageSize));
    if (!name) throw unserved(target);
    const item = store.get(kind.kind, namespace, name);
    if (verb === "patch" && !target.subresource && contentTypeOf(request) === APPLY_PATCH) {
      return { status: item ? 200 : 201, body: applied(write, item, request.body) };
    }
    if (!item) throw notFound(kind.resource, name);
    return target.subresource ? answerForPart(write, item, request) : answerForWhole(write, item, request);
  }
}

const unserved = (target: Target): StatusError =>
  new StatusError(405, `the in-memory Kubernetes cannot ${actionOf(target)}; start the sandbox with --kubernetes real`);

const rewritten = (old: object, request: ApiRequest): unknown =>
  request.method === "PATCH" ? patched(old, request.body, contentTypeOf(request)) : request.body;

function answerForWhole(write: Write, item: KubeObject, request: ApiRequest): ApiReply {
  const { verb } = write.target;
  if (verb === "get") return ok(item);
  if (verb === "update" || verb === "patch") return ok(replace(write, item, rewritten(item, request)));
  if (verb !== "delete") throw unserved(write.target);
  remove(write, item, request.body);
  const { name, uid } = item.metadata;
  return ok(item.kind === "Pod" ? item : { ...SUCCESS, details: { name, uid, kind: write.kind.resource } });
}

function answerForPart(write: Write, item: KubeObject, request: ApiRequest): ApiReply {
  const { target, store } = write;
  const { body } = request;
  if (actionOf(target) === "create pods/eviction") {
    if (!isMap(body) || !isMap(body.metadata) || body.metadata.name !== target.name) {
      throw new StatusError(400, "name in URL does not match name in Eviction object");
    }
    remove(write, item, body.deleteOptions, () => checkEviction(store, podSchema.parse(item)));
    return { status: 201, body: { ...SUCCESS, code: 201 } };
  }
  if (actionOf(target) === "patch nodes/status") {
    const { data } = nodeSchema.safeParse(rewritten(item, request));
    if (!data) throw new StatusError(400, "the patch does not leave a valid Node");
    const node = { ...item, status: data.status };
    return ok(target.dryRun ? node : store.put(node));
  }
  if (target.subresource !== "scale" || !SCALABLE_KINDS.some((kind) => kind === item.kind)) throw unserved(target);
  if (target.verb === "get") return ok(scaleOf(item));
  const { data } = scaleSchema.safeParse(rewritten(scaleOf(item), request));
  if (!data) throw new StatusError(400, "the body is not a Scale");
  return ok(scaleOf(replace(write, item, merged(item, data))));
}

const scaleSchema = z.object({
  metadata: z.object({ resourceVersion: z.string().optional() }),
  spec: z.object({ replicas: z.number().default(0) }),
});

function scaleOf(item: KubeObject): object {
  const { name, namespace, uid, resourceVersion } = item.metadata;
  return {
    apiVersion: "autoscaling/v1",
    kind: "Scale",
    metadata: { name, namespace, uid, resourceVersion },
    spec: { replicas: replicatedSchema.parse(item).spec.replicas },
    status: { replicas: isMap(item.status) ? item.status.replicas : 0 },
  };
}
