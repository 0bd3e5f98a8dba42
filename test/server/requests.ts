import { withWeb, yamlOf } from "../support/files.ts";

const FILE = yamlOf(withWeb());

/**
 * For each operation of the OpenAPI document: the least role that it needs, and a request that is valid for the cluster
 * `prod`. `elsewhere` is what an admin gets whose token is for other clusters: a status, by default 403. Whatever that
 * is, the reply must tell nothing of `prod`. `unlimited` ones are for no token that is limited to clusters.
 * They are sent in this order.
 */
export const requestsFor = ({ taskset, plan, token }) => ({
  isAlive: { role: "none" },
  isReady: { role: "none" },
  getOpenApi: { role: "viewer", elsewhere: 200 },
  getMetrics: { role: "viewer", elsewhere: 200 },
  getMe: { role: "viewer", elsewhere: 200 },

  listTokens: { role: "admin", unlimited: true },
  createToken: { role: "admin", unlimited: true, body: { role: "viewer" } },
  revokeToken: { role: "admin", unlimited: true, id: token },
  listCredentials: { role: "admin", unlimited: true },
  putCredentials: {
    role: "admin",
    unlimited: true,
    name: "ci",
    body: { roleArn: "arn:aws:iam::111122223333:role/ci" },
  },
  removeCredentials: { role: "admin", unlimited: true, name: "ci" },

  listClusters: { role: "viewer", elsewhere: 200 },
  registerCluster: { role: "admin", body: { name: "prod" } },
  discoverClusters: { role: "admin", unlimited: true },
  getCluster: { role: "viewer" },
  importCluster: { role: "operator" },
  listAddons: { role: "viewer" },
  listNodeGroups: { role: "viewer" },
  getNodeGroup: { role: "viewer", name: "web" },
  scaleNodeGroup: { role: "operator", name: "web", body: { desired: 2 } },
  upgradeNodeGroup: { role: "operator", name: "web" },

  forecast: { role: "viewer", body: { cluster: "prod", change: "roll", nodeGroup: "web" } },
  createPlan: { role: "viewer", body: FILE },
  listPlans: { role: "viewer", elsewhere: 200 },
  getPlan: { role: "viewer", id: plan },
  applyPlan: { role: "operator", id: plan },

  apply: { role: "operator", body: FILE },
  listTasksets: { role: "viewer", elsewhere: 200 },
  getTaskset: { role: "viewer", id: taskset },
  watchTaskset: { role: "viewer", id: taskset },
  resumeTaskset: { role: "operator", id: taskset },
  retryTaskset: { role: "operator", id: taskset, body: { dryRun: true } },
  cancelTaskset: { role: "operator", id: taskset },
  reapTasksets: { role: "operator", elsewhere: 200 },
  listHistory: { role: "viewer", elsewhere: 200 },

  rafayApply: { role: "operator", body: FILE },
  rafayList: { role: "viewer", elsewhere: 200 },
  rafayGet: { role: "viewer", name: "prod" },
  rafayStatus: { role: "viewer", name: "prod" },

  deregisterCluster: { role: "admin", elsewhere: 404 },
});
