import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { start } from "../support/cli.ts";

const UPDATE = { id: "0", status: "Successful" };

/** The calls that moto lacks, each with an answer that says as little as it can. All else goes to moto. */
const LACKING = [
  [/^GET \/clusters\/\w+\/addons/, { addons: [] }],
  [/^GET \/clusters\/\w+\/updates\/\S+/, { update: UPDATE }],
  [/^GET \/clusters\/\w+\/updates/, { updateIds: [] }],
  [
    /=DescribeInstances&.*=iam-instance-profile\.arn/,
    "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>",
  ],
  [/^\w+ \/clusters\/\w+\/access-entries/, { accessEntry: { type: "EC2_LINUX" } }],
];

/**
 * moto's clusters have an endpoint at amazonaws.com, where no test may go, and no authentication mode. Its changes start
 * no update. It has no stock images, yet never calls a group's custom.
 */
function mended(url, text, kubernetes) {
  const { cluster, nodegroup, ...rest } = JSON.parse(text);
  return JSON.stringify({
    ...rest,
    update: url.endsWith("/update-config") ? UPDATE : undefined,
    cluster: cluster && { ...cluster, ...kubernetes, accessConfig: { authenticationMode: "API" } },
    nodegroup: nodegroup && { ...nodegroup, amiType: "CUSTOM" },
  });
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** moto, behind a go-between that lends it a sandbox's Kubernetes. `answered` gains each call that moto has taken. */
export async function startMoto(kubernetes) {
  const moto = start("moto_server", ["--host", "127.0.0.1", "--port", "0"], {
    env: { MOTO_IAM_LOAD_MANAGED_POLICIES: "true" },
  });
  const direct = await Promise.race([
    vi.waitUntil(() => /Running on (http\S+:\d+)/.exec(moto.output.stderr)?.[1], { timeout: 60_000 }),
    moto.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const answered = new Set();
  const endpoint = await listen(
    createServer(async (request, response) => {
      const { method, url, headers } = request;
      const body = await buffer(request);
      const filler = LACKING.find(([pattern]) => pattern.test(`${method} ${url} ${body}`))?.[1];
      const reply = filler
        ? typeof filler === "string"
          ? new Response(filler)
          : Response.json(filler)
        : await fetch(direct + url, { method, headers, body: body.length > 0 ? body : undefined });
      const action = headers["x-amz-target"]?.split(".")[1] ?? new URLSearchParams(String(body)).get("Action");
      if (action && reply.ok) answered.add(action);
      const { "content-length": _, ...passed } = Object.fromEntries(reply.headers);
      const text = await reply.text();
      response
        .writeHead(reply.status, passed)
        .end(!filler && reply.ok && url.startsWith("/clusters") ? mended(url, text, kubernetes) : text);
    }),
  );
  return { endpoint, answered };
}
