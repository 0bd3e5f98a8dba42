import { expect } from "vitest";
import { signature } from "../../src/virtual-node/iotedge/hub.ts";
import { edgeSettingsOf } from "../../src/virtual-node/iotedge/settings.ts";
import { edgeStage, MINUTE, podOf } from "./stage.ts";

// One pod on one device, which most of the provider's tests start from.

export const device = (id, fields = {}) => ({ id, tags: { site: "gate" }, ...fields });
export const gate = podOf("gate");
export const withImage = (image, name = "gate") => podOf(name, { containers: [{ name: "sensor", image }] });
export const imagesIn = (hub) =>
  hub
    .deployments()
    .map(({ content }) => content.modulesContent.$edgeAgent["properties.desired"].modules.sensor.settings.image);

export async function deployed(options = {}) {
  const stage = await edgeStage({ devices: [device("one")], ...options });
  await stage.edge.create(gate);
  await stage.pass(MINUTE);
  return stage;
}

/** As someone in the portal would. */
export async function byHand(hub, method, { id, etag, ...body }) {
  const { connection } = edgeSettingsOf({ HUB_CONNECTION_STRING: hub.connectionString });
  const headers = {
    authorization: signature(connection, 2e9),
    "content-type": "application/json",
    ...(etag && { "if-match": `"${etag}"` }),
  };
  const reply = await fetch(`${hub.url}/configurations/${id}?api-version=2021-04-12`, {
    method,
    headers,
    body: JSON.stringify({ id, ...body }),
  });
  expect(reply.status).toBeLessThan(300);
}
