export { type AutoscalerOptions, type AutoscalerServer, serveAutoscaler } from "./server.ts";
export { tlsOptionsOf } from "./tls.ts";
