import { expect, test } from "vitest";
import { edgeDevicesOf } from "../../src/cli/edge-devices.ts";
import { daytwo } from "../support/cli.ts";
import { content } from "./iot-hub-harness.ts";

const INHERITED = { HUB_CONNECTION_STRING: "HostName=shell.invalid", HUB_ENDPOINT_URL: "http://127.0.0.1:1" };

test("a command in the sandbox deploys to the devices of --edge-device", async () => {
  const script = `
    const [, sr, skn, key] = /HostName=(.+);SharedAccessKeyName=(.+);SharedAccessKey=(.+)/.exec(process.env.HUB_CONNECTION_STRING);
    const se = 4102444800;
    const sig = require("node:crypto").createHmac("sha256", Buffer.from(key, "base64")).update(sr + "\\n" + se).digest("base64");
    const authorization = "SharedAccessSignature " + new URLSearchParams({ sr, sig, se, skn });
    const url = process.env.HUB_ENDPOINT_URL + "/configurations/web?api-version=2021-04-12";
    const headers = { authorization, "content-type": "application/json" };
    fetch(url, { method: "PUT", headers, body: process.argv[1] })
      .then(() => fetch(url, { headers }))
      .then(async (reply) => console.log(await reply.text()));`;
  const deployment = JSON.stringify({ id: "web", targetCondition: "tags.floor.number='2'", content: content() });
  const flags = ["--edge-device", "one:site=a,floor.number=2", "--edge-device", "two", "--update-time", "0"];

  const { json } = await daytwo(["sandbox", ...flags, "--", process.execPath, "-e", script, deployment], {
    env: INHERITED,
  });

  expect(json().systemMetrics.results).toMatchObject({ targetedCount: 1, reportedSuccessfulCount: 1 });
});

test("without a device, the command has no hub, not even the shell's", async () => {
  const script = 'echo "[$HUB_CONNECTION_STRING$HUB_ENDPOINT_URL]"';

  expect((await daytwo(["sandbox", "--", "sh", "-c", script], { env: INHERITED })).stdout).toBe("[]\n");
});

test.each(["", "a b", "one:", "one:site", "one:a=1,a=2", "one:a=1,a.b=2", "one:a.b=1,a=2"])(
  "%j is no device",
  (text) => {
    expect(() => edgeDevicesOf([text])).toThrow("Write --edge-device ID[:TAG=VALUE,...]");
  },
);

test("a device is named only once", () => {
  expect(() => edgeDevicesOf(["one:a=1", "one:b=2"])).toThrow("names one twice");
});
