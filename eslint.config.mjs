import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target", "**/target", "js/*/dist", "js/package/generated"]),
  typescript.configs.strict,
  // Playwright reads a fixture's needs from this pattern, so one with none must still have it.
  { files: ["js/tests/**"], rules: { "no-empty-pattern": "off" } },
);
