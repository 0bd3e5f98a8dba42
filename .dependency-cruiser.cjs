// What each folder of src/ may import, besides itself and model/. docs/architecture.md explains the layers.
const buildsOn = {
  model: [],
  spec: [],
  aws: [],
  observe: ["aws"],
  operations: ["aws"],
  plan: ["operations"],
  tasksets: ["aws", "operations"],
  engine: ["spec", "aws", "observe", "operations", "plan", "tasksets"],
  sandbox: ["spec"],
  cli: ["engine", "sandbox"],
};

module.exports = {
  forbidden: [
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "folder-has-no-layer",
      severity: "error",
      from: { path: `^src/(?!(${Object.keys(buildsOn).join("|")})/)[^/]+/` },
      to: {},
    },
    ...Object.entries(buildsOn).map(([folder, allowed]) => ({
      name: `${folder}-keeps-its-layer`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^src/", pathNot: `^src/(${[folder, "model", ...allowed].join("|")})/` },
    })),
    {
      name: "decisions-do-no-io",
      severity: "error",
      from: { path: "^src/(model|plan)/" },
      to: { path: "@aws-sdk|^(node:)?(fs|https?|net|child_process)" },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
