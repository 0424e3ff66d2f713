import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "max-lines-per-function": ["error", 60],
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "insertAdjacentHTML" }],
      // The page's files share one scope. The type check sees them together, and finds undefined names.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
    },
  },
  { files: ["src/*.js"], languageOptions: { sourceType: "script" } },
];
