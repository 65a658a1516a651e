// .ci/run puts the packages on NODE_PATH.
const js = require("@eslint/js");

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Commands, paths and symbols must stay text. Use h() of dom.js.",
}));

module.exports = [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  // tsc knows the browser's names.
  {
    files: ["**/*.js"],
    rules: { "no-undef": "off", "no-restricted-properties": ["error", ...markup] },
  },
  {
    files: ["**/*.cjs"],
    languageOptions: { globals: { console: "readonly", process: "readonly", URL: "readonly" } },
  },
];
