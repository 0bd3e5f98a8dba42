import { defineConfig } from "vitest/config";

// No test mocks a module, so the files can share one import of the AWS SDK.
const shared = {
  isolate: false,
  setupFiles: ["test/support/no-real-cloud.ts"],
  testTimeout: 120_000,
  hookTimeout: 300_000,
};

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      { test: { ...shared, name: "core", include: ["test/**/*.test.ts"], exclude: ["test/programs/**"] } },
      { test: { ...shared, name: "programs", include: ["test/programs/**/*.test.ts"] } },
    ],
  },
});
