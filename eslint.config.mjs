import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target", "**/target", "js/*/dist", "js/package/generated"]),
  typescript.configs.strict,
  // Codama's templates assert an element once they have checked a list's length, and write no arguments as `{}`.
  {
    files: ["js/package/src/kit/**"],
    rules: { "@typescript-eslint/no-non-null-assertion": "off", "@typescript-eslint/no-empty-object-type": "off" },
  },
  // Playwright reads a fixture's needs from this pattern, so one with none must still have it.
  { files: ["js/tests/**"], rules: { "no-empty-pattern": "off" } },
);
