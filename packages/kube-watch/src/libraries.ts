// Loaded lazily. In a bundle, a dynamic import of the packages themselves would keep all of client-node's generated
// clients, and would lose the named exports of yaml, which is CommonJS.
export { KubeConfig } from "@kubernetes/client-node/dist/config.js";
export { parse, YAMLParseError } from "yaml";
