import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import type { Access } from "../access.ts";
import { type ApiReply, type ApiRequest, bodyOf, contentTypeOf } from "../api.ts";
import type { List } from "../objects.ts";
import type { KubeObject } from "../schemas.ts";

const MAX_CONNECTIONS = 16;
const RELIST_DELAY_MS = 200;

/** How the sandbox itself talks to a real API server. */
export class ApiClient {
  readonly #access: Access;
  readonly #agent: Agent;
  #closed = false;

  constructor(access: Access) {
    this.#access = access;
    this.#agent = new Agent({ ca: access.ca, keepAlive: true, maxSockets: MAX_CONNECTIONS });
  }

  async send(call: ApiRequest): Promise<ApiReply> {
    const response = await this.#open(call);
    const body = await text(response);
    const isJson = response.headers["content-type"]?.includes("json");
    return { status: response.statusCode ?? 500, body: isJson ? JSON.parse(body) : { message: body } };
  }

  /** Keeps `known`, by uid, as the collection is until the client closes. Resolves after the first listing. */
  async follow<Item extends KubeObject>(
    path: string,
    known: Map<string, Item>,
    onChange: (item: Item, deleted: boolean) => void,
  ): Promise<void> {
    const note = (item: Item, deleted: boolean): void => {
      if (deleted) known.delete(item.metadata.uid ?? "");
      else known.set(item.metadata.uid ?? "", item);
      onChange(item, deleted);
    };
    const list = async (): Promise<string> => {
      const { items, metadata } = bodyOf<List<Item>>(await this.send({ method: "GET", path }));
      const present = new Set(items.map((item) => item.metadata.uid));
      for (const [uid, item] of known) if (!present.has(uid)) note(item, true);
      for (const item of items) note(item, false);
      return metadata.resourceVersion;
    };
    const watch = async (version: string): Promise<void> => {
      const input = await this.#open({ method: "GET", path: `${path}?watch=true&resourceVersion=${version}` });
      for await (const line of createInterface({ input })) {
        const { type, object }: { type?: string; object: Item } = JSON.parse(line);
        if (type === undefined || type === "ERROR") return void input.destroy();
        note(object, type === "DELETED");
      }
    };
    const keepWatching = async (version: string): Promise<void> => {
      // However a watch ends, the next listing makes up for what it missed.
      for (let round = watch(version); ; round = list().then(watch)) {
        await round.catch(() => undefined);
        if (this.#closed) return;
        await setTimeout(RELIST_DELAY_MS);
      }
    };
    void keepWatching(await list());
  }

  close(): void {
    this.#closed = true;
    this.#agent.destroy();
  }

  #open(call: ApiRequest): Promise<IncomingMessage> {
    const { url, token } = this.#access;
    const body = call.body === undefined ? "" : JSON.stringify(call.body);
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": contentTypeOf(call),
      "content-length": Buffer.byteLength(body),
    };
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new Error("The connection to Kubernetes is closed");
      request(url + call.path, { method: call.method, headers, agent: this.#agent }, resolve)
        .on("error", reject)
        .end(body);
    });
  }
}
