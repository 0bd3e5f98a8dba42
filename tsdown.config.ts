import license from "rollup-plugin-license";
import { defineConfig } from "tsdown";

// Everything but libsql, which is native, is bundled. Each command is a chunk of its own, loaded when it runs.
export default defineConfig({
  entry: { daytwo: "src/cli/main.ts" },
  platform: "node",
  target: "node20",
  fixedExtension: false,
  minify: true,
  dts: false,
  plugins: [license({ thirdParty: { output: "dist/THIRD-PARTY-LICENSES.txt" } })],
  deps: { onlyBundle: false },
  // The AWS SDK's ES modules can be shaken down to the calls in use; its CommonJS cannot.
  inputOptions: { resolve: { mainFields: ["module", "main"] } },
  outputOptions: { chunkFileNames: "chunks/[name]-[hash].js" },
});
