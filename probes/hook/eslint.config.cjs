// The hook has to load in Node 12, and the type checker knows Node's globals.
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { ecmaVersion: 2019, sourceType: "commonjs" }, rules: { "no-undef": "off", "no-unused-vars": ["error", { argsIgnorePattern: "^_", caughtErrors: "none" }] } },
];
