/** The keys of a cluster's secret, each with its file under /etc/kubernetes/pki. Every member has the same eight. */
export const keyFiles = {
  "ca.crt": "ca.crt",
  "ca.key": "ca.key",
  "front-proxy-ca.crt": "front-proxy-ca.crt",
  "front-proxy-ca.key": "front-proxy-ca.key",
  "etcd-ca.crt": "etcd/ca.crt",
  "etcd-ca.key": "etcd/ca.key",
  "sa.key": "sa.key",
  "sa.pub": "sa.pub",
} as const;

export type KeyName = keyof typeof keyFiles;

export const keyNames = Object.keys(keyFiles) as readonly KeyName[];

/** A cluster's authorities and its service-account key pair, as PEM. */
export type ClusterKeys = Readonly<Record<KeyName, string>>;

export const authorities = ["ca", "front-proxy-ca", "etcd-ca"] as const;

export type Authority = (typeof authorities)[number];

/** A ninth key, which says that no cluster had these keys when the secret was made. */
export const newKeysMark = { origin: "new" } as const;
