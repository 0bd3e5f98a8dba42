import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  base: "/console/",
  plugins: [react()],
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    reportCompressedSize: false,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    license: { fileName: "THIRD-PARTY-LICENSES.md" },
    // Some of the model's files hold schemas beside the functions that the console wants. This leaves zod out.
    rolldownOptions: { treeshake: { manualPureFunctions: ["z"] } },
  },
  server: { proxy: { "^/(api|readyz)": process.env.DAYTWO_SERVER ?? "http://127.0.0.1:8080" } },
});
