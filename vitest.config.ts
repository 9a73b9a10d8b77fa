import { defineConfig } from "vitest/config";

const roots = "{packages,apps,tools,examples}/*/{src,test}/**";

export default defineConfig({
  test: {
    maxWorkers: 2,
    // No test may fall through to the developer's own cluster.
    env: { KUBECONFIG: "/dev/null" },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: [`${roots}/*.test.ts`],
          exclude: ["**/*.{real,slow,sim,ship,boot,kubeadm}.test.ts"],
          testTimeout: 60_000,
          // No test changes a module, so each worker loads them once.
          isolate: false,
        },
      },
      {
        extends: true,
        test: { name: "real", include: [`${roots}/*.real.test.ts`], testTimeout: 180_000, hookTimeout: 240_000 },
      },
      {
        extends: true,
        test: { name: "slow", include: [`${roots}/*.slow.test.ts`], testTimeout: 600_000, hookTimeout: 240_000 },
      },
      {
        extends: true,
        test: { name: "sim", include: [`${roots}/*.sim.test.ts`], testTimeout: 600_000, maxConcurrency: 2 },
      },
      {
        extends: true,
        test: { name: "ship", include: [`${roots}/*.ship.test.ts`], testTimeout: 600_000, hookTimeout: 600_000 },
      },
      {
        extends: true,
        test: {
          name: "boot",
          include: [`${roots}/*.boot.test.ts`],
          testTimeout: 1_800_000,
          hookTimeout: 600_000,
          // An emulated machine takes a whole core.
          maxWorkers: 1,
        },
      },
      {
        extends: true,
        test: {
          name: "kubeadm",
          include: [`${roots}/*.kubeadm.test.ts`],
          testTimeout: 1_800_000,
          hookTimeout: 600_000,
          // The lab has one network.
          maxWorkers: 1,
        },
      },
    ],
  },
});
