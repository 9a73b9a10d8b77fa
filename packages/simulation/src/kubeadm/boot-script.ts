import type { Configuration } from "@hostwright/core";

/** What a server's user data makes it do, as far as Kubernetes goes. */
export interface BootScript {
  /** What `install-kubernetes` puts on the disk. */
  readonly installs: string;
  /** What the script insists on. */
  readonly requires?: string;
  readonly node: string;
  readonly holdsKeys: boolean;
  readonly init?: { readonly clusterConfiguration: Configuration; readonly kubeletConfiguration: Configuration };
  readonly token?: string;
  readonly certificateKey?: string;
}

interface Document extends Configuration {
  readonly kind: string;
  readonly nodeRegistration?: { readonly name: string };
  readonly discovery?: { readonly bootstrapToken: { readonly token: string } };
  readonly controlPlane?: { readonly certificateKey: string };
}

/** User data that installs the version that Hostwright asks for. */
export const installingUserData = "#!/bin/sh\ninstall-kubernetes @@hostwright.kubernetes.version@@\n";

function decode(text: string): string {
  return Buffer.from(text, "base64").toString();
}

export function readBootScript(userData = ""): BootScript | undefined {
  const parts = [...userData.matchAll(/filename="[^"]+"\n\n([A-Za-z0-9+/=\n]+)/g)].map(([, text = ""]) => decode(text));
  const script = parts.join("\n") || userData;
  const [, configuration] = /<<'END_OF_CONFIG'\n([^_]*)END_OF_CONFIG/.exec(script) ?? [];
  const requires = /is to run (v[\d.]+),/.exec(script)?.[1];
  // Any other user data is taken to install what it should.
  const [, installs = requires] = /^install-kubernetes (\S+)$/m.exec(script) ?? [];
  if (!configuration || !installs) return undefined;
  const documents: Document[] = decode(configuration)
    .split("\n---\n")
    .map((text) => JSON.parse(text));
  const ofKind = (wanted: string): Document => documents.find(({ kind }) => kind === wanted) ?? { kind: wanted };
  const [first] = documents;
  const settings = {
    clusterConfiguration: ofKind("ClusterConfiguration"),
    kubeletConfiguration: ofKind("KubeletConfiguration"),
  };
  return {
    installs,
    requires,
    node: first?.nodeRegistration?.name ?? "",
    holdsKeys: script.includes("/etc/kubernetes/pki/ca.key"),
    init: /^kubeadm init/m.test(script) ? settings : undefined,
    token: first?.discovery?.bootstrapToken.token,
    certificateKey: first?.controlPlane?.certificateKey,
  };
}
