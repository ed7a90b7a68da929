import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  {
    ignores: [
      "target/",
      "crates/dueline/assets/vendor/",
      "clients/typescript/dist/",
      "clients/typescript/src/schema.ts",
    ],
  },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["clients/**/*.ts"] })),
  { files: ["crates/**/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["browser-tests/*.js", "examples/*.js", "bench/peers/*.js", "clients/**/*.js"],
    languageOptions: { globals: globals.node },
  },
];
