// `pnpm test:stryker`. Vitest loads every module anew for each of some five thousand mutants, so the tests are bundled
// once and run by Mocha, which keeps them loaded.
export default {
  mutate: ["packages/core/src/{disruption,host/states}/*.ts", "!**/*.test.ts"],
  ignorePatterns: ["**", "!packages/core/{src,test}/**", "!packages/core/package.json"],
  mutator: { excludedMutations: ["StringLiteral"] },
  buildCommand: "node packages/core/test/mutation/bundle.mjs",
  testRunner: "mocha",
  mochaOptions: { spec: ["tests.mjs"], "no-config": true, "no-package": true },
  coverageAnalysis: "perTest",
  concurrency: 1,
  timeoutMS: 60_000,
  disableTypeChecks: false,
  symlinkNodeModules: false,
  cleanTempDir: "always",
  tempDirName: ".cache/stryker/sandboxes",
  reporters: ["progress-append-only", "clear-text", "html", "json"],
  clearTextReporter: { reportTests: false, reportMutants: false },
  htmlReporter: { fileName: ".cache/stryker/report.html" },
  jsonReporter: { fileName: ".cache/stryker/report.json" },
};
