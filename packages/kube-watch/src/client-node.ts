// Loaded lazily. A dynamic import of the package itself would keep all of its generated clients in a bundle.
export { KubeConfig } from "@kubernetes/client-node/dist/config.js";
