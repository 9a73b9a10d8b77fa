import { type Secret, type Secrets, sameData, secretFrom } from "@hostwright/core";
import { type KubeApi, type KubeObject, watchCollection } from "@hostwright/kube-watch";
import { Listeners } from "./listeners.ts";
import type { OpenOptions } from "./options.ts";
import { namespacePath } from "./paths.ts";

interface SecretObject extends KubeObject {
  readonly data?: Secret;
}

/** Helm's are large, and neither type is ever a provider's. */
const fieldSelector = "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token";

function decode({ metadata: { name, uid, resourceVersion }, data = {} }: SecretObject): SecretObject {
  const entries = Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64")] as const);
  return { metadata: { name, uid, resourceVersion }, data: secretFrom(entries) };
}

/** The Secrets of one namespace, watched. While the server is away, the last known content stays. */
export async function openKubernetesSecrets(
  api: KubeApi,
  { namespace = api.namespace, onProblem }: OpenOptions = {},
): Promise<Secrets & { close(): void }> {
  const contents = new Map<string, Secret | undefined>();
  const listeners = new Listeners<string>();
  const watch = watchCollection<SecretObject>(api, {
    path: `${namespacePath(namespace)}/secrets`,
    query: { fieldSelector },
    shrink: decode,
    onPut({ metadata: { name }, data }): void {
      if (sameData(contents.get(name), data)) return;
      contents.set(name, data);
      listeners.tell(name);
    },
    onRemove({ metadata: { name } }): void {
      contents.delete(name);
      listeners.tell(name);
    },
    onProblem: ({ message }) => onProblem?.(`cannot watch Secrets: ${message}`),
  });
  const failure = await watch.started;
  if (failure) {
    watch.stop();
    throw new Error(`cannot read the Secrets in namespace ${namespace}: ${failure.message}`);
  }
  return {
    get: (name) => contents.get(name),
    locate: (name) => `Secret ${namespace}/${name}`,
    subscribe: (listener) => listeners.add(listener),
    close: () => watch.stop(),
  };
}
