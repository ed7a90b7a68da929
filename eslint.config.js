import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "crates/dueline/assets/vendor/"] },
  js.configs.recommended,
  { files: ["crates/**/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["browser-tests/*.js", "examples/*.js", "bench/peers/*.js"],
    languageOptions: { globals: globals.node },
  },
];
