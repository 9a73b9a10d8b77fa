import { join } from "node:path";
import { apiVersion, byType, conditionOf } from "@hostwright/core";
import { connectUntrusted } from "@hostwright/kube-watch";
import { installCrds, nodeRbacRules, rbacRules } from "@hostwright/kubernetes";
import { startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { builtInProviders } from "../../src/providers.ts";
import { bundle, launch } from "../command.ts";

const rbac = "/apis/rbac.authorization.k8s.io/v1";

export const resource = (kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
export const readiness = (object) => conditionOf(object?.status, "Ready");

/** A control plane with the CRDs, and a manager's account that has `rbacRules` and `nodeRbacRules` and no more. */
export async function startClusterLab(controllers) {
  bundle();
  const kube = await startKube({ controllers });
  const admin = await connectUntrusted(kube.kubeconfigText);
  await installCrds(admin, byType(builtInProviders()));

  /** As the administrator. What does not exist reads as undefined. */
  async function call(method, path, body?) {
    const result = await admin.request({ method, path, body });
    if (result.kind === "ok") return result.body;
    if (method !== "GET" || result.status !== 404) throw new Error(result.message);
  }

  async function grant(account, namespace, rules) {
    const kind = namespace ? "Role" : "ClusterRole";
    const path = `${rbac}/${namespace ? `namespaces/${namespace}/` : ""}${kind.toLowerCase()}`;
    const metadata = { name: account };
    const subjects = [{ kind: "ServiceAccount", namespace: "hostwright", name: account }];
    await call("POST", `${path}s`, { metadata, rules });
    await call("POST", `${path}bindings`, { metadata, subjects, roleRef: { kind, name: account } });
  }

  async function addAccount(name, moreRules = []) {
    await grant(name, "", [...rbacRules.cluster, ...nodeRbacRules.cluster, ...moreRules]);
    for (const [namespace, rules] of Object.entries(nodeRbacRules.namespaces)) await grant(name, namespace, rules);
    return { name, ...(await kube.serviceAccount("hostwright", name)) };
  }
  const login = await addAccount("manager");

  /** Starts `hostwright run`, which ends with the test. A failed test shows the end of its log. */
  function run({ onTestFinished, onTestFailed }, args, env?) {
    const manager = launch(["run", "--metrics-address", "0", "--web-address", "off", ...args], { env });
    onTestFailed(() => console.error(`${manager.stdout.slice(-3000)}${manager.stderr}`));
    onTestFinished(async () => {
      manager.child.kill("SIGKILL");
      await manager.ended;
    });
    const log = () =>
      manager.stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    return Object.assign(manager, { log, complaints: () => log().filter(({ level }) => level !== "info") });
  }

  /** A namespace for one fleet. */
  async function namespace(context, name, account = login) {
    await call("POST", "/api/v1/namespaces", { metadata: { name } });
    await grant(account.name, name, rbacRules.namespaced);
    const pathOf = (kind, object = "") => `/apis/${apiVersion}/namespaces/${name}/${kind.toLowerCase()}s/${object}`;
    const get = (kind, object) => call("GET", pathOf(kind, object));
    return {
      get,
      dir: join(kube.dir, name),
      hosts: async () => (await call("GET", pathOf("Host"))).items,
      create: (kind, object, spec) => call("POST", pathOf(kind), resource(kind, object, spec)),
      patch: (kind, object, patch) => call("PATCH", pathOf(kind, object), patch),
      addSecret: (secret, stringData) =>
        call("POST", `/api/v1/namespaces/${name}/secrets`, { metadata: { name: secret }, stringData }),
      /** Resolves to the object's Ready condition once that has this reason. */
      reaches: (kind, object, reason) =>
        eventually(`${object} to be ${reason}`, async () => {
          const ready = readiness(await get(kind, object));
          if (ready?.reason !== reason) throw new Error(JSON.stringify(ready));
          return ready;
        }),
      run: (...args) =>
        run(context, ["--kubernetes", "--namespace", name, ...args], { KUBECONFIG: account.kubeconfig }),
    };
  }

  async function stop() {
    admin.close();
    await kube.stop();
  }
  return { kube, login, call, addAccount, run, namespace, stop };
}

export type ClusterLab = Awaited<ReturnType<typeof startClusterLab>>;
