import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

// Paths are relative to the repository's root, so that the browser tests are covered too.
export default typescript.config(
  { ignores: ["web/dist"] },
  js.configs.recommended,
  {
    files: ["web/src/**/*.{ts,tsx}"],
    extends: [typescript.configs.strict, hooks.configs["recommended-latest"]],
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "react-hooks/exhaustive-deps": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(JSXIdentifier, Identifier)[name=/^(dangerouslySetInnerHTML|innerHTML)$/]",
          message: "Users' text must stay text.",
        },
      ],
    },
  },
  { files: ["**/*.{js,mjs}"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
);
